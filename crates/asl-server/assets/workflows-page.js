// All workflows, with their executions counted by status.

/** @import { Context, Page } from "./main.js" */
/** @import { Query } from "./route.js" */
/** @import { Version, Workflow } from "./types.js" */
import { get } from "./api.js";
import { element, render } from "./dom.js";
import { counted, number } from "./format.js";
import { emptyNote, heading, notice, table } from "./parts.js";
import { poll } from "./poll.js";
import { executionsLink, workflowLink } from "./route.js";
import { EXECUTION_STATUSES, look, statusIcon } from "./status.js";

/**
 * @param {Context} context
 * @returns {Page}
 */
export function workflowsPage({ signal }) {
  const content = element("div", {}, emptyNote("Loading…"));
  const load = async () => {
    const workflows = await get("workflows");
    const none = emptyNote(
      "There are no workflows yet. One appears here when a process serves it on this store.",
    );
    render(
      content,
      workflows.length
        ? table(["Workflow", ...statusHeadings()], workflows.map(row), "counts")
        : none,
    );
    return 5000;
  };
  poll(signal, load, (message) => render(content, notice("red", message)));
  return {
    element: element(
      "div",
      { class: "page" },
      heading([], [element("h1", {}, "Workflows")]),
      content,
    ),
    update() {},
  };
}

/** @param {Workflow} workflow */
function row({ name, isExpress, versions }) {
  return element(
    "tr",
    { "data-key": name },
    element(
      "th",
      { scope: "row" },
      element("a", { href: workflowLink(name) }, name),
      isExpress && element("span", { class: "tag" }, "Express"),
      versions.length > 1 && element("span", { class: "tag" }, counted(versions.length, "version")),
      unservedTag(versions),
    ),
    ...(versions.length === 0
      ? [
          element(
            "td",
            { colspan: EXECUTION_STATUSES.length, class: "muted" },
            "Its executions are not stored.",
          ),
        ]
      : countCells(versions, { workflow: name })),
  );
}

/** @param {Version[]} versions */
export function unservedTag(versions) {
  const unserved = versions.filter((it) => !it.isServed);
  const stranded = unserved.reduce((sum, it) => sum + (it.counts.RUNNING ?? 0), 0);
  if (stranded)
    return element("span", { class: "tag yellow" }, `${number(stranded)} running, but not served`);
  return (
    unserved.length > 0 &&
    unserved.length === versions.length &&
    element("span", { class: "tag" }, "Not served")
  );
}

export function statusHeadings() {
  return EXECUTION_STATUSES.map((it) => look(it).word);
}

/**
 * A cell for each status, which leads to the executions that it counts.
 * @param {Version[]} versions
 * @param {Query} filter
 */
export function countCells(versions, filter) {
  return EXECUTION_STATUSES.map((status) => {
    const count = versions.reduce((sum, it) => sum + (it.counts[status] ?? 0), 0);
    const link = element(
      "a",
      { href: executionsLink({ ...filter, status }) },
      statusIcon(status),
      number(count),
    );
    return element("td", { class: count ? look(status).colour : "zero" }, count ? link : "0");
  });
}
