// SPDX-License-Identifier: LGPL-2.1-or-later
// Building elements, dialogs and notices. Text only ever becomes text nodes.

/** @typedef {Node | string | null | false} Child */
/** @typedef {Record<string, string | number | boolean | null | ((event: any) => unknown)>} Attributes */

/** @type {(message: string, action?: Child, kind?: string) => void} */
export function toast(message, action = null, kind = "") {
  const notice = h("p", {class: `toast ${kind}`}, message, action);
  byId("toasts").replaceChildren(notice);
  setTimeout(() => notice.remove(), action ? 30000 : kind ? 8000 : 2500);
}

/**
 * Capitalises the first word, unless it is an address or a file's name.
 * @type {(text: string) => string}
 */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*( |$))/, (letter) => letter.toUpperCase());

/** @type {(error: unknown) => string} */
const explain = (error) => sentence(error instanceof Error ? error.message : String(error));

/** @type {(error: unknown) => void} */
export const complain = (error) => toast(explain(error), null, "bad");

/**
 * A function under "onclick" or the like is a listener, and its failure is shown.
 * @type {<T extends Element>(element: T, attributes: Attributes, children?: Child[]) => T}
 */
export function fill(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      const listen = async (/** @type {Event} */ event) => value(event);
      element.addEventListener(name.slice(2), (event) => listen(event).catch(complain));
    } else if (name === "colour") {
      /** @type {any} */ (element).style.setProperty("--colour", value);
    } else if (name.startsWith("aria-") || (value !== false && value !== null)) {
      element.setAttribute(name, String(value));
    }
  }
  element.append(...present(children));
  return element;
}

/** @type {(children: Child[]) => (Node | string)[]} */
const present = (children) => children.flatMap((child) => child || []);

/**
 * @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes,
 *     ...children: Child[]) => HTMLElementTagNameMap[K]}
 */
export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(text: string, onclick: (event: MouseEvent) => unknown, more?: Attributes) => HTMLButtonElement} */
export const button = (text, onclick, more = {}) =>
  h("button", {type: "button", "data-key": text, onclick, ...more}, text);

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(canvas: HTMLCanvasElement, size: {width: number, height: number}) => CanvasRenderingContext2D} */
export const resetCanvas = (canvas, {width, height}) =>
  /** @type {CanvasRenderingContext2D} */ (Object.assign(canvas, {width, height}).getContext("2d"));

/** @type {(...parts: (string | number)[]) => string} */
export const route = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Builds the children anew only if `inputs` have changed, and gives the focus back to the one with
 * the same data-key.
 * @type {(parent: Element, inputs: unknown, build: () => Child[]) => void}
 */
export function redraw(parent, inputs, build) {
  const text = JSON.stringify(inputs);
  if (drawn.get(parent) === text) return;
  const focused = parent.contains(document.activeElement) && document.activeElement;
  const key = focused && focused.getAttribute("data-key");
  drawn.set(parent, text);
  parent.replaceChildren(...present(build()));
  const again = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (again) /** @type {HTMLElement} */ (again).focus({preventScroll: true});
}

/** @type {(label: string, control: HTMLElement, hint?: string) => HTMLElement} */
export const field = (label, control, hint = "") =>
  h("label", {class: "field"}, h("span", {}, label), control, hint && h("small", {}, hint));

/** @type {(...children: Child[]) => HTMLDialogElement} */
export function openDialog(...children) {
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", {onclose: () => dialog.remove()}, ...children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form that stays open, with the reason, until `submit` succeeds.
 * @param {{title: string, verb: string, extra?: Child, danger?: boolean}} words
 * @param {Child[]} fields
 * @param {(values: Record<string, string>) => Promise<unknown>} submit
 * @returns {HTMLDialogElement}
 */
export function ask({title, verb, extra = null, danger = false}, fields, submit) {
  const problem = h("p", {class: "bad", role: "alert"});
  const accept = h("button", {class: danger ? "danger" : "primary"}, verb);
  /** @type {HTMLFormElement} */
  const form = h("form", {autocomplete: "off"}, h("h2", {}, title), ...fields, problem,
    h("div", {class: "row end"}, extra, button("Cancel", () => dialog.close()), accept));
  const dialog = fill(openDialog(form), {"aria-label": title});
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    accept.disabled = true;
    try {
      await submit(Object.fromEntries([...new FormData(form)].map(([k, v]) => [k, String(v)])));
      dialog.close();
    } catch (error) {
      problem.textContent = explain(error);
    }
    accept.disabled = false;
  });
  return dialog;
}

/** @type {(title: string, text: string, ...more: Child[]) => HTMLElement} */
export const emptyState = (title, text, ...more) =>
  h("div", {class: "empty"}, h("h2", {}, title), h("p", {}, text), ...more);
