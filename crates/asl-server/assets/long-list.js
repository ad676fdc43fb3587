// A list of any length, which fetches and draws only the rows that are in sight.

/** @import { Attributes, Child } from "./dom.js" */
/** @import { Rows } from "./types.js" */
import { ConnectionLost, messageOf } from "./api.js";
import { element, render } from "./dom.js";
import { emptyNote } from "./parts.js";

/** In pixels, as lists.css has it. */
export const ROW_HEIGHT = 28;
/** How many rows the server gives at a time. */
const PAGE_ROWS = 100;
const SPARE_ROWS = 5;

let listCount = 0;

/**
 * @template Row
 * @typedef {object} Options
 * @property {string} label
 * @property {string} kind The class of its rows.
 * @property {() => string} empty What to say if there are no rows.
 * @property {(offset: number) => Promise<Rows<Row>>} load
 * @property {(row: Row) => Child[]} cells
 * @property {(row: Row) => void} choose
 * @property {(row: Row) => boolean} [isChosen]
 * @property {Tree<Row>} [tree]
 */

/**
 * @template Row
 * @typedef {object} Tree
 * @property {(row: Row) => Attributes} attributes
 * @property {(row: Row, isOpen: boolean) => void} setOpen
 */

/** @template Row */
export class LongList {
  #options;
  #id = `list${(listCount += 1)}`;
  #rows = element("div", { class: "rows" });
  #note = element("div");
  /** @type {Map<number, {rows: Row[], revision: number}>} */
  #pages = new Map();
  /** Pages of an earlier revision are shown until they have been fetched again. */
  #revision = 0;
  #total = 0;
  /** The row that the keys act on. */
  #active = 0;
  #isLoading = false;

  /** @param {Options<Row>} options */
  constructor(options) {
    this.#options = options;
    const role = options.tree ? "tree" : "listbox";
    const attributes = { class: "long-list", role, tabindex: 0, "aria-label": options.label };
    this.element = element("div", attributes, this.#note, this.#rows);
    this.element.addEventListener("scroll", () => this.show());
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.show()).observe(this.element);
  }

  /** For when the rows may have changed. */
  reload() {
    this.#revision += 1;
    this.show();
  }

  /** For when it is to list something else. */
  restart() {
    this.#pages.clear();
    this.#active = 0;
    this.element.scrollTop = 0;
    this.reload();
  }

  /** Draws the rows that are in sight, and fetches any that are missing. */
  show() {
    if (!this.element.checkVisibility()) return;
    this.#rows.style.height = `${this.#total * ROW_HEIGHT}px`;
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(
      this.#total,
      Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS,
    );
    const indexes = Array.from({ length: end - first }, (_, at) => first + at);
    render(this.#rows, ...indexes.map((index) => this.#draw(index)));
    this.element.setAttribute("aria-activedescendant", `${this.#id}-${this.#active}`);

    const wanted = new Set([first, ...indexes].map((index) => Math.floor(index / PAGE_ROWS)));
    for (const page of this.#pages.keys()) if (!wanted.has(page)) this.#pages.delete(page);
    const stale = [...wanted].find((page) => this.#pages.get(page)?.revision !== this.#revision);
    if (stale !== undefined && !this.#isLoading) void this.#load(stale);
  }

  /** @param {number} page */
  async #load(page) {
    const revision = this.#revision;
    this.#isLoading = true;
    try {
      const { total, rows } = await this.#options.load(page * PAGE_ROWS);
      this.#total = total;
      this.#active = Math.max(0, Math.min(this.#active, total - 1));
      this.#pages.set(page, { rows, revision });
      render(this.#note, total === 0 && emptyNote(this.#options.empty()));
    } catch (error) {
      // The page says so if the connection is lost. Its next update tries again.
      if (!(error instanceof ConnectionLost)) render(this.#note, emptyNote(messageOf(error)));
      return;
    } finally {
      this.#isLoading = false;
    }
    this.show();
  }

  /** @param {number} index */
  #row(index) {
    return this.#pages.get(Math.floor(index / PAGE_ROWS))?.rows.at(index % PAGE_ROWS);
  }

  /** @param {number} index */
  #draw(index) {
    const { kind, cells, choose, isChosen, tree } = this.#options;
    const row = this.#row(index);
    const attributes = {
      id: `${this.#id}-${index}`,
      class: `row ${kind}${index === this.#active ? " active" : ""}`,
      role: tree ? "treeitem" : "option",
      "data-key": index,
      "aria-busy": !row && "true",
      "aria-selected": String(Boolean(row && isChosen?.(row))),
      ...(tree
        ? row && tree.attributes(row)
        : { "aria-posinset": index + 1, "aria-setsize": this.#total }),
      onclick: () => {
        this.#active = index;
        if (row) choose(row);
        this.show();
      },
    };
    const drawn = element("div", attributes, ...(row ? cells(row) : ["…"]));
    drawn.style.top = `${index * ROW_HEIGHT}px`;
    return drawn;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const row = this.#row(this.#active);
    const screen = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    /** @type {Record<string, number>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: screen,
      PageUp: -screen,
      Home: -Infinity,
      End: Infinity,
    };
    if (event.key in steps) {
      this.#activate(this.#active + steps[event.key]);
    } else if (row && (event.key === "Enter" || event.key === " ")) {
      this.#options.choose(row);
    } else if (row && (event.key === "ArrowRight" || event.key === "ArrowLeft")) {
      this.#options.tree?.setOpen(row, event.key === "ArrowRight");
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {number} index */
  #activate(index) {
    this.#active = Math.max(0, Math.min(index, this.#total - 1));
    const top = this.#active * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.element;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    this.show();
  }
}
