// One execution: why it stands as it does, its views, and an inspector for whatever is chosen in them.

/** @import { Context, Page } from "./main.js" */
/** @import { Definition, Progress } from "./types.js" */
import { stop } from "./actions.js";
import { Damage, get } from "./api.js";
import { diagnosis, waitList } from "./diagnosis.js";
import { element, render } from "./dom.js";
import { eventList } from "./events.js";
import { executionHeading } from "./execution-heading.js";
import { executionTable } from "./execution-table.js";
import { number } from "./format.js";
import { Graph } from "./graph.js";
import { inspector } from "./inspector.js";
import { button, emptyNote, notice } from "./parts.js";
import { poll } from "./poll.js";
import { changedLink, choiceLink, currentRoute, executionsLink, go } from "./route.js";
import { timeline } from "./timeline.js";

/**
 * @typedef {object} Subject What the parts of the page share. It is changed in place.
 * @property {string} id
 * @property {boolean} canAct
 * @property {Progress} progress
 * @property {Definition} definition
 * @property {() => void} refresh
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(hasChanged: boolean) => unknown} update Told whether there are new events.
 */

/**
 * @param {string} id
 * @param {Context} context
 * @returns {Page}
 */
export function executionPage(id, { session, signal }) {
  const refusal = element("div", { class: "top" });
  const page = element("div", { class: "page filling" }, refusal, emptyNote("Loading…"));
  /** @type {{subject: Subject, show: () => Promise<void>} | undefined} */
  let shown;

  async function load() {
    const progress = await get("execution", { id, visit: currentRoute().query.visit });
    const { workflow, fingerprint, status } = progress.execution;
    const isSame = shown?.subject.progress.execution.fingerprint === fingerprint;
    const definition =
      shown && isSame
        ? shown.subject.definition
        : await get("definition", { workflow, fingerprint });
    if (!shown) {
      const subject = { id, canAct: !session.isReadOnly, progress, definition, refresh };
      const { elements, show } = layOut(subject);
      page.replaceChildren(refusal, ...elements);
      shown = { subject, show };
    }
    Object.assign(shown.subject, { progress, definition });
    await shown.show();
    render(refusal);
    if (progress.history.isLoading) return 0;
    return status === "RUNNING" ? 1000 : 3000;
  }

  const refresh = poll(signal, load, (message, error) => {
    if (!shown) page.replaceChildren(refusal);
    // An execution that cannot be described can still be stopped, which frees a parent that awaits it.
    const canStop = error instanceof Damage && !session.isReadOnly;
    const stopping = button("Stop…", () => stop({ id, name: id }, refresh), "warning");
    render(
      refusal,
      notice("red", message),
      canStop && element("div", { class: "actions" }, stopping),
    );
  });
  return { element: page, update: refresh };
}

/** @param {Subject} subject */
function layOut(subject) {
  const top = element("div", { class: "top" });
  const tabs = element("nav", { class: "tabs", "aria-label": "Views" });
  const graph = new Graph((state) => go(choiceLink({ state })));
  const details = inspector(subject, (state) => graph.select(state));
  /** @type {Definition | undefined} */
  let drawn;
  const colour = () => {
    if (drawn !== subject.definition) graph.draw((drawn = subject.definition));
    graph.colour(subject.progress);
  };
  /** @type {Map<string, View>} */
  const views = new Map([
    ["graph", { element: graph.element, update: colour }],
    ["timeline", timeline(subject)],
    ["events", eventList(subject)],
    ["waiting", waitList(subject)],
    ["children", children(subject)],
  ]);
  /** @type {Map<View, string>} */
  const revisions = new Map();

  /** @param {View} view */
  async function update(view) {
    const { history, execution } = subject.progress;
    const revision = [history.read, history.described, execution.status, execution.started].join();
    await view.update(revisions.get(view) !== revision);
    revisions.set(view, revision);
  }

  async function show() {
    const wanted = currentRoute().query.view ?? "";
    const current = views.has(wanted) ? wanted : subject.definition.svg ? "graph" : "timeline";
    render(top, ...executionHeading(subject), ...diagnosis(subject));
    render(tabs, ...tabLinks(subject.progress, current));
    for (const [name, view] of views) view.element.hidden = name !== current;
    await Promise.all(
      [...[...views.values()].filter((it) => !it.element.hidden), details].map(update),
    );
  }

  const card = element(
    "div",
    { class: "card views" },
    tabs,
    ...[...views.values()].map((it) => it.element),
  );
  return { elements: [top, element("div", { class: "panes" }, card, details.element)], show };
}

/**
 * @param {Progress} progress
 * @param {string} current
 */
function tabLinks({ history, waits, children }, current) {
  /** @type {(view: string, label: string, count?: string) => HTMLElement} */
  const tab = (view, label, count) =>
    element(
      "a",
      { href: changedLink({ view }), "data-key": view, "aria-current": view === current && "page" },
      label,
      count && element("span", { class: "tag" }, count),
    );
  return [
    tab("graph", "Graph"),
    tab("timeline", "Timeline"),
    tab("events", "Events", number(history.last)),
    (waits.total > waits.rows.length || current === "waiting") &&
      tab("waiting", "Waiting", number(waits.total)),
    (children > 0 || current === "children") &&
      tab("children", "Children", children < 100 ? String(children) : "100+"),
  ];
}

/**
 * @param {Subject} subject
 * @returns {View}
 */
function children({ id }) {
  const view = element("div", { class: "children" });
  const update = async () => {
    const page = await get("executions", { parent: id });
    const all = element(
      "a",
      { href: executionsLink({ parent: id }) },
      "Filter and page through all children",
    );
    render(
      view,
      ...(page.executions.length
        ? [executionTable(page), emptyNote(all)]
        : [emptyNote("It has started no children.")]),
    );
  };
  return { element: view, update };
}
