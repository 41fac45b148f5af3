"""The accuracy that `train` prints, and what it says about it."""

import re

import numpy as np
import pytest
from PIL import Image

from measuring import MEANS, measure


def printed_accuracy(done):
    return float(re.search(r"cross-validated accuracy ([\d.]+)%", done.stdout)[1])


@pytest.fixture
def train(nbclassify, tmp_path):
    return lambda *arguments, **options: nbclassify(
        "train", *arguments, "--device", "cpu", "-o", tmp_path / "a.nbm", **options)


def grey(level, seed, size=(32, 32)):
    return Image.fromarray(np.random.default_rng(seed).normal(level, 4, size[::-1]).astype("u1"))


@pytest.fixture
def days(tmp_path):
    """The class that is brighter on one day is the darker on the other."""
    for name, levels in [("on", [60, 190]), ("off", [100, 150])]:
        (tmp_path / "2020-01-01" / name).mkdir(parents=True)
        for number in range(80):
            day, path = number % 2, tmp_path / "2020-01-01" / name
            grey(levels[day], number).save(path / f"{number:02}_2026-03-0{day + 1}.png")
    return tmp_path / "2020-01-01"


def test_a_group_is_labelled_by_the_other_groups(train, days):
    alone = train(days, *MEANS)
    grouped = train(days, *MEANS, "--group", r"\d{4}-\d\d-\d\d")
    assert printed_accuracy(alone) > 95 and "--group" in alone.stdout
    assert printed_accuracy(grouped) <= 50 and "(2 folds)" in grouped.stdout


def test_groups_last_through_a_file_of_features(nbclassify, train, days, tmp_path):
    measure(nbclassify, tmp_path, days, *MEANS, "--group", r"2026-03-\d\d")
    assert printed_accuracy(train(tmp_path / "measured.nbf")) <= 50


@pytest.mark.parametrize("pattern, status, said", [
    ("(", 2, "--group: "), ("nowhere", 2, "matches no path"),
    ("03-01", 0, "does not match 80 of 160"), ("2026", 0, 'no second group in the class "on"')])
def test_a_pattern_that_does_not_group_is_reported(train, days, pattern, status, said):
    assert said in train(days, "--group", pattern, status=status).stderr


def test_the_regions_of_a_picture_stay_together(nbclassify, tmp_path):
    (tmp_path / "frames").mkdir()
    (tmp_path / "a.csv").write_text("label,x,y,width,height\na,0,0,32,32\nb,32,0,32,32\n")
    for number in range(3):
        grey(100, number, (64, 32)).save(tmp_path / f"frames/{number}.png")
    several = measure(nbclassify, tmp_path, tmp_path / "frames", "--regions", tmp_path / "a.csv")
    assert list(np.unique(several.groups, return_inverse=True)[1]) == [0, 0, 1, 1, 2, 2]
    one = measure(nbclassify, tmp_path, tmp_path / "frames/0.png", "--regions", tmp_path / "a.csv")
    assert len(set(one.groups)) == 2


def test_a_rare_class_that_is_never_found_is_named(train, tmp_path):
    values = np.random.default_rng(0).normal(size=1010)
    (tmp_path / "data").write_text("".join(f"{7 * (index < 10)} 1:{value}\n"
                                           for index, value in enumerate(values)))
    done = train(tmp_path / "data")
    assert printed_accuracy(done) > 98
    assert 'weakest class is "7": 0.0% found, 0 of 10' in done.stdout
    assert "--priors equal" in done.stdout
