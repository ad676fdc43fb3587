// Requests to the server. URLs are relative, so that the viewer works under any path.

/** @import * as Reply from "./types.js" */
/** @import { Query } from "./route.js" */
import { queryText } from "./route.js";

const TIMEOUT_MS = 30_000;

/** The server gave no answer. */
export class ConnectionLost extends Error {}

/** The server answered with an error, which is the message. */
export class Refusal extends Error {}

/** What the server was asked for is damaged. */
export class Damage extends Refusal {}

/**
 * @typedef {{
 *   session: Reply.Session,
 *   workflows: Reply.Workflow[],
 *   definition: Reply.Definition,
 *   executions: Reply.ExecutionPage,
 *   execution: Reply.Progress,
 *   payloads: Reply.Payload[],
 *   waits: Reply.Rows<Reply.Wait>,
 *   timeline: Reply.Rows<Reply.TimelineRow>,
 *   visits: Reply.Rows<Reply.Visit>,
 *   visit: Reply.VisitDetails,
 *   events: Reply.Rows<Reply.HistoryEvent>,
 *   event: Reply.EventDetails,
 * }} Replies
 */

/**
 * @template {keyof Replies} Path
 * @param {Path} path
 * @param {Query} query
 * @returns {Promise<Replies[Path]>}
 */
export async function get(path, query = {}) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return JSON.parse(await request(`data/${path}${queryText(query)}`, { signal }));
}

/**
 * The whole of a payload. It stays text, since `JSON.parse` would round large numbers.
 * @param {string} id
 * @param {Reply.Payload} payload
 */
export async function wholeText(id, { text, rest }) {
  return rest ? request(`data/payload${queryText({ id, ...rest })}`, {}) : text;
}

/**
 * @param {"start" | "stop" | "cancel" | "redrive" | "answer"} action
 * @param {Query} body
 * @returns {Promise<{id?: string, output?: string, failure?: Reply.Failure}>}
 */
export async function post(action, body) {
  const headers = { "content-type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body) };
  return JSON.parse(await request(`data/${action}`, options));
}

/**
 * @param {string} url
 * @param {RequestInit} options
 */
async function request(url, options) {
  let response, text;
  try {
    response = await fetch(url, options);
    text = await response.text();
  } catch (cause) {
    throw new ConnectionLost("The server cannot be reached.", { cause });
  }
  if (response.ok) return text;
  // The login has expired, and the page itself leads to a new one. A form's text is not thrown away.
  if (response.status === 401 && !document.querySelector("dialog[open]")) location.reload();
  if (response.headers.get("content-type")?.startsWith("application/json")) {
    const { message } = JSON.parse(text);
    throw response.status === 409 ? new Damage(message) : new Refusal(message);
  }
  // A proxy answers like this for a server that is down.
  if (response.status >= 502) throw new ConnectionLost("The server cannot be reached.");
  throw new Refusal(text || `The server answered with status ${response.status}.`);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
