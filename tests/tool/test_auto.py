"""What `train --auto` chooses."""

import json
import os
import re
import shlex
import socket
import types

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def auto(nbclassify, tmp_path):
    """auto(*arguments) gives the model's `info`, its bytes, the recipes compared and the output."""

    def run(*arguments, **options):
        path = tmp_path / "a.nbm"
        done = nbclassify("train", *arguments, "--auto", "--device", "cpu", "-o", path, **options)
        if done.returncode:
            return done
        return types.SimpleNamespace(
            **json.loads(nbclassify("info", path, "--json").stdout), raw=path.read_bytes(),
            compared=re.findall(r"^[ *] +(--features .*?)  ", done.stdout, re.M),
            stdout=done.stdout, stderr=done.stderr)

    return run


def stripes(width, seed):
    """Any features tell these widths apart, in any light."""
    pixels = 40 + 170 * (np.arange(64) // width % 2) + np.zeros((64, 1))
    return Image.fromarray(np.random.default_rng(seed).normal(pixels, 5).astype(np.uint8))


def test_the_printed_choice_gives_the_same_model(nbclassify, auto, class_folders, tmp_path):
    found = auto(class_folders, "--tile-size", 32)
    assert len(found.compared) > 2 and "hint: the default features" not in found.stderr
    chosen = re.search("^Chosen: (.*)", found.stdout, re.M)[1].split()
    nbclassify("train", class_folders, *chosen, "--device", "cpu", "-o", tmp_path / "a.nbm")
    assert (tmp_path / "a.nbm").read_bytes() == found.raw


def test_what_was_given_stays(auto, class_folders):
    found = auto(class_folders, "--features", "mean", "--priors", "sky=0.5", "--classifier", "rbf")
    assert found.features == ["mean"] and found.classifier == "rbf" and found.scope == "tiles"
    assert all("--features mean " in recipe for recipe in found.compared)
    assert "--priors sky=0.5" in found.stdout


def test_threads_and_instruction_sets_do_not_change_it(auto, class_folders):
    one = auto(class_folders, "--tile-size", 16, "--features", "texture", "--n-threads", 1)
    other = auto(class_folders, "--tile-size", 16, "--features", "texture", "--n-threads", 3,
                 env={"NBCLASSIFY_CPU": "c", "OPENBLAS_CORETYPE": "Nehalem"})
    assert "and rbf" in one.stdout and (one.stdout, one.raw) == (other.stdout, other.raw)


def test_masks_of_thin_things_get_small_tiles(auto, tmp_path):
    (tmp_path / "classes.txt").write_text("wide\nthin\n")
    for folder in ["images", "masks"]:
        (tmp_path / folder).mkdir()
    for number in range(4):
        mask = ((np.arange(128) // 8 + number) % 4 == 0) * np.ones((128, 1), np.uint8)
        Image.fromarray(mask).save(tmp_path / f"masks/{number}.png")
        Image.fromarray(20 + 220 * mask).save(tmp_path / f"images/{number}.png")
    found = auto(tmp_path / "images", "--masks", tmp_path / "masks", "--classes",
                 tmp_path / "classes.txt", "--features", "mean")
    assert found.tile_size == 8 and "mean IoU" in found.stdout and "--priors root" in found.stdout


def test_numbers_get_rbf_only_where_it_pays(auto, tmp_path):
    points = np.random.default_rng(0).uniform(-1, 1, (1000, 4))

    def choice(labels):
        (tmp_path / "data").write_text("".join("{:d} 1:{} 2:{} 3:{} 4:{}\n".format(label, *point)
                                               for label, point in zip(labels, points)))
        return auto(tmp_path / "data").classifier

    assert choice(points[:, 0] > 0) == "bayes"
    assert choice(points.prod(axis=1) > 0) == "rbf"


def test_many_pictures_are_thinned_but_a_rare_class_is_kept(auto, tmp_path):
    for name, width, count in [("common", 1, 1300), ("rare", 16, 5)]:
        (tmp_path / "in" / name).mkdir(parents=True)
        stripes(width, 0).save(tmp_path / "in" / name / "0.png")
        for number in range(1, count):
            os.link(tmp_path / "in" / name / "0.png", tmp_path / "in" / name / f"{number}.png")
    found = auto(tmp_path / "in", "--scope", "whole", "--features", "texture", "--classifier",
                 "bayes")
    assert re.search(r"on (1200|1199) of 1305 pictures(.*\n){2}.* 100\.0%", found.stdout)
    assert found.class_samples == [1300, 5]


def test_a_damaged_file_is_named_once(auto, tmp_path):
    for name, width in [("fine", 1), ("coarse", 16)]:
        (tmp_path / "in" / name).mkdir(parents=True)
        stripes(width, 0).save(tmp_path / "in" / name / "0.png")
    (tmp_path / "in/fine/bad.png").write_text("no picture")
    found = auto(tmp_path / "in", "--scope", "whole")
    assert found.stderr.count("bad.png") == 1 and "too few examples to compare" in found.stdout


def test_what_it_cannot_do_is_refused(auto, class_folders):
    assert "--plain" in auto(class_folders, "--plain", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as camera:
        done = auto(class_folders / "sky", "--label", "a",
                    f"rtsp://127.0.0.1:{camera.getsockname()[1]}/", "--label", "b", status=2)
    assert "record it first" in done.stderr


def test_train_hints_at_it(nbclassify, class_folders, tmp_path):
    def said(*options):
        return nbclassify("train", class_folders, *options, "-o", tmp_path / "a.nbm").stderr

    assert "--auto" in said() and "--auto" not in said("--features", "detail")


def test_a_network_gets_its_size_chosen(auto, class_folders, root):
    options = [class_folders, "--scope", "whole", "--network", root / "tests/fixtures/tiny.nbn"]
    assert auto(*options).compared[:2] == ["--features net --size 96", "--features net --size 160"]
    assert auto(*options, "--size", 48).compared == ["--features net --size 48"]


def test_poor_light_decides_between_recipes_that_are_both_right(auto, tmp_path):
    """The classes differ in brightness, which is all that the cheapest features need, and in
    the direction of their stripes, which the dark leaves as it is."""
    for name, gain, turn in [("bright", 1, 0), ("dull", 0.6, 90)]:
        (tmp_path / "in" / name).mkdir(parents=True)
        for seed in range(20):
            stripes(8, seed).rotate(turn).point(lambda value: int(value * gain)).save(
                tmp_path / "in" / name / f"{seed}.png")
    found = auto(tmp_path / "in", "--scope", "whole")
    rows = re.findall(r"^([ *]) +--features .*? ([\d.]+)% +([\d.]+)%", found.stdout, re.M)
    assert rows[0][:2] == (" ", "100.0") and float(rows[0][2]) < 90
    assert [row[1:] for row in rows if row[0] == "*"] == [("100.0", "100.0")]


@pytest.mark.parametrize("days, by_day", [
    (["2026-03-01", "2026-03-02", "2026-03-03"], True),
    (["20260301", "20260302", "20260303"], True),
    (["20260301", "20260301", "20260302"], False), (["20260301", "20260302", "today"], False)])
def test_dates_in_the_paths_are_held_out_by_day(nbclassify, auto, tmp_path, days, by_day):
    for name, width in [("fine", 1), ("coarse", 16)]:
        (tmp_path / "in" / name).mkdir(parents=True)
        for seed in range(12):
            stripes(width, seed).save(tmp_path / "in" / name / f"{days[seed % 3]}_{seed}.png")
    found = auto(tmp_path / "in", "--scope", "whole", "--features", "texture")
    assert ("(3 folds)" if by_day else "(5 folds)") in found.stdout
    chosen = shlex.split(re.search("^Chosen: (.*)", found.stdout, re.M)[1])
    nbclassify("train", tmp_path / "in", "--scope", "whole", *chosen, "--device", "cpu",
               "-o", tmp_path / "a.nbm")
    assert (tmp_path / "a.nbm").read_bytes() == found.raw


def test_notes_on_how_a_picture_is_read_are_not_lost(auto, tmp_path):
    for name, width in [("narrow", 2), ("wide", 8)]:
        (tmp_path / "in" / name).mkdir(parents=True)
        stripes(width, 0).save(tmp_path / "in" / name / "a.tif", save_all=True,
                               append_images=[stripes(width, 1)])
    found = auto(tmp_path / "in", "--features", "mean", "--tile-size", 32)
    assert found.stderr.count("only its first page is read") == 2
