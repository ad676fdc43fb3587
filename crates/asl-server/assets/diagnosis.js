// Says why an execution has failed, or what it is waiting for.

/** @import { Subject, View } from "./execution-page.js" */
/** @import { Wait } from "./types.js" */
import { answer } from "./actions.js";
import { get } from "./api.js";
import { element } from "./dom.js";
import { counted, duration, number, place, timeElement, version } from "./format.js";
import { LongList } from "./long-list.js";
import { button, copyButton, failureText, notice } from "./parts.js";
import { changedLink, choiceLink, currentRoute, go } from "./route.js";
import { statusIcon } from "./status.js";

/** @param {Subject} subject */
export function diagnosis(subject) {
  const { execution, history, waits } = subject.progress;
  const { status, fault, isServed, workflow, fingerprint } = execution;
  const strong = (/** @type {string} */ text) => element("strong", {}, text);
  const others = waits.total - waits.rows.length;
  const more = element(
    "a",
    { href: changedLink({ view: "waiting" }) },
    `and ${number(others)} more`,
  );
  return [
    fault && notice("red", strong("The store cannot go on with this execution. "), fault),
    status === "RUNNING" &&
      !isServed &&
      notice(
        "yellow",
        strong("No process serves this execution. "),
        `It will not move until one serves version ${version(fingerprint)} of ${workflow}. A cancel or an answer is kept until then.`,
      ),
    ending(subject),
    waits.total > 0 &&
      element(
        "section",
        { class: "card waits", "aria-label": "What it is waiting for", "data-key": "waits" },
        ...waits.rows.map((it) => waitLine(it, subject)),
        others > 0 && element("div", { class: "wait" }, more),
      ),
    history.problem &&
      notice("red", strong("Its history cannot be read to the end. "), history.problem),
    history.isLoading &&
      notice(
        "blue",
        `Reading its history: ${number(history.read)} of ${number(history.last)} events.`,
      ),
    history.first > 1 &&
      notice(
        "grey",
        `The store no longer keeps its first ${counted(history.first - 1, "event")}, so the views begin after those.`,
      ),
  ];
}

/** @param {Subject} subject */
function ending({ progress: { execution, failure, failedVisit } }) {
  if (!failure) return null;
  const { status, state } = execution;
  const verb =
    { FAILED: "Failed", TIMED_OUT: "Timed out" }[/** @type {string} */ (status)] ??
    (failure.error === "Rust.Cancelled" ? "Cancelled" : "Stopped");
  const link =
    state &&
    element("a", { href: choiceLink(failedVisit ? { visit: failedVisit } : { state }) }, state);
  return notice(
    status === "ABORTED" ? "grey" : "red",
    element("span", {}, verb, link && " in ", link),
    (failure.error || failure.cause) && failureText(failure),
  );
}

/**
 * @param {Wait} wait
 * @param {Subject} subject
 */
function waitLine(wait, subject) {
  const { state, items, visit } = wait;
  const link = element("a", { href: choiceLink(visit ? { visit } : { state }) }, state);
  return element(
    "div",
    { class: "wait", "data-key": JSON.stringify([state, items, wait.token]) },
    element("span", { class: "name" }, waitIcon(wait), link, element("small", {}, place(items))),
    element("span", { class: "reason" }, ...reason(wait, subject)),
    tokenButtons(wait, subject),
  );
}

/** @param {Wait} wait */
function waitIcon({ isBackingOff }) {
  return statusIcon(isBackingOff ? "retrying" : "running");
}

/**
 * @param {Wait} wait
 * @param {Subject} subject
 */
export function reason(
  { state, entered, attempt, failure, wake, token, isBackingOff, awaitsWorker },
  { progress: { now }, definition },
) {
  const when =
    wake !== null &&
    timeElement(
      wake,
      wake >= now - 1000 ? `in ${duration(wake - now)}` : `overdue by ${duration(now - wake)}`,
    );
  const age = entered === null ? "" : ` for ${duration(now - entered)}`;
  const error =
    failure &&
    element(
      "span",
      { class: "last-error" },
      element("strong", {}, failure.error ?? "Error"),
      failure.cause && `: ${failure.cause}`,
    );
  if (isBackingOff)
    return [
      `Attempt ${number(attempt)} failed. `,
      when && "The next is ",
      when,
      when && ". ",
      error,
    ];
  if (definition.states.find((it) => it.name === state)?.type === "Wait")
    return when ? ["Its wait ends ", when, "."] : [`Waiting${age}.`];
  const doing = token ? "Waiting for an answer to its token" : "Running";
  return [
    `${awaitsWorker ? "Waiting for a worker to take it" : doing}${age}. `,
    attempt > 1 && `This is attempt ${number(attempt)}. `,
    when && "It times out ",
    when,
    when && ". ",
    error,
  ];
}

/**
 * @param {Wait} wait
 * @param {Subject} subject
 */
export function tokenButtons(wait, subject) {
  const { token } = wait;
  if (!token) return null;
  const answering = subject.canAct && button("Answer…", () => answerWait(wait, subject));
  return element(
    "span",
    { class: "actions", "data-key": token },
    copyButton("Copy token", () => token),
    answering,
  );
}

/**
 * @param {Wait} wait
 * @param {Subject} subject
 */
function answerWait({ state, items, token }, { refresh }) {
  if (token) answer(items.length ? `${state}, ${place(items)}` : state, token, refresh);
}

/**
 * All that it waits for, where that is too much to say above the views.
 * @param {Subject} subject
 * @returns {View}
 */
export function waitList(subject) {
  const list = new LongList({
    label: "What it is waiting for",
    kind: "wait-row",
    empty: () => "It is waiting for nothing.",
    load: (offset) => get("waits", { id: subject.id, offset }),
    cells: (wait) => [
      element(
        "span",
        { class: "name" },
        waitIcon(wait),
        wait.state,
        element("small", {}, place(wait.items)),
      ),
      element("span", {}, ...reason(wait, subject)),
    ],
    isChosen: (wait) => wait.visit === currentRoute().query.visit,
    choose(wait) {
      // The items of a distributed Map have no visits to inspect.
      if (wait.visit) go(choiceLink({ visit: wait.visit }));
      else if (wait.token && subject.canAct) answerWait(wait, subject);
      else go(choiceLink({ state: wait.state }));
    },
  });
  const update = (/** @type {boolean} */ hasChanged) => (hasChanged ? list.reload() : list.show());
  return { element: element("div", { class: "view" }, list.element), update };
}
