#!/usr/bin/python3
"""What --fps and --change-threshold save on a fixed camera.

    tests/bench/camera.py [fps] [changes]

The footage is OpenCV's vtest.avi. What is compared takes turns, and each figure is the median of
three. Exits with 1 if a target is missed.
"""

import json
import pathlib
import statistics
import subprocess
import sys
import tempfile
from typing import Any

from accuracy import ROOT, TOOL

CLIP = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
N_TURNS = 3


def train(model: pathlib.Path, *options: str) -> None:
    subprocess.run([str(TOOL), "train", CLIP, "--regions", f"{ROOT}/pipelines/demo-regions.csv",
                    "--device", "cpu", "-o", str(model), *options], check=True, capture_output=True)


def convert(*arguments: str) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)


def run(model: pathlib.Path, video: pathlib.Path, *options: str) -> dict[str, Any]:
    """The statistics, with all tiles' labels."""
    path = model.with_suffix(".json")
    lines = subprocess.check_output([str(TOOL), "run", str(model), str(video), "--device", "cpu",
                                     "--n-threads", "1", "--stats", str(path), *options])
    labels = [label for line in lines.splitlines() for label in json.loads(line)["tiles"]["labels"]]
    return {**json.loads(path.read_text()), "labels": labels}


def compare(model: pathlib.Path, video: pathlib.Path, field: str, *options: str) -> list[dict]:
    """The runs without and with the options, of the turn with the middle ratio."""
    turns = [[run(model, video), run(model, video, *options)] for _ in range(N_TURNS)]
    ratios = [plain[field] / other[field] for plain, other in turns]
    return turns[ratios.index(statistics.median_low(ratios))]


def report(text: str, is_met: bool) -> bool:
    print(text + ("" if is_met else "  MISSED"), flush=True)
    return is_met


def measure_fps(folder: pathlib.Path) -> bool:
    """A minute of 1080p at 30 frames and 4 Mbit a second, with no B-frames, as cameras send it."""
    model, video = folder / "texture.nbm", folder / "camera.mp4"
    train(model, "--features", "texture")
    convert("-r", "30", "-i", CLIP, *"-frames 300 -s 1920x1080 -c:v libx264 -preset veryfast -b:v "
            "4M -g 30 -bf 0 -sc_threshold 0".split(), f"{folder}/part.mp4")
    convert("-stream_loop", "5", "-i", f"{folder}/part.mp4", "-c", "copy", str(video))
    every, few = compare(model, video, "cpu-seconds", "--fps", "1")
    ratio = every["cpu-seconds"] / few["cpu-seconds"]
    return report(f"--fps 1 on H.264, by {few['decoder']}: {every['cpu-seconds']:.2f} s of CPU for "
                  f"{every['decoded']} frames, {few['cpu-seconds']:.2f} s for {few['decoded']}: "
                  f"1/{ratio:.1f}", ratio >= 6)


def measure_changes(folder: pathlib.Path) -> bool:
    """On raw frames, since the clip's decoder gives other pixels from run to run."""
    model, video = folder / "net.nbm", folder / "raw.y4m"
    is_met = True
    convert("-i", CLIP, str(video))
    for tile_size in ("32", "16"):
        train(model, "--features", "net", "--tile-size", tile_size)
        every, kept = compare(model, video, "seconds", "--change-threshold", "4")
        ratio = every["seconds"] / kept["seconds"]
        same = statistics.fmean(a == b for a, b in zip(every["labels"], kept["labels"]))
        is_met &= report(f"change-threshold=4 with net, tiles of {tile_size}: "
                         f"{kept['devices'][0]['samples'] / len(kept['labels']):.0%} of them "
                         f"classified, {every['seconds']:.2f} s against {kept['seconds']:.2f} s: "
                         f"{ratio:.2f} times as fast, {same:.2%} of the labels the same",
                         ratio >= 2.5 and same >= 0.99)
    return is_met


if __name__ == "__main__":
    parts = {"fps": measure_fps, "changes": measure_changes}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        sys.exit(not all([parts[name](pathlib.Path(work)) for name in sys.argv[1:] or parts]))
