// Executions, newest first, filtered and paged by the URL.

/** @import { Context, Page } from "./main.js" */
/** @import { ExecutionPage } from "./types.js" */
import { get } from "./api.js";
import { labelled } from "./dialog.js";
import { element, render } from "./dom.js";
import { executionTable } from "./execution-table.js";
import { localTime, version } from "./format.js";
import { emptyNote, heading, notice, select } from "./parts.js";
import { poll } from "./poll.js";
import { changedLink, currentRoute, executionLink, executionsLink, go } from "./route.js";
import { EXECUTION_STATUSES, look } from "./status.js";

/**
 * @param {Context} context
 * @returns {Page}
 */
export function executionsPage({ signal }) {
  const time = () => element("input", { type: "datetime-local", step: 1 });
  const controls = {
    workflow: select("Workflow", []),
    status: select("Status", [["", "Any"]]),
    state: element("input", { placeholder: "Any", autocomplete: "off", spellcheck: "false" }),
    since: time(),
    until: time(),
  };
  controls.status.append(
    ...EXECUTION_STATUSES.map((it) => element("option", { value: it }, look(it).word)),
  );
  for (const [name, control] of Object.entries(controls)) {
    control.onchange = () => {
      // Times go in the URL as numbers, so that a link means the same in every time zone.
      const value =
        control.type === "datetime-local"
          ? new Date(control.value).getTime() || null
          : control.value;
      go(changedLink({ [name]: value, cursor: null, name: null }));
    };
  }
  const chips = element("div", { class: "chips" });
  const results = element("div", {}, emptyNote("Loading…"));
  /** @type {string[] | undefined} */
  let workflows;

  function showFilters() {
    const {
      workflow = "",
      status = "",
      state = "",
      since,
      until,
      name,
      parent,
      fingerprint,
    } = currentRoute().query;
    const names = [...new Set(["", ...(workflows ?? []), workflow])];
    render(controls.workflow, ...names.map((it) => element("option", { value: it }, it || "Any")));
    controls.workflow.value = workflow;
    controls.status.value = status;
    controls.state.value = state;
    for (const [control, time] of /** @type {const} */ ([
      [controls.since, since],
      [controls.until, until],
    ])) {
      if (control !== document.activeElement)
        control.value = time ? localTime(Number(time)).slice(0, -4) : "";
    }
    render(
      chips,
      name && chip(`Named ${name}`, "name"),
      parent && chip(`Children of ${parent}`, "parent"),
      fingerprint && chip(`Version ${version(fingerprint)}`, "fingerprint"),
    );
  }

  async function load() {
    const link = location.hash;
    const page = await get("executions", currentRoute().query);
    if (link === location.hash)
      render(results, ...page.damaged.map(damageNotice), ...resultsOf(page));
    if (!workflows) {
      workflows = (await get("workflows")).filter((it) => it.versions.length).map((it) => it.name);
      showFilters();
    }
    return 3000;
  }

  showFilters();
  const refresh = poll(signal, load, (message) => render(results, notice("red", message)));
  const filters = element(
    "div",
    { class: "filters", role: "group", "aria-label": "Filters" },
    labelled("Workflow", controls.workflow),
    labelled("Status", controls.status),
    labelled("State", controls.state),
    labelled("Started from", controls.since),
    labelled("Started before", controls.until),
  );
  return {
    element: element(
      "div",
      { class: "page" },
      heading([], [element("h1", {}, "Executions")]),
      filters,
      chips,
      results,
    ),
    update() {
      showFilters();
      refresh();
    },
  };
}

/**
 * A filter that has no control, and that a click removes.
 * @param {string} text
 * @param {string} member
 */
function chip(text, member) {
  const href = changedLink({ [member]: null, cursor: null });
  return element(
    "a",
    { class: "tag blue", href, "aria-label": `Remove the filter: ${text}` },
    `${text} ×`,
  );
}

/** @param {string} id */
function damageNotice(id) {
  return notice("red", element("a", { href: executionLink(id) }, id), " is damaged.");
}

/** @param {ExecutionPage} page */
function resultsOf(page) {
  const { cursor, ...filter } = currentRoute().query;
  const link = (/** @type {string} */ text, /** @type {string | null} */ target) =>
    element(
      "a",
      {
        class: "button",
        "data-key": text,
        href: changedLink({ cursor: target }),
        onclick: () => scrollTo(0, 0),
      },
      text,
    );
  const pager = element(
    "nav",
    { class: "actions pager", "aria-label": "Pages" },
    cursor && link("Newest", null),
    page.next && link("Older", page.next),
  );
  if (page.executions.length) return [executionTable(page), pager];
  if (page.damaged.length) return [];
  if (cursor) return [emptyNote("There are no older executions."), pager];
  if (Object.keys(filter).length === 0)
    return [emptyNote("There are no executions yet. Open a workflow to start one.")];
  const text = filter.name
    ? "No execution has exactly this name, id or ARN. "
    : "No execution matches these filters. ";
  return [emptyNote(text, element("a", { href: executionsLink({}) }, "Show all executions"))];
}
