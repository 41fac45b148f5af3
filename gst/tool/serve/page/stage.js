// SPDX-License-Identifier: LGPL-2.1-or-later
// A camera's picture: live, held, or from anywhere in a file.
import {getView, hold, loadPicture, repeat, watchesOf} from "./api.js";
import {button, clamp, complain, h, redraw, resetCanvas} from "./dom.js";
import {drawTiles} from "./tiles.js";
import {when} from "./words.js";

/** @typedef {import("./api.js").State} State */
/** @typedef {import("./api.js").View} View */

const STEPS = 1000;

/**
 * @param {string} name
 * @param {HTMLElement} overlay Lies exactly on the picture.
 * @param {() => void} onView
 * @param {AbortSignal} signal
 */
export function makeStage(name, overlay, onView, signal) {
  const canvas = h("canvas", {role: "img", "aria-label": `The picture of ${name}`});
  const notice = h("p", {class: "notice"});
  const picture = h("div", {class: "picture"}, canvas, overlay, notice);
  const holdButton = button("Hold", () => toggleHold(), {class: "hold", title: "Key: H"});
  /** @type {HTMLInputElement} */
  const slider = h("input", {
    type: "range", min: 0, max: STEPS, "aria-label": "Place in the recording", hidden: true,
    oninput: () => showHeld({position: Number(slider.value) / STEPS}),
  });
  const time = h("span", {class: "muted time"});

  /** @type {?View} */
  let view = null;
  /** @type {?State} */
  let state = null;
  let isHeld = false;
  let isBusy = false;
  /** @type {?Parameters<hold>[1]} */
  let wanted = null;
  let models = "";
  let image = new Image();
  /** @type {string[]} */
  let tinted = [];

  function draw() {
    if (!view || !state) return;
    const context = resetCanvas(canvas, image);
    context.drawImage(image, 0, 0);
    context.scale(image.width / view.width, image.height / view.height);
    for (const [title, watch] of state.watches) {
      if (watch.kind === "anomaly" || tinted.includes(title)) drawTiles(context, watch, view.watches.get(title));
    }
  }

  /** @type {(next: View, held: boolean) => Promise<void>} */
  async function show(next, held) {
    const width = Math.min(Math.ceil(picture.clientWidth * devicePixelRatio / 320) * 320, next.width);
    const loaded = await loadPicture({picture: next.picture, width});
    if (held !== isHeld) return;
    [view, image] = [next, loaded];
    draw();
    picture.style.setProperty("--ratio", String(view.width / view.height));
    picture.dataset.id = String(view.picture);
    slider.hidden = view.position === null;
    if (!isHeld) slider.value = String(Number(view.position) * STEPS);
    time.textContent = isHeld || view.position !== null ? when(view.time) : "";
    onView();
  }

  /** @param {boolean} held */
  function setHeld(held) {
    isHeld = held;
    holdButton.textContent = held ? "Resume" : "Hold";
    holdButton.classList.toggle("primary", held);
  }

  /**
   * Of the calls that come while a picture loads, only the last counts.
   * @param {Parameters<hold>[1]} which
   */
  async function showHeld(which) {
    wanted = which;
    setHeld(true);
    if (isBusy) return;
    isBusy = true;
    while (wanted) {
      const next = wanted;
      wanted = null;
      await hold(name, next).then((answer) => show(answer, true)).catch(complain);
    }
    isBusy = false;
  }

  async function toggleHold() {
    if (isHeld) setHeld(false);
    else if (view) await showHeld({picture: view.picture});
  }

  const camera = () => state && state.cameras.get(name);
  repeat(signal, () => clamp(500 / (camera() || {fps: 10}).fps, 50, 400), async () => {
    if (isHeld || !(camera() || {online: false}).online) return;
    const next = await getView(name);
    const summary = (/** @type {View} */ {picture: id, watches}) => JSON.stringify([id, [...watches]]);
    if (!view || summary(next) !== summary(view)) await show(next, false);
  });

  return {
    picture,
    controls: [holdButton, slider, time],
    toggleHold,
    isHeld: () => isHeld,
    /**
     * Coverage hides the picture, so it is drawn for these watches alone.
     * @param {string[]} titles
     */
    tint(titles) {
      if (titles.join(";") === tinted.join(";")) return;
      tinted = titles;
      draw();
    },
    /** The picture to teach from; null while the camera is offline, unless one is held. */
    view: () => (notice.hidden ? view : null),
    /** @param {State} next */
    update(next) {
      const {online, problem} = next.cameras.get(name) || {online: false, problem: "deleted"};
      const now = JSON.stringify(watchesOf(next, name).map(([, watch]) => [watch.polygon, watch.version]));
      state = next;
      notice.hidden = isHeld || (online && view !== null);
      redraw(notice, problem, () => [h("b", {}, problem ? "Offline" : "Connecting…"), problem]);
      holdButton.disabled = !notice.hidden;
      if (isHeld && view && now !== models && !isBusy) showHeld({picture: view.picture});
      if (!isBusy) models = now;
    },
  };
}
