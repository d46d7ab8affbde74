// One task runs at a time: a new one cancels the one before.

import { Refusal } from "./api.js";
import { byId } from "./dom.js";

/** @import {Task} from "./api.js" */

let running = new AbortController();

byId("cancel").onclick = () => {
  running.abort();
  settle();
  showBanner("Cancelled.", "banner quiet");
};

/** @param {(task: Required<Task>) => Promise<unknown>} work */
export async function perform(work) {
  running.abort();
  running = new AbortController();
  const { signal } = running;
  clearErrors();
  showProgress(0, 0);
  byId("status").hidden = false;
  byId("view").ariaBusy = "true";
  try {
    await work({ signal, progress: showProgress });
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
  if (!signal.aborted) settle();
}

function settle() {
  byId("status").hidden = true;
  byId("view").ariaBusy = "false";
}

/** @param {number} done @param {number} total is 0 if it is not known */
function showProgress(done, total) {
  const bar = byId("progress");
  if (total) bar.setAttribute("value", `${done / total}`);
  else bar.removeAttribute("value");
  byId("status-text").textContent = done ? `${done}${total ? ` of ${total}` : ""} runs done` : "Working…";
}

/** @param {string} text @param {string} className */
function showBanner(text, className = "banner") {
  Object.assign(byId("banner"), { textContent: text, className, hidden: false });
}

function errorPlaces() {
  return /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-field]")]);
}

/** @param {HTMLElement} place @param {string} text */
function setError(place, text) {
  Object.assign(place, { textContent: text, hidden: !text });
  place.parentElement?.querySelector("[aria-describedby]")?.setAttribute("aria-invalid", `${Boolean(text)}`);
}

function clearErrors() {
  byId("banner").hidden = true;
  for (const place of errorPlaces()) setError(place, "");
}

/**
 * Puts an error beside its field if that is in sight, and otherwise above the view.
 * @param {unknown} error
 */
export function showError(error) {
  const text = error instanceof Error ? error.message : `${error}`;
  const name = error instanceof Refusal ? error.field : "";
  const place = errorPlaces().find((p) => p.dataset.field === name && p.parentElement?.checkVisibility());
  if (place) setError(place, text);
  else showBanner(name.includes("=") ? `${name}: ${text}` : text);
}
