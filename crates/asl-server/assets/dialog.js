// A form that asks before it acts, and that stays open to show the server's error.

/** @import { Child } from "./dom.js" */
import { ConnectionLost, messageOf } from "./api.js";
import { element } from "./dom.js";
import { button } from "./parts.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} text What will happen.
 * @property {Child[]} fields
 * @property {string} confirm The button's label.
 * @property {boolean} [isFinal] Whether it cannot be undone.
 * @property {(values: Record<string, string>) => Promise<Node | void>} act Gives anything to show.
 */

/** @param {Question} question */
export function ask({ title, text, fields, confirm, isFinal, act }) {
  const outcome = element("div");
  const submit = element("button", { class: isFinal ? "danger" : "primary" }, confirm);
  const close = button("Close", () => dialog.close());
  const form = element(
    "form",
    {},
    element("h2", { id: "dialog-title" }, title),
    element("p", { id: "dialog-text" }, text),
    ...fields,
    outcome,
    element("div", { class: "actions" }, close, submit),
  );
  const dialog = element(
    "dialog",
    { "aria-labelledby": "dialog-title", "aria-describedby": "dialog-text" },
    form,
  );

  form.onsubmit = async (event) => {
    event.preventDefault();
    // Unlike `disabled`, this keeps the focus on the button.
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    outcome.replaceChildren();
    try {
      const entries = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
      const shown = await act(Object.fromEntries(entries));
      if (shown) outcome.append(shown);
      else dialog.close();
    } catch (error) {
      const doubt = error instanceof ConnectionLost && " It may or may not have done this.";
      outcome.append(element("p", { class: "error", role: "alert" }, messageOf(error), doubt));
    }
    submit.ariaDisabled = null;
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  const opener = document.activeElement;
  dialog.onclose = () => {
    dialog.remove();
    if (!opener?.isConnected) document.querySelector("main")?.focus();
  };
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function labelled(label, control) {
  return element("label", {}, element("span", {}, label), control);
}

/**
 * @param {string} label
 * @param {string} name
 */
export function textField(label, name, value = "") {
  return labelled(
    label,
    element("input", { name, value, autocomplete: "off", spellcheck: "false" }),
  );
}

/**
 * @param {string} label
 * @param {string} name
 * @param {string} value
 */
export function jsonField(label, name, value) {
  return labelled(label, element("textarea", { name, rows: 9, spellcheck: "false" }, value));
}

/**
 * Shows and sends these fields only while `choice` has a value that `applies` accepts.
 * @param {HTMLSelectElement} choice
 * @param {(value: string) => boolean} applies
 * @param {Child[]} fields
 */
export function dependent(choice, applies, ...fields) {
  const group = element("fieldset", {}, ...fields);
  const update = () => (group.hidden = group.disabled = !applies(choice.value));
  choice.addEventListener("change", update);
  update();
  return group;
}
