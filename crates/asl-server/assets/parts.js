// Small pieces that several views share.

/** @import { Child } from "./dom.js" */
/** @import { Failure, Payload } from "./types.js" */
import { messageOf, wholeText } from "./api.js";
import { element } from "./dom.js";
import { size } from "./format.js";
import { highlighted, indented } from "./json.js";

/**
 * @param {string} label
 * @param {() => void} onclick
 * @param {string} [kind]
 */
export function button(label, onclick, kind) {
  return element("button", { type: "button", class: kind, "data-key": label, onclick }, label);
}

/**
 * @param {"red" | "yellow" | "blue" | "grey"} colour
 * @param {Child[]} children
 */
export function notice(colour, ...children) {
  return element("div", { class: `notice ${colour}` }, ...children);
}

/** @param {Child[]} children */
export function emptyNote(...children) {
  return element("p", { class: "empty" }, ...children);
}

/**
 * Those without a value are left out.
 * @param {Record<string, Child>} facts
 */
export function factList(facts) {
  const fact = (/** @type {[string, Child]} */ [name, value]) =>
    value && element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return element("dl", { class: "facts" }, ...Object.entries(facts).map(fact));
}

/**
 * A page's title, under links to the pages above it.
 * @param {[string, string][]} trail Each link's text and target.
 * @param {Child[]} title
 * @param {Child[]} actions
 */
export function heading(trail, title, actions = []) {
  const links = trail.map(([text, href]) => element("a", { href }, text));
  const above = links.length > 0 && element("nav", { "aria-label": "Breadcrumb" }, ...links);
  return element(
    "div",
    { class: "heading" },
    element("div", { class: "title" }, above, ...title),
    element("div", { class: "actions" }, ...actions),
  );
}

/**
 * @param {Child[]} headings
 * @param {Child[]} rows
 * @param {string} kind
 */
export function table(headings, rows, kind) {
  const cells = headings.map((it) => element("th", { scope: "col" }, it));
  const head = element("thead", {}, element("tr", {}, ...cells));
  const whole = element("table", { class: kind }, head, element("tbody", {}, ...rows));
  return element("div", { class: "card" }, whole);
}

/**
 * @param {string} label
 * @param {() => string | Promise<string>} text
 */
export function copyButton(label, text) {
  const attributes = { type: "button", class: "quiet", "data-keep": true, "data-key": label };
  const copy = element("button", { ...attributes, "aria-live": "polite" }, label);
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(await text());
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that are neither local nor on HTTPS.
      copy.textContent = "Cannot copy here";
    }
    setTimeout(() => (copy.textContent = label), 1500);
  };
  return copy;
}

/** @param {Failure} failure */
export function failureText({ error, cause }) {
  const isJson = cause && /^\s*(\{\s*"|\[\s*\{)/.test(cause) && isValidJson(cause);
  return element(
    "div",
    { class: "failure" },
    element("strong", {}, error || "An error without a name"),
    cause && element("pre", { tabindex: 0 }, isJson ? indented(cause) : cause),
  );
}

/** @param {string} text */
function isValidJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} label
 * @param {string} text
 */
export function jsonBlock(label, text, isOpen = true) {
  return payloadBlock("", { label, text, bytes: new Blob([text]).size, rest: null }, isOpen);
}

/**
 * @param {string} id The execution's.
 * @param {Payload} payload
 */
export function payloadBlock(id, payload, isOpen = true) {
  const { label, text, bytes, rest } = payload;
  const code = element(
    "pre",
    { tabindex: 0, "aria-label": label },
    highlighted(text),
    rest && " …",
  );
  const more = button(`Show all ${size(bytes)}`, async () => {
    try {
      code.textContent = indented(await wholeText(id, payload));
      code.focus();
      more.remove();
    } catch (error) {
      more.textContent = `${messageOf(error)} Try again`;
    }
  });
  const key = JSON.stringify([label, bytes, rest, hash(text)]);
  return element(
    "details",
    { class: "payload", open: isOpen, "data-keep": true, "data-key": key },
    element("summary", {}, label, element("small", {}, size(bytes))),
    copyButton("Copy", () => wholeText(id, payload)),
    code,
    rest && more,
  );
}

/** @param {string} text */
function hash(text) {
  let sum = 0;
  for (let at = 0; at < text.length; at += 1) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) | 0;
  return sum;
}

/**
 * @param {string} label
 * @param {[string, string][]} options Each one's value and text.
 */
export function select(label, options) {
  const choices = options.map(([value, text]) => element("option", { value }, text));
  return element("select", { "aria-label": label }, ...choices);
}
