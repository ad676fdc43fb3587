// The events of an execution's history.

/** @import { Subject, View } from "./execution-page.js" */
/** @import { HistoryEvent } from "./types.js" */
import { get } from "./api.js";
import { element } from "./dom.js";
import { localTime, place, timeElement } from "./format.js";
import { LongList } from "./long-list.js";
import { select } from "./parts.js";
import { changedLink, choiceLink, currentRoute, go, queryText } from "./route.js";

/**
 * @param {Subject} subject
 * @returns {View}
 */
export function eventList({ id }) {
  const controls = {
    find: element("input", {
      type: "search",
      "aria-label": "Find events",
      placeholder: "Type, state or error",
    }),
    events: select("Events to show", [
      ["", "All events"],
      ["errors", "Errors"],
    ]),
    order: select("Order", [
      ["", "Oldest first"],
      ["newest", "Newest first"],
    ]),
  };
  for (const [name, control] of Object.entries(controls)) {
    // Typing replaces the URL, so that Back does not undo it letter by letter.
    control.oninput = () => location.replace(changedLink({ [name]: control.value }));
  }
  const filter = () => {
    const { find, events, order } = currentRoute().query;
    return { find, only: events, order };
  };
  let shown = "";

  const list = new LongList({
    label: "Events",
    kind: "event-row",
    empty: () => (filter().find || filter().only ? "No event matches." : "It has no events yet."),
    load: (offset) => get("events", { id, offset, ...filter() }),
    cells,
    isChosen: (event) => String(event.id) === currentRoute().query.event,
    choose: (event) => go(choiceLink({ event: event.id })),
  });

  /** @param {boolean} hasChanged */
  function update(hasChanged) {
    if (queryText(filter()) === shown) return hasChanged ? list.reload() : list.show();
    shown = queryText(filter());
    for (const [name, control] of Object.entries(controls)) {
      if (control !== document.activeElement) control.value = currentRoute().query[name] ?? "";
    }
    list.restart();
  }

  const head = element("div", { class: "list-head" }, ...Object.values(controls));
  return { element: element("div", { class: "view" }, head, list.element), update };
}

/** @param {HistoryEvent} event */
function cells({ id, type, time, isFailure, error, visit }) {
  return [
    element("span", { class: "figure" }, String(id)),
    element("span", { class: isFailure && "last-error" }, type),
    element(
      "span",
      { class: "name" },
      element("span", {}, visit?.state),
      element("small", {}, [place(visit?.items ?? []), error].filter(Boolean).join(" · ")),
    ),
    element("span", { class: "figure" }, timeElement(time, localTime(time).slice(-12))),
  ];
}
