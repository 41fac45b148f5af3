"""What the peers in Python share: the frame's geometry, their arguments, and the timing."""

import itertools
import json
import pathlib
import statistics
import sys
import time

import numpy as np

WIDTH, HEIGHT, TILE = 1920, 1080, 32
COLUMNS, ROWS, CELL_ROWS = 60, 34, HEIGHT // 8
N_CLASSES, N_FEATURES = 10, 18
FLOOR = 0.25


class Trial:
    """From the arguments FOLDER SECONDS RING_FRAMES; see compare.py."""

    def __init__(self):
        self.folder, self.seconds = pathlib.Path(sys.argv[1]), float(sys.argv[2])
        self.frame = np.fromfile(self.folder / "frame", np.uint8).reshape(-1, WIDTH)
        self.classes = np.fromfile(self.folder / "classes", np.int32)
        self.ring = [self.frame.copy() for _ in range(int(sys.argv[3]))]

    def median_us(self, work, frames):
        times, end = [], time.perf_counter() + self.seconds
        for frame in itertools.cycle(frames):
            started = time.perf_counter()
            work(frame)
            times.append(time.perf_counter() - started)
            if started > end and len(times) >= 5:
                return statistics.median(times) * 1e6

    def report(self, version, classify, measure=None):
        result = {"version": version, "cache_us": self.median_us(classify, [self.frame]),
                  "ring_us": self.median_us(classify, self.ring)}
        if measure:
            result["features_us"] = self.median_us(measure, [self.frame])
            measure(self.frame).astype(np.float32).tofile(self.folder / "features")
            classify(self.frame).astype(np.int32).tofile(self.folder / "labels")
        print(json.dumps(result))
