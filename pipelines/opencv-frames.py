#!/usr/bin/python3
"""Classifies the NumPy frames that OpenCV reads, and prints each class's mean probability.

usage: opencv-frames.py MODEL VIDEO
"""

import sys

import cv2
import gi
import numpy

gi.require_version("GstNb", "1.0")
from gi.repository import GLib, GstNb  # noqa: E402


def main(model: str, path: str) -> None:
    classifier = GstNb.Classifier.new(model)
    classifier.props.probabilities = True
    video = cv2.VideoCapture(path)
    if not video.isOpened():
        sys.exit(f"opencv-frames.py: OpenCV cannot read {path}")

    while (frame := video.read()[1]) is not None:
        height, width, _ = frame.shape
        result = classifier.classify(GLib.Bytes.new(frame.tobytes()), width, height, 0, "BGR")
        floats = result.get_tile_probability_bytes().get_data()
        probabilities = numpy.frombuffer(floats, numpy.float32).reshape(
            result.get_rows(), result.get_columns(), result.get_n_classes())
        means = zip(result.get_classes(), probabilities.mean((0, 1)))
        print(f"frame {result.get_frame()}:", ", ".join(f"{name} {p:.0%}" for name, p in means))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        print(__doc__.splitlines()[-1], file=sys.stderr)
        sys.exit(2)
    try:
        main(*sys.argv[1:])
    except GLib.Error as error:
        sys.exit(f"opencv-frames.py: {error.message}")
