// Elements are built from nodes and strings, never from markup, so that names stay text.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

/**
 * @template {Element} E
 * @param {E} parent
 * @param {Child[]} children
 * @returns {E}
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
  return parent;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {WeakMap<Element, string>} */
const builtFor = new WeakMap();

/**
 * Refills an element only if key has changed, since refilling can swallow a click or
 * half-typed text. The focus returns to the element with the same id.
 * @param {Element} parent
 * @param {unknown} key
 * @param {() => Child[]} build
 */
export function rebuild(parent, key, build) {
  if (builtFor.get(parent) === JSON.stringify(key)) return;
  builtFor.set(parent, JSON.stringify(key));
  const focused = parent.contains(document.activeElement) ? document.activeElement?.id : "";
  fill(parent, ...build());
  if (focused) document.getElementById(focused)?.focus();
}

/**
 * @param {string} id
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {string} className
 */
export function button(id, text, onclick, className = "") {
  return el("button", { id, type: "button", className, onclick }, text);
}

/**
 * @param {{id: string, name?: string, value?: string, ariaLabel?: string}} properties
 * @param {[value: string, text: string][]} options
 */
export function select(properties, options) {
  const list = el("select", {}, ...options.map(([value, text]) => el("option", { value }, text)));
  return Object.assign(list, properties);
}

/**
 * @param {Partial<HTMLInputElement>} properties
 * @param {[value: string, text: string][]} suggestions
 */
export function textInput(properties, suggestions = []) {
  const input = el("input", { type: "text", autocomplete: "off", spellcheck: false, ...properties });
  if (suggestions.length === 0) return [input];
  const list = el("datalist", { id: `${input.id}-list` });
  list.append(...suggestions.map(([value, label]) => el("option", { value, label })));
  input.setAttribute("list", list.id);
  return [input, list];
}

/**
 * Labels a control, and adds a place beside it for errors about the field called name.
 * @param {string} name
 * @param {Child} label
 * @param {HTMLElement[]} controls
 * @param {string} hint
 */
export function field(name, label, controls, hint = "") {
  const id = controls[0].id;
  const error = el("p", { id: `${id}-error`, className: "error", role: "alert", hidden: true });
  error.dataset.field = name;
  controls[0].setAttribute("aria-describedby", error.id);
  const caption = el("label", { htmlFor: id }, label, hint && el("small", {}, hint));
  return el("div", { className: "field" }, caption, el("div", { className: "controls" }, ...controls), error);
}
