"""What `train` and `features` say and write."""

import json
import os
import pty
import re

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from measuring import measure


@pytest.fixture
def train(nbclassify, tmp_path):
    """train(*arguments) writes tmp_path/a.nbm."""
    return lambda *arguments, **options: nbclassify(
        "train", *arguments, "--device", "cpu", "-o", tmp_path / "a.nbm", **options)


def test_it_reports_counts_and_accuracy(train, class_folders):
    done = train(class_folders)
    assert re.findall(r"^ +(\d+)  (\w+)$", done.stderr, re.M) == [
        ("54", "grass"), ("54", "road"), ("54", "sky")]
    assert "cross-validated accuracy 100.0%" in done.stdout
    assert "\r" not in done.stderr


def test_novelty_is_only_offered_where_it_was_learned(train, class_folders):
    assert "novelty" in train(class_folders / "sky", "--label", "a").stdout
    one = train(class_folders / "sky/0.png", "--label", "a", "--scope", "whole")
    assert "too few examples" in one.stdout


def test_stills_without_codec_get_a_hint(train, class_folders, paint, film, tmp_path):
    video = film(tmp_path / "a.mkv", [paint(["gggg"], seed=seed) for seed in range(4)])
    assert "--augment codec" in train(class_folders).stderr
    assert "--augment codec" not in train(class_folders, "--augment", "codec").stderr
    assert "--augment codec" not in train(video, "--label", "normal").stderr


def test_a_failure_leaves_the_old_model(train, class_folders, tmp_path):
    (tmp_path / "a.nbm").write_text("old")
    train(tmp_path / "missing", status=1)
    train(class_folders, "--priors", "water=1", status=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_empty_file_is_called_empty(train, tmp_path):
    (tmp_path / "data").touch()
    assert "data: the file is empty" in train(tmp_path / "data", status=1).stderr


def test_the_output_is_checked_before_any_work(nbclassify, class_folders, tmp_path):
    assert "-o FILE" in nbclassify("train", class_folders, status=2).stderr
    done = nbclassify("train", class_folders, "-o", tmp_path / "no/a.nbm", status=1)
    assert "no/a.nbm" in done.stderr and "samples" not in done.stderr
    (tmp_path / "a.csv").write_text("kept")
    nbclassify("train", class_folders, "--regions", tmp_path / "a.csv", "-o", tmp_path / "a.csv",
               status=2)
    assert (tmp_path / "a.csv").read_text() == "kept"


def test_joined_shards_give_the_same_model(nbclassify, train, class_folders, tmp_path):
    shards = [tmp_path / f"{name}.nbf" for name in ["grass", "road", "sky"]]
    for shard in shards:
        nbclassify("features", class_folders / shard.stem, "--label", shard.stem, "--tile-size", 16,
                   "--device", "cpu", "-o", shard)
    train(class_folders, "--tile-size", 16)
    direct = (tmp_path / "a.nbm").read_bytes()
    train(*shards)
    assert (tmp_path / "a.nbm").read_bytes() == direct
    train(*shards[:2], class_folders / "sky", "--label", "sky")
    assert (tmp_path / "a.nbm").read_bytes() == direct
    assert "grass.nbf" in train(*shards, "--tile-size", 32, status=1).stderr


def test_libsvm_output_has_the_same_numbers(nbclassify, train, class_folders, tmp_path):
    path = tmp_path / "a.libsvm"
    done = nbclassify("features", class_folders, "--device", "cpu", "-o", path)
    features, labels = load_svmlight_file(str(path), dtype=np.float32, zero_based=False)
    expected = measure(nbclassify, tmp_path, class_folders)
    np.testing.assert_array_equal(features.toarray(), expected.features)
    np.testing.assert_array_equal(labels, expected.labels)
    assert "0 is grass, 1 is road, 2 is sky" in done.stderr
    assert "3 classes" in train(path).stdout


@pytest.mark.slow
def test_a_terminal_shows_progress(nbclassify, vtest, tmp_path):
    terminal, far_end = pty.openpty()
    process = nbclassify.start("features", vtest, "--label", "a", "--augment", "light", "--device",
                               "cpu", "-o", tmp_path / "a.nbf", stderr=far_end)
    os.close(far_end)
    shown = os.read(terminal, 200)
    process.kill()
    process.communicate()
    os.close(terminal)
    assert b"\rMeasuring" in shown and b"frame" in shown


@pytest.mark.slow
def test_the_published_method_trains(nbclassify, train, data, tmp_path):
    train(data / "ucmerced/train", "--scope", "whole", "--blocks", "4x4", "--features", "mode",
          "--plain")
    result = json.loads(nbclassify("eval", tmp_path / "a.nbm", data / "ucmerced/test", "--json",
                                   "--device", "cpu").stdout)
    assert result["samples"] == 320 and result["accuracy"] > 2 / 16


def test_glib_has_nothing_to_warn_of(nbclassify, class_folders, tmp_path):
    nbclassify("train", class_folders, "--device", "cpu", "-o", tmp_path / "a.nbm",
               env={"G_DEBUG": "fatal-warnings"})


def test_a_class_with_one_odd_picture_is_still_found(nbclassify, data, tmp_path):
    """The sky is blue in one picture, and white in two. The rectangles are model-labelled."""
    (tmp_path / "r.csv").write_text(
        "label,x,y,width,height,file\n"
        "sky,176,0,208,64,0016E5_00390.jpg\nrest,0,80,128,160,0016E5_00390.jpg\n"
        "rest,160,112,256,240,0016E5_00390.jpg\nsky,112,0,240,64,0016E5_00840.jpg\n"
        "rest,0,128,448,224,0016E5_00840.jpg\nsky,144,0,160,32,0016E5_01290.jpg\n"
        "rest,0,160,480,192,0016E5_01290.jpg\nrest,400,64,80,96,0016E5_01290.jpg\n")
    examples = [data / "camvid/train/images", "--regions", tmp_path / "r.csv", "--device", "cpu"]
    nbclassify("train", *examples, "--tile-size", 16, "-o", tmp_path / "m.nbm")
    result = json.loads(nbclassify("eval", tmp_path / "m.nbm", *examples, "--json").stdout)
    assert min(each["recall"] for each in result["per_class"]) > 0.9
