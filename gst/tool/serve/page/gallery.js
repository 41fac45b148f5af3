// SPDX-License-Identifier: LGPL-2.1-or-later
// A watch's moments to review, or its examples: many can be labelled or deleted at once.
import {get, post, url} from "./api.js";
import {ask, button, complain, emptyState, h, openDialog, redraw, route, toast} from "./dom.js";
import {askForClass} from "./forms.js";
import {examplesByTime, modelDetails, verdict} from "./quality.js";
import {badge, chip, count, labelButton, labelsOf, nameOf, percent, thumbnail, when} from "./words.js";

/** @typedef {import("./api.js").Photo} Photo */
/** @typedef {import("./api.js").Screen} Screen */
/** @typedef {import("./api.js").Watch} Watch */

const PAGE = 240;

/** @type {(picture: number) => void} */
function enlarge(picture) {
  const dialog = openDialog(h("img", {src: url("picture", {picture}), alt: ""}),
    button("Close", () => dialog.close()));
  dialog.classList.add("large");
}

/** @type {(name: string) => {element: HTMLElement, update: (watch: Watch) => void}} */
function courseCard(name) {
  const [heading, text, strip] = [h("div", {class: "row"}), h("p", {class: "muted"}), h("div", {class: "strip"})];
  let loaded = 0;
  return {
    element: h("a", {class: "card panel", href: route("review", name), "data-key": name}, heading, strip, text),
    async update(watch) {
      if (loaded === watch.version) return;
      loaded = watch.version;
      heading.replaceChildren(h("h2", {}, watch.examples), badge(watch.n_review));
      text.textContent = `${count(watch.n_review, "moment")} to review, ${count(watch.n_examples, "example")}`;
      /** @type {?import("./api.js").Course} */
      const course = await get("examples", {watch: name}).catch(() => null);
      const ids = (course ? [...course.review, ...course.examples] : []).slice(0, 4).map((photo) => photo.picture);
      redraw(strip, ids, () => ids.map((picture) => thumbnail(picture, 200)));
    },
  };
}

/** @type {() => Screen} */
export function reviewListScreen() {
  const element = h("div");
  /** @type {ReturnType<courseCard>[]} */
  let cards = [];
  return {
    element,
    update({watches}) {
      const courses = [...watches].filter(([, watch], index, all) =>
        all.findIndex(([, other]) => other.examples === watch.examples) === index);
      if (courses.length === 1) location.replace(route("review", courses[0][0]));
      redraw(element, courses.map(([name]) => name), () => {
        cards = courses.map(([name]) => courseCard(name));
        return courses.length === 0
          ? [emptyState("Nothing to review", "Once you have a watch, its doubtful moments gather here.")]
          : [h("div", {class: "row title"}, h("h1", {}, "Review")),
            h("div", {class: "cards"}, ...cards.map((card) => card.element))];
      });
      courses.forEach(([, watch], index) => cards[index].update(watch));
    },
  };
}

/**
 * What most needs a person comes first: for examples, those that the model disagrees with.
 * @type {(photo: Photo) => number}
 */
function urgency({label, guess, confidence, problem}) {
  if (label === undefined) return confidence === null || guess === null ? 1 : 1 - confidence;
  return Number(problem !== null || (guess !== null && guess !== label));
}

