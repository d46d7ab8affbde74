// The views that make many runs: sweep and plan. They start only when their form is sent.

import { answerPane } from "./answer.js";
import { button, el, field, rebuild, select, textInput } from "./dom.js";
import { change } from "./state.js";

/** @import {Inputs, Knob, Question} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./main.js" */
/** @import {State} from "./state.js" */

/** @typedef {[value: string, text: string][]} Options */

/**
 * @param {(state: State) => Omit<Question, "source" | "set">} asked
 * @param {(state: State, inputs: Inputs) => Child[]} fields
 * @param {(form: FormData) => Partial<State>} read
 * @returns {View}
 */
function search(asked, fields, read) {
  const [form, pane] = [el("form"), answerPane()];
  form.onsubmit = (event) => {
    event.preventDefault();
    change(read(new FormData(form)));
  };
  return {
    element: el("div", {}, form, pane.element),
    async show(state, inputs, task) {
      const question = asked(state);
      rebuild(form, question, () => fields(state, inputs));
      if (question.vary?.length || question.growth) await pane.show({ ...question, source: state.source, set: state.base }, task);
      else pane.element.className = "stale";
    },
  };
}

/**
 * Suggests values around a setting's own.
 * @param {Knob} knob @param {number} steps is about how many, or 0 for every whole number
 */
function valuesFor({ value, choices, size }, steps) {
  const today = Number(value);
  if (choices) return choices.join(",");
  if (!(today > 0)) return "";
  if (!size) return `${today / 2}..${today * 2}:${today / (steps ? 4 : 20)}`;
  const most = Math.max(8, Math.ceil(today * (steps ? 2 : 4)));
  const step = Math.ceil(most / (steps || most));
  return `${Math.ceil(today / 2 / step) * step}..${most}${step > 1 ? `:${step}` : ""}`;
}

/**
 * A field of rows that can be added and removed.
 * @param {string} name @param {string} label @param {string} hint @param {string} more
 * @param {string[]} texts
 * @param {(text: string, id: string) => HTMLElement[]} controls
 */
function rows(name, label, hint, more, texts, controls) {
  const list = el("div", { id: name, className: "rows", role: "group", ariaLabel: label });
  let made = 0;
  const add = (/** @type {string} */ text) => {
    const id = `${name}-${made++}`;
    const remove = button(`${id}-remove`, "×", () => row.remove());
    remove.ariaLabel = "Remove this row";
    const row = el("div", { className: "controls" }, ...controls(text, id), remove);
    return list.appendChild(row);
  };
  texts.forEach(add);
  return field(name, label, [list, button(`${name}-add`, more, () => add("").querySelector("input")?.focus(), "link")], hint);
}

/** @param {string[]} vary @param {Inputs} inputs @param {number} steps */
function varyField(vary, { knobs, keys }, steps) {
  const all = [...knobs, ...(keys ?? []).filter((key) => !knobs.some((k) => k.path === key.path))];
  /** @type {Options} */
  const paths = all.map((k) => [k.path, k.label ?? k.value]);
  const texts = vary.length > 0 ? vary : [`${knobs[0].path}=${valuesFor(knobs[0], steps)}`];
  return rows("vary", "Settings and their values", "as in 1,2,4 or 8..64:8", "+ Another setting", texts, (text, id) => {
    const [path, ...rest] = text.split("=");
    const values = el("input", { id: `${id}-values`, name: "values", type: "text", value: rest.join("="), ariaLabel: "Values" });
    const suggest = (/** @type {Event} */ event) => {
      const knob = all.find((k) => k.path === /** @type {HTMLInputElement} */ (event.target).value);
      if (knob) values.value = valuesFor(knob, steps);
    };
    const properties = { id, name: "path", value: path, ariaLabel: "Setting", placeholder: "Search every setting", onchange: suggest };
    return [...textInput(properties, paths), values];
  });
}

/** @param {FormData} form @param {string} name */
function texts(form, name) {
  return form.getAll(name).map((text) => `${text}`.trim());
}

/** @param {FormData} form */
function readVary(form) {
  const values = texts(form, "values");
  return texts(form, "path").flatMap((path, i) => (path ? `${path}=${values[i]}` : []));
}

/** @param {string} text */
function submit(text) {
  return el("button", { id: "go", type: "submit", className: "primary" }, text);
}

export function sweepView() {
  return search(
    (state) => ({ command: "sweep", vary: state.sweep }),
    (state, inputs) => [el("h2", {}, "How does the answer move with a setting?"), varyField(state.sweep, inputs, 8), submit("Sweep")],
    (form) => ({ sweep: readVary(form) }),
  );
}

/** @type {Options} */
const someGoals = [
  ["wait.p95<=1h", "19 jobs in 20 start within an hour"],
  ["wait.p95[queue=*]<=1h", "the same in every queue"],
  ["wait.mean<=10m", "the mean wait"],
  ["turnaround.p95<=1d", "from submit to end"],
  ["drain<=8h", "everything is done in time"],
  ["starved==0", "no job starves"],
];

/** @type {Options} */
const objectives = [
  ["", "The least that meets the goals"],
  ["gpus", "The fewest GPUs"],
  ["cost_per_month", "The lowest monthly cost"],
  ["wait.mean", "The shortest mean wait"],
  ["turnaround.mean", "The shortest turnaround"],
];

/** @param {State} state @param {Inputs} inputs */
function planFields(state, inputs) {
  const goals = state.goals.length > 0 ? state.goals : (inputs.goals ?? [someGoals[0][0]]);
  /** @param {"growth" | "months"} name @param {string} placeholder */
  const input = (name, placeholder) => textInput({ id: name, name, value: state[name], placeholder });
  return [
    el("h2", {}, "What does it take to meet your goals?"),
    rows("goals", "Goals", "as in wait.p95<=10m", "+ Another goal", goals, (value, id) =>
      textInput({ id, name: "goal", value, ariaLabel: "Goal" }, someGoals),
    ),
    varyField(state.vary, inputs, 0),
    el(
      "div",
      { className: "columns" },
      field("minimize", "Look for", [select({ id: "minimize", name: "minimize", value: state.minimize }, objectives)]),
      field("growth", "Growth a month", input("growth", "none"), "as in 8%"),
      field("months", "Months ahead", input("months", "12")),
    ),
    submit("Search"),
  ];
}

export function planView() {
  return search(
    ({ vary, goals, minimize, growth, months }) => ({ command: "plan", vary, goals, minimize, growth, months }),
    planFields,
    (form) => {
      const [minimize, growth, months] = ["minimize", "growth", "months"].map((name) => texts(form, name)[0]);
      return { vary: readVary(form), goals: texts(form, "goal").filter(Boolean), minimize, growth, months };
    },
  );
}
