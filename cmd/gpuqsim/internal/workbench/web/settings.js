// The side panel, in which the baseline and each what-if get their settings.

import { button, byId, el, field, rebuild, select, textInput } from "./dom.js";
import { BASELINE, change, current, unusedName } from "./state.js";

/** @import {Inputs, Knob} from "./api.js" */
/** @import {Setting, State, Variant} from "./state.js" */

/** @type {Set<string>} The settings that were found by search, and have a field though they are unchanged. */
const found = new Set();

/**
 * Returns what is being edited. Files that are faulty, or describe no cluster, need a baseline first.
 * @param {State} state @param {Inputs} inputs
 */
function target(state, inputs) {
  const unfinished = inputs.fault || (inputs.unlimited && state.variants.length === 0);
  return unfinished || state.editing === BASELINE ? BASELINE : Math.min(state.editing, state.variants.length);
}

/** @param {State} state @param {number} editing */
function settingsOf(state, editing) {
  return editing === BASELINE ? state.base : (state.variants[editing]?.set ?? []);
}

/** @param {number} editing @param {Partial<Variant>} changes */
function changeVariant(editing, changes) {
  const variants = [...current().variants];
  variants[editing] = { ...(variants[editing] ?? { name: unusedName(variants, "what-if"), set: [] }), ...changes };
  change({ variants, editing, view: "compare" });
}

/** @param {number} editing @param {string} path @param {string} value is empty to undo the change */
function setValue(editing, path, value) {
  const set = settingsOf(current(), editing).filter((s) => s.path !== path);
  if (value) set.push({ path, value });
  if (editing === BASELINE) change({ base: set, from: 0, to: 0 });
  else changeVariant(editing, { set });
}

/** @param {State} state @param {Inputs} inputs */
export function showSettings(state, inputs) {
  const editing = target(state, inputs);
  const set = settingsOf(state, editing);
  const offered = (inputs.variants ?? []).filter((v) => !state.variants.some((own) => own.name === v.name));
  rebuild(byId("targets"), [state.variants.map((v) => v.name), editing, offered], () => targets(state, editing, offered));

  const byPath = new Map([...(inputs.keys ?? []), ...inputs.knobs].map((k) => [k.path, k]));
  for (const { path } of set) found.add(path);
  const paths = new Set([...inputs.knobs.map((k) => k.path), ...found]);
  const knobs = [...paths].map((path) => byPath.get(path) ?? { path, value: "" });
  rebuild(byId("knobs"), [state.source, knobs, editing], () => [...knobs.map((k) => knobField(k, editing)), search(inputs)]);
  for (const knob of knobs) showValue(knob, set);
}

/** Drops the fields that were added for other files. */
export function forgetFound() {
  found.clear();
}

/** @param {State} state @param {number} editing @param {Variant[]} offered are the scenario's own variants */
function targets({ variants }, editing, offered) {
  /** @param {number} index @param {string} name */
  const pill = (index, name) =>
    Object.assign(
      button(`target-${index}`, name, () => change({ editing: index }), "pill"),
      { ariaPressed: `${index === editing}` },
    );
  const pills = [pill(BASELINE, "Baseline"), ...variants.map((v, i) => pill(i, v.name)), pill(variants.length, "+ New what-if")];
  const hint = editing === BASELINE ? "Describe the cluster as it is today." : "Change a value and press Enter.";
  const add = select({ id: "offered" }, [
    ["", "Choose one…"],
    ...offered.map((v, i) => /** @type {[string, string]} */ ([`${i}`, v.name])),
  ]);
  add.onchange = () => changeVariant(variants.length, offered[Number(add.value)]);
  return [
    el("div", { className: "row", role: "group", ariaLabel: "What to change" }, ...pills),
    variants[editing] ? nameField(variants[editing], editing) : el("p", { className: "hint" }, hint),
    offered.length > 0 && field("offered", "Ready-made what-ifs", [add]),
  ];
}

/** @param {Variant} variant @param {number} editing */
function nameField(variant, editing) {
  const input = el("input", { id: "variant-name", type: "text", value: variant.name });
  input.onchange = () => changeVariant(editing, { name: input.value.trim() });
  const remove = () => change({ variants: current().variants.filter((_, i) => i !== editing), editing: Math.max(0, editing - 1) });
  return field("name", "Name", [input, button("remove-variant", "Remove", remove)]);
}

/** @param {Knob} knob @param {number} editing */
function knobField(knob, editing) {
  const id = `set-${knob.path}`;
  const unchanged = /** @type {[string, string]} */ (["", knob.value || "default"]);
  const others = (knob.choices ?? []).map((choice) => /** @type {[string, string]} */ ([choice, choice]));
  const control = knob.choices ? select({ id }, [unchanged, ...others]) : textInput({ id, placeholder: knob.value })[0];
  control.addEventListener("change", () => setValue(editing, knob.path, Reflect.get(control, "value").trim()));
  const undo = button(`undo-${knob.path}`, "↺", () => {
    control.focus();
    setValue(editing, knob.path, "");
  });
  undo.ariaLabel = undo.title = `Undo the change of ${knob.label ?? knob.path}`;
  return field("", knob.label ?? knob.path, [control, undo], knob.unit);
}

/** @param {Knob} knob @param {Setting[]} set */
function showValue({ path }, set) {
  const value = set.find((s) => s.path === path)?.value ?? "";
  const control = /** @type {HTMLInputElement} */ (byId(`set-${path}`));
  // What is being typed in a field stays, until that field's own setting changes.
  if (control.dataset.shown !== value) control.value = control.dataset.shown = value;
  control.classList.toggle("changed", value !== "");
  byId(`undo-${path}`).hidden = value === "";
  byId(`set-${path}-error`).dataset.field = `${path}=${value}`;
}

/** @param {Inputs} inputs */
function search(inputs) {
  const suggestions = (inputs.keys ?? []).map((k) => /** @type {[string, string]} */ ([k.path, k.value]));
  const controls = textInput({ id: "search", type: "search", placeholder: "Search every setting" }, suggestions);
  const input = /** @type {HTMLInputElement} */ (controls[0]);
  input.onchange = () => {
    const typed = input.value.trim();
    const matches = suggestions.map(([path]) => path).filter((path) => path.includes(typed));
    const path = matches.length === 1 ? matches[0] : typed;
    // Part of several names is still a search.
    if (!typed || (matches.length > 1 && !matches.includes(typed))) return;
    input.value = "";
    found.add(path);
    showSettings(current(), inputs);
    byId(`set-${path}`).focus();
  };
  return field("search", "Another setting", controls);
}
