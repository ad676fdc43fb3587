// The visits of an execution as a tree, each with a bar for when it ran.

/** @import { Subject, View } from "./execution-page.js" */
/** @import { TimelineRow, Visit } from "./types.js" */
import { get } from "./api.js";
import { element, render } from "./dom.js";
import { counted, duration, visitName } from "./format.js";
import { LongList } from "./long-list.js";
import { select } from "./parts.js";
import { changedLink, choiceLink, currentRoute, go } from "./route.js";
import { look, statusIcon } from "./status.js";

/** The keys of the rows that the reader has opened or closed go in each request, so they are limited. */
const MOST_TOGGLED = 200;

/**
 * @param {Subject} subject
 * @returns {View}
 */
export function timeline(subject) {
  /** @type {[key: string, isOpen: boolean][]} */
  let toggled = [];
  const keys = (/** @type {boolean} */ isOpen) =>
    toggled
      .filter((it) => it[1] === isOpen)
      .map((it) => it[0])
      .join();
  const filter = select("Visits to show", [
    ["", "All visits"],
    ["trouble", "Errors and unfinished"],
  ]);
  filter.onchange = () => go(changedLink({ visits: filter.value }));
  let shown = "";
  const scale = element("span", { class: "scale" });

  /** @type {(row: TimelineRow, isOpen: boolean) => void} */
  const setOpen = (row, isOpen) => {
    const { key, children } = row.visit;
    if (!children || isOpen === row.isOpen) return;
    row.isOpen = isOpen;
    toggled = toggled.filter((it) => it[0] !== key).slice(1 - MOST_TOGGLED);
    toggled.push([key, isOpen]);
    list.reload();
  };

  /** @type {LongList<TimelineRow>} */
  const list = new LongList({
    label: "Timeline",
    kind: "timeline-row",
    empty: () =>
      shown ? "No visit has an error or is unfinished." : "It has entered no state yet.",
    load: (offset) =>
      get("timeline", {
        id: subject.id,
        offset,
        only: shown,
        opened: keys(true),
        closed: keys(false),
      }),
    cells: (row) => cells(row, subject, () => setOpen(row, !row.isOpen)),
    isChosen: (row) => row.visit.key === currentRoute().query.visit,
    choose: (row) => go(choiceLink({ visit: row.visit.key })),
    tree: {
      attributes: (row) => ({
        "aria-level": row.depth + 1,
        "aria-expanded": row.visit.children > 0 && String(row.isOpen),
      }),
      setOpen,
    },
  });

  /** @param {boolean} hasChanged */
  function update(hasChanged) {
    const [from, to] = span(subject);
    render(
      scale,
      element("span", {}, "0"),
      element("span", {}, duration((to - from) / 2)),
      element("span", {}, duration(to - from)),
    );
    const wanted = currentRoute().query.visits ?? "";
    if (wanted !== shown) {
      filter.value = shown = wanted;
      list.restart();
    } else if (hasChanged) list.reload();
    else list.show();
  }

  const head = element(
    "div",
    { class: "list-head timeline-row" },
    element("span", {}, filter),
    scale,
    element("span"),
  );
  return { element: element("div", { class: "view" }, head, list.element), update };
}

/**
 * The times at the two ends of the scale.
 * @param {Subject} subject
 */
function span({ progress: { history, execution, now } }) {
  const from = history.began ?? execution.started;
  // The clock of the process that wrote the events may be ahead of the server's.
  return [from, Math.max(from + 1, history.latest ?? 0, execution.stopped ?? now)];
}

/**
 * @param {TimelineRow} row
 * @param {Subject} subject
 * @param {() => void} toggle
 */
function cells({ visit, depth, isOpen, failedAttempts }, subject, toggle) {
  const [from, to] = span(subject);
  /** @type {(began: number, ended: number, kind: string) => HTMLElement} */
  const bar = (began, ended, kind) => {
    const drawn = element("span", { class: kind });
    drawn.style.left = `${((began - from) / (to - from)) * 100}%`;
    drawn.style.width = `${((ended - began) / (to - from)) * 100}%`;
    return drawn;
  };
  const ended = visit.ended ?? to;
  const twisty = element("span", {
    class: visit.children ? `twisty${isOpen ? " open" : ""}` : "leaf",
    onclick: toggle,
  });
  const name = element(
    "span",
    { class: "name" },
    twisty,
    statusIcon(visit.status),
    element("span", {}, visitName(visit)),
    element("small", {}, note(visit)),
  );
  name.style.paddingLeft = `${depth * 14}px`;
  return [
    name,
    element(
      "span",
      { class: "track" },
      bar(visit.began, ended, `span ${look(visit.status).colour}`),
      ...failedAttempts.map(([began, failed]) => bar(began, failed, "span attempt red")),
    ),
    element("span", { class: "figure" }, duration(ended - visit.began)),
  ];
}

/** @param {Visit} visit */
function note({ kind, error, attempts, children }) {
  // The visits that a failed one lies in have its error too, and need not repeat it.
  if (error && children === 0) return error;
  if (attempts > 1) return counted(attempts, "attempt");
  return kind === "Map" && children > 0 && counted(children, "item");
}
