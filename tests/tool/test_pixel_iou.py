"""Pixel IoU in eval, against scikit-learn."""

import json

import numpy as np
import pytest
from PIL import Image
from sklearn import metrics

COLOURS = np.array([(40, 90, 220), (60, 170, 50), (200, 60, 40), (200, 60, 40)])


def save(folder, painted, mask):
    noise = np.random.default_rng(0).normal(0, 4, (*painted.shape, 3))
    for name, pixels in (("images", COLOURS[painted] + noise), ("masks", mask)):
        (folder / name).mkdir(parents=True)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / name / "a.png")
    return folder / "images", "--masks", folder / "masks", "--classes", folder.parent / "classes"


@pytest.fixture
def tiled(nbclassify, tmp_path):
    (tmp_path / "classes").write_text("water\ngrass\nbrick\nroof\nabsent\n")
    tiles = (np.arange(144).reshape(12, 12) % 3).repeat(16, 0).repeat(16, 1)
    nbclassify("train", *save(tmp_path / "train", tiles, tiles), "--tile-size", "16",
               "--features", "mean", "-o", tmp_path / "m.nbm")
    return tmp_path / "m.nbm"


def test_iou_counts_labelled_pixels_and_not_tiles(nbclassify, tiled, tmp_path):
    painted = np.random.default_rng(1).integers(0, 3, (6, 7)).repeat(16, 0).repeat(16, 1)[:90, :101]
    mask = np.roll(painted, (3, 5), (0, 1))
    mask[:20, :30] = 255
    mask[70:, 60:] = 3
    sources = save(tmp_path / "test", painted, mask)
    figures = json.loads(nbclassify("eval", tiled, *sources, "--json").stdout)
    expected = metrics.jaccard_score(mask[mask < 255], painted[mask < 255], average=None)
    assert figures["iou"] == pytest.approx(dict(zip(["water", "grass", "brick", "roof"], expected)))
    assert figures["mean_iou"] == pytest.approx(expected.mean())
    assert f"{expected.mean():.1%}" in nbclassify("eval", tiled, *sources).stdout


def test_a_class_that_is_nowhere_stays_out_of_the_mean(nbclassify, tiled, tmp_path):
    painted = np.zeros((32, 32), int)
    sources = save(tmp_path / "test", painted, painted)
    figures = json.loads(nbclassify("eval", tiled, *sources, "--json").stdout)
    assert (figures["mean_iou"], figures["iou"]) == (1, {"water": 1, "grass": None, "brick": None})
