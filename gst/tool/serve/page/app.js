// SPDX-License-Identifier: LGPL-2.1-or-later
// Shows the screen that the address names, and keeps it up to date.
import {Refusal, changes, getState, repeat} from "./api.js";
import {cameraScreen} from "./camera.js";
import {byId, emptyState, h, sentence} from "./dom.js";
import {askForBroker} from "./forms.js";
import {galleryScreen, reviewListScreen} from "./gallery.js";
import {historyScreen} from "./history.js";
import {overviewScreen} from "./overview.js";
import {painterScreen} from "./painter.js";

/** @typedef {import("./api.js").State} State */
/** @typedef {import("./api.js").Screen} Screen */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** @type {?Screen} */
let screen = null;
/** @type {?State} */
let latest = null;
let leaving = new AbortController();
let nAsked = 0;
let nAnswered = 0;

/** @type {(state: State, signal: AbortSignal) => [string, Screen]} */
function choose(state, signal) {
  const [place, name, more] = location.hash.slice(2).split("/").map(decodeURIComponent);
  const watch = state.watches.get(name);
  if (!place) return ["cameras", overviewScreen(signal)];
  if (place === "history") return ["history", historyScreen(name)];
  if (place === "review" && !name) return ["review", reviewListScreen()];
  if (place === "camera" && state.cameras.has(name)) {
    return ["cameras", cameraScreen(name, more, state, signal)];
  }
  if ((place === "review" || place === "examples") && watch) {
    return ["review", galleryScreen(name, watch, place)];
  }
  if (place === "paint" && watch) return ["cameras", painterScreen(name, watch, Number(more), signal)];
  const element = emptyState("Nothing is here", "It may have been deleted.",
    h("a", {href: "#/", class: "button"}, "Back to the cameras"));
  return ["cameras", {element, update: () => null}];
}

/** @type {(state: State) => Screen} */
function open(state) {
  const [tab, chosen] = choose(state, leaving.signal);
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.id === `nav-${tab}` ? "page" : "false");
  }
  main.replaceChildren(chosen.element);
  main.focus({preventScroll: true});
  scrollTo(0, 0);
  return chosen;
}

/** @type {(text: ?string) => void} */
function showProblem(text) {
  byId("problem").hidden = !text;
  if (byId("problem").textContent !== text) byId("problem").textContent = text;
}

/** @type {(state: State) => void} */
function showHeader({watches, mqtt, problem}) {
  const courses = new Map([...watches.values()].map((watch) => [watch.examples, watch.n_review]));
  const status = mqtt.connected ? "connected" : mqtt.url ? "not connected" : "not set up";
  byId("n-review").textContent = String([...courses.values()].reduce((a, b) => a + b, 0) || "");
  byId("mqtt").dataset.status = status;
  byId("mqtt").setAttribute("aria-label", `MQTT: ${status}`);
  byId("mqtt").title = mqtt.problem || sentence(status);
  showProblem(problem && `${problem}. The configuration from before runs on.`);
}

/** An answer that has been overtaken is dropped. */
async function refresh() {
  const number = ++nAsked;
  const state = await getState().catch((error) => showProblem(error instanceof Refusal
    ? sentence(error.message) : "The service does not answer. What you see is old."));
  if (!state || number <= nAnswered) return;
  nAnswered = number;
  latest = state;
  showHeader(state);
  screen = screen || open(state);
  screen.update(state);
}

addEventListener("hashchange", () => {
  byId("toasts").replaceChildren();
  leaving.abort();
  leaving = new AbortController();
  screen = null;
  nAnswered = nAsked;
  refresh();
});
addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element &&
    event.target.closest("dialog, select, input:not([type=range], [type=checkbox])");
  if (screen && screen.onKey && !typing && !event.altKey) screen.onKey(event);
});
byId("mqtt").addEventListener("click", () => latest && askForBroker(latest));
changes.addEventListener("change", refresh);
repeat(new AbortController().signal, () => 500, refresh);
