// A definition's picture. The server lays it out once, and an execution's progress only recolours it.

/** @import { Definition, Progress, Tally } from "./types.js" */
import { element, render, svgElement } from "./dom.js";
import { number } from "./format.js";
import { button, emptyNote } from "./parts.js";
import { look, statusIcon, VISIT_STATUSES } from "./status.js";

/** Below this scale the names cannot be read, so a picture starts no smaller. */
const LEGIBLE = 0.85;

// Only the server's own pictures pass through here, and it escapes all text in them.
const trusted = Reflect.get(window, "trustedTypes")?.createPolicy("diagram", {
  createHTML: String,
});

export class Graph {
  #viewport = element("div", { class: "viewport" });
  #legend = element("div", { class: "legend" });
  /** @type {SVGSVGElement | null} */
  #svg = null;
  /** @type {Map<string, SVGGElement>} */
  #states = new Map();
  /** @type {string[]} */
  #names = [];
  /** 0 until the picture has been in sight. */
  #scale = 0;
  /** @type {string | undefined} */
  #chosen;
  #choose;

  /** @param {(state: string) => void} choose */
  constructor(choose) {
    this.#choose = choose;
    const zoom = [
      button("−", () => this.#zoom(this.#scale / 1.25)),
      button("+", () => this.#zoom(this.#scale * 1.25)),
      button("Fit", () => this.#zoom(Math.min(...this.#fittingScales()))),
    ];
    zoom[0].ariaLabel = "Zoom out";
    zoom[1].ariaLabel = "Zoom in";
    const tools = element(
      "div",
      { class: "tools" },
      this.#legend,
      element("div", { class: "zoom" }, ...zoom),
    );
    this.element = element("div", { class: "graph" }, this.#viewport, tools);
    this.#viewport.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse")
        this.#viewport.scrollBy(-event.movementX, -event.movementY);
    });
    new ResizeObserver(() => this.#frame()).observe(this.#viewport);
  }

  /** @param {Definition} definition */
  draw({ svg, problem, states }) {
    this.#states.clear();
    this.#scale = 0;
    this.#names = states.map((it) => it.name);
    const parsed =
      svg && new DOMParser().parseFromString(trusted?.createHTML(svg) ?? svg, "image/svg+xml");
    this.#svg = parsed ? parsed.querySelector("svg") : null;
    this.#viewport.replaceChildren(this.#svg ?? emptyNote(problem));
    if (!this.#svg) return;

    this.#svg.setAttribute("role", "group");
    this.#svg.setAttribute("aria-label", "States. The arrow keys move between them.");
    for (const group of this.#svg.querySelectorAll("g")) {
      if (!group.dataset.state) continue;
      const name = this.#names[Number(group.dataset.state)];
      this.#states.set(name, group);
      group.append(svgElement("g", { class: "mark" }));
      group.setAttribute("role", "button");
      group.ariaLabel = name;
      group.onclick = () => this.#choose(name);
      group.onkeydown = (event) => this.#onKey(event, name, group);
    }
    this.select(this.#chosen);
    // The caller may yet colour it, which decides what is scrolled into sight.
    queueMicrotask(() => this.#frame());
  }

  /** @param {Pick<Progress, "states" | "transitions">} progress */
  colour({ states, transitions }) {
    const tallies = new Map(Object.entries(states));
    for (const [name, group] of this.#states) paint(group, name, tallies.get(name));

    const taken = new Set(transitions.map((it) => JSON.stringify(it)));
    const name = (/** @type {string | null} */ index) =>
      index ? this.#names[Number(index)] : null;
    this.#svg?.classList.add("coloured");
    for (const route of this.#svg?.querySelectorAll(".route") ?? []) {
      const [from, to] = [
        name(route.getAttribute("data-from")),
        name(route.getAttribute("data-to")),
      ];
      let isTaken = taken.has(JSON.stringify([from, to, route.classList.contains("catch")]));
      if (from === null && to !== null) isTaken = tallies.has(to);
      if (to === null && from !== null) isTaken = Boolean(tallies.get(from)?.counts.succeeded);
      route.classList.toggle("taken", isTaken);
    }
    const shown = VISIT_STATUSES.filter((status) =>
      [...tallies.values()].some((it) => it.status === status),
    );
    render(this.#legend, ...shown.map((it) => element("span", {}, statusIcon(it), look(it).word)));
  }

  /** @param {string | undefined} state */
  select(state) {
    const hasChanged = state !== this.#chosen;
    this.#chosen = state;
    const chosen = state === undefined ? undefined : this.#states.get(state);
    const focused = [...this.#states.values()].find((it) => it === document.activeElement);
    const entry = focused ?? chosen ?? this.#states.values().next().value;
    for (const group of this.#states.values()) {
      group.ariaPressed = String(group === chosen);
      group.tabIndex = group === entry ? 0 : -1;
    }
    if (hasChanged && chosen && chosen !== focused) this.#reveal(chosen);
  }

  /** Gives a new picture its scale, and shows the state that matters most. */
  #frame() {
    if (this.#scale || !this.#svg || !this.#viewport.clientWidth) return;
    this.#zoom(Math.min(1.15, Math.max(LEGIBLE, Math.min(...this.#fittingScales()))));
    const pressing = [
      "[aria-pressed=true]",
      "[data-status=retrying]",
      "[data-status=failed]",
      "[data-status=running]",
    ];
    const groups = pressing.map((it) => [...this.#viewport.querySelectorAll(it)].at(-1));
    const group = groups.find(Boolean) ?? this.#states.values().next().value;
    if (group) this.#reveal(group);
  }

  #fittingScales() {
    const { width, height } = this.#svg?.viewBox.baseVal ?? { width: 1, height: 1 };
    return [
      (this.#viewport.clientWidth - 1) / width,
      (this.#viewport.clientHeight - 1) / height,
      1.5,
    ];
  }

  /** @param {number} wanted */
  #zoom(wanted) {
    if (!this.#svg) return;
    const viewport = this.#viewport;
    const [halfWidth, halfHeight] = [viewport.clientWidth / 2, viewport.clientHeight / 2];
    const scale = Math.min(3, Math.max(0.01, wanted));
    const factor = this.#scale ? scale / this.#scale : 1;
    const [x, y] = [viewport.scrollLeft + halfWidth, viewport.scrollTop + halfHeight];
    this.#scale = scale;
    this.#svg.setAttribute("width", String(this.#svg.viewBox.baseVal.width * scale));
    this.#svg.setAttribute("height", String(this.#svg.viewBox.baseVal.height * scale));
    viewport.scrollTo(x * factor - halfWidth, y * factor - halfHeight);
  }

  /**
   * Unlike `scrollIntoView`, this leaves the page itself where it is.
   * @param {Element} group
   */
  #reveal(group) {
    const box = (group.querySelector(".title") ?? group).getBoundingClientRect();
    const port = this.#viewport.getBoundingClientRect();
    const [x, y] = [
      box.x + box.width / 2 - port.x - port.width / 2,
      box.y - port.y - port.height / 2,
    ];
    const isInSight =
      Math.abs(x) < (port.width - box.width) / 2 && Math.abs(y) < port.height / 2 - 40;
    if (!isInSight) this.#viewport.scrollBy(x, y);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {string} name
   * @param {SVGGElement} group
   */
  #onKey(event, name, group) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };
    if (event.key === "Enter" || event.key === " ") {
      this.#choose(name);
    } else if (event.key in steps) {
      // In reading order, so that every state can be reached.
      const boxes = [...this.#states.values()].map((it) => ({
        it,
        box: it.querySelector(".outline")?.getBoundingClientRect() ?? new DOMRect(),
      }));
      const order = boxes
        .sort((a, b) => Math.round(a.box.y - b.box.y) || a.box.x - b.box.x)
        .map(({ it }) => it);
      order[order.indexOf(group) + steps[event.key]]?.focus();
      this.select(this.#chosen);
    } else {
      return;
    }
    event.preventDefault();
  }
}

/**
 * @param {SVGGElement} group
 * @param {string} name
 * @param {Tally | undefined} tally
 */
function paint(group, name, tally) {
  const counts = Object.entries(tally?.counts ?? {}).map(([status, count]) => `${count} ${status}`);
  const label = `${name}: ${counts.join(", ") || "not entered"}`;
  if (group.ariaLabel === label && group.dataset.status === (tally?.status ?? "")) return;
  group.ariaLabel = label;
  group.dataset.status = tally?.status ?? "";
  group.setAttribute("class", `state ${tally ? look(tally.status).colour : "faded"}`);
  group.querySelector(".mark")?.replaceWith(mark(group, tally));
}

/**
 * The icon on a state's corner, with a count if it has had several visits.
 * @param {SVGGElement} group
 * @param {Tally | undefined} tally
 */
function mark(group, tally) {
  if (!tally) return svgElement("g", { class: "mark" });
  const total = Object.values(tally.counts).reduce((sum, it) => sum + it, 0);
  const count = tally.counts[tally.status] ?? 0;
  const text =
    total === 1 ? "" : count === total ? number(total) : `${number(count)} of ${number(total)}`;
  const width = text ? 22 + text.length * 5.6 : 16;
  // A state's title is centred, and unlike its size that can be read while it is out of sight.
  const right = 2 * Number(group.querySelector(".title")?.getAttribute("x"));
  const icon = statusIcon(tally.status);
  icon.setAttribute("x", "2");
  icon.setAttribute("y", "2");
  return svgElement(
    "g",
    {
      class: "mark",
      transform: `translate(${Math.max(right / 2 + 12, right + 6 - width)} ${text ? -11 : -7})`,
    },
    svgElement("rect", { width, height: 16, rx: 8 }),
    icon,
    svgElement("text", { x: 16, y: 11.5 }, text),
  );
}
