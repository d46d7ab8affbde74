// Shows whatever the address says. Every control changes the address, and so comes back here.

import { ask, Refusal, start } from "./api.js";
import { byId, el, rebuild } from "./dom.js";
import { overview } from "./overview.js";
import { planView, sweepView } from "./searches.js";
import { forgetFound, showSettings } from "./settings.js";
import { acceptDrops, showStart } from "./start.js";
import { address, current, open } from "./state.js";
import { perform } from "./status.js";
import { compareView, inputsView } from "./views.js";

/** @import {Inputs, Task} from "./api.js" */
/** @import {State} from "./state.js" */

/** @typedef {{element: HTMLElement, show: (state: State, inputs: Inputs, task: Task) => Promise<void>}} View */

const tabs = [
  { name: "overview", title: "Overview", make: overview },
  { name: "compare", title: "Compare", make: compareView },
  { name: "sweep", title: "Sweep", make: sweepView },
  { name: "plan", title: "Plan", make: planView },
  { name: "inputs", title: "Inputs", make: inputsView },
];

/** @type {View} */
let view;
/** @type {{source: string, base: string, inputs: Inputs} | undefined} */
let loaded;

/** @param {State} state @param {Task} task */
async function inputsOf({ source, base }, task) {
  if (loaded?.source !== source) forgetFound();
  if (loaded?.source !== source || loaded.base !== JSON.stringify(base)) {
    loaded = { source, base: JSON.stringify(base), inputs: await ask("inputs", { source, set: base }, task) };
  }
  return loaded.inputs;
}

/** @param {string} name is empty while no files are open */
function showFrame(name) {
  for (const id of ["side", "tabs", "other-files"]) byId(id).hidden = !name;
  byId("source-name").textContent = name;
  document.title = name ? `${name} · gpuqsim` : "gpuqsim";
}

/** @param {State} state @param {string} shown */
function showTabs(state, shown) {
  rebuild(byId("tabs"), "tabs", () => tabs.map(({ name, title }) => el("a", { id: `tab-${name}` }, title)));
  for (const { name } of tabs) {
    Object.assign(byId(`tab-${name}`), { href: address({ ...state, view: name }), ariaCurrent: name === shown ? "page" : null });
  }
}

/** @param {Task} task */
async function show(task) {
  const state = current();
  /** @type {Inputs | undefined} */
  let inputs;
  try {
    if (state.source) inputs = await inputsOf(state, task);
  } finally {
    if (!inputs && !task.signal?.aborted) {
      showFrame("");
      await showStart();
    }
  }
  if (!inputs) return;
  const tab = tabs.find(({ name }) => name === state.view) ?? tabs[0];
  showFrame(inputs.name);
  showTabs(state, tab.name);
  showSettings(state, inputs);
  rebuild(byId("view"), [state.source, tab.name], () => {
    view = tab.make();
    return [view.element];
  });
  if (inputs.fault) throw new Refusal(inputs.fault);
  await view.show(state, inputs, task);
}

acceptDrops();
byId("other-files").onclick = () => open({ view: "start" });
byId("side-fold").toggleAttribute("open", matchMedia("(min-width: 861px)").matches);
addEventListener("popstate", () => perform(show));
perform(async (task) => {
  if (!location.hash && (await start()).given) history.replaceState(null, "", address({ source: "given" }));
  await show(task);
});
