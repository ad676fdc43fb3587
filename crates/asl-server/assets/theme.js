// Light or dark. The page follows the system until the reader chooses the other.

const KEY = "asl-theme";

/** @param {HTMLButtonElement} button */
export function setUpTheme(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const other = () => ((localStorage.getItem(KEY) ?? systemTheme()) === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? "";
    button.textContent = other() === "dark" ? "Dark" : "Light";
    button.ariaLabel = `Switch to the ${other()} theme`;
  };
  button.onclick = () => {
    if (other() === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other());
    apply();
  };
  system.onchange = apply;
  apply();
  button.hidden = false;
}
