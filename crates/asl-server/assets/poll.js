// Keeps a view up to date, and says when the connection is lost.

import { ConnectionLost, Refusal } from "./api.js";
import { find } from "./dom.js";
import { dateTime } from "./format.js";

const RETRY_MS = 2000;

/** @type {number | undefined} */
let lastContact;

/**
 * Calls `load` now, and again after as many milliseconds as it gives, until `signal` is aborted. It
 * rests while the tab is hidden. The result asks for a call at once.
 * @param {AbortSignal} signal
 * @param {() => Promise<number>} load
 * @param {(message: string, refusal: Refusal) => void} showRefusal
 */
export function poll(signal, load, showRefusal) {
  let timer = 0;
  let isLoading = false;
  let isWanted = false;

  async function refresh() {
    clearTimeout(timer);
    isWanted = isLoading;
    if (isLoading || signal.aborted) return;
    isLoading = true;
    let delay = RETRY_MS;
    try {
      delay = await load();
      showConnection(true);
    } catch (error) {
      if (error instanceof Refusal) showRefusal(error.message, error);
      else if (!(error instanceof ConnectionLost)) throw error;
      showConnection(error instanceof Refusal);
    } finally {
      isLoading = false;
      if (isWanted || !document.hidden) timer = setTimeout(refresh, isWanted ? 0 : delay);
    }
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  void refresh();
  return () => void refresh();
}

/** @param {boolean} isConnected */
function showConnection(isConnected) {
  const banner = find("#connection", HTMLElement);
  if (isConnected) lastContact = Date.now();
  if (!isConnected && banner.hidden) {
    const age = lastContact ? ` What you see is from ${dateTime(lastContact)}.` : "";
    banner.textContent = `The server cannot be reached.${age} This page will keep trying.`;
  }
  banner.hidden = isConnected;
}
