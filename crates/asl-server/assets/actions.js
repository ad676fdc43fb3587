// The changes that a reader can ask for.

/** @import { Execution } from "./types.js" */
import { get, post, wholeText } from "./api.js";
import { ask, dependent, jsonField, labelled, textField } from "./dialog.js";
import { element } from "./dom.js";
import { localTime } from "./format.js";
import { indented } from "./json.js";
import { failureText, jsonBlock, select } from "./parts.js";
import { executionLink, go } from "./route.js";

/**
 * @param {string} workflow
 * @param {() => Promise<string>} [earlierInput] Fetches the input to begin with.
 */
export function start(workflow, earlierInput) {
  // The name is chosen before the request, so that sending it again starts nothing twice.
  const suffix = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
  const name = `${localTime(Date.now()).slice(0, -4).replace(/[-:]/g, "")}-${suffix}`;
  const input = jsonField("Input, as JSON", "input", earlierInput ? "" : "{}");
  if (earlierInput) void fillIn(input, earlierInput);
  ask({
    title: `Start ${workflow}`,
    text: "This starts an execution of the current definition. Its tasks run for real.",
    fields: [textField("Name", "name", name), input],
    confirm: "Start",
    async act({ name, input }) {
      const { id, output, failure } = await post("start", { workflow, name, input });
      if (id) return go(executionLink(id));
      return failure ? failureText(failure) : jsonBlock("Output", output ?? "");
    },
  });
}

/**
 * Empties a field, and fills it with some earlier input unless the reader types first.
 * @param {HTMLElement} field
 * @param {() => Promise<string | undefined>} load Gives nothing if the text is no longer wanted.
 */
async function fillIn(field, load) {
  const area = field.querySelector("textarea");
  if (!area) return;
  [area.value, area.placeholder] = ["", "Loading…"];
  try {
    const text = await load();
    if (text !== undefined) [area.value, area.placeholder] = [area.value || indented(text), ""];
  } catch {
    area.placeholder = "The earlier input could not be read.";
  }
}

/**
 * The input of a state's latest visit, or no text if it has had none.
 * @param {string} id
 * @param {string} state
 */
async function lastInput(id, state) {
  const { total } = await get("visits", { id, state, limit: 0 });
  if (total === 0) return "";
  const { rows } = await get("visits", { id, state, offset: total - 1 });
  return wholeText(id, (await get("visit", { id, visit: rows[0].key })).payloads[0]);
}

function reasonFields() {
  return [textField("Error (optional)", "error"), textField("Cause (optional)", "cause")];
}

/**
 * @param {Pick<Execution, "id" | "name">} execution
 * @param {() => void} done
 */
export function stop({ id, name }, done) {
  ask({
    title: `Stop ${name}?`,
    text: "This ends it at once, with the children that it waits for. No catcher runs, so none of its work is undone.",
    fields: reasonFields(),
    confirm: "Stop the execution",
    isFinal: true,
    act: (reason) => post("stop", { id, ...reason }).then(done),
  });
}

/**
 * @param {Execution} execution
 * @param {() => void} done
 */
export function cancel({ id, name }, done) {
  ask({
    title: `Cancel ${name}?`,
    text: "This raises an error in its running states. No retrier takes the error, but a catcher can, to undo its work. Otherwise it ends as aborted. This cannot be taken back.",
    fields: [textField("Cause (optional)", "cause")],
    confirm: "Cancel the execution",
    isFinal: true,
    act: (reason) => post("cancel", { id, ...reason }).then(done),
  });
}

/**
 * @param {Execution} execution
 * @param {string[]} states The top-level ones.
 * @param {() => void} done
 */
export function redrive({ id, name }, states, done) {
  const from = select("From", [["", "Where it stopped"]]);
  from.name = "state";
  from.append(...states.map((it) => element("option", { value: it }, it)));
  const input = jsonField("The state's input, as JSON", "input", "");
  from.onchange = () => {
    const state = from.value;
    const isStillChosen = () => from.value === state;
    if (state)
      void fillIn(input, () =>
        lastInput(id, state).then((it) => (isStillChosen() ? it : undefined)),
      );
  };
  ask({
    title: `Redrive ${name}?`,
    text: "It carries on from where it stopped, and keeps the work that had finished. From a state of your choice, that state and all that follow run again.",
    fields: [labelled("From", from), dependent(from, Boolean, input)],
    confirm: "Redrive",
    act: (choice) => post("redrive", { id, ...choice }).then(done),
  });
}

/**
 * @param {string} subject The state that waits.
 * @param {string} token
 * @param {() => void} done
 */
export function answer(subject, token, done) {
  const kind = select("Answer", [
    ["success", "Success"],
    ["failure", "Failure"],
  ]);
  kind.name = "kind";
  ask({
    title: `Answer ${subject}`,
    text: "The Task ends with this answer. A token can be answered only once.",
    fields: [
      labelled("Answer", kind),
      dependent(kind, (it) => it === "success", jsonField("Output, as JSON", "output", "{}")),
      dependent(kind, (it) => it === "failure", ...reasonFields()),
    ],
    confirm: "Send the answer",
    isFinal: true,
    act: ({ output, error, cause }) => post("answer", { token, output, error, cause }).then(done),
  });
}
