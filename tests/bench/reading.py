#!/usr/bin/python3
"""How fast training reads class folders, and how time and memory grow at ten times the size.

    tests/bench/reading.py FOLDER
"""

import os
import pathlib
import subprocess
import sys
import tempfile
import time

from accuracy import TOOL


def measure(title: str, n_images: int, *arguments: str) -> None:
    start = time.monotonic()
    process = subprocess.Popen([str(TOOL), *arguments, "--device", "cpu"],
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - start
    if status:
        sys.exit(f"nbclassify {' '.join(arguments)} failed")
    print(f"{title:28}{n_images:7} images {seconds:6.2f} s {n_images / seconds:7.0f} a second, "
          f"{usage.ru_utime + usage.ru_stime:6.2f} s of CPU, {usage.ru_maxrss / 1024:4.0f} MB")


def main(source: str) -> None:
    n_images = sum(1 for _ in pathlib.Path(source).glob("*/*"))
    with tempfile.TemporaryDirectory() as folder:
        options = ["--tile-size", "64", "-o", f"{folder}/out"]
        measure("train --plain", n_images, "train", source, "--plain", *options)
        measure("features", n_images, "features", source, *options)
        measure("features, ten times", 10 * n_images, "features", *[source] * 10, *options)
        measure("features --augment codec", n_images, "features", source, "--augment", "codec",
                *options)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
