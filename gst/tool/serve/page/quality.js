// SPDX-License-Identifier: LGPL-2.1-or-later
// How good a model is, and what it still lacks.
import {url} from "./api.js";
import {h} from "./dom.js";
import {chip, count, percent} from "./words.js";

/** @typedef {import("./api.js").Watch} Watch */
/** @typedef {import("./api.js").Course} Course */
/** @typedef {import("./dom.js").Child} Child */

const ENOUGH_EXAMPLES = 5;
const GOOD = 0.95;

/** By this browser's clock. */
const PARTS_OF_DAY = [
  {title: "Morning", words: "in the morning", hours: [5, 6, 7, 8, 9]},
  {title: "Day", words: "by day", hours: [10, 11, 12, 13, 14, 15, 16]},
  {title: "Evening", words: "in the evening", hours: [17, 18, 19, 20, 21]},
  {title: "Night", words: "at night", hours: [22, 23, 0, 1, 2, 3, 4]},
];

/** @type {(items: string[]) => string} */
const either = (items) =>
  (items.length > 1 ? `${items.slice(0, -1).join(", ")} or ${items[items.length - 1]}` : items[0]);

/**
 * Only a state's pictures have one class each.
 * @type {(watch: Watch, course: Course) => {label: ?string, total: number, counts: number[]}[]}
 */
const tally = (watch, {examples}) => (watch.kind === "state" ? watch.classes : [null]).map((label) => {
  const hours = examples.filter((photo) => label === null || photo.label === label)
    .map((photo) => new Date(photo.time * 1000).getHours());
  const counts = PARTS_OF_DAY.map((part) => hours.filter((hour) => part.hours.includes(hour)).length);
  return {label, total: hours.length, counts};
});

/** @type {(watch: Watch, course: Course) => string[]} */
function findLacks(watch, course) {
  const rows = tally(watch, course);
  const isBare = PARTS_OF_DAY.map((_, i) => rows.every((row) => row.counts[i] === 0));
  const wrong = course.examples.filter((photo) =>
    watch.kind === "state" && photo.guess !== null && photo.guess !== photo.label).length;
  /** @type {(test: (index: number) => boolean) => string} */
  const times = (test) => either(PARTS_OF_DAY.filter((_, i) => test(i)).map((part) => part.words));
  const lacks = rows.map(({label, total, counts}) => {
    const of = label === null ? "" : ` of ${label}`;
    const missing = times((i) => counts[i] === 0 && !isBare[i]);
    if (total === 0) return `No example${of} yet.`;
    if (total < ENOUGH_EXAMPLES) return `Only ${count(total, "example")}${of}; five or more are steadier.`;
    return missing && `No example${of} ${missing}.`;
  });
  if (isBare.includes(true) && isBare.includes(false)) lacks.push(`No example ${times((i) => isBare[i])}.`);
  if (wrong > 0) lacks.push(`The model disagrees with ${count(wrong, "example")}; check the label.`);
  return lacks.filter(Boolean);
}

/** @type {(watch: Watch, course: Course, lacks: string[]) => [string, string, string]} */
function judge(watch, {checked}, lacks) {
  if (!watch.ready) {
    return ["", "Not taught yet", {
      state: "Teach at least two states.",
      coverage: "Paint at least two classes.",
      anomaly: "Show it what is normal.",
    }[watch.kind]];
  }
  if (watch.kind === "anomaly") {
    const advice = "Whatever is unlike its examples rings the alarm, so show it every kind of light.";
    if (checked.length === 0) return ["", "Working, but not checked", advice];
    const [{right, samples}] = checked;
    const isGood = right / samples >= GOOD;
    return [isGood ? "good" : "bad", `${right} of ${samples} normal pictures pass`,
      `Each was tested on the others. ${isGood && lacks.length === 0 ? "You have done enough." : advice}`];
  }
  const scored = checked.filter((each) => each.samples > 0);
  if (scored.length === 0) {
    return ["", "Working, but not checked",
      "Once each class has examples from two different hours, each hour is tested on the others."];
  }
  const shares = scored.map((each) => each.right / each.samples);
  const mean = shares.reduce((a, b) => a + b) / shares.length;
  const worst = scored[shares.indexOf(Math.min(...shares))];
  const title = `${percent(mean)} right on other hours`;
  if (mean < GOOD) {
    return ["bad", title, `The weakest is ${worst.label}, with ${worst.right} of ${worst.samples}. Review helps most.`];
  }
  const total = scored.reduce((sum, each) => sum + each.samples, 0);
  const tested = count(total, watch.kind === "state" ? "picture" : "tile");
  return ["good", title,
    `Tested on ${tested}. ${lacks.length ? "That holds for the light that it has seen." : "You have done enough."}`];
}

/** @type {(watch: Watch, course: Course) => HTMLElement} */
export function verdict(watch, course) {
  if (watch.model) {
    return h("div", {class: "verdict"}, h("h3", {}, "Made elsewhere"),
      h("p", {}, `It runs ${watch.model}. Examples are kept, but do not change it.`));
  }
  const lacks = findLacks(watch, course);
  const [tone, title, text] = judge(watch, course, lacks);
  return h("div", {class: "verdict"}, h("h3", {class: tone}, title), h("p", {}, text),
    lacks.length > 0 && h("ul", {}, ...lacks.map((lack) => h("li", {}, lack))));
}

/** @type {(name: string, watch: Watch, course: Course) => Child[]} */
export const modelDetails = (name, watch, {recipe}) => [
  h("summary", {}, "Download the model"),
  h("p", {}, "For launch lines and nbclassify run. It measures as with ", h("code", {}, recipe), "."),
  h("div", {class: "row downloads"},
    h("a", {class: "button", href: url("model", {watch: name}), download: ""}, "Model"),
    watch.kind !== "anomaly" && watch.polygon.length > 0 &&
      h("a", {class: "button", href: url("zones", {watch: name}), download: ""}, "Zones")),
];

/** @type {(watch: Watch, course: Course) => HTMLElement} */
export const examplesByTime = (watch, course) => h("table", {"aria-label": "Examples by time of day"},
  h("tr", {}, h("td"), ...PARTS_OF_DAY.map((part) => h("th", {}, part.title))),
  ...tally(watch, course).map(({label, counts}) => h("tr", {},
    h("th", {}, label === null ? "Pictures" : chip(watch, label)),
    ...counts.map((n) => h("td", {class: n ? "" : "none"}, String(n))))));
