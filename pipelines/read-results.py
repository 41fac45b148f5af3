#!/usr/bin/python3
"""Prints, for each frame of a video or an image, its label and the label at its centre.

usage: read-results.py MODEL FILE
"""

import sys

import gi

gi.require_versions({"Gst": "1.0", "GstNb": "1.0"})
from gi.repository import Gst, GstNb  # noqa: E402

LINE = ("filesrc name=file ! decodebin ! videoconvert ! nbclassify name=classifier ! "
        "appsink name=sink sync=false emit-signals=true")


def print_result(sink: Gst.Element) -> Gst.FlowReturn:
    result = GstNb.buffer_get_nb_result(sink.emit("pull-sample").get_buffer(), None)
    width, height = result.get_frame_size()
    label = result.get_label()
    centre = result.get_label_at(width // 2, height // 2)
    print(f"frame {result.get_frame()}: {result.get_coverage(label):.0%}",
          f"{result.get_label_name(label)}; {result.get_label_name(centre)} at the centre")
    return Gst.FlowReturn.OK


def main(model: str, path: str) -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(LINE)
    # Set as properties, names need no quoting.
    pipeline.get_by_name("file").props.location = path
    pipeline.get_by_name("classifier").props.model = model
    pipeline.get_by_name("sink").connect("new-sample", print_result)
    pipeline.set_state(Gst.State.PLAYING)

    # In short waits, between which Python can take Ctrl-C.
    end = None
    try:
        while not end:
            end = pipeline.get_bus().timed_pop_filtered(
                Gst.SECOND // 10, Gst.MessageType.EOS | Gst.MessageType.ERROR)
    finally:
        pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        sys.exit(f"read-results.py: {end.parse_error()[0].message}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        print(__doc__.splitlines()[-1], file=sys.stderr)
        sys.exit(2)
    main(*sys.argv[1:])
