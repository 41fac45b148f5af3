#!/usr/bin/python3
"""CPU time and peak memory at a usual size and at ten times it: images, regions, classes, frames.

    tests/bench/tenfold.py

The inputs are made up. It fails if time or memory grows much faster than the job.
"""

import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Callable

import numpy as np
from PIL import Image

from accuracy import TOOL

# Ten, and a half again for the noise in CPU time.
MOST_GROWTH = 15
MODEL = "../model.nbm"
RANDOM = np.random.default_rng(0)


def measure(folder: pathlib.Path, arguments: list[str]) -> tuple[float, float]:
    """Seconds of CPU and peak megabytes. time(1) starts the tool, since a child's peak would
    otherwise include this process's."""
    subprocess.run(["/usr/bin/time", "-o", "usage", "-f", "%U %S %M", str(TOOL), *arguments,
                    "--device", "cpu", "--n-threads", "1"], cwd=folder, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    user, system, kilobytes = map(float, (folder / "usage").read_text().split())
    return user + system, kilobytes / 1024


def write_classes(folder: pathlib.Path, n_classes: int, n_images: int) -> None:
    """Each class has a colour of its own, and each image four tiles."""
    for label in range(n_classes):
        own = folder / f"photos/{label}"
        own.mkdir(parents=True)
        colour = RANDOM.uniform(40, 215, 3)
        for number in range(n_images // n_classes):
            pixels = RANDOM.normal(colour, 8) + RANDOM.normal(0, 4 + label % 20, (64, 64, 1))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(own / f"{number}.jpg")


def write_video(folder: pathlib.Path, n_frames: int) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=size=640x360",
                    "-frames:v", str(n_frames), "-c:v", "mpeg4", "a.mkv"], cwd=folder, check=True)


def images(folder: pathlib.Path, n: int) -> dict[str, list[str]]:
    write_classes(folder, 5, n)
    return {"train": ["train", "photos", "-o", MODEL], "eval": ["eval", MODEL, "photos"],
            "run": ["run", MODEL, "photos"]}


def regions(folder: pathlib.Path, n: int) -> dict[str, list[str]]:
    write_video(folder, 25)
    rows = [f"c{i % 5},{i * 14 % 576},{i * 6 % 296},64,64\n" for i in range(n)]
    (folder / "r.csv").write_text("label,x,y,width,height\n" + "".join(rows))
    return {"train": ["train", "a.mkv", "--regions", "r.csv", "-o", "m.nbm"],
            "run": ["run", MODEL, "a.mkv", "--zones", "r.csv"]}


def classes(folder: pathlib.Path, n: int) -> dict[str, list[str]]:
    """Of as many images in all: training scores every sample against every class."""
    write_classes(folder, n, 5000)
    write_video(folder, 25)
    return {"train": ["train", "photos", "-o", "m.nbm"], "run": ["run", "m.nbm", "a.mkv"]}


def frames(folder: pathlib.Path, n: int) -> dict[str, list[str]]:
    write_video(folder, n)
    return {"run": ["run", MODEL, "a.mkv", "--smoothing", "1"],
            "features": ["features", "a.mkv", "--label", "a", "-o", "f.nbf"]}


JOBS: list[tuple[Callable[[pathlib.Path, int], dict[str, list[str]]], int]] = [
    (images, 500), (regions, 400), (classes, 25), (frames, 250)]


def main(scratch: pathlib.Path) -> bool:
    held = True
    print(f"{'':32}{'seconds of CPU':>24}{'peak MB':>24}")
    for job, n in JOBS:
        folders = [scratch / f"{job.__name__}-{size}" for size in (n, 10 * n)]
        for folder, size in zip(folders, (n, 10 * n)):
            folder.mkdir()
            calls = job(folder, size)
        for command, arguments in calls.items():
            # The first call may have to build GStreamer's registry.
            measure(folders[0], arguments)
            pairs = list(zip(*(measure(folder, arguments) for folder in folders)))
            growths = [large / max(small, 0.01) for small, large in pairs]
            held &= max(growths) <= MOST_GROWTH
            print(f"{f'{command}, {n} to {10 * n} {job.__name__}':32}" + "".join(
                f"{small:9.2f}{large:8.2f}{growth:6.1f}x"
                for (small, large), growth in zip(pairs, growths)), flush=True)
    return held


if __name__ == "__main__":
    if len(sys.argv) != 1:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        sys.exit(0 if main(pathlib.Path(name)) else "Something grew faster than its job.")
