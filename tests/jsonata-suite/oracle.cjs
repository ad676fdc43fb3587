// @ts-check
// Reads cases, one to a line, and prints them as a group with the reference engine's outcomes.
"use strict";

const fs = require("node:fs");
const jsonata = require("jsonata");

/** @typedef {{expr: string, data: unknown, bindings: Record<string, unknown>}} Case */

/**
 * The fields that state an outcome, or nothing where the engine fails in JavaScript's own way or
 * gives something that is not JSON.
 * @param {Case} test
 * @returns {Promise<object | undefined>}
 */
async function outcome({ expr, data, bindings }) {
  try {
    const result = await jsonata(expr).evaluate(data, bindings);
    return result === undefined ? { undefinedResult: true } : { result: JSON.parse(JSON.stringify(result, onlyJson)) };
  } catch (error) {
    const { code } = /** @type {{code?: string}} */ (error);
    return code === undefined ? undefined : { code };
  }
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @returns {unknown}
 */
function onlyJson(_key, value) {
  if (value === undefined || typeof value === "function" || (typeof value === "number" && !Number.isFinite(value))) {
    throw new TypeError("not JSON");
  }
  return value;
}

/** @returns {Promise<void>} */
async function main() {
  const lines = fs.readFileSync(0, "utf8").trim().split("\n");
  const cases = [];
  for (const line of lines) {
    // The engine marks the arrays that it is given, so it gets a copy of its own.
    const expected = await outcome(JSON.parse(line));
    if (expected !== undefined) {
      cases.push(JSON.stringify({ ...JSON.parse(line), ...expected }));
    }
  }
  console.log(`[\n${cases.join(",\n")}\n]`);
  console.error(`the reference engine gave an outcome for ${cases.length} of ${lines.length} cases`);
}

void main();
