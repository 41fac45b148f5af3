#!/usr/bin/env python3
"""How soon nbteach's map follows an example, as the lesson grows, on OpenCV's vtest.avi.

Needs GST_PLUGIN_PATH to name the built plugin's folder. The first frame repeats at 100 a second."""

import random
import time
from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

CLIP = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
PLACES = [("grass", 20, 330, 400, 220), ("road", 450, 220, 300, 130),
          ("building", 315, 0, 280, 105), ("fence", 0, 150, 330, 70)]
REPORTS = (2, 4, 8, 32, 512)


def await_models(bus: Any, n_examples: int) -> list[float]:
    """When each model of so many examples went downstream: a draft, if any, and the full one."""
    times = []
    while message := bus.timed_pop_filtered(60 * Gst.SECOND, Gst.MessageType.ELEMENT):
        fields = message.get_structure()
        if fields.has_field("examples") and fields.get_value("examples") == n_examples:
            times.append(time.monotonic())
            if not fields.get_value("draft"):
                return times
    raise SystemExit("no model came")


def main() -> None:
    Gst.init(None)
    random.seed(1)
    pipeline = Gst.parse_launch(
        f"filesrc location={CLIP} ! decodebin ! imagefreeze ! video/x-raw,framerate=100/1 ! "
        "nbteach name=teach ! nbclassify device=cpu n-threads=1 ! fakesink sync=true")
    teach = pipeline.get_by_name("teach")
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_state(Gst.CLOCK_TIME_NONE)
    for count in range(1, REPORTS[-1] + 1):
        label, x, y, width, height = PLACES[count % len(PLACES)]
        start = time.monotonic()
        teach.emit("teach", label, x + random.randrange(20), y, width - 20, height)
        if count in REPORTS or count + 1 in REPORTS:
            times = [1000 * (end - start) for end in await_models(pipeline.get_bus(), count)]
        if count in REPORTS:
            print(f"{count:4} examples: first model after {times[0]:4.0f} ms, "
                  f"the full one after {times[-1]:4.0f} ms")
    pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
