// Lays out the sections of an answer, which are those that the commands print.

import { el, fill } from "./dom.js";
import { address, current } from "./state.js";

/** @typedef {{header?: string[], rows?: string[][], align?: string}} Table */
/** @typedef {{kind?: string, heading?: string, paragraphs?: string[], table?: Table, bullets?: string[]}} Section */

/** The classes of the cells that are verdicts. */
const tones = new Map(
  Object.entries({ pass: "good", met: "good", better: "good", FAIL: "bad", MISSED: "bad", worse: "bad", mixed: "unsure" }),
);

/** Text longer than this may wrap. */
const longestName = 24;
/** A card with more text than this takes a row of its own. */
const longestCard = 140;

/** @param {Section} s @param {boolean} [isTitle] */
export function section(s, isTitle) {
  const asCards = s.kind === "answer" && !s.table?.header;
  return el(
    "section",
    { className: s.kind ?? "" },
    s.heading && el(isTitle ? "h1" : "h2", {}, s.heading),
    ...(s.paragraphs ?? []).map((text) => el("p", {}, text)),
    s.table?.rows && (asCards ? cards(s.table.rows) : table(s.table)),
    s.bullets && el("ul", {}, ...s.bullets.map((text) => el("li", {}, text))),
  );
}

/**
 * Splits an answer into its first page and its details.
 * @param {Section[]} sections
 */
export function layOut(sections) {
  const leads = (/** @type {Section} */ s) => s === sections[0] || (s.kind && s.kind !== "findings");
  return {
    lead: sections.filter(leads).map((s, i) => section(s, i === 0)),
    details: sections.filter((s) => !leads(s)).map((s) => section(s)),
  };
}

/** @param {string} text */
function toneOf(text) {
  return tones.get(text.split(":")[0]) ?? "";
}

function checkLink() {
  return el("a", { href: address({ ...current(), view: "inputs" }) }, "Check the model against what happened");
}

/** @param {string[][]} rows */
function cards(rows) {
  const list = rows.map(([name, text]) => {
    const [figure, ...rest] = text.split("; ");
    const value = el("dd", { className: toneOf(figure) }, rest.length ? el("b", {}, figure) : figure, rest.join("; "));
    if (name === "Trust" && figure === "unchecked") fill(value, el("b", {}, figure), checkLink());
    return el("div", { className: text.length > longestCard ? "wide" : "" }, el("dt", {}, name), value);
  });
  return el("dl", { className: "cards" }, ...list);
}

/** @param {Table} t */
export function table({ header, rows = [], align = "l" }) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const row = (tag, cells) =>
    el(
      "tr",
      {},
      ...cells.map((text, i) => {
        const right = align[Math.min(i, align.length - 1)] === "r";
        const layout = right ? "number" : text.length > longestName ? "prose" : "";
        return el(tag, { className: `${layout} ${i > 0 ? toneOf(text) : ""}`.trim() }, text);
      }),
    );
  const head = header && el("thead", {}, row("th", header));
  return el("div", { className: "scroll" }, el("table", {}, head, el("tbody", {}, ...rows.map((cells) => row("td", cells)))));
}
