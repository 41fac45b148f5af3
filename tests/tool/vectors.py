"""Samples as numbers for the tests of the support vector machine, and LIBSVM's own programs."""

import shutil
import subprocess

import numpy as np
import pytest


def clouds(n, labels=(7, -1, 2), width=6, seed=0):
    """Overlapping clouds, rounded so that text holds them exactly: labels and rows."""
    random = np.random.default_rng(seed)
    which = np.arange(n) % len(labels)
    rows = random.normal(size=(n, width)) + 2 * np.eye(len(labels), width)[which]
    return np.array(labels)[which], rows.round(3)


def write(path, labels, rows, first_index=1):
    path.write_text("".join(
        f"{label} " + " ".join(f"{i}:{v:g}" for i, v in enumerate(row, first_index) if v) + "\n"
        for label, row in zip(labels, rows)))
    return path


def libsvm(program, *arguments):
    if not shutil.which(program):
        pytest.skip("LIBSVM's programs are not installed")
    subprocess.run([program, "-q", *map(str, arguments)], check=True)


def libsvm_predict(model, samples, folder):
    libsvm("svm-predict", samples, model, folder / "predicted")
    return np.loadtxt(folder / "predicted", int)


def predict(nbclassify, model, samples, *options):
    return np.array(nbclassify("run", model, samples, "--device", "cpu", *options).stdout.split())


def need_opencl(nbclassify, count=1, env=None):
    if f'"opencl:{count - 1}"' not in nbclassify("devices", "--json", env=env).stdout:
        pytest.skip("too few OpenCL devices")
