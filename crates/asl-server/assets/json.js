// Lays out JSON as text. Nothing is parsed, so numbers keep their digits, and the text may be cut short.

import { element } from "./dom.js";

/** In tokens. */
const MOST_HIGHLIGHTED = 800;

/** A string, which may lack its end; an empty array or object; a mark; or any other value. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|\[\s*\]|\{\s*\}|[[\]{},:]|[^\s"[\]{},:]+/g;

/**
 * The tokens of `text`, each with the white space that goes before it.
 * @param {string} text
 * @returns {Generator<[string, string]>}
 */
function* laidOut(text) {
  let depth = 0;
  let previous = "";
  for (const [token] of text.matchAll(TOKEN)) {
    const closes = token === "]" || token === "}";
    if (closes) depth = Math.max(0, depth - 1);
    const breaks = closes || previous === "[" || previous === "{" || previous === ",";
    yield [breaks ? `\n${"  ".repeat(depth)}` : previous === ":" ? " " : "", token];
    if (token === "[" || token === "{") depth += 1;
    previous = token;
  }
}

/** @param {string} text */
export function indented(text) {
  return Array.from(laidOut(text), (it) => it.join("")).join("");
}

/**
 * With an element for each name and value, as far as a reader is likely to look.
 * @param {string} text
 */
export function highlighted(text) {
  const tokens = [...laidOut(text)];
  const fragment = new DocumentFragment();
  for (const [index, [space, token]] of tokens.slice(0, MOST_HIGHLIGHTED).entries()) {
    if (/^[[\]{},:]/.test(token)) {
      fragment.append(space + token);
    } else {
      const kind = token.startsWith('"') ? "string" : "literal";
      const name = tokens[index + 1]?.[1] === ":" ? "key" : kind;
      fragment.append(space, element("span", { class: name }, token));
    }
  }
  fragment.append(tokens.slice(MOST_HIGHLIGHTED).flat().join(""));
  fragment.normalize();
  return fragment;
}
