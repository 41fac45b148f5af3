// SPDX-License-Identifier: LGPL-2.1-or-later
// A mask that is painted with strokes, which can be undone. 0 is not painted, and N the Nth class.
import {clamp} from "./dom.js";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{value: number, radius: number, points: Point[]}} Stroke */

export class Mask {
  /**
   * @param {CanvasRenderingContext2D} context Its canvas shows the mask, and has the mask's size.
   * @param {Uint8Array} start
   * @param {number[]} colours
   */
  constructor(context, start, colours) {
    this.context = context;
    this.image = context.createImageData(context.canvas.width, context.canvas.height);
    this.start = start;
    this.values = start.slice();
    this.colours = colours;
    /** @type {Stroke[]} */
    this.done = [];
    /** @type {Stroke[]} */
    this.undone = [];
    this.replay();
  }

  /** @type {(value: number, radius: number, point: Point) => void} */
  begin(value, radius, point) {
    this.done.push({value, radius, points: []});
    this.undone = [];
    this.extend(point);
  }

  /** @param {Point} point */
  extend(point) {
    const stroke = this.done[this.done.length - 1];
    stroke.points.push(point);
    this.show(this.sweep(stroke, stroke.points.length - 1));
  }

  undo() {
    this.undone.push(...this.done.splice(-1));
    this.replay();
  }

  redo() {
    this.done.push(...this.undone.splice(-1));
    this.replay();
  }

  replay() {
    this.values.set(this.start);
    for (const stroke of this.done) stroke.points.forEach((_, index) => this.sweep(stroke, index));
    this.show([0, 0, this.image.width, this.image.height]);
  }

  /**
   * Paints the segment of a stroke that ends at point `index`, and returns its bounds.
   * @type {(stroke: Stroke, index: number) => number[]}
   */
  sweep({value, radius, points}, index) {
    const {width, height} = this.image;
    const [from, to] = [points[Math.max(index - 1, 0)], points[index]];
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const left = Math.max(Math.floor(Math.min(from.x, to.x) - radius), 0);
    const top = Math.max(Math.floor(Math.min(from.y, to.y) - radius), 0);
    const right = Math.min(Math.ceil(Math.max(from.x, to.x) + radius), width);
    const bottom = Math.min(Math.ceil(Math.max(from.y, to.y) + radius), height);
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        const [u, v] = [x + 0.5 - from.x, y + 0.5 - from.y];
        const part = clamp((u * dx + v * dy) / (dx * dx + dy * dy || 1), 0, 1);
        if ((u - part * dx) ** 2 + (v - part * dy) ** 2 <= radius ** 2) this.values[y * width + x] = value;
      }
    }
    return [left, top, right, bottom];
  }

  /** @param {number[]} bounds */
  show([left, top, right, bottom]) {
    const {data, width} = this.image;
    for (let y = top; y < bottom; y++) {
      for (let i = y * width + left; i < y * width + right; i++) {
        const colour = this.values[i] ? this.colours[this.values[i] - 1] : 0;
        data[4 * i] = colour >> 16;
        data[4 * i + 1] = (colour >> 8) & 255;
        data[4 * i + 2] = colour & 255;
        data[4 * i + 3] = this.values[i] ? 255 : 0;
      }
    }
    this.context.putImageData(this.image, 0, 0, left, top, right - left, bottom - top);
  }
}
