// SPDX-License-Identifier: LGPL-2.1-or-later
// A window on a picture that can be zoomed and moved, by wheel, by two fingers or by a drag.
import {clamp, h} from "./dom.js";

/** @typedef {import("./mask.js").Point} Point */

/**
 * Points are in the picture's pixels. A press that becomes a pinch is cancelled.
 * @typedef {{pans: () => boolean, onPress: (point: Point) => void, onDrag: (point: Point) => void,
 *     onRelease: (isCancelled: boolean) => void, onHover: (point: Point) => void}} Listeners
 */

const MOST_ZOOM = 16;

/**
 * @param {HTMLElement} sheet One CSS pixel of it is one of the picture.
 * @param {Listeners} listeners
 */
export function makeViewport(sheet, {pans, onPress, onDrag, onRelease, onHover}) {
  const element = h("div", {class: "viewport", tabindex: 0, role: "application"}, sheet);
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  let [zoom, scale, left, top] = [1, 1, 0, 0];
  let isPressed = false;

  function apply() {
    const {clientWidth: width, clientHeight: height} = element;
    if (width === 0 || sheet.offsetWidth === 0) return;
    /** @type {(start: number, spare: number) => number} */
    const keep = (start, spare) => (spare > 0 ? spare / 2 : clamp(start, spare, 0));
    scale = zoom * Math.min(width / sheet.offsetWidth, height / sheet.offsetHeight);
    left = keep(left, width - scale * sheet.offsetWidth);
    top = keep(top, height - scale * sheet.offsetHeight);
    sheet.style.transform = `translate(${left}px, ${top}px) scale(${scale})`;
    sheet.style.setProperty("--scale", String(scale));
  }

  /** @type {(factor: number, about?: Point) => void} */
  function zoomBy(factor, about = {x: element.clientWidth / 2, y: element.clientHeight / 2}) {
    const change = clamp(zoom * factor, 1, MOST_ZOOM) / zoom;
    zoom *= change;
    left = about.x - (about.x - left) * change;
    top = about.y - (about.y - top) * change;
    apply();
  }

  /** @type {(event: MouseEvent) => Point} */
  function inWindow({clientX, clientY}) {
    const box = element.getBoundingClientRect();
    return {x: clientX - box.x, y: clientY - box.y};
  }

  /** @type {(point: Point) => Point} */
  const inPicture = ({x, y}) => ({x: (x - left) / scale, y: (y - top) / scale});

  /** @param {boolean} isCancelled */
  function release(isCancelled) {
    if (isPressed) onRelease(isCancelled);
    isPressed = false;
  }

  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, inWindow(event));
    release(true);
    isPressed = pointers.size === 1 && event.button === 0 && !pans();
    if (isPressed) onPress(inPicture(inWindow(event)));
  });
  element.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), inWindow(event)];
    onHover(inPicture(now));
    if (!before) return;
    const other = [...pointers.values()].find((point) => point !== before);
    pointers.set(event.pointerId, now);
    if (isPressed) {
      onDrag(inPicture(now));
    } else if (other) {
      const gap = (/** @type {Point} */ {x, y}) => Math.hypot(x - other.x, y - other.y) || 1;
      left += (now.x - before.x) / 2;
      top += (now.y - before.y) / 2;
      zoomBy(gap(now) / gap(before), {x: (now.x + other.x) / 2, y: (now.y + other.y) / 2});
    } else {
      left += now.x - before.x;
      top += now.y - before.y;
      apply();
    }
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    element.addEventListener(type, (event) => {
      pointers.delete(event.pointerId);
      release(type === "pointercancel");
    });
  }
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, inWindow(event));
  }, {passive: false});
  const observer = new ResizeObserver(apply);
  observer.observe(element);
  observer.observe(sheet);

  return {
    element,
    zoomBy,
    scale: () => scale,
    /**
     * Moves just enough for a point of the picture to be seen.
     * @param {Point} point
     */
    reveal({x, y}) {
      left = clamp(left, -x * scale, element.clientWidth - x * scale);
      top = clamp(top, -y * scale, element.clientHeight - y * scale);
      apply();
    },
  };
}
