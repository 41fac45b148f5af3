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


@pytest.fixture
def slanted(tmp_path):
    """Three classes, whose borders cut through tiles."""
    y, x = np.mgrid[:150, :203]
    painted = np.where(np.hypot(x - 130, y - 70) < 45, 2, x + y > 120)
    return painted, save(tmp_path / "test", painted, painted)


def test_eval_with_edges_scores_the_maps_that_run_writes(nbclassify, tiled, slanted, tmp_path):
    painted, sources = slanted
    scores = []
    for options in [], ["--edges"]:
        nbclassify("run", tiled, tmp_path / "test/images/a.png", "--maps", tmp_path, *options)
        labels = np.asarray(Image.open(tmp_path / "a.png"))
        scores.append(metrics.jaccard_score(painted.ravel(), labels.ravel(), average="macro"))
        figures = json.loads(nbclassify("eval", tiled, *sources, "--json", *options).stdout)
        assert figures["mean_iou"] == pytest.approx(scores[-1])
    assert scores[0] < 0.9 and scores[1] > 0.97


def test_the_overlay_and_maps_take_edges_and_colours(nbclassify, tiled, slanted, tmp_path):
    nbclassify("run", tiled, tmp_path / "test/images/a.png", "--edges", "--colours", "brick=#f0f",
               "--opacity", 1, "--legend", "false", "--overlay", tmp_path / "drawn.png",
               "--maps", tmp_path)
    for name in "drawn.png", "a.png":
        red, green, blue = np.asarray(Image.open(tmp_path / name).convert("RGB"), int).T
        is_magenta = (np.minimum(red, blue) - green > 128).T
        assert metrics.jaccard_score(slanted[0].ravel() == 2, is_magenta.ravel()) > 0.95


def test_edges_that_would_change_nothing_are_named(nbclassify, model, class_folders):
    picture = class_folders / "sky/0.png"
    assert "--overlay or --maps" in nbclassify("run", model, picture, "--edges", status=2).stderr
    assert "--masks" in nbclassify("eval", model, class_folders, "--edges").stderr
