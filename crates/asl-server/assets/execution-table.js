// A page of executions, as a table.

/** @import { Execution, ExecutionPage } from "./types.js" */
import { element } from "./dom.js";
import { duration, timeElement } from "./format.js";
import { table } from "./parts.js";
import { executionLink, workflowLink } from "./route.js";
import { statusBadge } from "./status.js";

/** @param {ExecutionPage} page */
export function executionTable({ executions, now }) {
  const headings = ["Execution", "Status", "State", "Workflow", "Started", "Duration"];
  const card = table(
    headings,
    executions.map((it) => row(it, now)),
    "executions",
  );
  card.onkeydown = moveFocus;
  return card;
}

/**
 * @param {Execution} execution
 * @param {number} now
 */
function row({ id, name, workflow, status, state, error, started, stopped, isServed, fault }, now) {
  return element(
    "tr",
    { "data-key": id },
    element("th", { scope: "row" }, element("a", { href: executionLink(id) }, name || id)),
    element("td", {}, statusBadge(status)),
    element(
      "td",
      {},
      state,
      error && element("small", { class: "last-error" }, error),
      fault && element("span", { class: "tag red" }, "Damaged"),
      status === "RUNNING" && !isServed && element("span", { class: "tag yellow" }, "Not served"),
    ),
    element("td", {}, element("a", { href: workflowLink(workflow), class: "muted" }, workflow)),
    element("td", {}, timeElement(started)),
    element("td", {}, duration((stopped ?? now) - started)),
  );
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const row = event.target instanceof Element ? event.target.closest("tr") : null;
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[
    event.key
  ];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus();
}
