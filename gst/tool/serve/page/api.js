// SPDX-License-Identifier: LGPL-2.1-or-later
// The service's requests, and the shapes of their answers.

/**
 * @typedef {{online: boolean, problem: ?string, uri: string, fps: number, frames: number}} Camera
 * @typedef {{confidence: ?number, anomaly: ?number, unfamiliar: boolean,
 *     coverage: Record<string, number>}} Figures
 * @typedef {Figures & {state: ?string, since: ?number, problem: ?string, camera: string,
 *     kind: "state" | "coverage" | "anomaly", polygon: number[], classes: string[],
 *     colours: number[], "min-duration": number, hold: number, examples: string, model: ?string,
 *     ready: boolean, learning: boolean, n_examples: number, n_review: number,
 *     version: number}} Watch
 * @typedef {{cameras: Map<string, Camera>, watches: Map<string, Watch>, problem: ?string,
 *     folder: string, mqtt: {url: ?string, connected: boolean, problem: ?string}}} State
 * @typedef {{x: number, y: number, size: number, columns: number, classes: string[],
 *     labels: string}} Tiles
 * @typedef {Figures & {label: ?string, tiles?: Tiles}} Sight
 * @typedef {{picture: number, width: number, height: number, time: number, position: ?number,
 *     watches: Map<string, Sight>}} View
 * @typedef {{picture: number, time: number, label?: string, reason?: string, guess: ?string,
 *     confidence: ?number, problem: ?string}} Photo
 * @typedef {{examples: Photo[], review: Photo[], recipe: ?string,
 *     checked: {label: string, samples: number, right: number}[]}} Course
 * @typedef {{picture: number, time: number, watch: string, state: ?string}} Change
 * @typedef {Record<string, string | number>} Query
 */

/**
 * What app.js shows. `signal` is aborted when another screen takes its place.
 * @typedef {{element: HTMLElement, update: (state: State) => void,
 *     onKey?: (event: KeyboardEvent) => void}} Screen
 */

/** The service answered with an error, as opposed to not answering. */
export class Refusal extends Error {}

/** @type {(path: string, query?: Query) => string} */
export function url(path, query = {}) {
  const pairs = Object.entries(query).map(([key, value]) => [key, String(value)]);
  return `api/${path}?${new URLSearchParams(pairs)}`;
}

/** @type {(path: string, query: Query, options?: RequestInit) => Promise<Response>} */
export async function request(path, query, options = {}) {
  // fetch() refuses an address that is relative to one with a password in it.
  const response = await fetch(location.origin + location.pathname + url(path, query), options);
  if (!response.ok) {
    const body = await response.json().catch(() => ({error: response.statusText}));
    throw Object.assign(new Refusal(body.error), {status: response.status});
  }
  return response;
}

/** @type {(path: string, query?: Query) => Promise<any>} */
export const get = async (path, query = {}) => (await request(path, query)).json();

/** Fires "change" whenever this page has changed something. */
export const changes = new EventTarget();

/** @type {(path: string, query: Query, options: RequestInit) => Promise<any>} */
export async function change(path, query, options) {
  try {
    return await (await request(path, query, options)).json();
  } finally {
    changes.dispatchEvent(new Event("change"));
  }
}

/** @type {(values: object) => RequestInit} */
const asJson = (values) => ({
  method: "POST",
  headers: {"Content-Type": "application/json"},
  body: JSON.stringify(values),
});

/** @type {(path: string, values: object) => Promise<any>} */
export const post = (path, values) => change(path, {}, asJson(values));

/** @type {(path: string, name: string) => Promise<any>} */
export const remove = (path, name) => change(path, {name}, {method: "DELETE"});

/**
 * A Map, since users choose the names, and one may be "constructor".
 * @type {(object: object) => Map<string, any>}
 */
const toMap = (object) => new Map(Object.entries(object));

/** @type {() => Promise<State>} */
export async function getState() {
  const state = await get("state");
  return {...state, cameras: toMap(state.cameras), watches: toMap(state.watches)};
}

/** @type {(state: State, camera: string) => [string, Watch][]} */
export const watchesOf = (state, camera) => [...state.watches].filter(([, watch]) => watch.camera === camera);

/** @type {(view: any) => View} */
const toView = (view) => ({...view, watches: toMap(view.watches)});

/** @type {(camera: string) => Promise<View>} */
export const getView = async (camera) => toView(await get("view", {camera}));

/**
 * Has the service keep a picture, and says what the watches make of it.
 * @type {(camera: string, which: {picture: number} | {position: number}) => Promise<View>}
 */
export const hold = async (camera, which) =>
  toView(await (await request("hold", {}, asJson({camera, ...which}))).json());

/** @type {(query: Query) => Promise<HTMLImageElement>} */
export async function loadPicture(query) {
  const image = new Image();
  image.src = url("picture", query);
  await image.decode();
  return image;
}

/**
 * Calls `step` again and again while the page can be seen. The pause follows each call's end, so a
 * slow network only makes it rarer.
 * @type {(signal: AbortSignal, pause: () => number, step: () => Promise<unknown>) => Promise<void>}
 */
export async function repeat(signal, pause, step) {
  while (!signal.aborted) {
    if (!document.hidden) await step().catch(() => null);
    await new Promise((resolve) => setTimeout(resolve, pause()));
  }
}
