// SPDX-License-Identifier: LGPL-2.1-or-later
// One camera: its picture, its watches, and the buttons that teach them.
import {get, getState, hold, post, watchesOf} from "./api.js";
import {button, complain, fill, h, redraw, route, sentence, toast} from "./dom.js";
import {askForCamera, askForClass, askForNewWatch, askForWatch} from "./forms.js";
import {outlineLayer} from "./outlines.js";
import {verdict} from "./quality.js";
import {makeStage} from "./stage.js";
import {badge, chip, colourOf, count, labelButton, labelsOf, nameOf, percent} from "./words.js";

/** @typedef {import("./api.js").State} State */
/** @typedef {import("./api.js").Watch} Watch */
/** @typedef {import("./dom.js").Child} Child */

const MIDDLE = [0.35, 0.35, 0.65, 0.35, 0.65, 0.65, 0.35, 0.65];

/** @type {(watch: Watch, figures: import("./api.js").Figures) => Child[]} */
function describe(watch, {confidence, anomaly, coverage, unfamiliar}) {
  if (watch.problem) return [h("p", {class: "bad"}, sentence(watch.problem))];
  if (confidence === null) return [];
  if (watch.kind === "anomaly") return [h("p", {}, `Score ${Number(anomaly).toFixed(2)}; above 1 is an alarm`)];
  if (unfamiliar) return [h("p", {}, "Unlike all that it was taught. Teach it this.")];
  if (watch.kind === "state") return [h("p", {}, `${percent(confidence)} sure`)];
  return [h("ul", {class: "lines"}, ...Object.entries(coverage).map(([label, share]) =>
    h("li", {}, chip(watch, label), percent(share))))];
}

/**
 * @param {string} name
 * @param {string | undefined} first The watch to select.
 * @param {State} state
 * @param {AbortSignal} signal
 * @returns {import("./api.js").Screen}
 */
