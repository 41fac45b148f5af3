// SPDX-License-Identifier: LGPL-2.1-or-later
// Draws what a watch made of each tile.
import {ALARM_COLOUR, colourOf} from "./words.js";

const ALARM = 254;

/**
 * The context's units are the frame's pixels.
 * @param {CanvasRenderingContext2D} context
 * @param {import("./api.js").Watch} watch
 * @param {import("./api.js").Sight | undefined} sight
 */
export function drawTiles(context, watch, sight) {
  if (!sight || !sight.tiles || watch.kind === "state") return;
  const {x, y, size, columns, classes} = sight.tiles;
  const labels = [...atob(sight.tiles.labels)].map((letter) => letter.charCodeAt(0));
  const colours = watch.kind === "anomaly" ? new Map([[ALARM, ALARM_COLOUR]])
    : new Map(classes.map((label, index) => [index, colourOf(watch, label)]));
  context.globalAlpha = sight.label === null ? 0.15 : 0.42;
  for (const [value, colour] of colours) {
    context.beginPath();
    labels.forEach((label, i) => {
      if (label === value) {
        context.rect(x + (i % columns) * size, y + Math.floor(i / columns) * size, size, size);
      }
    });
    context.fillStyle = colour;
    context.fill();
  }
  context.globalAlpha = 1;
}
