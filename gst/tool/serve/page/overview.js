// SPDX-License-Identifier: LGPL-2.1-or-later
// Every camera at a glance.
import {loadPicture, repeat, watchesOf} from "./api.js";
import {button, emptyState, h, redraw, resetCanvas, route} from "./dom.js";
import {askForNewCamera} from "./forms.js";
import {chip, count} from "./words.js";

/** @typedef {import("./api.js").State} State */

const MOST_WATCHES_LISTED = 5;

/** @type {(watches: [string, import("./api.js").Watch][]) => HTMLElement[]} */
function listWatches(watches) {
  if (watches.length === 0) return [h("li", {class: "muted"}, "Nothing is watched yet")];
  if (watches.length <= MOST_WATCHES_LISTED) {
    return watches.map(([title, watch]) => h("li", {}, h("span", {}, title), chip(watch, watch.state)));
  }
  return [...new Map(watches.map(([, watch]) => [watch.state, watch]))].map(([label, watch]) =>
    h("li", {}, h("span", {}, `${watches.filter(([, other]) => other.state === label).length} of ` +
      `${watches.length} watches`), chip(watch, label)));
}

/** @type {(name: string) => {element: HTMLElement, update: (state: State) => void, show: () => Promise<void>}} */
function card(name) {
  const canvas = h("canvas");
  const status = h("span", {class: "status"});
  const list = h("ul", {class: "lines"});
  const element = h("a", {class: "card camera", href: route("camera", name), "data-key": name},
    h("div", {class: "thumb"}, canvas), h("div", {class: "row"}, h("h2", {}, name), status), list);
  let frames = 0;
  let shown = 0;
  return {
    element,
    update(state) {
      const camera = /** @type {import("./api.js").Camera} */ (state.cameras.get(name));
      const own = watchesOf(state, name);
      frames = camera.online ? camera.frames : shown;
      element.classList.toggle("offline", !camera.online);
      status.textContent = camera.online ? "Live" : camera.problem ? "Offline" : "Connecting";
      redraw(list, own.map(([title, watch]) => [title, watch.state, watch.ready, watch.colours]),
        () => listWatches(own));
    },
    async show() {
      if (shown === frames) return;
      shown = frames;
      const image = await loadPicture({camera: name, width: 640, frame: frames});
      resetCanvas(canvas, image).drawImage(image, 0, 0);
    },
  };
}

/** @type {(signal: AbortSignal) => import("./api.js").Screen} */
export function overviewScreen(signal) {
  const element = h("div");
  /** @type {ReturnType<card>[]} */
  let cards = [];
  repeat(signal, () => 200 + 60 * cards.length, async () => {
    for (const each of cards) await each.show().catch(() => null);
  });
  return {
    element,
    update(state) {
      const names = [...state.cameras.keys()];
      redraw(element, names, () => {
        const add = button("Add camera", () => askForNewCamera(state), {class: "primary"});
        cards = names.map(card);
        if (names.length === 0) {
          return [emptyState("Teach a camera what to look for",
            "It takes a minute, and all of it runs on this machine.",
            h("ol", {class: "steps"}, h("li", {}, "Add a camera"), h("li", {}, "Draw what to watch"),
              h("li", {}, "Click what it shows")), add)];
        }
        return [
          h("div", {class: "row title"}, h("h1", {}, count(names.length, "camera")), add),
          h("div", {class: "cards"}, ...cards.map((each) => each.element)),
        ];
      });
      for (const each of cards) each.update(state);
    },
  };
}
