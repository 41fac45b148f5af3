// SPDX-License-Identifier: LGPL-2.1-or-later
// The changes of state, newest first. One that was wrong can be taught from here.
import {get, post, url} from "./api.js";
import {button, complain, emptyState, h, openDialog, redraw, route, toast} from "./dom.js";
import {chip, labelButton, labelsOf, span, thumbnail} from "./words.js";

/** @typedef {import("./api.js").Change} Change */
/** @typedef {import("./api.js").State} State */
/** @typedef {import("./api.js").Watch} Watch */

/** @type {(change: Change, watch: Watch) => void} */
function inspect({picture, watch: name, state}, watch) {
  const dialog = openDialog(
    h("div", {class: "row"}, h("h2", {}, name), chip(watch, state)),
    h("img", {src: url("picture", {picture}), alt: ""}),
    h("div", {class: "row wrap"}, watch.kind === "state" && h("span", {}, "Teach it as"),
      ...labelsOf(watch).map((label) => labelButton(watch, label, 9, async () => {
        dialog.close();
        await post("label", {watch: name, label, pictures: [picture]});
        toast(`Taught ${name}: ${label}`);
      })),
      watch.kind === "coverage" && h("a", {
        class: "button", href: route("paint", name, picture), onclick: () => dialog.close(),
      }, "Paint"),
      button("Close", () => dialog.close(), {class: "last", autofocus: true})));
  dialog.classList.add("large");
}

/** @type {(changes: Change[], state: State) => HTMLElement[]} */
function listChanges(changes, {watches}) {
  const ends = new Map();
  let lastDay = "";
  return changes.flatMap((change) => {
    const watch = watches.get(change.watch);
    const date = new Date(change.time * 1000);
    const day = date.toLocaleDateString([], {weekday: "long", month: "long", day: "numeric"});
    const heading = day === lastDay ? [] : [h("h2", {}, day)];
    const end = ends.get(change.watch);
    lastDay = day;
    ends.set(change.watch, change.time);
    return !watch ? heading : [...heading,
      h("button", {class: "change", "data-key": change.picture, onclick: () => inspect(change, watch)},
        thumbnail(change.picture, 200),
        h("span", {class: "what"}, h("b", {}, change.watch), chip(watch, change.state)),
        h("span", {class: "when"}, date.toLocaleTimeString(),
          h("small", {}, end ? `for ${span(end - change.time)}` : "until now")))];
  });
}

/** @type {(only: string | undefined) => import("./api.js").Screen} */
export function historyScreen(only) {
  /** @type {HTMLSelectElement} */
  const menu = h("select", {
    "aria-label": "Watch",
    onchange: () => (location.hash = menu.value ? route("history", menu.value) : route("history")),
  });
  const list = h("div", {class: "changes"});
  let loaded = "";
  return {
    element: h("div", {class: "narrow"}, h("div", {class: "row title"}, h("h1", {}, "History"), menu), list),
    update(state) {
      const names = [...state.watches.keys()];
      const key = JSON.stringify([...state.watches.values()].map((watch) => [watch.state, watch.since]));
      redraw(menu, names, () => [h("option", {value: ""}, "All watches"),
        ...names.map((name) => h("option", {value: name, selected: name === only}, name))]);
      if (key === loaded) return;
      loaded = key;
      get("history", {watch: only || ""}).then(({history: changes}) => redraw(list, changes, () =>
        (changes.length > 0 ? listChanges(changes, state)
          : [emptyState("Nothing has happened yet", "Each change of a state is kept here, with its picture.")])),
      complain);
    },
  };
}
