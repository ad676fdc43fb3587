// The visits of a state, or the items, branches or states inside one visit.

/** @import { Subject } from "./execution-page.js" */
/** @import { Content } from "./inspector.js" */
/** @import { Visit } from "./types.js" */
import { get } from "./api.js";
import { element } from "./dom.js";
import { duration, localTime, number, place, visitName } from "./format.js";
import { LongList, ROW_HEIGHT } from "./long-list.js";
import { select } from "./parts.js";
import { choiceLink, go } from "./route.js";
import { look, statusIcon, VISIT_STATUSES } from "./status.js";

/** A list that is no longer than this is shown whole, without filters. */
const SHORT = 8;

/** @param {Subject} subject */
export function visitList(subject) {
  /** @type {Content["list"]} */
  let shown;
  const heading = element("h3");
  const status = select("Status of the visits", [["", "Any status"]]);
  status.append(...VISIT_STATUSES.map((it) => element("option", { value: it }, look(it).word)));
  const item = element("input", {
    type: "number",
    min: 0,
    placeholder: "Item",
    "aria-label": "Item number",
  });
  const filters = element("span", { class: "actions" }, item, status);

  const list = new LongList({
    label: "Visits",
    kind: "visit-row",
    empty: () => "None matches.",
    async load(offset) {
      const { label = "", ...which } = shown ?? {};
      const page = await get("visits", {
        id: subject.id,
        ...which,
        status: status.value,
        item: item.value,
        offset,
      });
      heading.replaceChildren(label, element("small", {}, number(page.total)));
      filters.hidden = page.total <= SHORT && !status.value && !item.value;
      item.hidden = !item.value && !page.rows.some((it) => it.items.length);
      list.element.style.height = `${Math.min(SHORT, page.total || 3) * ROW_HEIGHT + 2}px`;
      return page;
    },
    cells: (/** @type {Visit} */ visit) => [
      element(
        "span",
        { class: "name" },
        statusIcon(visit.status),
        element("span", {}, nameOf(visit)),
        element("small", {}, visit.error),
      ),
      element(
        "span",
        { class: "figure" },
        duration((visit.ended ?? subject.progress.now) - visit.began),
      ),
    ],
    choose: (visit) => go(choiceLink({ visit: visit.key })),
  });
  status.oninput = item.oninput = () => list.restart();

  /** @param {Visit} visit */
  function nameOf(visit) {
    return shown?.state
      ? place(visit.items) || localTime(visit.began).slice(-12)
      : visitName(visit);
  }

  const section = element(
    "section",
    { class: "visits", hidden: true },
    element("header", {}, heading, filters),
    list.element,
  );
  return {
    element: section,
    /**
     * @param {Content["list"]} wanted
     * @param {boolean} hasChanged
     */
    update(wanted, hasChanged) {
      const isSame = wanted?.state === shown?.state && wanted?.parent === shown?.parent;
      shown = wanted;
      section.hidden = !wanted;
      if (isSame) return hasChanged ? list.reload() : list.show();
      status.value = item.value = "";
      list.restart();
    },
  };
}
