// Shows the page that the URL names, and runs the bar above it.

/** @import { Route } from "./route.js" */
/** @import { Session } from "./types.js" */
import { get } from "./api.js";
import { find, render } from "./dom.js";
import { executionPage } from "./execution-page.js";
import { executionsPage } from "./executions-page.js";
import { emptyNote, notice } from "./parts.js";
import { poll } from "./poll.js";
import { choiceLink, currentRoute, executionsLink, go } from "./route.js";
import { setUpTheme } from "./theme.js";
import { workflowPage } from "./workflow-page.js";
import { workflowsPage } from "./workflows-page.js";

/**
 * @typedef {object} Context
 * @property {Session} session
 * @property {AbortSignal} signal Aborted when the reader leaves the page.
 */

/**
 * @typedef {object} Page
 * @property {HTMLElement} element
 * @property {() => void} update Called when only the URL's query has changed.
 */

const main = find("main", HTMLElement);
const search = find("#search input", HTMLInputElement);

/** @type {{key: string, page: Page, leaving: AbortController} | undefined} */
let shown;

/** @param {Session} session */
function show(session) {
  const route = currentRoute();
  const key = `${route.section}/${route.name}`;
  if (shown?.key === key) return shown.page.update();

  shown?.leaving.abort();
  document.querySelector("dialog")?.close();
  const leaving = new AbortController();
  const page = open(route, { session, signal: leaving.signal });
  main.replaceChildren(page.element);
  if (shown) main.focus({ preventScroll: true });
  shown = { key, page, leaving };
  document.title = `${route.name || (route.section === "executions" ? "Executions" : "Workflows")} · asl`;
  for (const link of document.querySelectorAll("[data-section]")) {
    link.ariaCurrent = link.getAttribute("data-section") === route.section ? "page" : null;
  }
}

/**
 * @param {Route} route
 * @param {Context} context
 * @returns {Page}
 */
function open({ section, name }, context) {
  if (section === "workflows") return name ? workflowPage(name, context) : workflowsPage(context);
  if (section === "executions")
    return name ? executionPage(name, context) : executionsPage(context);
  return { element: emptyNote("There is no such page."), update() {} };
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const isTyping =
    event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.key === "Escape" && currentRoute().name) {
    go(choiceLink({}));
  }
}

find("#skip", HTMLElement).onclick = () => main.focus();
find("#search", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  go(executionsLink({ name: search.value.trim() }));
};
document.addEventListener("keydown", onKey);

const starting = new AbortController();
poll(
  starting.signal,
  async () => {
    const session = await get("session");
    starting.abort();
    find("#read-only", HTMLElement).hidden = !session.isReadOnly;
    find("#logout", HTMLElement).hidden = !session.hasLogin;
    addEventListener("hashchange", () => show(session));
    show(session);
    return 0;
  },
  (message) => render(main, notice("red", message)),
);

// This comes last, since it throws in a browser that blocks storage.
setUpTheme(find("#theme", HTMLButtonElement));
