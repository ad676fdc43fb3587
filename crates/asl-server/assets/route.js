// Each view's URL. It lies in the fragment, so the server has one page and needs to know no prefix.

/** @typedef {Record<string, string | number | null | undefined>} Query */

/**
 * @typedef {object} Route
 * @property {string} section
 * @property {string} name The workflow's name or the execution's id, if the view is of one.
 * @property {Record<string, string | undefined>} query
 */

/** @returns {Route} */
export function currentRoute() {
  const [, section, name, search] = /^#?\/?([^/?]*)\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  // Unlike `decodeURIComponent`, this takes a link that was cut in the middle of an escape.
  const decoded = new URLSearchParams(`name=${name.replace(/[&+]/g, encodeURIComponent)}`);
  return {
    section: section || "workflows",
    name: decoded.get("name") ?? "",
    query: Object.fromEntries(new URLSearchParams(search)),
  };
}

/**
 * Members that are empty are left out.
 * @param {Query} query
 */
export function queryText(query) {
  const members = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(members.map(([key, value]) => [key, String(value)])).toString();
  return text && `?${text}`;
}

/**
 * @param {string} name
 * @param {Query} query
 */
export function workflowLink(name, query = {}) {
  return `#/workflows/${encodeURIComponent(name)}${queryText(query)}`;
}

/**
 * @param {string} id
 * @param {Query} query
 */
export function executionLink(id, query = {}) {
  return `#/executions/${encodeURIComponent(id)}${queryText(query)}`;
}

/** @param {Query} query */
export function executionsLink(query) {
  return `#/executions${queryText(query)}`;
}

/**
 * The current view, with these members of its query changed.
 * @param {Query} changes
 */
export function changedLink(changes) {
  const path = location.hash.split("?")[0] || "#/";
  return path + queryText({ ...currentRoute().query, ...changes });
}

/**
 * The current view, with one thing chosen, or with nothing.
 * @param {{state?: string, visit?: string, event?: number}} choice
 */
export function choiceLink(choice) {
  return changedLink({ state: null, visit: null, event: null, ...choice });
}

/** @param {string} link */
export function go(link) {
  location.hash = link;
}
