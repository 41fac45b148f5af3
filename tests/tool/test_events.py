"""nbclassify run --emit events: stretches of a state, and their snapshots."""

import csv
import json

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def clip(tmp_path, paint, film):
    """clip("gg gr") films a frame for each word, ten a second. "n" is a dark frame."""

    def make(words, name="clip.mkv"):
        film(tmp_path / name, [Image.new("RGB", (64, 64), (4, 4, 4)) if word == "n" else
                               paint([word] * 2, seed=seed)
                               for seed, word in enumerate(words.split())])
        return name

    return make


@pytest.fixture
def run(nbclassify, model, tmp_path):
    return lambda *arguments, **options: nbclassify("run", model, "--device", "cpu", *arguments,
                                                    cwd=tmp_path, **options)


@pytest.fixture
def events(run):
    def find(*arguments, fields=("label", "start", "end")):
        lines = run(*arguments, "--emit", "events").stdout.splitlines()
        return [tuple(json.loads(line)[field] for field in fields) for line in lines]

    return find


def test_the_state_is_the_label_and_blips_do_not_count(events, clip):
    video = clip("gg gg gg rr gg gg rr rr rr rr")
    assert events(video) == [("grass", 0, 0.3), ("road", 0.3, 0.4), ("grass", 0.4, 0.6),
                             ("road", 0.6, 1)]
    assert events(video, "--min-duration", 0.2, fields=("label", "start", "duration")) == [
        ("grass", 0, 0.6), ("road", 0.6, 0.4)]


def test_a_class_is_held_over_gaps_and_ends_when_last_seen(events, clip):
    video = clip("gg gr gg rr gg gg gg gg rr gg")
    assert events(video, "--class", "road", "--hold", 0.2) == [("road", 0.1, 0.4),
                                                               ("road", 0.8, 0.9)]
    assert events(video, "--class", "road", "--above", 0.5) == [("road", 0.3, 0.4),
                                                                ("road", 0.8, 0.9)]


def test_night_and_endless_flicker_are_not_known(events, clip):
    assert events(clip("gg n n gg")) == [("grass", 0, 0.1), (None, 0.1, 0.3), ("grass", 0.3, 0.4)]
    assert events(clip("gg gg rr ss rr ss", "flicker.mkv"), "--min-duration", 0.1) == [
        ("grass", 0, 0.2), (None, 0.2, 0.6)]


def test_each_input_and_zone_has_its_own(events, clip, tmp_path):
    (tmp_path / "zones.csv").write_text("name,x,y,width,height\nleft,0,0,32,64\nright,32,0,32,64\n")
    (tmp_path / "same.csv").write_text("name,x,y,width,height\nyard,0,0,32,64\nyard,32,0,32,64\n")
    videos = clip("gr rg", "a.mkv"), clip("rg", "b.mkv")
    options = "--class", "road", "--zones"
    assert events(*videos, *options, "zones.csv", fields=("source", "region", "start", "end")) == [
        ("a.mkv", "right", 0, 0.1), ("a.mkv", "left", 0.1, 0.2), ("b.mkv", "left", 0, 0.1)]
    assert events("a.mkv", *options, "same.csv") == [("road", 0, 0.2)]


def test_snapshots_show_each_event_and_names_stay_text(run, clip, tmp_path):
    (tmp_path / "zones.csv").write_text('name,x,y,width,height\n"=../a,b",0,0,64,64\n')
    run(clip("gg gg ss ss"), "--emit", "events", "--snapshots", "seen", "--zones", "zones.csv",
        "-o", "events.csv")
    rows = list(csv.DictReader((tmp_path / "events.csv").open()))
    assert [(row["region"], row["label"], row["end"]) for row in rows] == [
        ("'=../a,b", "grass", "0.2"), ("'=../a,b", "sky", "0.4")]
    assert sorted(tmp_path / row["snapshot"] for row in rows) == sorted(tmp_path.glob("seen/*"))
    assert [np.asarray(Image.open(tmp_path / row["snapshot"])).mean((0, 1)).argmax()
            for row in rows] == [1, 2]


def test_a_run_with_no_event_leaves_no_old_ones(run, clip, tmp_path):
    (tmp_path / "events.jsonl").write_text("old")
    run(clip("gg"), "--emit", "events", "--class", "sky", "-o", "events.jsonl")
    assert (tmp_path / "events.jsonl").read_text() == ""


@pytest.mark.parametrize("options, message", [
    ("--hold 1", "need --emit events"),
    ("--emit events --above 0.5", "--above needs --class"),
    ("--emit events --class raod", "choose from grass, road, sky"),
])
def test_options_that_could_do_nothing_are_refused(run, clip, options, message):
    assert message in run(clip("gg"), *options.split(), status=2).stderr
