// One workflow: its versions, and the graph and text of one of them.

/** @import { Context, Page } from "./main.js" */
/** @import { Definition, Version } from "./types.js" */
import { start } from "./actions.js";
import { get, Refusal } from "./api.js";
import { element, render } from "./dom.js";
import { timeElement, version } from "./format.js";
import { Graph } from "./graph.js";
import { button, emptyNote, heading, jsonBlock, notice, table } from "./parts.js";
import { poll } from "./poll.js";
import { choiceLink, currentRoute, executionsLink, go, workflowLink } from "./route.js";
import { countCells, statusHeadings, unservedTag } from "./workflows-page.js";

/**
 * @param {string} name
 * @param {Context} context
 * @returns {Page}
 */
export function workflowPage(name, { session, signal }) {
  const top = element("div", { class: "top" }, emptyNote("Loading…"));
  const graph = new Graph((state) => go(choiceLink({ state })));
  const side = element("aside", { class: "card inspector", "aria-label": "Definition" });
  const panes = element(
    "div",
    { class: "panes", hidden: true },
    element("div", { class: "card views" }, graph.element),
    side,
  );
  /** @type {{fingerprint: string | undefined, definition: Definition} | undefined} */
  let drawn;

  async function load() {
    const workflow = (await get("workflows")).find((it) => it.name === name);
    if (!workflow) throw new Refusal(`There is no workflow named “${name}”.`);
    const { versions, isExpress } = workflow;
    const current = versions.find((it) => it.isCurrent);
    // An Express workflow has stored versions if it was once a Standard one.
    const latest = isExpress ? undefined : (current ?? versions.at(0));
    const fingerprint = currentRoute().query.version ?? latest?.fingerprint;
    const canStart = !session.isReadOnly && (isExpress || current !== undefined);
    const rows = versions.map((it) => versionRow(name, it, it.fingerprint === fingerprint));
    render(
      top,
      heading(
        [["Workflows", "#/"]],
        [element("h1", {}, name), isExpress && element("span", { class: "tag" }, "Express")],
        [
          versions.length > 0 &&
            element(
              "a",
              { class: "button", href: executionsLink({ workflow: name }) },
              "Executions",
            ),
          canStart && button("Start…", () => start(name), "primary"),
        ],
      ),
      versions.length > 0 && table(["Version", ...statusHeadings()], rows, "counts versions"),
    );
    if (!drawn || drawn.fingerprint !== fingerprint) {
      drawn = { fingerprint, definition: await get("definition", { workflow: name, fingerprint }) };
      graph.draw(drawn.definition);
    }
    panes.hidden = false;
    showChoice();
    return 5000;
  }

  function showChoice() {
    const chosen = currentRoute().query.state;
    const state = drawn?.definition.states.find((it) => it.name === chosen);
    const text = drawn?.definition.text;
    graph.select(chosen);
    if (!state)
      return render(
        side,
        text
          ? jsonBlock("Definition", text)
          : emptyNote("The store has no text of this definition."),
      );
    const here = executionsLink({ workflow: name, state: state.name });
    render(
      side,
      element(
        "nav",
        { "aria-label": "Path" },
        element("a", { href: choiceLink({}) }, "Whole definition"),
      ),
      element(
        "header",
        {},
        element("h2", {}, state.name),
        element("span", { class: "tag" }, state.type),
      ),
      state.comment && element("p", { class: "comment" }, state.comment),
      drawn?.fingerprint &&
        element(
          "p",
          {},
          element(
            "a",
            { href: here },
            `Executions that ${state.owner ? "failed in this state" : "are in this state, or failed in it"}`,
          ),
        ),
      jsonBlock("Definition", state.text),
    );
  }

  const refresh = poll(signal, load, (message) => render(top, notice("red", message)));
  const update = () => {
    showChoice();
    refresh();
  };
  return { element: element("div", { class: "page filling" }, top, panes), update };
}

/**
 * @param {string} workflow
 * @param {Version} it
 * @param {boolean} isShown
 */
function versionRow(workflow, it, isShown) {
  const { fingerprint } = it;
  const link = {
    href: workflowLink(workflow, { version: fingerprint }),
    title: fingerprint,
    "aria-current": isShown && "true",
  };
  return element(
    "tr",
    { "data-key": fingerprint },
    element(
      "th",
      { scope: "row" },
      element("a", link, element("code", {}, version(fingerprint))),
      it.isCurrent && element("span", { class: "tag blue" }, "Current"),
      unservedTag([it]),
      element("small", {}, "since ", timeElement(it.firstSeen)),
    ),
    ...countCells([it], { workflow, fingerprint }),
  );
}
