#!/usr/bin/python3
"""Measures inspection for docs/accuracy.md, and fails if a figure misses its target.

    NBCLASSIFY_TEST_DATA=DIR tests/bench/inspection.py [good masks growth lawn peers]

NBCLASSIFY_BUILD names the build folder (default: build). Needs ffmpeg, NumPy and Pillow. `peers`
installs anomalib with pip, and that fetches ResNet-18. Use two cores, as with taskset.
"""

import functools
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile

import numpy as np

from accuracy import DATA, TOOL, VTEST, check, evaluate, missed, nbclassify, write_regions

# The least AUROC from good parts, and with masks.
TARGETS = {"bottle": (0.995, None), "ksdd": (0.90, 0.99), "mtile": (0.80, 0.90)}
LAWN = (0, 352, 320, 224)
LAST_TAUGHT_FRAME = 200
N_TURNS = 3
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"))


def masked(name, *parts):
    words = [word for part in parts
             for word in (DATA / name / part / "images", "--masks", DATA / name / part / "masks")]
    return [*words, "--classes", DATA / name / "classes.txt"]


def train(model, *arguments):
    done = subprocess.run(["time", "-f", "%e %U %S %M", TOOL, "train", *map(str, arguments),
                           "--auto", "--device", "cpu", "-o", model],
                          capture_output=True, text=True, check=True)
    seconds, user, system, kib = map(float, done.stderr.split()[-4:])
    print(f"{model.stem}:", re.search("Chosen: (.*)", done.stdout)[1])
    check("    seconds to train", seconds, form=".1f")
    check("    of a processor's time", user + system, most=60, form=".1f")
    check("    MB of memory", kib * 1024 / 1e6, most=1000, form=".0f")
    check("    MB of model", model.stat().st_size / 1e6, most=10, form=".1f")
    return model


def judge(model, name, least):
    result = evaluate(model, *masked(name, "test"))
    check("    AUROC", result["auroc"], least)
    check(f"    caught of {result['bad_parts']}", result["caught"])
    check(f"    false alarms of {result['good_parts']}", result["false_alarms"], most=0.05)


@functools.cache
def from_good(work, name):
    return train(work / f"{name}.nbm", DATA / name / "train/images", "--label", "good")


def good(work):
    for name, (least, _) in TARGETS.items():
        judge(from_good(work, name), name, least)
    four = sorted((DATA / "bottle/train/images").iterdir())[:4]
    judge(train(work / "bottle-four.nbm", *four, "--label", "good"), "bottle", 0.98)


def masks(work):
    for name in ("ksdd", "mtile"):
        model = train(work / f"{name}-masks.nbm", *masked(name, "train", "train-defects"))
        judge(model, name, TARGETS[name][1])


def growth(work):
    (work / "many").mkdir()
    for path in (DATA / "bottle/train/images").iterdir():
        for copy in range(10):
            (work / "many" / f"{copy}-{path.name}").write_bytes(path.read_bytes())
    train(work / "bottle-tenfold.nbm", work / "many", "--label", "good")


def label_lawn():
    """By how each pixel differs from its median over time: a person covers a quarter of some square
    of 32 pixels, and an empty lawn has next to no change within 16 pixels of it."""
    x, y, width, height = LAWN
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", VTEST, "-f", "rawvideo",
                                   "-pix_fmt", "gray", "-"])
    frames = np.frombuffer(raw, np.uint8).reshape(-1, 576, 768)[:, y - 16:, :x + width + 16]
    background = np.median(frames[::8], 0).astype(np.int16)
    for index, frame in enumerate(frames):
        changed = abs(frame - background) > 30
        if changed[16:, :width].reshape(height // 32, 32, -1, 32).mean((1, 3)).max() >= 0.25:
            yield index, *LAWN, "person"
        elif changed.sum() <= 20:
            yield index, *LAWN, "good"


def lawn(work):
    rows = list(label_lawn())
    empty = [row for row in rows if row[0] <= LAST_TAUGHT_FRAME and row[-1] == "good"]
    later = write_regions(work / "later.csv", [row for row in rows if row[0] > LAST_TAUGHT_FRAME])
    model = train(work / "lawn.nbm", VTEST, "--regions", write_regions(work / "empty.csv", empty))
    subprocess.run(["ffmpeg", "-v", "error", "-i", VTEST, "-c:v", "rawvideo", "-vf",
                    "lutyuv=y=16+(val-16)*2/3:u=128+(val-128)*2/3:v=128+(val-128)*2/3",
                    work / "dim.avi"], check=True)
    for light, video in (("as filmed", VTEST), ("a third darker", work / "dim.avi")):
        result = evaluate(model, video, "--regions", later)
        check(f"    {light}: alarms in {result['bad_parts']} frames with a person",
              result["caught"], 0.95)
        check(f"    {light}: alarms in {result['good_parts']} empty frames",
              result["false_alarms"], most=0.05)


def time_parts(work, name):
    nbclassify("run", from_good(work, name), DATA / name / "test/images", "--detail", "full",
               "--stats", work / "stats.json")
    stats = json.loads((work / "stats.json").read_text())
    return stats["seconds"] / stats["classified"]


def peers(work):
    python = CACHE / "nbclassify/anomalib/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "anomalib"], check=True)

    def ask(command, peer, name):
        return json.loads(subprocess.check_output(
            [python, "-W", "ignore", pathlib.Path(__file__).parent / "peers/inspectors.py", command,
             peer, DATA / name, work / "peer.pt"]))

    for name in TARGETS:
        for peer in ("Patchcore", "Padim"):
            fitted = ask("fit", peer, name)
            check(f"{name}, {peer} of anomalib {fitted['version']}: AUROC", fitted["auroc"])
            turns = [(time_parts(work, name), ask("time", peer, name)["seconds"])
                     for _ in range(N_TURNS)]
            ours, theirs = map(statistics.median, zip(*turns))
            check(f"    {theirs * 1e3:.1f} ms a part against {ours * 1e3:.1f}; the ratio",
                  theirs / ours, 10, form=".1f")


def main():
    suites = {suite.__name__: suite for suite in (good, masks, growth, lawn, peers)}
    if not (DATA / "bottle").is_dir() or not set(sys.argv[1:]) <= set(suites):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        for name in sys.argv[1:] or suites:
            suites[name](pathlib.Path(work))
    sys.exit(f"{len(missed)} missed" if missed else 0)


if __name__ == "__main__":
    main()
