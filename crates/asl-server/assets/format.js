// Numbers, times and places, in words.

/** @import { Visit } from "./types.js" */
import { element } from "./dom.js";

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const ms = Math.max(0, Math.round(milliseconds));
  if (ms < 1000) return `${ms} ms`;
  if (ms < 10_000) return `${Math.floor(ms / 100) / 10} s`;
  const seconds = Math.floor(ms / 1000);
  const [minutes, hours, days] = [60, 3600, 86_400].map((it) => Math.floor(seconds / it));
  if (days) return `${number(days)} d ${hours % 24} h`;
  if (hours) return `${hours} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

/**
 * In the reader's time zone, as `2027-01-02T12:03:04.567`.
 * @param {number} time
 */
export function localTime(time) {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, -1) ?? "";
}

/** @param {number} time */
export function dateTime(time) {
  return localTime(time).slice(0, -4).replace("T", " ");
}

/**
 * A time, with UTC in its tooltip.
 * @param {number} time
 * @param {string} text
 */
export function timeElement(time, text = dateTime(time)) {
  const utc = new Date(time).toJSON();
  return element("time", { datetime: utc, title: utc }, text);
}

/** @param {number[]} items */
export function place(items) {
  return items.length ? `item ${items.join(" › ")}` : "";
}

/** @param {Visit} visit */
export function visitName({ kind, state, items }) {
  if (kind === "Item") return `Item ${items.at(-1)}`;
  return kind === "Branch" ? `Branch from ${state}` : state;
}

/** @param {string} fingerprint */
export function version(fingerprint) {
  return fingerprint.slice(0, 8);
}
