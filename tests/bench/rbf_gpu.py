#!/usr/bin/env python3
"""Fits the published shapes on an OpenCL GPU, beside cuBLAS, from resized Fashion-MNIST images.

    tests/bench/rbf_gpu.py [shapes] [tune] [large] [large-cpu]

Needs nbclassify and the build's tests/bench/rbf-stages on the PATH, and PyTorch for cuBLAS. The
part large-cpu needs only nbclassify.
"""

import json
import pathlib
import sys
import tempfile

import numpy as np

from rbf_data import fashion, resized, timed, write_libsvm

SHAPES = [(9161, 16, 8), (9161, 36, 36), (5497, 36, 36), (9161, 128, 100)]
COST = 10


def cublas_seconds(rows, gamma):
    """The least times of the float32 product alone, and of the whole kernel matrix."""
    import torch
    torch.backends.cuda.matmul.allow_tf32 = False
    x = torch.from_numpy(rows).cuda()

    def matrix():
        norms = (x * x).sum(1) * -gamma
        return torch.addmm(norms, x, x.T, alpha=2 * gamma).add_(norms[:, None]).exp_()

    def seconds(work):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1000

    return [min(seconds(work) for _ in range(8)) for work in (lambda: x @ x.T, matrix)]


def stages(folder, n, width, height, *features_file):
    labels, images = fashion("train")
    rows = resized(images[:n], width, height).astype(np.float32) / 255
    np.column_stack([labels[:n].astype(np.float32), rows]).tofile(folder / "rows")
    run = timed("rbf-stages", "opencl", folder / "rows", rows.shape[1], COST, *features_file)
    return rows, json.loads(run.output)


def shapes(folder):
    for n, width, height in SHAPES:
        rows, ours = stages(folder, n, width, height)
        product, matrix = cublas_seconds(rows, ours["gamma"])
        print(f"{ours['device']}, {n} x {width * height}: matrix {ours['matrix'] * 1e3:.2f} ms, "
              f"sample by sample {ours['matrix_sample_by_sample'] * 1e3:.2f} ms; cuBLAS "
              f"{matrix * 1e3:.2f} ms ({matrix / ours['matrix']:.2f}x), its product alone "
              f"{product * 1e3:.2f} ms; three stages {ours['fit'] * 1e3:.1f} ms, the first time "
              f"{ours['first_fit'] * 1e3:.1f} ms", flush=True)


def tune(folder):
    stages(folder, *SHAPES[1], folder / "rows.nbf")
    run = timed("nbclassify", "tune", folder / "rows.nbf", "--plain", "--device", "opencl",
                "--folds", 1, "--particles", 50, "--generations", 8, "--json",
                "-o", folder / "tuned.nbm")
    search = json.loads(run.output)
    each = search["seconds"] / search["fits"]
    print(f"tune: {search['fits']} fits of {each * 1e3:.1f} ms, so 10,000 in {each * 1e4 / 60:.1f} "
          f"minutes; the command took {run.seconds:.1f} s; best {search['best']}", flush=True)


def large(folder, device="opencl"):
    for part in ["train", "t10k"]:
        labels, images = fashion(part)
        write_libsvm(folder / part, labels, images.reshape(len(images), -1))
    run = timed("nbclassify", "train", folder / "train", "--classifier", "rbf", "--plain",
                "--cost", COST, "--gamma", 0.02, "--device", device, "-o", folder / "large.nbm")
    guesses = timed("nbclassify", "run", folder / "large.nbm", folder / "t10k").output.split()
    print(f"60,000 images on {device}: {run.seconds:.1f} s, {run.cpu_seconds:.1f} s of CPU, "
          f"{run.peak_bytes / 1e9:.2f} GB; {np.mean(np.array(guesses, int) == labels):.2%} "
          "of the test images right", flush=True)


if __name__ == "__main__":
    parts = {"shapes": shapes, "tune": tune, "large": large,
             "large-cpu": lambda folder: large(folder, "cpu")}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](pathlib.Path(scratch))
