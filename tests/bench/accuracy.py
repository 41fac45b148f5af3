#!/usr/bin/python3
"""Measures the models without a network for docs/accuracy.md, and fails on a missed target.

    NBCLASSIFY_TEST_DATA=DIR tests/bench/accuracy.py [eurosat video camvid ucmerced bangla lawn]

NBCLASSIFY_BUILD names the build folder (default: build). Needs ffmpeg, NumPy and Pillow. Times are
shown but not judged.
"""

import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time

import numpy as np
from PIL import Image

ROOT = pathlib.Path(__file__).resolve().parents[2]
TOOL = pathlib.Path(os.environ.get("NBCLASSIFY_BUILD", ROOT / "build")) / "gst/tool/nbclassify"
DATA = pathlib.Path(os.environ.get("NBCLASSIFY_TEST_DATA", ".")).resolve()
VTEST = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
# Grass alone, on the grid of 32 pixels, and where people cross it.
LAWN = [(0, 352, 160, 128), (160, 352, 160, 224), (352, 384, 96, 192)]

missed = []


def nbclassify(*arguments):
    done = subprocess.run([TOOL, *map(str, arguments), "--device", "cpu"], capture_output=True,
                          text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def check(what, value, least=None, most=None, form=".1%"):
    target = f"at least {least:{form}}" if least else f"at most {most:{form}}" if most else ""
    if (least and value < least) or (most and value > most):
        missed.append(what)
        target += "  MISSED"
    print(f"{what:68} {value:7{form}}  {target}".rstrip(), flush=True)


def train(work, sources, options):
    """Returns the model and the seconds that it took."""
    start = time.monotonic()
    nbclassify("train", *sources, *options.split(), "-o", work / "model.nbm")
    return work / "model.nbm", time.monotonic() - start


def evaluate(model, *sources):
    return json.loads(nbclassify("eval", model, *sources, "--json"))


def split(name, part):
    folder = DATA / name / part
    if name == "pklot":
        return [folder / "images", "--regions", folder / "regions.csv"]
    if name != "camvid":
        return [folder]
    return [folder / "images", "--masks", folder / "masks",
            "--classes", DATA / name / "classes.txt"]


def row(work, name, options, least=None, most_error=None):
    model, seconds = train(work, split(name, "train"), options)
    result = evaluate(model, *split(name, "test"))
    check(f"{name} {options}", result["accuracy"], least)
    check("    mean over classes", result["mean_recall"])
    check("    calibration error", result["calibration_error"], most=most_error, form=".3f")
    check("    untypical", result["untypical"])
    check("    seconds to train", seconds, form=".1f")
    return model


def write_regions(path, rows):
    lines = ["frame,x,y,width,height,label", *(",".join(map(str, cells)) for cells in rows)]
    path.write_text("\n".join(lines) + "\n")
    return path


def make_mosaic(work, images, side=64):
    """Lays the images out in a seeded order on the grid of a 1080p video, each once."""
    images = np.random.default_rng(0).permutation(sorted(images))
    columns, a_frame = 1920 // side, 1920 // side * (1080 // side)
    frames = np.full((-(-len(images) // a_frame), 1080, 1920, 3), 128, np.uint8)
    regions = []
    for index, path in enumerate(images):
        frame, x, y = index // a_frame, index % columns * side, index % a_frame // columns * side
        frames[frame, y:y + side, x:x + side] = Image.open(path).convert("RGB").resize((side, side))
        regions.append((frame, x, y, side, side, path.parent.name))
    subprocess.run(
        "ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s 1920x1080 -i - "
        "-vf scale=out_color_matrix=bt709:out_range=tv,format=yuv420p -colorspace bt709 "
        "-color_primaries bt709 -color_trc bt709 -color_range tv "
        "-c:v libx264 -preset medium -crf 23 -threads 1 mosaic.mp4".split(),
        input=frames.tobytes(), cwd=work, check=True)
    return [work / "mosaic.mp4", "--regions", write_regions(work / "mosaic.csv", regions)]


def eurosat(work):
    row(work, "eurosat", "--tile-size 64 --plain", 0.65)
    row(work, "eurosat", "--tile-size 64", 0.84)
    row(work, "eurosat", "--tile-size 64 --features detail", 0.90, 0.03)


def video(work):
    def on_video(what, model, least=None):
        result = evaluate(model, *mosaic)
        check(f"{what} on H.264", result["accuracy"], least)
        check("    untypical", result["untypical"])

    mosaic = make_mosaic(work, (DATA / "eurosat/test").glob("*/*.jpg"))
    options = "--tile-size 64 --features detail"
    on_video("detail without --augment", train(work, split("eurosat", "train"), options)[0])
    hardened = row(work, "eurosat", options + " --augment codec")
    on_video("detail with --augment codec", hardened, 0.84)
    check("landcover on stills", evaluate("landcover", *split("eurosat", "test"))["accuracy"], 0.84)
    on_video("landcover", "landcover", 0.84)


def camvid(work):
    row(work, "camvid", "--features texture")
    row(work, "camvid", "--features texture,context,position", 0.78)


def ucmerced(work):
    row(work, "ucmerced", "--scope whole --blocks 4x4 --features mode --plain")
    row(work, "ucmerced", "--scope whole --features detail", 0.82)


def bangla(work):
    row(work, "bangla", "--scope whole --blocks 4x4 --features gradient")


def label_lawn(taught):
    """Tells clean tiles from people by how each pixel differs from its median over time: a person
    covers a quarter of the tile, and a clean tile has next to no change within 8 pixels."""
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", VTEST, "-f", "rawvideo",
                                   "-pix_fmt", "gray", "-"])
    frames = np.frombuffer(raw, np.uint8).reshape(-1, 576, 768)
    background = np.median(frames[::8], 0).astype(np.int16)
    tiles = [(x, y) for left, top, width, height in LAWN
             for y in range(top, top + height, 32) for x in range(left, left + width, 32)]
    for index in sorted(set(range(len(frames))) - set(taught)):
        changed = abs(frames[index] - background) > 30
        for x, y in tiles:
            if changed[y:y + 32, x:x + 32].mean() >= 0.25:
                yield index, x, y, 32, 32, "person"
            elif changed[y - 8:y + 40, max(x - 8, 0):x + 40].sum() <= 2:
                yield index, x, y, 32, 32, "lawn"


def lawn(work):
    several = range(5, 100, 10)
    tiles = write_regions(work / "tiles.csv", label_lawn([0, *several]))
    for what, frames in (("one frame", [0]), ("ten frames", several)):
        examples = write_regions(work / "lawn.csv",
                                 [(frame, *rect, "lawn") for frame in frames for rect in LAWN])
        model, _ = train(work, [VTEST, "--regions", examples], "")
        clean, people = evaluate(model, VTEST, "--regions", tiles, "--novelty", 0.01)["per_class"]
        check(f"lawn taught on {what}: unknown of {clean['samples']} clean tiles",
              clean["unknown"] / clean["samples"], most=0.02)
        check(f"    of {people['samples']} tiles of people",
              people["unknown"] / people["samples"], 0.95)


def run_suites(functions, usage):
    suites = {suite.__name__: suite for suite in functions}
    if not (DATA / "eurosat").is_dir() or not set(sys.argv[1:]) <= set(suites):
        sys.exit(usage)
    with tempfile.TemporaryDirectory() as work:
        for name in sys.argv[1:] or suites:
            suites[name](pathlib.Path(work))
    sys.exit(f"{len(missed)} missed" if missed else 0)


if __name__ == "__main__":
    run_suites([eurosat, video, camvid, ucmerced, bangla, lawn], __doc__)
