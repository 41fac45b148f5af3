// SPDX-License-Identifier: LGPL-2.1-or-later
// The watches' outlines over a picture: drawing, selecting, moving and reshaping them.
import {clamp, fill, h, redraw} from "./dom.js";

/**
 * Corners are x and y in turn, in parts of the picture. A watch of the whole picture has none.
 * @typedef {{name: string, corners: number[], colour: string, text: string, selected: boolean,
 *     isFree: boolean}} Outline
 * @typedef {{onSelect: (name: string, adds: boolean) => void, onDraw: (corners: number[]) => void,
 *     onMove: (name: string, corners: number[]) => Promise<unknown>}} Listeners
 * @typedef {(dx: number, dy: number) => number[]} Reshape
 */

const LEAST_SIDE = 0.015;
const DRAG_PIXELS = 4;
const NUDGE = 0.005;
/** With more, only the selected ones are captioned. */
const MOST_CAPTIONS = 8;
export const ARROWS = new Map([
  ["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, -1]], ["ArrowDown", [0, 1]],
]);

/** @type {(tag: string, attributes: import("./dom.js").Attributes) => SVGElement} */
const svg = (tag, attributes) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);

/** @type {(value: number) => number} */
const inside = (value) => Math.round(clamp(value, 0, 1) * 1e4) / 1e4;

/** @type {(corners: number[], axis: number) => number[]} */
const along = (corners, axis) => corners.filter((_, i) => i % 2 === axis);

/** @type {(corners: number[]) => Reshape} */
const moveAll = (corners) => (...shift) => {
  const allowed = shift.map((distance, axis) =>
    clamp(distance, -Math.min(...along(corners, axis)), 1 - Math.max(...along(corners, axis))));
  return corners.map((value, i) => inside(value + allowed[i % 2]));
};

/** @type {(corners: number[], corner: number) => Reshape} */
const moveOne = (corners, corner) => (...shift) =>
  corners.map((value, i) => (i >> 1 === corner ? inside(value + shift[i % 2]) : value));

/** @type {(element: HTMLElement, x: number, y: number) => HTMLElement} */
function place(element, x, y) {
  Object.assign(element.style, {left: `${100 * x}%`, top: `${100 * y}%`});
  return element;
}

