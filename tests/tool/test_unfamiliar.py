"""Frames that are unlike all that a model was taught."""

import json

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def look(nbclassify, tmp_path):
    """look(model, image) gives the record, with what was said in `stderr`."""

    def run(model, image, *options):
        image.save(tmp_path / "frame.png")
        done = nbclassify("run", model, tmp_path / "frame.png", "--device", "cpu", *options)
        return {**json.loads(done.stdout), "stderr": done.stderr}

    return run


def dim(image, gain, mode="RGB"):
    return Image.fromarray((np.asarray(image.convert(mode)) * gain).astype(np.uint8))


def test_day_is_familiar_and_night_or_a_cover_is_not(look, model, paint):
    day = paint(["sss", "grg", "grg"])
    assert not look(model, day)["unfamiliar"]
    assert not look(model, dim(day, 0.85))["unfamiliar"]
    for frame in [dim(day, 0.25, "L"), Image.new("L", day.size, 5), Image.new("L", day.size, 250)]:
        assert look(model, frame)["unfamiliar"]


def test_a_blur_is_unfamiliar_though_flat_pictures_were_taught(nbclassify, look, tmp_path):
    def picture(level, grain):
        return Image.fromarray(np.random.default_rng(0).normal(level, grain, (64, 64)).astype("u1"))

    picture(120, 6).save(tmp_path / "asphalt.png")
    nbclassify("train", tmp_path / "asphalt.png", "--label", "free", "--device", "cpu", "-o",
               tmp_path / "a.nbm")
    assert not look(tmp_path / "a.nbm", picture(110, 5))["unfamiliar"]
    assert look(tmp_path / "a.nbm", picture(np.linspace(110, 130, 64)[:, None], 1))["unfamiliar"]


def test_night_is_familiar_once_it_is_taught(nbclassify, look, class_folders, paint, tmp_path):
    nbclassify("train", class_folders, "--augment", "night", "--device", "cpu", "-o",
               tmp_path / "a.nbm")
    assert not look(tmp_path / "a.nbm", dim(paint(["sss", "grg"]), 0.4, "L"))["unfamiliar"]


def test_zones_that_look_like_the_taught_crops_are_familiar(look, model, paint, tmp_path):
    frame = Image.new("RGB", (960, 960))
    frame.paste(paint(["gg", "gg"]), (64, 64))
    (tmp_path / "zones.csv").write_text("name,x,y,width,height\nlawn,64,64,64,64\n")
    assert look(model, frame)["unfamiliar"]
    assert not look(model, frame, "--zones", tmp_path / "zones.csv")["unfamiliar"]


def test_what_has_no_looks_finds_nothing_unfamiliar(nbclassify, look, root, tmp_path):
    black = Image.new("RGB", (64, 64))
    assert not look(root / "tests/fixtures/bayes.nbm", black)["unfamiliar"]
    nbclassify("train", root / "tests/fixtures/examples.nbf", "-o", tmp_path / "a.nbm")
    assert not look(tmp_path / "a.nbm", black)["unfamiliar"]
