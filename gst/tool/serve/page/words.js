// SPDX-License-Identifier: LGPL-2.1-or-later
// How states, counts, times and small pictures are shown.
import {url} from "./api.js";
import {h} from "./dom.js";

/** @typedef {import("./api.js").Watch} Watch */

export const NO_COLOUR = "#98a2ad";
export const ALARM_COLOUR = "#f0443c";
const NORMAL_COLOUR = "#2fb673";

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(n: number) => HTMLElement} */
export const badge = (n) => h("span", {class: "count"}, String(n || ""));

/** @type {(picture: number, width: number) => HTMLElement} */
export const thumbnail = (picture, width) =>
  h("img", {src: url("picture", {picture, width}), loading: "lazy", alt: ""});

/** @type {(share: number) => string} */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @type {(seconds: number) => string} */
export const when = (seconds) => new Date(seconds * 1000).toLocaleString([], {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit",
});

/** @type {(seconds: number) => string} */
export function span(seconds) {
  if (seconds < 90) return `${Math.max(Math.round(seconds), 1)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** @type {(watch: Watch, label: ?string) => string} */
export function colourOf(watch, label) {
  if (label === null) return NO_COLOUR;
  if (watch.kind === "anomaly") return label === "ON" ? ALARM_COLOUR : NORMAL_COLOUR;
  const index = watch.classes.indexOf(label);
  return index < 0 ? NO_COLOUR : `#${watch.colours[index].toString(16).padStart(6, "0")}`;
}

/** @type {(watch: Watch, label: ?string) => string} */
export function nameOf(watch, label) {
  if (label === null) return watch.ready ? "not known" : "not taught";
  if (watch.kind !== "anomaly") return label;
  return label === "ON" ? "unusual" : "normal";
}

/** @type {(watch: Watch, label: ?string) => HTMLElement} */
export const chip = (watch, label) =>
  h("span", {class: label === null ? "chip faint" : "chip", colour: colourOf(watch, label)},
    h("span", {class: "dot"}), h("span", {}, nameOf(watch, label)));

/**
 * The labels that a click can teach.
 * @type {(watch: Watch) => string[]}
 */
export const labelsOf = (watch) =>
  ({state: watch.classes, anomaly: ["normal"], coverage: []})[watch.kind];

/**
 * A button for one of them. The first nine also answer to their digit.
 * @type {(watch: Watch, label: string, index: number, onclick: () => unknown) => HTMLButtonElement}
 */
export const labelButton = (watch, label, index, onclick) =>
  h("button", {class: "label", colour: colourOf(watch, label), "data-key": `label ${label}`, onclick},
    h("span", {class: "dot"}), h("span", {}, watch.kind === "anomaly" ? "This is normal" : label),
    index < 9 && h("kbd", {"aria-hidden": true}, String(index + 1)));
