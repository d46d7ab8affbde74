// The views that need no form: what was read, and the comparison.

import { answerPane } from "./answer.js";
import { el, fill } from "./dom.js";
import { section } from "./sections.js";

/** @import {View} from "./main.js" */

const noHistory =
  "These jobs have no recorded start times, so the model cannot be checked against what happened. " +
  "Add an export of finished jobs to get a verdict.";

/** @returns {View} */
export function inputsView() {
  const [read, pane] = [el("div"), answerPane()];
  return {
    element: el("div", {}, read, pane.element),
    async show(state, inputs, task) {
      const left = inputs.warnings ? { kind: "warnings", bullets: inputs.warnings } : { paragraphs: ["Nothing."] };
      fill(
        read,
        section({ heading: "What was read", bullets: inputs.read ?? [inputs.name] }),
        section({ heading: "Left out, guessed or not modelled", ...left }),
        section({ heading: "How far to trust it", paragraphs: inputs.recorded ? [] : [noHistory] }),
      );
      if (inputs.recorded) await pane.show({ source: state.source, set: state.base, command: "replay" }, task);
    },
  };
}

/** @returns {View} */
export function compareView() {
  const pane = answerPane();
  const empty = el("p", { className: "empty" }, "Change a setting under “What if…”, and its comparison with the baseline appears here.");
  const shown = el("div", {}, pane.element);
  return {
    element: el("div", {}, empty, shown),
    async show(state, _inputs, task) {
      const variants = state.variants.filter((v) => v.set.length > 0);
      empty.hidden = variants.length > 0;
      shown.hidden = !empty.hidden;
      if (empty.hidden) await pane.show({ source: state.source, set: state.base, command: "compare", variants }, task);
    },
  };
}
