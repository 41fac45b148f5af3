// SPDX-License-Identifier: LGPL-2.1-or-later
// The dialogs that edit the configuration.
import {post, remove} from "./api.js";
import {ask, button, field, h, route, sentence} from "./dom.js";

/** @typedef {import("./api.js").State} State */
/** @typedef {import("./api.js").Watch} Watch */
/** @typedef {import("./dom.js").Attributes} Attributes */

const KINDS = [
  ["state", "State", "One label, such as open or closed."],
  ["coverage", "Coverage", "How much of each there is, such as snow and road."],
  ["anomaly", "Anomaly", "An alarm for anything that is not normal."],
];

/** @type {(name: string, value?: string, more?: Attributes) => HTMLInputElement} */
const input = (name, value = "", more = {}) =>
  h("input", {name, value, required: true, autocapitalize: "off", spellcheck: "false", ...more});

/** @type {(name: string, value: number, min: number) => HTMLInputElement} */
const number = (name, value, min) => input(name, String(value), {type: "number", step: "any", min});

/** @type {(type: string, name: string, text: string, then: () => void) => HTMLElement} */
const deleteButton = (type, name, text, then) =>
  button("Delete", () => ask({title: `Delete ${name}?`, verb: "Delete", danger: true}, [h("p", {}, text)],
    () => remove(type, name).then(then)), {class: "danger quiet first"});

/** @type {(state: State) => void} */
export function askForNewCamera({folder}) {
  ask({title: "Add a camera", verb: "Add camera"}, [
    field("Name", input("name", "", {placeholder: "yard"})),
    field("Address", input("uri", "", {placeholder: "rtsp://user:password@192.168.1.20/stream"}),
      `RTSP, MJPEG, a snapshot URL, /dev/video0, or a video or a folder of pictures in ${folder}.`),
    field("Frames a second", number("fps", 2, 0.001)),
  ], async (values) => {
    await post("camera", {...values, new: true});
    location.hash = route("camera", values.name.trim().normalize());
  });
}

/** @type {(name: string, camera: import("./api.js").Camera) => void} */
export function askForCamera(name, camera) {
  const extra = deleteButton("camera", name,
    "Its watches go too. Their examples stay in the service's folder.", () => {
      dialog.close();
      location.hash = route();
    });
  const dialog = ask({title: name, verb: "Save", extra}, [
    field("Address", input("uri", camera.uri),
      "Its password is not shown. If you change the address, type the password again."),
    field("Frames a second", number("fps", camera.fps, 0.001)),
  ], ({uri, fps}) => post("camera", uri === camera.uri ? {name, fps} : {name, uri, fps}));
}

/** @type {(state: State) => void} */
export function askForBroker({mqtt}) {
  const status = mqtt.connected ? "Connected." : mqtt.problem && sentence(mqtt.problem);
  ask({title: "MQTT and Home Assistant", verb: "Save"}, [
    h("p", {}, "Give the broker that Home Assistant uses, and each watch appears there by itself."),
    field("Broker", input("url", mqtt.url || "", {
      placeholder: "mqtt://user:password@192.168.1.10", required: false,
    }), "mqtts:// for TLS. The password is not shown, so type it again with any change."),
    h("p", {class: mqtt.connected ? "good" : "bad"}, status),
  ], async ({url}) => url === mqtt.url || post("mqtt", {url}));
}

/**
 * The name after that of a sibling: "bay 7" follows "bay 6".
 * @type {(sibling: string, state: State) => string}
 */
function nextName(sibling, state) {
  const [, stem, digits] = /^(.*?)(\d*)$/.exec(sibling) || [];
  for (let n = Number(digits || 1) + 1; ; n++) {
    const name = digits ? stem + n : `${stem} ${n}`;
    if (!state.watches.has(name)) return name;
  }
}

/**
 * A watch like the last one that was drawn here is offered, since bays and shelves come in rows.
 * @type {(camera: string, polygon: number[], state: State, then: (name: string) => void) => void}
 */
export function askForNewWatch(camera, polygon, state, then) {
  const all = [...state.watches].filter(([, watch]) => !watch.model);
  const courses = new Map(all.map(([name, watch]) => [watch.examples, {name, watch}]));
  const last = all.filter(([, watch]) => watch.camera === camera).pop();
  const name = input("name", "", {placeholder: "gate"});
  const classes = field("Classes", input("classes", "", {placeholder: "open, closed", required: false}),
    "With commas between. You can add more later.");
  const own = h("div", {}, h("fieldset", {class: "choices"}, h("legend", {}, "What should it tell?"),
    ...KINDS.map(([kind, title, text], index) => h("label", {},
      h("input", {
        type: "radio", name: "kind", value: kind, checked: index === 0,
        onchange: () => (classes.hidden = kind === "anomaly"),
      }), h("span", {}, h("b", {}, title), h("small", {}, text))))), classes);
  const shared = h("select", {name: "examples"}, h("option", {value: ""}, "Its own"),
    ...[...courses.keys()].map((course) => h("option", {value: course}, `Shared with ${course}`)));
  const follow = () => {
    const sibling = courses.get(shared.value);
    own.hidden = Boolean(sibling);
    if (sibling && !name.value) name.value = nextName(sibling.name, state);
  };
  shared.addEventListener("change", follow);
  if (last && last[1].examples !== last[0]) shared.value = last[1].examples;
  follow();

  ask({title: "Add a watch", verb: "Add watch"}, [
    field("Name", name),
    courses.size > 0 && field("Examples and model", shared,
      "Watches that look alike, such as parking bays, can learn together."),
    own,
  ], async (values) => {
    const sibling = courses.get(values.examples);
    const list = values.kind === "anomaly" ? "" : values.classes.replace(/,/g, ";");
    await post("watch", {
      ...values, camera, polygon: polygon.join(" "), new: true,
      kind: sibling ? sibling.watch.kind : values.kind,
      classes: sibling ? sibling.watch.classes.join(";") : list,
    });
    then(values.name.trim().normalize());
  });
}

/** @type {(name: string, watch: Watch) => void} */
export function askForWatch(name, watch) {
  const extra = deleteButton("watch", name,
    "Its history goes too. Its examples stay, and come back with a watch of the same name.",
    () => dialog.close());
  const dialog = ask({title: name, verb: "Save", extra}, [
    watch.kind !== "anomaly" && field("Classes",
      input("classes", watch.classes.join("; "), {required: false}),
      "With semicolons between. A class stays for as long as it has examples."),
    field("Seconds that a new state must last", number("min-duration", watch["min-duration"], 0),
      "Longer ignores people who walk past."),
    field("Seconds that the old state must be gone", number("hold", watch.hold, 0)),
  ], (values) => post("watch", {name, ...values}));
}

/** @type {(name: string, watch: Watch, then: (label: string) => unknown) => void} */
export function askForClass(name, watch, then) {
  ask({title: "Add a class", verb: "Add class"}, [field("Name", input("label", "", {pattern: "[^;]*"}))],
    async ({label}) => {
      await post("watch", {name, classes: [...watch.classes, label].join(";")});
      await then(label.trim().normalize());
    });
}
