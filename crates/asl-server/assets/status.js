// The word, icon and colour of each status. Colour is never the only sign.

/** @import { ExecutionStatus, VisitStatus } from "./types.js" */
import { element, svgElement } from "./dom.js";

/** @type {Record<VisitStatus | "timed_out", {word: string, colour: string, icon: string}>} */
const LOOKS = {
  running: { word: "Running", colour: "blue", icon: "M3.5 2.5l6 3.5l-6 3.5z" },
  retrying: {
    word: "Retrying",
    colour: "yellow",
    icon: "M9.7 7.6A4 4 0 1 1 9.3 3.7M10 1.8v2.6H7.4",
  },
  succeeded: { word: "Succeeded", colour: "green", icon: "M2.5 6.5l2.5 2.5l4.5-6" },
  caught: { word: "Error caught", colour: "orange", icon: "M3 2v5h6.5M7.5 4.5L10 7l-2.5 2.5" },
  failed: { word: "Failed", colour: "red", icon: "M3 3l6 6m0-6l-6 6" },
  timed_out: { word: "Timed out", colour: "orange", icon: "M3 2h6L3 10h6z" },
  aborted: { word: "Aborted", colour: "grey", icon: "M3 3h6v6H3z" },
};

/** @type {ExecutionStatus[]} */
export const EXECUTION_STATUSES = ["RUNNING", "SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED"];

/**
 * The most pressing come first.
 * @type {VisitStatus[]}
 */
export const VISIT_STATUSES = ["retrying", "failed", "running", "aborted", "caught", "succeeded"];

/** @param {ExecutionStatus | VisitStatus} status */
export function look(status) {
  return LOOKS[/** @type {keyof LOOKS} */ (status.toLowerCase())];
}

/** @param {ExecutionStatus | VisitStatus} status */
export function statusIcon(status) {
  const { word, colour, icon } = look(status);
  const attributes = { class: `icon ${colour}`, viewBox: "0 0 12 12", width: 12, height: 12 };
  const title = svgElement("title", {}, word);
  return svgElement("svg", { ...attributes, role: "img" }, title, svgElement("path", { d: icon }));
}

/** @param {ExecutionStatus | VisitStatus} status */
export function statusBadge(status) {
  const { word, colour } = look(status);
  const icon = statusIcon(status);
  icon.replaceChildren(...icon.querySelectorAll("path"));
  icon.setAttribute("aria-hidden", "true");
  return element("span", { class: `badge ${colour}` }, icon, word);
}
