// What the inspector says of a state, a visit and an event.

/** @import { Child } from "./dom.js" */
/** @import { Subject } from "./execution-page.js" */
/** @import { Content } from "./inspector.js" */
/** @import { Attempt, EventDetails, State, Visit, VisitDetails } from "./types.js" */
import { reason, tokenButtons } from "./diagnosis.js";
import { element } from "./dom.js";
import { duration, localTime, number, place, timeElement, visitName } from "./format.js";
import { emptyNote, factList, failureText, jsonBlock, notice, payloadBlock } from "./parts.js";
import { choiceLink } from "./route.js";
import { look, statusBadge, statusIcon } from "./status.js";

/**
 * A state that has had no visit, or several.
 * @param {string} name
 * @param {number} visits
 * @param {Subject} subject
 * @returns {Content}
 */
export function stateDetails(name, visits, subject) {
  const state = stateNamed(name, subject);
  let owner = state;
  do owner = stateNamed(owner?.owner, subject);
  while (owner && !owner.isDistributed);
  const absence = owner
    ? "The items of a distributed Map leave no events in the history, so their states cannot be shown."
    : "The execution has not entered this state.";
  const draw = () => ({
    above: [path([]), title(name, state?.type), comment(state), visits === 0 && emptyNote(absence)],
    below: [state && jsonBlock("Definition", state.text, visits === 0)],
  });
  return { state: name, draw, list: visits ? { label: "Visits", state: name } : undefined };
}

/**
 * @param {VisitDetails} details
 * @param {Subject} subject
 * @returns {Content}
 */
export function visitDetails({ visit, path: owners, failure, wait, attempts, payloads }, subject) {
  const isState = visit.kind !== "Branch" && visit.kind !== "Item";
  const state = isState ? stateNamed(visit.state, subject) : undefined;
  const draw = () => ({
    above: [
      path(owners),
      title(visitName(visit), isState ? visit.kind : undefined, statusBadge(visit.status)),
      comment(state),
      factList({
        Began: preciseTime(visit.began),
        Duration: duration((visit.ended ?? subject.progress.now) - visit.began),
      }),
      wait &&
        element(
          "div",
          { class: "notice blue" },
          element("p", {}, ...reason({ ...wait, failure: null }, subject)),
          tokenButtons(wait, subject),
        ),
      failure && notice("red", failureText(failure)),
    ],
    below: [
      visit.attempts > 1 && attemptList(visit, attempts, subject),
      ...payloads.map((it) => payloadBlock(subject.id, it)),
      state && jsonBlock("Definition", state.text, false),
    ],
  });
  const label = { Map: "Items", Parallel: "Branches" }[visit.kind] ?? "States";
  const list = visit.children ? { label, parent: visit.key } : undefined;
  return { state: isState ? visit.state : owners.at(-1)?.state, draw, list };
}

/**
 * @param {EventDetails} details
 * @param {Subject} subject
 * @returns {Content}
 */
export function eventDetails({ event: { id, type, time, visit }, failure, payloads }, subject) {
  const link = () =>
    visit &&
    element(
      "a",
      { href: choiceLink({ visit: visit.key }) },
      [visit.state, place(visit.items)].filter(Boolean).join(", "),
    );
  const draw = () => ({
    above: [
      path([]),
      title(type, `Event ${id}`),
      factList({ Time: preciseTime(time), Visit: link() }),
      failure && notice("red", failureText(failure)),
    ],
    below: payloads.map((it) => payloadBlock(subject.id, it)),
  });
  return { state: visit?.state, draw };
}

/**
 * @param {string | null | undefined} name
 * @param {Subject} subject
 */
function stateNamed(name, { definition }) {
  return definition.states.find((it) => it.name === name);
}

/** @param {Visit[]} owners */
function path(owners) {
  const links = owners.map((it) =>
    element("a", { href: choiceLink({ visit: it.key }) }, visitName(it)),
  );
  return element(
    "nav",
    { "aria-label": "Path" },
    element("a", { href: choiceLink({}) }, "Execution"),
    ...links,
  );
}

/**
 * @param {string} name
 * @param {string | undefined} kind
 * @param {Child} [status]
 */
function title(name, kind, status) {
  return element(
    "header",
    {},
    element("h2", {}, name),
    kind && element("span", { class: "tag" }, kind),
    status,
  );
}

/** @param {State | undefined} state */
function comment(state) {
  return state?.comment && element("p", { class: "comment" }, state.comment);
}

/** @param {number} time */
function preciseTime(time) {
  return timeElement(time, localTime(time).replace("T", " "));
}

/**
 * @param {Visit} visit
 * @param {Attempt[]} attempts
 * @param {Subject} subject
 */
function attemptList(visit, attempts, { progress: { now } }) {
  const rows = attempts.map(({ number: ordinal, status, event, began, ended, error }) =>
    element(
      "a",
      { class: "attempt", href: choiceLink({ event }), "data-key": ordinal },
      element(
        "span",
        { class: "name" },
        statusIcon(status),
        element("span", {}, `${number(ordinal)}. ${error ?? look(status).word}`),
      ),
      element("span", { class: "figure" }, timeElement(began, localTime(began).slice(-12, -4))),
      element("span", { class: "figure" }, duration((ended ?? now) - began)),
    ),
  );
  const note =
    attempts.length < visit.attempts
      ? `the last ${attempts.length} of ${number(visit.attempts)}`
      : number(visit.attempts);
  return element(
    "details",
    { open: true, "data-key": "attempts" },
    element("summary", {}, "Attempts", element("small", {}, note)),
    ...rows,
  );
}
