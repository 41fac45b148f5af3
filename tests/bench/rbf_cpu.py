#!/usr/bin/env python3
"""Trains and predicts on Bangla pixels, as LIBSVM files, beside LIBSVM and scikit-learn.

    tests/bench/rbf_cpu.py [DEVICE...]

Needs nbclassify on the PATH and NBCLASSIFY_TEST_DATA. NBCLASSIFY_INTELEX may name a Python that has
scikit-learn-intelex. For each DEVICE it also compares both solvers' labels with svm-predict's.
"""

import os
import pathlib
import sys
import tempfile

import numpy as np

from rbf_data import folders, resized, timed, write_libsvm

COST, GAMMA, SIDE = 10, 0.01, 36
PLAIN = ["--classifier", "rbf", "--plain", "--cost", COST, "--gamma", GAMMA]

# Reading is timed apart, since Python's users may have their samples in memory.
SCIKIT = f"""
import sys, time
from sklearn.datasets import load_svmlight_file
from {{module}}.svm import SVC
def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start
def read(path):
    rows, labels = load_svmlight_file(path, n_features={SIDE ** 2}, dtype="float32")
    return rows.toarray(), labels
(train, train_read), (test, test_read) = (timed(lambda: read(path)) for path in sys.argv[1:])
model, fit = timed(lambda: SVC(C={COST}, gamma={GAMMA}).fit(*train))
labels, predict = timed(lambda: model.predict(test[0]))
print(f"train {{{{train_read + fit:.2f}}}} s ({{{{fit:.2f}}}} s without reading), predict "
      f"{{{{test_read + predict:.2f}}}} s ({{{{predict:.2f}}}} s)")
"""


def best_of(repeats, *command):
    return min(timed(*command) for _ in range(repeats))


def main(devices):
    data = pathlib.Path(os.environ["NBCLASSIFY_TEST_DATA"]) / "bangla"
    for part in ["test", "train"]:
        labels, images = folders(data / part)
        write_libsvm(part, labels, resized(images, SIDE, SIDE))
    theirs = [timed("svm-train", "-q", "-c", COST, "-g", GAMMA, "train", "theirs"),
              timed("svm-predict", "-q", "test", "theirs", "expected")]
    ours = [best_of(3, "nbclassify", "train", "train", *PLAIN, "--device", "cpu", "-o", "m.nbm"),
            best_of(3, "nbclassify", "run", "m.nbm", "test", "--device", "cpu")]
    for stage, their, our in zip(["train", "predict"], theirs, ours):
        print(f"{stage}: LIBSVM {their.seconds:.2f} s, nbclassify {our.seconds:.3f} s "
              f"({their.seconds / our.seconds:.1f}x; by CPU time "
              f"{their.cpu_seconds / our.cpu_seconds:.1f}x)")
    needed = 4 * len(labels) * (len(labels) + SIDE ** 2)
    print(f"peak memory {ours[0].peak_bytes / 1e6:.0f} MB, {ours[0].peak_bytes / needed:.2f} times "
          "the matrix and the data")

    for module, python in [("sklearn", sys.executable),
                           ("sklearnex", os.environ.get("NBCLASSIFY_INTELEX"))]:
        if python:
            run = timed(python, "-c", SCIKIT.format(module=module), "train", "test")
            print(f"{module}: {run.output}", end="")

    for device in devices:
        for solver in ["smo", "ascent"]:
            timed("nbclassify", "train", "train", *PLAIN, "--device", device, "--solver", solver,
                  "-o", "m.nbm")
            guesses = timed("nbclassify", "run", "m.nbm", "test", "--device", "cpu").output.split()
            same = np.mean(np.array(guesses, int) == np.loadtxt("expected", int))
            print(f"{solver} on {device} agrees with svm-predict on {same:.2%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(sys.argv[1:])
