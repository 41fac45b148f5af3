"""run --change-threshold: the records of a run that classifies every tile, for less work."""

import json

import pytest

ZONES = ("name,x,y,width,height,polygon\nall,0,0,256,128,\ngate,130,6,90,50,\n"
         "bay,,,,,10 70 120 64 110 126 4 120\n")
SCENES = [["gggggggg", "gggggggg", "rrrrrrrr", "rrrrrrrr"],
          ["gggggsgg", "gggggggg", "rrrrrrrr", "rrrrrrrr"],
          ["gggggsgg", "gggggggg", "rrrrrrrr", "rgsrrrrr"]]


@pytest.mark.parametrize("training, options", [
    ("", "--smoothing 0.2 --novelty 0.01 --probabilities"),
    ("--features texture,context", "--zones zones.csv"),
    ("--scope whole", "--zones zones.csv --smoothing 0.2"),
    ("--scope whole --features net --size 32", "--zones zones.csv"),
    ("--features net --tile-size 16", "--probabilities"),
    pytest.param("--features net", "--zones zones.csv --device cpu,opencl", marks=pytest.mark.slow),
    pytest.param("--features texture,context", "--device opencl", marks=pytest.mark.slow),
])
def test_large_changes_give_the_same_records(nbclassify, class_folders, paint, film, tmp_path,
                                             monkeypatch, training, options):
    def run(threshold):
        done = nbclassify("run", "a.nbm", "a.mkv", "--device", "cpu", "--detail", "full", "--stats",
                          "stats.json", "--change-threshold", threshold, *options.split())
        devices = json.loads((tmp_path / "stats.json").read_text())["devices"]
        return done.stdout.splitlines(), sum(device["samples"] for device in devices)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "zones.csv").write_text(ZONES)
    film(tmp_path / "a.mkv", [paint(SCENES[n]) for n in (0, 0, 1, 1, 2, 2, 2, 0)])
    nbclassify("train", class_folders, *training.split(), "--device", "cpu", "-o", "a.nbm")
    (every, n_all), (kept, n_stale) = run(0), run(0.001)
    assert kept == every and len(every) == 8
    assert n_stale <= n_all / 2
