"""What the benchmarks of the support vector machine share: images as numbers, and timing."""

import gzip
import os
import pathlib
import subprocess
import time
from typing import NamedTuple

import numpy as np
from PIL import Image

FASHION = pathlib.Path(os.environ.get("NBCLASSIFY_FASHION", "/usr/share/datasets/fashion-mnist"))


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def timed(*command):
    """Runs a command. GNU time is not needed, but the peak is at least this process's size."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime,
               usage.ru_maxrss * 1024, output)


def fashion(part):
    """Fashion-MNIST's "train" or "t10k": labels, and images of 28x28 bytes."""
    def read(name, header):
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, -1, header)

    return (read(f"{part}-labels-idx1-ubyte.gz", 8),
            read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28))


def folders(folder):
    """Labels and grey images from folders that are named by numbers, taking turns by class."""
    paths = sorted(folder.glob("*/*.png"), key=lambda path: (path.name, path.parent.name))
    return (np.array([int(path.parent.name) for path in paths]),
            np.array([np.asarray(Image.open(path).convert("L")) for path in paths]))


def resized(images, width, height):
    """A row of bytes for each image."""
    return np.array([np.asarray(Image.fromarray(image).resize((width, height), Image.BILINEAR))
                     for image in images]).reshape(len(images), -1)


def write_libsvm(path, labels, rows):
    """Writes rows of bytes as values from 0 to 1."""
    words = np.array([[f" {index + 1}:{value / 255:g}" if value else "" for value in range(256)]
                      for index in range(rows.shape[1])], object)
    columns = np.arange(rows.shape[1])
    with open(path, "w") as file:
        for label, row in zip(labels, rows):
            file.write(f"{label}{''.join(words[columns, row])}\n")
    return path
