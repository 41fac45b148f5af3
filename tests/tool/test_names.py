"""Names that look like markup, formulas, paths or launch lines stay text, from training on."""

import csv
import json

import pytest

CPU = ["--device", "cpu"]
NAMES = ['../<b>"a"&amp;%s\\', "=1+1", "草 ! ü, é;"]


@pytest.fixture(scope="module")
def folder(nbclassify, paint, tmp_path_factory):
    """Has m.nbm, whose classes are NAMES, and r.csv, which marks one row of a.png for each."""
    folder = tmp_path_factory.mktemp("names")
    paint(["gggg", "rrrr", "ssss"]).save(folder / "a.png")
    with open(folder / "r.csv", "w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Label", "X", "Y", "Width", "Height"],
             *([name, 0, 32 * row, "128,0", 32] for row, name in enumerate(NAMES))])
    nbclassify("train", "a.png", "--regions", "r.csv", *CPU, "-o", "m.nbm", cwd=folder)
    return folder


def test_in_json(nbclassify, folder):
    for call in (["info", "m.nbm", "--json"],
                 ["eval", "m.nbm", "a.png", "--regions", "r.csv", "--json", *CPU],
                 ["run", "m.nbm", "a.png", "--zones", "r.csv", *CPU]):
        record = json.loads(nbclassify(*call, cwd=folder).stdout)
        assert record["classes"] == NAMES
    assert [(zone["name"], zone["label"]) for zone in record["regions"]] == list(zip(NAMES, NAMES))


def test_in_csv(nbclassify, folder, tmp_path):
    (tmp_path / "@a.png").symlink_to(folder / "a.png")
    done = nbclassify("run", folder / "m.nbm", "@a.png", "--zones", folder / "r.csv", "--format",
                      "csv", "--detail", "summary", *CPU, cwd=tmp_path)
    header, *rows = csv.reader(done.stdout.splitlines())
    guarded = [NAMES[0], "'=1+1", NAMES[2]]
    assert header[6:] == [*guarded, "unknown"]
    assert [(row[0], row[3], row[4]) for row in rows] == [("'@a.png", n, n) for n in guarded]


def test_crops_stay_in_their_folder(nbclassify, folder, tmp_path):
    nbclassify("run", "m.nbm", "a.png", "--zones", "r.csv", "--crops", tmp_path / "crops", *CPU,
               cwd=folder)
    crops = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len({path.parent for path in crops}) == 3
    assert all(path.parent.parent == tmp_path / "crops" for path in crops)


def test_in_launch_lines(nbclassify, folder, paint, film, frames_of, tmp_path):
    name = 'a "b" ! c=%d #?\\'
    film(tmp_path / f"{name}.mkv", [paint(["gggg"] * 3)] * 2)
    (tmp_path / f"{name}.nbm").symlink_to(folder / "m.nbm")
    done = nbclassify("run", f"{name}.nbm", f"{name}.mkv", "--overlay", f"{name}.mp4", *CPU,
                      cwd=tmp_path)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(r["model"], r["source"]) for r in records] == [(name, f"{name}.mkv")] * 2
    assert len(frames_of(tmp_path / f"{name}.mp4")) == 2


def test_json_has_short_numbers_and_leaves_names_alone(nbclassify, tmp_path):
    name = 'a\x1f\\"0.12345678901234567'
    (tmp_path / "data").write_text("0 1:0\n0 1:1\n1 1:5\n1 1:6\n")
    nbclassify("train", "data", "--classifier", "rbf", "--plain", "--cost", 2, "--gamma", 0.1,
               "--device", "cpu", "-o", f"{name}.nbm", cwd=tmp_path)
    text = nbclassify("info", f"{name}.nbm", "--json", cwd=tmp_path).stdout
    assert json.loads(text)["model"] == name
    assert '"gamma":0.100000001,"cost":2,' in text
