"""Times nbclassify and its peers on one picture: 1080p NV12, 32-pixel tiles, 10 classes, one
thread. tests/bench/run builds what this needs and calls it.

A peer is a program with the arguments FOLDER SECONDS RING_FRAMES. FOLDER holds `frame` (NV12) and
`classes` (an int32 a tile, to train on). The peer prints a JSON object of its version and its
times a frame. If it measures `texture`, it leaves `features` (float32) and `labels` (int32) in
FOLDER, which show that it does the work that it is timed for.
"""

import argparse
import json
import math
import os
import pathlib
import subprocess
import sys
import tempfile

import numpy as np
from PIL import Image
from sklearn.datasets import load_svmlight_file

from peer import COLUMNS, HEIGHT, N_CLASSES, N_FEATURES, ROWS, TILE, WIDTH

HERE = pathlib.Path(__file__).resolve().parent
LEAST_CORRELATION = 0.6
LEAST_RIGHT = 0.5
WHOLE_TILES = HEIGHT // TILE * COLUMNS


def output(*command):
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE,
                          env=os.environ | one_thread).stdout


def ring_frames():
    """As many as in the ring of `nbclassify bench`."""
    cache = int(output("getconf", "LEVEL3_CACHE_SIZE").strip().replace(b"undefined", b"") or 0)
    return math.ceil(np.clip(3 * cache, 128 << 20, 1 << 30) / (WIDTH * HEIGHT * 1.5))


def mirrored_planes(path):
    picture = Image.open(path)
    picture.draft("YCbCr", picture.size)
    pixels = np.asarray(picture.convert("YCbCr"))
    pixels = np.pad(pixels, ((0, HEIGHT), (0, WIDTH), (0, 0)), "symmetric")[:HEIGHT, :WIDTH]
    luma, cb, cr = Image.fromarray(pixels, "YCbCr").split()
    return np.asarray(luma), np.asarray(cb.reduce(2)), np.asarray(cr.reduce(2))


def prepare(folder, picture, tool):
    """Gives the tiles' classes, which are tenths by brightness, and nbclassify's features."""
    luma, cb, cr = mirrored_planes(picture)
    (folder / "frame").write_bytes(luma.tobytes() + np.dstack((cb, cr)).tobytes())
    brightness = np.asarray(Image.fromarray(luma).convert("F").reduce(TILE)).ravel()
    classes = (brightness.argsort().argsort() * N_CLASSES // brightness.size).astype(np.int32)
    classes.tofile(folder / "classes")
    header = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F30:1 Ip A1:1 C420\nFRAME\n".encode()
    (folder / "frame.y4m").write_bytes(header + luma.tobytes() + cb.tobytes() + cr.tobytes())
    output(tool, "features", folder / "frame.y4m", "--label", "1", "--device", "cpu",
           "-o", folder / "ours.libsvm")
    return classes, load_svmlight_file(str(folder / "ours.libsvm"))[0].toarray()[:WHOLE_TILES]


def check(name, folder, classes, ours):
    """Stops unless the peer's features follow nbclassify's and its labels follow the classes."""
    theirs = np.fromfile(folder / "features", np.float32).reshape(ROWS * COLUMNS, N_FEATURES)
    correlations = np.corrcoef(ours.T, theirs[:WHOLE_TILES].T).diagonal(N_FEATURES)
    right = np.mean(np.fromfile(folder / "labels", np.int32) == classes)
    verdict = (f"{name}: features correlate with ours by {np.median(correlations):.2f} (median), "
               f"{correlations.min():.2f} (least); {right:.0%} of labels are right")
    if not (correlations.min() >= LEAST_CORRELATION and right >= LEAST_RIGHT):
        sys.exit(f"{verdict}, which is not like work:\n{correlations.round(2)}")
    return verdict


def print_row(name, *cells):
    print(f"{name:<44}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def print_times(name, result, ours):
    cells = []
    for key, our_key in (("cache_us",) * 2, ("ring_us",) * 2, ("features_us", "cache_us")):
        time = result.get(key)
        cells += [f"{time:,.0f}", f"{time / ours[our_key]:.1f}"] if time else ["-", "-"]
    print_row(name, *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("picture")
    parser.add_argument("--build", type=pathlib.Path, required=True)
    parser.add_argument("--onnx-python", help="a Python that has onnx and onnxruntime")
    parser.add_argument("--seconds", default="1")
    args = parser.parse_args()
    tool = args.build / "gst/tool/nbclassify"
    peers = {
        "texture": {
            "OpenCV in C++": [args.build / "peers/opencv"],
            "OpenCV, scikit-learn": [sys.executable, HERE / "opencv_sklearn.py"],
            "ONNX Runtime, Bayes": [args.onnx_python, HERE / "onnx_bayes.py"],
            "ONNX Runtime, network": [args.onnx_python, HERE / "onnx_network.py"],
        },
        "detail rbf": {"LIBSVM, without features": [args.build / "peers/libsvm"]},
    }
    verdicts = []
    with tempfile.TemporaryDirectory() as path:
        folder = pathlib.Path(path)
        classes, features = prepare(folder, args.picture, tool)
        print("Microseconds a frame, and that as a multiple of nbclassify's whole time.")
        print("Features: the peer's time in cache without its classifier.\n")
        print_row("", "In cache", "times", "Ring", "times", "Features", "times")
        for case, commands in peers.items():
            ours = json.loads(output(tool, "bench", "frame", "--json", "--only", case, "--input",
                                     args.picture, "--seconds", args.seconds))["results"][0]
            print_times(f"nbclassify, {case}", ours, ours)
            for name, command in commands.items():
                if not command[0]:
                    print(f"  {name}: not installed")
                    continue
                result = json.loads(output(*command, folder, args.seconds, ring_frames()))
                print_times(f"  {name} ({result['version']})", result, ours)
                if "features_us" in result:
                    verdicts.append(check(name, folder, classes, features))
    print("", *verdicts, sep="\n")


if __name__ == "__main__":
    main()
