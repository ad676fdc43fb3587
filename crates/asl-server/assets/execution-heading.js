// An execution's name, status and main facts, and the buttons that act on it.

/** @import { Subject } from "./execution-page.js" */
import { cancel, redrive, start, stop } from "./actions.js";
import { get, wholeText } from "./api.js";
import { element } from "./dom.js";
import { duration, number, timeElement, version } from "./format.js";
import { button, copyButton, factList, heading } from "./parts.js";
import { executionLink, executionsLink, workflowLink } from "./route.js";
import { statusBadge } from "./status.js";

/** @param {Subject} subject */
export function executionHeading(subject) {
  const { execution, now } = subject.progress;
  const { id, name, workflow, fingerprint, status, started, stopped, parent, redriveCount } =
    execution;
  const definition = { href: workflowLink(workflow, { version: fingerprint }), title: fingerprint };
  return [
    heading(
      [
        ["Executions", executionsLink({})],
        [workflow, executionsLink({ workflow })],
      ],
      [element("h1", {}, name || id), element("span", { role: "status" }, statusBadge(status))],
      [copyButton("Copy id", () => id), ...(subject.canAct ? actions(subject) : [])],
    ),
    factList({
      Started: timeElement(started),
      Ended: stopped !== null && timeElement(stopped),
      Duration: duration((stopped ?? now) - started),
      Version: element("a", definition, element("code", {}, version(fingerprint))),
      Parent: parent && element("a", { href: executionLink(parent) }, parent),
      Redrives: redriveCount > 0 && number(redriveCount),
    }),
  ];
}

/** @param {Subject} subject */
function actions({ id, progress: { execution }, definition, refresh }) {
  const topLevel = definition.states.filter((it) => it.owner === null).map((it) => it.name);
  const input = async () => wholeText(id, (await get("payloads", { id }))[0]);
  const isRunning = execution.status === "RUNNING";
  return [
    button("Start again…", () => start(execution.workflow, input)),
    isRunning && button("Cancel…", () => cancel(execution, refresh)),
    isRunning && button("Stop…", () => stop(execution, refresh), "warning"),
    execution.isRedrivable &&
      button("Redrive…", () => redrive(execution, topLevel, refresh), "primary"),
  ];
}