/** @type {(name: string, watch: Watch, album: "review" | "examples") => Screen} */
export function galleryScreen(name, watch, album) {
  const isReview = album === "review";
  const isState = watch.kind === "state";
  /** @type {Photo[]} */
  let photos = [];
  /** @type {Set<number>} */
  let selected = new Set();
  /** @type {string | null | undefined} */
  let filter;
  let anchor = 0;
  let limit = PAGE;
  let loaded = 0;
  // Pictures must not move under the pointer, so the list follows only this page's own changes.
  let follows = true;

  const [quality, table, details] = [h("div"), h("div"), h("details", {hidden: true})];
  const summary = h("section", {class: `card panel summary ${isReview ? "brief" : ""}`},
    h("div", {}, quality, details), table);
  const tabs = h("div", {class: "row wrap tabs"});
  const filters = h("div", {class: "row wrap filters"});
  const grid = h("div", {class: "photos"});
  const actions = h("div", {class: "row wrap actions", role: "toolbar", "aria-label": "Selected pictures"});
  const element = h("div", {},
    h("div", {class: "row title"}, h("h1", {}, watch.examples),
      h("a", {class: "button", href: route("camera", watch.camera, name)}, "Live picture")),
    summary, tabs, filters, grid, actions);

  /** @type {(photo: Photo) => ?string} */
  const groupOf = (photo) => photo.label || photo.guess;
  const visible = () =>
    photos.filter((photo) => filter === undefined || groupOf(photo) === filter).slice(0, limit);

  async function load() {
    loaded = watch.version;
    /** @type {import("./api.js").Course} */
    const course = await get("examples", {watch: name});
    photos = course[album].sort((a, b) => urgency(b) - urgency(a));
    selected = new Set(photos.map((photo) => photo.picture).filter((id) => selected.has(id)));
    if (visible().length === 0) filter = undefined;
    quality.replaceChildren(verdict(watch, course));
    table.replaceChildren(examplesByTime(watch, course));
    details.hidden = !watch.ready || watch.model !== null;
    redraw(details, course.recipe, () => modelDetails(name, watch, course));
    draw();
  }

  /** @type {(path: string, groups: [?string, number[]][], done: string) => Promise<void>} */
  async function send(path, groups, done) {
    let missing = 0;
    try {
      for (const [label, pictures] of groups) {
        missing += (await post(path, {watch: name, label, pictures})).missing;
      }
      toast(missing ? `${done}, but for ${missing} that had gone` : done);
      selected.clear();
    } finally {
      follows = true;
      await load();
    }
  }

  /** @param {string} label */
  const relabel = (label) =>
    send("label", [[label, [...selected]]], `Taught ${count(selected.size, "picture")} as ${label}`);

  const guessed = () => photos.filter((photo) => selected.has(photo.picture) && photo.guess !== null);

  const accept = () => send("label", [...new Set(guessed().map((photo) => photo.guess))].map((label) =>
    [label, guessed().filter((photo) => photo.guess === label).map((photo) => photo.picture)]),
  `Taught ${count(guessed().length, "picture")}`);

  async function discard() {
    const what = count(selected.size, isReview ? "moment" : "example");
    const run = () => send("discard", [[null, [...selected]]], `Deleted ${what}`);
    if (isReview) await run();
    else ask({title: `Delete ${what}?`, verb: "Delete", danger: true}, [], run);
  }

  /** @type {(index: number, isRange: boolean) => void} */
  function toggle(index, isRange) {
    const ids = visible().map((photo) => photo.picture);
    if (isRange) ids.slice(Math.min(anchor, index), Math.max(anchor, index) + 1).forEach((id) => selected.add(id));
    else if (!selected.delete(ids[index])) selected.add(ids[index]);
    anchor = index;
    draw();
  }

  /** @param {boolean} all */
  function selectAll(all) {
    selected = new Set(all ? visible().map((photo) => photo.picture) : []);
    draw();
  }

  /** @type {(photo: Photo, index: number) => HTMLElement} */
  function makeCard(photo, index) {
    const {picture, guess, confidence, reason, problem} = photo;
    const doubt = isState && !isReview && guess !== null && guess !== photo.label && `looks like ${guess}`;
    const note = problem || doubt;
    return h("div", {class: "photo"},
      h("button", {"data-key": `photo ${index}`, onclick: (event) => toggle(index, event.shiftKey)},
        thumbnail(picture, 400),
        reason ? h("span", {class: `reason ${reason}`}, reason) : null,
        (isState || (isReview && watch.kind === "anomaly")) && h("span", {class: "row"},
          chip(watch, groupOf(photo)),
          isReview && isState && guess !== null && h("small", {}, percent(Number(confidence)))),
        h("small", {class: note ? "bad" : ""}, note || when(photo.time))),
      watch.kind === "coverage"
        ? h("a", {class: "button corner", href: route("paint", name, picture)}, "Paint")
        : button("⤢", () => enlarge(picture), {class: "corner", "aria-label": "Enlarge", tabindex: -1}));
  }

  function drawTabs() {
    /** @type {(place: string, text: string, n: number) => HTMLElement} */
    const tab = (place, text, n) => h("a", {
      href: route(place, name), "aria-current": place === album ? "page" : "false", "data-key": place,
    }, text, badge(n));
    redraw(tabs, [watch.n_review, watch.n_examples], () => [
      tab("review", "To review", watch.n_review), tab("examples", "Examples", watch.n_examples),
    ]);
  }

  function drawFilters() {
    const groups = isState ? [...new Set(photos.map(groupOf))].sort() : [];
    const nNew = (isReview ? watch.n_review : watch.n_examples) - photos.length;
    /** @type {(text: string, group: typeof filter) => HTMLElement} */
    const choice = (text, group) => button(text, () => {
      filter = group;
      selectAll(false);
    }, {class: "pill", "aria-pressed": filter === group});
    redraw(filters, [groups, filter, nNew, follows, photos.length, limit], () => [
      ...(groups.length > 1
        ? [choice("All", undefined), ...groups.map((group) => choice(nameOf(watch, group), group))] : []),
      nNew > 0 && !follows && button(`Show ${nNew} new`, load, {class: "pill", "data-key": "new"}),
      photos.length > limit && button("Show more", () => {
        limit += PAGE;
        draw();
      }, {class: "pill"}),
      photos.length > 0 && button("Select all", () => selectAll(true), {class: "quiet last"}),
    ]);
  }

  function draw() {
    const shown = visible();
    drawTabs();
    drawFilters();
    redraw(grid, [shown, watch.colours], () => (shown.length > 0 ? shown.map(makeCard) : [isReview
      ? emptyState("Nothing to review", "Doubtful, unfamiliar and changed moments gather here. Come back after dark.")
      : emptyState("No examples yet", "Teach from the live picture, or label moments under To review.")]));
    grid.querySelectorAll(".photo > :first-child").forEach((card, index) =>
      card.setAttribute("aria-pressed", String(selected.has(shown[index].picture))));
    actions.hidden = selected.size === 0;
    redraw(actions, [selected.size, guessed().length, watch.classes], () => [
      h("b", {}, `${selected.size} selected`),
      ...labelsOf(watch).filter(() => isState || isReview).map((label, index) =>
        labelButton(watch, label, index, () => relabel(label))),
      isState && button("Other…", () => askForClass(name, watch, relabel)),
      isState && isReview && guessed().length > 0 && button("Right as shown", accept, {class: "primary"}),
      button(isReview ? "Skip" : "Delete", discard, {class: isReview ? "last" : "danger last"}),
      button("Cancel", () => selectAll(false), {class: "quiet"}),
    ]);
  }

  /** @param {string} key */
  function moveFocus(key) {
    const cards = [...grid.querySelectorAll(".photo > :first-child")];
    const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns}[key] || 0;
    const at = cards.findIndex((card) => card === document.activeElement);
    const next = cards[at < 0 ? 0 : at + step];
    if (next instanceof HTMLElement) next.focus();
  }

  return {
    element,
    update(state) {
      watch = state.watches.get(name) || watch;
      if (watch.version !== loaded && (follows || photos.length === 0) && selected.size === 0) {
        load().catch(complain);
      }
      follows = follows && watch.learning;
      drawTabs();
      drawFilters();
    },
    onKey(event) {
      const {key} = event;
      const commands = event.ctrlKey || event.metaKey;
      const label = /^[1-9]$/.test(key) && !commands && labelsOf(watch)[Number(key) - 1];
      if (key === "a" && commands) selectAll(true);
      else if (key === "Escape") selectAll(false);
      else if (key.startsWith("Arrow")) moveFocus(key);
      else if (selected.size > 0 && label) relabel(label).catch(complain);
      else if (selected.size > 0 && key === "Delete") discard().catch(complain);
      else return;
      event.preventDefault();
    },
  };
}