export function cameraScreen(name, first, state, signal) {
  let selected = first ? [first] : [];
  let isDrawing = false;
  let courseKey = "";

  const layer = outlineLayer({onSelect: select, onDraw: addWatch, onMove: move});
  const stage = makeStage(name, layer.element, () => update(state), signal);
  const hint = h("div", {class: "row hint"});
  const list = h("ul", {class: "watches", "aria-label": "Watches"});
  const heading = h("div", {class: "row"});
  const figures = h("div", {class: "figures muted"});
  const teaching = h("div");
  const quality = h("div");
  const links = h("div", {class: "row wrap"});
  const panel = h("section", {class: "card panel"}, heading, figures, teaching, quality, links);
  const element = h("div", {},
    h("div", {class: "row title"}, h("h1", {}, name), button("Camera settings", () => {
      const camera = state.cameras.get(name);
      if (camera) askForCamera(name, camera);
    })),
    h("div", {class: "split"},
      h("div", {}, h("div", {class: "stage"}, stage.picture), hint,
        h("div", {class: "row tools"}, ...stage.controls,
          button("Add watch", () => setDrawing(!isDrawing), {class: "last"}))),
      h("aside", {}, panel, list)));

  const own = () => watchesOf(state, name);
  const chosen = () => state.watches.get(selected[0]);

  /** @param {boolean} drawing */
  function setDrawing(drawing) {
    isDrawing = drawing;
    update(state);
  }

  /**
   * Only watches that share their examples can be taught together.
   * @type {(title: string, adds: boolean) => void}
   */
  function select(title, adds) {
    const [old, next] = [chosen(), state.watches.get(title)];
    const others = selected.filter((each) => each !== title);
    if (!adds || !old || !next || old.examples !== next.examples) selected = [title];
    else if (others.length > 0) selected = others.length < selected.length ? others : [...others, title];
    history.replaceState(null, "", route("camera", name, selected[0]));
    update(state);
  }

  /** @param {number[]} corners */
  function addWatch(corners) {
    setDrawing(false);
    askForNewWatch(name, corners, state, async (title) => {
      state = await getState();
      select(title, false);
    });
  }

  /** @type {(title: string, corners: number[]) => Promise<void>} */
  async function move(title, corners) {
    const {polygon, n_examples: taught} = /** @type {Watch} */ (state.watches.get(title));
    await post("watch", {name: title, polygon: corners.join(" ")}).catch(complain);
    state = await getState();
    update(state);
    if (taught > 0) {
      toast(`Moved ${title}, which was taught where it was.`,
        button("Undo", () => post("watch", {name: title, polygon: polygon.join(" ")})));
    }
  }

  /** @param {string} label */
  async function teach(label) {
    const view = stage.view();
    if (!view) throw new Error("there is no picture to teach from");
    await post("teach", {watches: selected, label, picture: view.picture});
    toast(`Taught ${selected.length > 1 ? `${selected.length} watches` : selected[0]}: ${label}`);
  }

  async function paint() {
    const view = stage.view();
    if (!view) throw new Error("there is no picture to paint");
    await hold(name, {picture: view.picture});
    location.hash = route("paint", selected[0], view.picture);
  }

  /**
   * The watch's state; or, while a picture is held, its label for that picture.
   * @type {(title: string, watch: Watch) => {label: ?string, figures: import("./api.js").Figures}}
   */
  function shown(title, watch) {
    const view = stage.isHeld() && stage.view();
    const sight = view && view.watches.get(title);
    return sight ? {label: sight.label, figures: sight} : {label: watch.state, figures: watch};
  }

  /** @type {(watch: Watch) => Child[]} */
  function makeTeaching(watch) {
    if (watch.kind === "coverage") return [button("Paint this picture", paint, {class: "primary wide"})];
    return [
      h("h3", {}, watch.kind === "state" ? "What does it show now?" : "Is all as it should be?"),
      h("div", {class: "row wrap teach"},
        ...labelsOf(watch).map((label, i) => labelButton(watch, label, i, () => teach(label))),
        watch.kind === "state" &&
          button("Other…", () => askForClass(selected[0], watch, teach), {class: "quiet"})),
    ];
  }

  /** @param {Watch} watch */
  function updatePanel(watch) {
    const [title] = selected;
    const {label, figures: numbers} = shown(title, watch);
    const isAlone = selected.length === 1;
    const siblings = own().filter(([, other]) => other.examples === watch.examples).map(([each]) => each);
    redraw(heading, [selected, label, watch.ready, watch.colours], () => [
      h("h2", {}, isAlone ? title : `${selected.length} watches`), isAlone && chip(watch, label)]);
    figures.replaceChildren();
    if (isAlone) fill(figures, {}, describe(watch, numbers));
    redraw(teaching, [title, watch.kind, watch.classes], () => makeTeaching(watch));
    redraw(links, [title, siblings, watch.n_review, watch.n_examples], () => [
      h("a", {class: "button", href: route("review", title), "data-key": "review"}, "Review", badge(watch.n_review)),
      h("a", {class: "button", href: route("examples", title), "data-key": "examples"},
        count(watch.n_examples, "example")),
      button("Settings", () => askForWatch(title, chosen() || watch)),
      siblings.length > 1 && button(`Select all ${siblings.length}`, () => {
        selected = siblings;
        update(state);
      }),
    ]);
    const key = JSON.stringify([watch.examples, watch.version, watch.classes]);
    if (key === courseKey) return;
    courseKey = key;
    get("examples", {watch: title}).then((course) => {
      if (key === courseKey) quality.replaceChildren(verdict(watch, course));
    }, () => (courseKey = ""));
  }

  /** @type {(title: string, watch: Watch) => HTMLElement} */
  function makeRow(title, watch) {
    const isSelected = selected.includes(title);
    const isShared = own().some(([each, other]) => each !== title && other.examples === watch.examples);
    return h("li", {class: isSelected ? "selected" : ""},
      isShared && h("input", {
        type: "checkbox", checked: isSelected, "aria-label": `Also teach ${title}`,
        "data-key": `also ${title}`, onclick: (event) => {
          event.preventDefault();
          select(title, true);
        },
      }),
      h("button", {
        "aria-pressed": isSelected, "data-key": `watch ${title}`,
        onclick: (event) => select(title, event.shiftKey || event.ctrlKey || event.metaKey),
      }, h("span", {}, title), chip(watch, shown(title, watch).label)));
  }

  /** @param {State} next */
  function update(next) {
    state = next;
    stage.update(state);
    selected = selected.filter((title) => state.watches.has(title));
    if (selected.length === 0) selected = own().slice(0, 1).map(([title]) => title);
    const view = stage.view();
    stage.tint(selected);
    // An outline shows the label of the picture under it, without waiting for min-duration.
    const outlines = own().map(([title, watch]) => {
      const sight = view && view.watches.get(title);
      const label = sight ? sight.label : watch.state;
      return {
        name: title, corners: watch.polygon, colour: colourOf(watch, label), text: nameOf(watch, label),
        selected: selected.includes(title), isFree: watch.kind !== "state",
      };
    });
    const invites = isDrawing || outlines.length === 0;
    const watch = chosen();
    layer.show(outlines, invites);
    hint.hidden = !invites;
    redraw(hint, isDrawing, () => [
      h("p", {}, "Drag a box around what you want to watch."),
      button("Whole picture", () => addWatch([])), button("Box in the middle", () => addWatch(MIDDLE)),
    ]);
    redraw(list, [outlines, own().map((each) => shown(...each).label)],
      () => (outlines.length > 1 ? own().map((each) => makeRow(...each)) : []));
    panel.hidden = !watch;
    element.classList.toggle("bare", !watch);
    if (watch) updatePanel(watch);
  }

  return {
    element,
    update,
    onKey({key, ctrlKey, metaKey, repeat}) {
      const watch = chosen();
      const label = watch && /^[1-9]$/.test(key) && labelsOf(watch)[Number(key) - 1];
      if (ctrlKey || metaKey || repeat) return;
      if (label) teach(label).catch(complain);
      if (key === "h") stage.toggleHold();
      if (key === "Escape") setDrawing(false);
    },
  };
}
