// One run at a glance, with a period, a queue and a job to look into.

import { answerPane } from "./answer.js";
import { ask } from "./api.js";
import { button, el, field, fill, rebuild, select } from "./dom.js";
import { section, table } from "./sections.js";
import { address, change, current } from "./state.js";
import { timeline, when } from "./timeline.js";

/** @import {Question, Task} from "./api.js" */
/** @import {View} from "./main.js" */
/** @import {Section} from "./sections.js" */
/** @import {State} from "./state.js" */
/** @import {Cause, Series} from "./timeline.js" */

/**
 * @typedef {object} Period
 * @property {number | null} origin
 * @property {number} end
 * @property {Series} series
 * @property {Cause[]} causes
 * @property {string[] | null} queues
 * @property {string} figures
 * @property {{id: string, queue: string, submit: number, wait: string}[] | null} jobs
 */

/** @param {string} name @returns {[string, string]} */
const option = (name) => [name, name];

/** @returns {View} */
export function overview() {
  const [chooser, tools, figures] = [el("div"), el("div", { className: "row tools" }), el("p", { id: "period-figures" })];
  const [list, story] = [el("div", { id: "jobs" }), el("div", { id: "story" })];
  const charts = timeline((from, to) => change({ from, to }));
  const finder = el("input", { id: "job", type: "search", placeholder: "An id, or part of one" });
  finder.onchange = () => change({ job: finder.value.trim() });
  const pane = answerPane(
    el(
      "div",
      {},
      el("section", {}, el("h2", {}, "Over time"), tools, figures, charts.element),
      el("section", {}, el("h2", {}, "Why did a job wait?"), field("job", "Find a job", [finder]), list, story),
    ),
  );

  /** @param {State} state @param {unknown} _inputs @param {Task} task */
  async function show(state, _inputs, task) {
    const variant = state.variants.find((v) => v.name === state.shown);
    const whatIf = { source: state.source, command: "run", set: [...state.base, ...(variant?.set ?? [])] };
    rebuild(chooser, [state.variants.map((v) => v.name), state.shown], () => [state.variants.length > 0 && shownField(state)]);
    finder.value = state.job;
    await pane.show(whatIf, task);
    const question = { ...whatIf, from: state.from, to: state.to, queue: state.queue, job: state.job };
    /** @type {Period} */
    const period = await ask("period", question, task);
    const edges = period.series.edges_s;
    const [from, to] = [edges[0], edges[edges.length - 1]];
    rebuild(tools, [from, to, period.end, period.queues, state.queue], () => toolsFor(from, to, period, state.queue));
    fill(figures, `${when(from, period.origin)} to ${when(to, period.origin)}: ${period.figures}.`);
    charts.show(period.series, period.causes, period.origin);
    rebuild(list, [period.jobs, state], () => [jobList(period)]);
    fill(story, ...(await storyOf(question, period, task)));
  }
  return { element: el("div", {}, chooser, pane.element), show };
}

/** @param {State} state */
function shownField({ variants, shown }) {
  const list = select({ id: "shown", value: shown }, [["", "Baseline"], ...variants.map((v) => option(v.name))]);
  list.onchange = () => change({ shown: list.value, from: 0, to: 0 });
  return field("shown", "Show", [list]);
}

/** @param {number} from @param {number} to @param {Period} period @param {string} queue */
function toolsFor(from, to, { end, queues }, queue) {
  const span = to - from;
  /** @param {number} middle @param {number} length */
  const go = (middle, length) => () => {
    const start = Math.max(0, Math.min(middle - length / 2, end - length));
    change(length >= end ? { from: 0, to: 0 } : { from: start, to: start + length });
  };
  const middle = from + span / 2;
  const list = select({ id: "queue", value: queue, ariaLabel: "Queue" }, [["", "All queues"], ...(queues ?? []).map(option)]);
  list.onchange = () => change({ queue: list.value, job: "" });
  return [
    (queues ?? []).length > 1 && list,
    button("earlier", "← Earlier", go(middle - span / 2, span)),
    button("later", "Later →", go(middle + span / 2, span)),
    button("zoom-in", "Zoom in", go(middle, Math.max(span / 3, 0.001))),
    button("zoom-out", "Zoom out", go(middle, span * 3)),
    button("whole-run", "Whole run", go(middle, end)),
    el("span", { className: "hint" }, "or drag across a chart"),
  ];
}

/** @param {Period} period */
function jobList({ jobs, origin }) {
  if (!jobs?.length) return el("p", { className: "hint" }, "No such job in this period and queue.");
  const rows = jobs.map((job) => [job.id, job.queue, when(job.submit, origin), job.wait]);
  const element = table({ header: ["longest waits", "queue", "submitted", "waited"], rows, align: "llr" });
  for (const [i, cell] of element.querySelectorAll("td:first-child").entries()) {
    fill(cell, el("a", { id: `job-${i}`, href: address({ ...current(), job: jobs[i].id }) }, jobs[i].id));
  }
  return element;
}

/** @param {Question} question @param {Period} period @param {Task} task */
async function storyOf(question, { jobs }, task) {
  const job = jobs?.[0]?.id;
  if (!question.job || !job || (jobs.length > 1 && job !== question.job)) return [];
  /** @type {Section[]} */
  const sections = await ask("story", { ...question, job }, task);
  return sections.map((s) => section(s));
}
