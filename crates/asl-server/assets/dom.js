// Builds and updates elements. Text is only ever added as text nodes, so it cannot become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | (() => void)>} Attributes */

/**
 * An attribute that is `false`, `null` or `undefined` is left out. `onclick` takes a function.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svgElement(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {HTMLElement | SVGElement} Target
 * @param {Target} target
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(target, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      target.onclick = value;
    } else if (value !== false && value != null) {
      target.setAttribute(name, value === true ? "" : String(value));
    }
  }
  target.append(...nodes(children));
  return target;
}

/** @param {Child[]} children */
function nodes(children) {
  return children.flatMap((it) => (it ? [typeof it === "string" ? new Text(it) : it] : []));
}

/**
 * Gives `parent` these children, and keeps the nodes that it has where they match, so that an update
 * disturbs neither focus, selection nor scrolling. Children match by `data-key` if they have one. One
 * with `data-keep` is left as it is.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function render(parent, ...children) {
  const wanted = nodes(children);
  const keys = new Set(wanted.map(keyOf));
  /** @type {Map<string | null, ChildNode>} */
  const keyed = new Map();
  for (const old of [...parent.childNodes]) {
    const key = keyOf(old);
    if (key !== null && keys.has(key)) keyed.set(key, old);
    else if (key !== null) old.remove();
  }

  const rest = [...parent.childNodes].reverse();
  for (const node of wanted) {
    const key = keyOf(node);
    const next = rest.at(-1);
    const fits = key === null && next && keyOf(next) === null && next.nodeName === node.nodeName;
    const old = fits ? next : keyed.get(key);
    if (old && rest.includes(old)) {
      while (rest.at(-1) !== old) rest.pop()?.remove();
      rest.pop();
      update(old, node);
    } else {
      parent.insertBefore(node, next ?? null);
    }
  }
  for (const old of rest) old.remove();
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute("data-key") : null;
}

/**
 * @param {Node} old
 * @param {Node} node
 */
function update(old, node) {
  if (!(old instanceof Element && node instanceof Element)) {
    if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  // Whether a `details` is open is the reader's choice, and styles must be set through their object.
  const isCopied = (/** @type {string} */ name) => name !== "open" && name !== "style";
  for (const name of old.getAttributeNames().filter(isCopied)) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (isCopied(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && node instanceof HTMLElement) {
    old.onclick = node.onclick;
    if (old.style.cssText !== node.style.cssText) old.style.cssText = node.style.cssText;
  }
  render(old, ...node.childNodes);
}

/**
 * @template {Element} Found
 * @param {string} selector
 * @param {new () => Found} type
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`The page has no ${selector}.`);
}
