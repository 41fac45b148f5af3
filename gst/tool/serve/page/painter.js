// SPDX-License-Identifier: LGPL-2.1-or-later
// Teaches coverage with a brush. Each stroke is saved, and the model's answer follows under it.
import {change, hold, loadPicture, request} from "./api.js";
import {button, clamp, complain, emptyState, fill, h, redraw, resetCanvas, route, sentence} from "./dom.js";
import {askForClass} from "./forms.js";
import {Mask} from "./mask.js";
import {ARROWS} from "./outlines.js";
import {drawTiles} from "./tiles.js";
import {makeViewport} from "./viewport.js";
import {labelButton} from "./words.js";

/** @typedef {import("./api.js").Watch} Watch */
/** @typedef {import("./mask.js").Point} Point */

const ERASER = 0;
const HAND = -1;

/** @type {(name: string, watch: Watch, picture: number, signal: AbortSignal) => import("./api.js").Screen} */
export function painterScreen(name, watch, picture, signal) {
  // The mask's values index these, so they may only grow.
  let classes = watch.classes;
  /** @type {?Mask} */
  let mask = null;
  let tool = classes.length > 0 ? 1 : HAND;
  let cursor = {x: 0, y: 0};
  let isSaving = false;
  let isUnsaved = false;
  let isKeyStroke = false;
  let answered = 0;

  const [answer, paint] = [h("canvas"), h("canvas", {class: "paint"})];
  const ring = h("div", {class: "ring"});
  const sheet = h("div", {class: "sheet"}, answer, paint, ring);
  const size = h("input", {
    type: "range", min: 4, max: 80, value: 18, "aria-label": "Brush size", oninput: () => hover(cursor),
  });
  const status = h("span", {class: "muted last", role: "status"});
  const tools = h("div", {class: "row wrap tools"});
  const undo = button("Undo", () => step("undo"));
  const redo = button("Redo", () => step("redo"));
  const viewport = makeViewport(sheet, {
    pans: () => tool === HAND,
    onHover: hover,
    onPress: (point) => mask && mask.begin(tool, radius(), point),
    onDrag: (point) => mask && mask.extend(point),
    onRelease: (isCancelled) => (isCancelled ? step("undo") : save()),
  });
  viewport.element.setAttribute("aria-label", "The picture. Arrows move the brush, and paint with Shift.");
  const element = h("div", {},
    h("div", {class: "row title"}, h("h1", {}, `Paint ${name}`), status,
      h("a", {class: "button primary", href: route("camera", watch.camera, name)}, "Done")),
    tools, viewport.element,
    h("div", {class: "row wrap tools"}, h("label", {class: "row"}, "Size", size), undo, redo,
      button("−", () => viewport.zoomBy(1 / 1.5), {"aria-label": "Zoom out"}),
      button("+", () => viewport.zoomBy(1.5), {"aria-label": "Zoom in"}),
      h("label", {class: "row last"}, h("input", {
        type: "checkbox", checked: true, onchange: (event) => (answer.hidden = !event.target.checked),
      }), "Show the model's answer")),
    h("p", {class: "muted"}, "A few broad strokes of each class are enough. Then paint where the model is wrong."));

  /** The brush keeps its size on the screen, so zooming in makes it finer. */
  const radius = () => Number(size.value) / viewport.scale();
  const query = () => ({watch: name, picture, classes: classes.join(";")});

  /** @param {Point} point */
  function hover(point) {
    cursor = point;
    Object.assign(ring.style, {left: `${point.x}px`, top: `${point.y}px`, width: `${2 * radius()}px`});
  }

  /** @param {number} next */
  function choose(next) {
    tool = next;
    draw();
  }

  /** @param {"undo" | "redo"} way */
  function step(way) {
    if (!mask || (way === "undo" ? mask.done : mask.undone).length === 0) return;
    mask[way]();
    save();
  }

  /** Strokes that come during a save share the next one. */
  async function save() {
    isUnsaved = true;
    if (isSaving || !mask) return;
    isSaving = true;
    draw();
    try {
      while (isUnsaved) {
        isUnsaved = false;
        ({picture} = await change("mask", query(), {
          method: "POST", headers: {"Content-Type": "application/octet-stream"}, body: mask.values,
        }));
      }
      if (!signal.aborted) history.replaceState(null, "", route("paint", name, picture));
    } catch (error) {
      isUnsaved = true;
      complain(error);
    }
    isSaving = false;
    draw();
  }

  async function showAnswer() {
    answered = watch.version;
    const view = await hold(watch.camera, {picture});
    drawTiles(resetCanvas(answer, view), watch, view.watches.get(name));
  }

  function draw() {
    /** @type {(choice: HTMLElement, value: number) => HTMLElement} */
    const asTool = (choice, value) => fill(choice, {"aria-pressed": tool === value});
    redraw(tools, [classes, tool], () => [
      ...classes.map((label, i) => asTool(labelButton(watch, label, i, () => choose(i + 1)), i + 1)),
      button("Add class…", () => askForClass(name, watch, () => choose(classes.length + 1)), {class: "quiet"}),
      asTool(button("Eraser", () => choose(ERASER), {class: "last", title: "Key: E"}), ERASER),
      asTool(button("Move", () => choose(HAND), {title: "Key: M"}), HAND),
    ]);
    viewport.element.classList.toggle("pans", tool === HAND);
    undo.disabled = !mask || mask.done.length === 0;
    redo.disabled = !mask || mask.undone.length === 0;
    const rest = undo.disabled && redo.disabled ? "" : "Saved";
    status.textContent = isSaving ? "Saving…" : isUnsaved ? "Not saved" : watch.learning ? "Learning…" : rest;
  }

  const colours = () => classes.map((label) => watch.colours[watch.classes.indexOf(label)]);

  async function open() {
    const image = await loadPicture({picture}).catch(() => {
      throw new Error("that picture is no longer there");
    });
    const {width, height} = image;
    const start = await request("mask", query()).then((response) => response.arrayBuffer(), (error) => {
      // After any other failure, the first stroke would replace a mask that is there.
      if (error.status !== 404) throw error;
    });
    Object.assign(sheet.style, {width: `${width}px`, height: `${height}px`});
    sheet.prepend(Object.assign(image, {alt: "", draggable: false}));
    mask = new Mask(resetCanvas(paint, image),
      start ? new Uint8Array(start) : new Uint8Array(width * height), colours());
    cursor = {x: width / 2, y: height / 2};
  }

  /** @type {(arrow: number[], paints: boolean) => void} */
  function moveCursor([dx, dy], paints) {
    if (mask && paints && !isKeyStroke) mask.begin(tool, radius(), cursor);
    isKeyStroke = paints;
    hover({x: clamp(cursor.x + dx * radius(), 0, paint.width), y: clamp(cursor.y + dy * radius(), 0, paint.height)});
    viewport.reveal(cursor);
    if (!mask || !paints) return;
    mask.extend(cursor);
    save();
  }

  open().catch((error) => element.replaceChildren(emptyState("Nothing to paint", sentence(error.message),
    h("a", {class: "button", href: route("camera", watch.camera, name)}, "Back to the camera"))));
  addEventListener("beforeunload", (event) => (isSaving || isUnsaved) && event.preventDefault(), {signal});
  return {
    element,
    update(state) {
      watch = state.watches.get(name) || watch;
      classes = [...new Set([...classes, ...watch.classes])];
      if (mask) mask.colours = colours();
      if (mask && !isSaving && !watch.learning && answered !== watch.version) showAnswer().catch(() => (answered = 0));
      draw();
    },
    onKey(event) {
      const key = event.key.toLowerCase();
      const arrow = event.target === viewport.element && ARROWS.get(event.key);
      if (!arrow) isKeyStroke = false;
      if (event.ctrlKey || event.metaKey) {
        if (key === "z" || key === "y") step(key === "y" || event.shiftKey ? "redo" : "undo");
        return;
      }
      if (arrow) moveCursor(arrow, event.shiftKey && tool !== HAND);
      else if (/^[1-9]$/.test(key) && Number(key) <= classes.length) choose(Number(key));
      else if (key === "e" || key === "m") choose(key === "e" ? ERASER : HAND);
      else if (key === "+" || key === "-") viewport.zoomBy(key === "+" ? 1.5 : 1 / 1.5);
      else return;
      event.preventDefault();
    },
  };
}
