"""Runs `nbclassify features`, and reads its file without the project's code."""

import collections
import json
import types

import numpy as np

MEANS = ("--features", "mean")


def measure(nbclassify, folder, *arguments):
    """Gives the tensors, with each sample's class in `names`, their `counts`, and `stderr`."""
    path = folder / "measured.nbf"
    done = nbclassify("features", *arguments, "--device", "cpu", "-o", path)
    raw = path.read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    header = json.loads(raw[8:start])
    result = types.SimpleNamespace(stderr=done.stderr, raw=raw,
                                   classes=json.loads(header.pop("__metadata__")["classes"]))
    for name, tensor in header.items():
        dtype = {"F32": "<f4", "U32": "<u4", "U8": "u1", "I32": "<i4", "I8": "i1"}[tensor["dtype"]]
        values = np.frombuffer(raw[start:][slice(*tensor["data_offsets"])], dtype)
        setattr(result, name, values.reshape(tensor["shape"]))
    result.names = [result.classes[label] for label in result.labels]
    result.counts = collections.Counter(result.names)
    return result


def tile_means(image, size=32):
    """Mean Y, Cb and Cr of each tile of a PIL image, row by row."""
    pixels = np.asarray(image.convert("RGB")) @ np.array(
        [[0.299, -0.168736, 0.5], [0.587, -0.331264, -0.418688], [0.114, 0.5, -0.081312]])
    return np.array([pixels[y:y + size, x:x + size].mean(axis=(0, 1)) + (0, 128, 128)
                     for y in range(0, image.height, size) for x in range(0, image.width, size)])
