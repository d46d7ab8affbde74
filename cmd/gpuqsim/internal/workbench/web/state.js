// The whole what-if lives in the address, so that a reload, the back button or a copy restores it.

/** @typedef {{path: string, value: string}} Setting */
/** @typedef {{name: string, set: Setting[]}} Variant */

const blank = {
  source: "",
  view: "overview",
  /** @type {Setting[]} Corrections to the baseline. */
  base: [],
  /** @type {Variant[]} */
  variants: [],
  /** The variant that the side panel changes: BASELINE, or one past the last for a new one. */
  editing: 0,
  /** The variant that the overview shows, by name. */
  shown: "",
  from: 0,
  /** With 0, the period goes on to the end of the run. */
  to: 0,
  queue: "",
  job: "",
  /** @type {string[]} */
  sweep: [],
  /** @type {string[]} */
  vary: [],
  /** @type {string[]} */
  goals: [],
  minimize: "",
  growth: "",
  months: "",
};

/** @typedef {typeof blank} State */

export const BASELINE = -1;

/** @returns {State} */
export function current() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(blank).map(([key, fallback]) => {
    const text = given.get(key);
    if (text === null) return [key, fallback];
    return [key, typeof fallback === "string" ? text : JSON.parse(text)];
  });
  return Object.fromEntries(entries);
}

/** @param {Partial<State>} state */
export function address(state) {
  const params = new URLSearchParams();
  for (const [key, value] of Object.entries(state)) {
    if (JSON.stringify(value) !== JSON.stringify(Reflect.get(blank, key))) {
      params.set(key, typeof value === "string" ? value : JSON.stringify(value));
    }
  }
  return `#${params}`;
}

/**
 * Goes to a state, and shows it even if it is the present one.
 * @param {Partial<State>} state
 */
export function open(state) {
  if (address(state) !== location.hash) history.pushState(null, "", address(state));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {Partial<State>} changes */
export function change(changes) {
  open({ ...current(), ...changes });
}

/** @param {Variant[]} variants @param {string} stem */
export function unusedName(variants, stem) {
  let n = 1;
  while (variants.some((v) => v.name === `${stem} ${n}`)) n++;
  return `${stem} ${n}`;
}
