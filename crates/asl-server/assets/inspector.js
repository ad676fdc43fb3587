// The pane that shows what is chosen: the execution itself, a state, one visit or an event.

/** @import { Child } from "./dom.js" */
/** @import { Subject, View } from "./execution-page.js" */
import { get, Refusal } from "./api.js";
import { element, render } from "./dom.js";
import { eventDetails, stateDetails, visitDetails } from "./details.js";
import { emptyNote, payloadBlock } from "./parts.js";
import { choiceLink, currentRoute, queryText } from "./route.js";
import { visitList } from "./visit-list.js";

/**
 * @typedef {object} Content
 * @property {string} [state] The state to mark in the graph.
 * @property {() => {above: Child[], below: Child[]}} draw What goes above and below the list.
 * @property {{label: string, state?: string, parent?: string}} [list] The visits to list.
 */

/**
 * @param {Subject} subject
 * @param {(state: string | undefined) => void} markState
 * @returns {View}
 */
export function inspector(subject, markState) {
  const [above, below] = [element("div"), element("div")];
  const visits = visitList(subject);
  const pane = element(
    "aside",
    { class: "card inspector", "aria-label": "Details", tabindex: -1 },
    above,
    visits.element,
    below,
  );
  /** @type {{choice: string, content: Content} | undefined} */
  let shown;

  /** @param {boolean} hasChanged */
  async function update(hasChanged) {
    const { state, visit, event } = currentRoute().query;
    const choice = queryText({ state, visit, event });
    const isNew = choice !== shown?.choice;
    const content =
      shown && !isNew && !hasChanged ? shown.content : await load(subject).catch(refused);
    const [hadFocus, isFirst] = [pane.contains(document.activeElement), !shown];
    shown = { choice, content };
    if (isNew) for (const part of [above, below]) part.replaceChildren();
    const drawn = content.draw();
    render(above, ...drawn.above);
    render(below, ...drawn.below);
    visits.update(content.list, hasChanged);
    markState(content.state);
    if (!isNew) return;
    pane.scrollTop = 0;
    if (hadFocus) pane.focus({ preventScroll: true });
    // In a narrow window the pane lies under the views.
    if (choice && !isFirst && pane.getBoundingClientRect().top > innerHeight - 120)
      pane.scrollIntoView();
  }

  return { element: pane, update };
}

/**
 * @param {unknown} error
 * @returns {Content}
 */
function refused(error) {
  if (!(error instanceof Refusal)) throw error;
  const back = () => element("a", { href: choiceLink({}) }, "Show the execution");
  return { draw: () => ({ above: [emptyNote(`${error.message} `, back())], below: [] }) };
}

/**
 * @param {Subject} subject
 * @returns {Promise<Content>}
 */
async function load(subject) {
  const { id } = subject;
  const { state, visit, event } = currentRoute().query;
  if (event) return eventDetails(await get("event", { id, event }), subject);
  if (visit) return visitDetails(await get("visit", { id, visit }), subject);
  if (state) {
    const { total, rows } = await get("visits", { id, state, limit: 1 });
    return total === 1
      ? visitDetails(await get("visit", { id, visit: rows[0].key }), subject)
      : stateDetails(state, total, subject);
  }
  const payloads = await get("payloads", { id });
  const draw = () => ({
    above: [
      element("header", {}, element("h2", {}, "Execution")),
      element("p", { class: "comment" }, "Choose a state to see what went in and out of it."),
    ],
    below: payloads.map((it) => payloadBlock(id, it)),
  });
  return { draw };
}
