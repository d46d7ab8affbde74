// Shows a command's answer, with its charts and the ways to take it away.

import { ask, download } from "./api.js";
import { button, el, fill } from "./dom.js";
import { layOut } from "./sections.js";
import { change, current, unusedName } from "./state.js";
import { showError } from "./status.js";

/** @import {Question, Task} from "./api.js" */
/** @import {Section} from "./sections.js" */
/** @import {Setting} from "./state.js" */

/** @typedef {{sections: Section[], command: string, applies: boolean, best: Setting[] | null}} Answer */

/**
 * An answer's place on the page. Until the next one arrives, the last stays there, dimmed.
 * @param {HTMLElement} [middle] is shown in place of the report's charts
 */
export function answerPane(middle) {
  const [lead, charts, details, take] = [el("div"), el("div"), el("div"), el("div")];
  const element = el("div", { id: "answer", hidden: true }, lead, middle ?? charts, details, take);
  let shown = "";

  /** @param {Question} question @param {Task} task */
  async function show(question, task) {
    element.className = shown === JSON.stringify(question) ? "" : "stale";
    if (!element.className) return;
    /** @type {Answer} */
    const answer = await ask("answer", question, task);
    const page = layOut(answer.sections);
    fill(lead, ...page.lead, answer.best?.length ? keepButton(answer.best) : null);
    fill(details, ...page.details);
    fill(take, takeAway(question, answer));
    Object.assign(element, { className: "", hidden: false });
    shown = "";
    if (!middle) {
      fill(charts);
      fill(charts, ...(await ask("charts", question, task)).map(figure));
    }
    shown = JSON.stringify(question);
  }
  return { element, show };
}

/** @param {{title: string, wide: string, narrow: string}} chart */
function figure({ title, wide, narrow }) {
  const source = (/** @type {string} */ svg) => `data:image/svg+xml,${encodeURIComponent(svg)}`;
  const phone = el("source", { media: "(max-width: 600px)", srcset: source(narrow) });
  return el("figure", {}, el("picture", {}, phone, el("img", { src: source(wide), alt: title })));
}

/** @param {Setting[]} set */
function keepButton(set) {
  const keep = () => {
    const { variants } = current();
    change({ variants: [...variants, { name: unusedName(variants, "plan"), set }], editing: variants.length, view: "compare" });
  };
  return button("keep-best", "Compare this with the baseline", keep, "primary");
}

/** @param {Question} question @param {Answer} answer */
function takeAway(question, answer) {
  /** @param {string} take @param {string} text @param {string} name */
  const save = (take, text, name) =>
    button(`take-${take}`, text, async () => {
      try {
        const href = URL.createObjectURL(await download({ ...question, take }, {}));
        el("a", { href, download: name }).click();
        setTimeout(() => URL.revokeObjectURL(href), 60_000);
      } catch (error) {
        showError(error);
      }
    });
  const command = el("code", { id: "command" }, answer.command);
  const copy = button("copy-command", "Copy", async () => {
    // Select the text too, in case the browser denies the clipboard.
    getSelection()?.selectAllChildren(command);
    await navigator.clipboard?.writeText(answer.command);
  });
  return el(
    "section",
    { className: "take" },
    el("h2", {}, "Take it away"),
    el(
      "div",
      { className: "row" },
      save("report", "Report", "report.html"),
      answer.applies && save("apply", "Manifests to apply", "apply.zip"),
      answer.applies && save("scenario", "Scenario", "scenario.zip"),
    ),
    el("p", {}, "This command gives the same answer, and this page's address brings it back."),
    el("div", { className: "command" }, command, copy),
  );
}