/** @param {Listeners} listeners */
export function outlineLayer({onSelect, onDraw, onMove}) {
  const element = h("div", {class: "outlines"});
  /** @type {Outline[]} */
  let outlines = [];
  /** @type {?{name: ?string, corners: number[]}} */
  let draft = null;
  let isDrawing = false;
  let nudging = 0;

  /** @type {(name: string, corners: number[]) => Promise<void>} */
  async function save(name, corners) {
    const saved = (draft = {name, corners});
    await onMove(name, corners).finally(() => {
      if (draft === saved) draft = null;
      draw();
    });
  }

  /** @type {(event: PointerEvent, name: ?string, reshape: Reshape) => Promise<?number[]>} */
  const drag = (event, name, reshape) => new Promise((resolve) => {
    const box = element.getBoundingClientRect();
    const ending = new AbortController();
    /** @type {?number[]} */
    let corners = null;
    event.stopPropagation();
    addEventListener("pointermove", ({clientX, clientY}) => {
      const [dx, dy] = [clientX - event.clientX, clientY - event.clientY];
      if (!corners && Math.hypot(dx, dy) < DRAG_PIXELS) return;
      corners = reshape(dx / box.width, dy / box.height);
      draft = {name, corners};
      draw();
    }, ending);
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => {
        ending.abort();
        draft = null;
        resolve(type === "pointerup" ? corners : null);
      }, ending);
    }
  });

  /** @type {(name: string, reshape: Reshape) => (event: PointerEvent) => Promise<void>} */
  const dragToSave = (name, reshape) => async (event) => {
    const corners = await drag(event, name, reshape);
    if (corners) await save(name, corners);
  };

  /** @type {(event: KeyboardEvent, name: string, reshape: Reshape) => void} */
  function nudge(event, name, reshape) {
    const arrow = ARROWS.get(event.key);
    if (!arrow) return;
    const step = event.shiftKey ? 8 * NUDGE : NUDGE;
    const corners = reshape(arrow[0] * step, arrow[1] * step);
    event.preventDefault();
    draft = {name, corners};
    draw();
    clearTimeout(nudging);
    nudging = setTimeout(() => save(name, corners), 500);
  }

  /** @type {(outline: Outline) => HTMLElement[]} */
  function makeHandles({name, corners, isFree}) {
    return along(corners, 0).flatMap((x, i) => {
      const [y, next] = [corners[2 * i + 1], (2 * i + 2) % corners.length];
      const drop = () => isFree && corners.length > 6 && save(name, corners.filter((_, k) => k >> 1 !== i));
      const corner = place(h("button", {
        class: "handle", "aria-label": `Corner ${i + 1} of ${name}`, "data-key": `corner ${i}`,
        onpointerdown: dragToSave(name, moveOne(corners, i)), ondblclick: drop,
        onkeydown: (event) => (event.key === "Delete" ? drop() : nudge(event, name, moveOne(corners, i))),
      }), x, y);
      const middle = [inside((x + corners[next]) / 2), inside((y + corners[next + 1]) / 2)];
      const more = [...corners.slice(0, 2 * i + 2), ...middle, ...corners.slice(2 * i + 2)];
      return !isFree ? [corner] : [corner, place(h("button", {
        class: "handle middle", "aria-label": `Add a corner after ${i + 1}`, "data-key": `middle ${i}`,
        onpointerdown: dragToSave(name, moveOne(more, i + 1)), onclick: () => save(name, more),
      }), middle[0], middle[1])];
    });
  }

  /** @type {(outline: Outline, isAlone: boolean) => SVGElement} */
  function makeShape({name, corners, colour, text, selected}, isAlone) {
    const moves = selected && isAlone;
    return svg("polygon", {
      points: corners.join(" "), colour, class: `${selected ? "selected" : ""} ${moves ? "moves" : ""}`,
      "data-key": `shape ${name}`, tabindex: moves && 0, role: "img", "aria-label": `${name}: ${text}`,
      onkeydown: (event) => nudge(event, name, moveAll(corners)),
      onpointerdown: async (event) => {
        const adds = event.shiftKey || event.ctrlKey || event.metaKey;
        if (isDrawing) return;
        const moved = await drag(event, name, moves ? moveAll(corners) : () => corners);
        if (moved && moves) await save(name, moved);
        else if (!moved) onSelect(name, adds);
      },
    });
  }

  function draw() {
    const shown = outlines.filter((outline) => outline.corners.length > 0).map((outline) =>
      (draft && draft.name === outline.name ? {...outline, corners: draft.corners} : outline));
    const chosen = shown.filter((outline) => outline.selected);
    element.classList.toggle("drawing", isDrawing);
    redraw(element, [shown, draft, isDrawing], () => [
      fill(svg("svg", {viewBox: "0 0 1 1", preserveAspectRatio: "none"}), {}, [
        ...shown.map((outline) => makeShape(outline, chosen.length === 1)),
        draft && draft.name === null && svg("polygon", {points: draft.corners.join(" "), class: "new"}),
      ]),
      ...(shown.length <= MOST_CAPTIONS ? shown : chosen.slice(0, Number(chosen.length === 1)))
        .map(({name, corners, colour, text}) => {
          const top = Math.min(...along(corners, 1));
          return place(h("span", {class: top < 0.12 ? "caption below" : "caption", colour},
            h("span", {class: "dot"}), `${name}: ${text}`), Math.min(...along(corners, 0)), top);
        }),
      ...(chosen.length === 1 && !isDrawing ? makeHandles(chosen[0]) : []),
    ]);
  }

  // A finger scrolls the page, unless drawing was asked for.
  element.addEventListener("pointerdown", async (event) => {
    if (event.button !== 0 || (event.pointerType === "touch" && !isDrawing)) return;
    const box = element.getBoundingClientRect();
    const [x, y] = [(event.clientX - box.x) / box.width, (event.clientY - box.y) / box.height];
    const corners = await drag(event, null, (dx, dy) => {
      const [left, right] = [Math.min(x, x + dx), Math.max(x, x + dx)].map(inside);
      const [top, bottom] = [Math.min(y, y + dy), Math.max(y, y + dy)].map(inside);
      return [left, top, right, top, right, bottom, left, bottom];
    });
    draw();
    if (corners && Math.min(corners[2] - corners[0], corners[5] - corners[1]) > LEAST_SIDE) onDraw(corners);
  });

  return {
    element,
    /** @type {(all: Outline[], drawing: boolean) => void} */
    show(all, drawing) {
      [outlines, isDrawing] = [all, drawing];
      draw();
    },
  };
}
