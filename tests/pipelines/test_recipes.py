"""Runs each recipe in pipelines/ as its opening comment says."""

import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw

pytestmark = pytest.mark.slow


@pytest.fixture
def recipe(nbclassify, root, tmp_path):
    def run(name, *arguments, **options):
        program = type(nbclassify)(root / "pipelines" / name)
        return program(*arguments, cwd=tmp_path, env={"PARALLEL_HOME": str(tmp_path)},
                       **options)

    return run


def test_a_recipe_without_arguments_shows_its_usage(recipe):
    assert recipe("record-when", status=2).stderr.startswith("usage: record-when MODEL CLASS")


def test_live_camera_draws_on_the_stream(recipe, camera, model, paint, tmp_path):
    picture = paint(["rrrrrrrr"] * 6)
    odd_name = shutil.copy(model, tmp_path / 'a "b" ! c\\d.nbm')
    recipe("live-camera", odd_name, camera.start(picture),
           "pngenc", "snapshot=true", "!", "filesink", "location=shown.png")
    shown = np.asarray(Image.open(tmp_path / "shown.png").convert("RGB")).astype(int)
    assert abs(shown - np.asarray(picture)).mean() > 5


def test_parking_bays_reports_each_change(recipe, paint, film, tmp_path):
    def corners(bay):
        return [(40 + 70 * bay, 20), (100 + 70 * bay, 20), (80 + 70 * bay, 120),
                (20 + 70 * bay, 120)]

    def car_park(taken, seed):
        image = paint(["rrrrrrrr"] * 4, seed=seed)
        for bay in taken:
            (left, top), (right, _), _, (_, bottom) = corners(bay)
            ImageDraw.Draw(image).polygon(
                [(left + 6, top + 10), (right - 10, top + 10), (right - 26, bottom - 10),
                 (left - 10, bottom - 10)], fill=(150 + seed * 7 % 50, 30, 40))
        return image

    def polygon(bay):
        return " ".join(f"{x} {y}" for x, y in corners(bay))

    taught = [{0}, {1}, {2}, {0, 1}, {1, 2}, {0, 2}]
    film(tmp_path / "taught.mkv", [car_park(taken, seed) for seed, taken in enumerate(taught)])
    (tmp_path / "examples.csv").write_text("frame,label,polygon\n" + "".join(
        f"{frame},{'taken' if bay in taken else 'free'},{polygon(bay)}\n"
        for frame, taken in enumerate(taught) for bay in range(3)))
    (tmp_path / "bays.csv").write_text("name,polygon\n" + "".join(
        f"A{bay},{polygon(bay)}\n" for bay in range(3)))
    film(tmp_path / "day.mkv", [car_park({0} if n < 10 else {0, 2}, 10 + n) for n in range(30)])

    done = recipe("parking-bays", "taught.mkv", "examples.csv", "bays.csv", "day.mkv")
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [row["label"] for row in rows] == ["taken", "free", "free", "taken", "free", "taken"]
    assert [row["region"] for row in rows] == ["A0", "A1", "A2"] * 2
    assert 10 <= int(rows[-1]["frame"]) < 25


def test_defect_alarm_rings_while_a_patch_is_there(recipe, paint, film, tmp_path):
    clean, patched = ["rrrrrrrr"] * 6, ["rrrrrrrr"] * 3 + ["rrssssrr"] * 3
    film(tmp_path / "good.mkv", [paint(clean, seed=n) for n in range(30)])
    film(tmp_path / "line.mkv", [paint(patched if 10 <= n < 20 else clean, seed=50 + n)
                                 for n in range(35)])
    lines = [line.split() for line in recipe("defect-alarm", "good.mkv", "line.mkv", "0.15",
                                             "--features", "detail").stdout.splitlines()]
    assert [state for state, _ in lines] == ["clear", "ALARM", "clear"]
    assert [float(start) for _, start in lines] == [0, 1, 2]


def test_defect_alarm_watches_each_zone(recipe, paint, film, tmp_path):
    (tmp_path / "zones.csv").write_text("name,x,y,w,h\nleft,0,0,64,64\nright,192,0,64,64\n")
    film(tmp_path / "good.mkv", [paint(["rrrrrrrr"] * 2, seed=n) for n in range(20)])
    film(tmp_path / "line.mkv", [paint(["rrrrrrrr" if n < 10 else "rrrrrrrg"] * 2, seed=50 + n)
                                 for n in range(20)])
    done = recipe("defect-alarm", "good.mkv", "line.mkv", "--zones", "zones.csv")
    assert "40 good" in done.stderr
    assert sorted(done.stdout.splitlines()) == ["ALARM 1 right", "clear 0 left", "clear 0 right"]


def test_defect_alarm_judges_each_picture_of_a_folder(recipe, paint, film, tmp_path):
    film(tmp_path / "good.mkv", [paint(["rrrrrrrr"] * 6, seed=n) for n in range(30)])
    (tmp_path / "parts").mkdir()
    film(tmp_path / "parts/a, b.mkv", [paint([row] * 6) for row in ("rrssssrr", "rrrrrrrr")])
    film(tmp_path / "parts/c.mkv", [paint(["rrrrrrrr"] * 6)])
    paint(["rrssssrr"] * 6).save(tmp_path / "parts/d.png")
    done = recipe("defect-alarm", "good.mkv", "parts", "--features", "detail")
    assert done.stdout.splitlines() == [
        "ALARM parts/a, b.mkv", "clear parts/c.mkv", "ALARM parts/d.png"]


def test_record_when_keeps_only_the_frames_around_the_class(recipe, model, paint, film, frames_of,
                                                            tmp_path):
    film(tmp_path / "in.mkv", [paint(["ss" if 20 <= n < 30 else "gg", "gg"], seed=n)
                               for n in range(60)])
    recipe("record-when", model, "sky", "in.mkv", "out.mkv")
    with_sky = list(frames_of(tmp_path / "out.mkv")[:, :32, :, 2].mean((1, 2)) > 150)
    assert with_sky[:10] == [True] * 10 and not any(with_sky[10:]) and 19 <= len(with_sky) <= 21


def test_replace_class_shows_a_picture_or_a_blur(recipe, model, paint, film, frames_of, tmp_path):
    scene = paint(["ggggrrrr"] * 6)
    film(tmp_path / "in.mkv", [scene] * 25)
    Image.new("RGB", (50, 70), (220, 20, 200)).save(tmp_path / "a ! b.png")
    recipe("replace-class", model, "grass", "in.mkv", "replaced.mkv", "a ! b.png")
    recipe("replace-class", model, "grass", "in.mkv", "blurred.mkv")
    replaced, blurred = (frames_of(tmp_path / f"{name}.mkv").astype(int)
                         for name in ("replaced", "blurred"))
    assert len(replaced) == len(blurred) == 25
    assert abs(replaced[:, :, :120] - (220, 20, 200)).mean() < 8
    assert blurred[:, :, :100, 1].std() < np.asarray(scene)[:, :100, 1].std() / 3
    for frames in replaced, blurred:
        assert abs(frames[:, :, 136:] - np.asarray(scene)[:, 136:]).mean() < 5


def test_to_mqtt_publishes_each_change(recipe, broker, model, paint, film, tmp_path):
    film(tmp_path / "in.mkv", [paint(["gg" if n < 10 else "ss"], seed=n) for n in range(30)])
    # The broker keeps this client's messages until it comes back for them.
    subscribe = ["mosquitto_sub", *broker, "-t", "yard/labels", "-q", "1", "-c", "-i", "test"]
    subprocess.run([*subscribe, "-E"], check=True, timeout=60)
    (tmp_path / "zones.csv").write_text("name,x,y,width,height\ngate,0,0,32,32\n")
    recipe("to-mqtt", model, "in.mkv", *broker, "--zones", "zones.csv", "-t", "yard/labels")
    lines = subprocess.check_output([*subscribe, "-C", "2", "-W", "30"]).splitlines()
    assert [json.loads(line)["regions"][0]["label"] for line in lines] == ["grass", "sky"]


def test_land_cover_maps_a_mosaic_of_satellite_scenes(recipe, data, tmp_path):
    mosaic = Image.new("RGB", (1280, 1280))
    for half, name in enumerate(["Forest", "SeaLake"]):
        for n, path in enumerate(sorted((data / "eurosat/test" / name).iterdir())[:200]):
            mosaic.paste(Image.open(path), (n % 20 * 64, (half * 10 + n // 20) * 64))
    mosaic.save(tmp_path / "scene.tif")

    [row] = csv.DictReader(recipe("land-cover", "scene.tif", "out").stdout.splitlines())
    assert 0.4 < float(row["Forest"]) < 0.6 and 0.4 < float(row["SeaLake"]) < 0.6
    assert Image.open(tmp_path / "out/maps/scene.png").size == mosaic.size
    assert Image.open(tmp_path / "out/overlays/scene.tif").size == mosaic.size


def test_land_cover_takes_another_model(recipe, model, paint, tmp_path):
    paint(["gggr"]).save(tmp_path / "field.png")
    [row] = csv.DictReader(recipe("land-cover", "field.png", "out", model).stdout.splitlines())
    assert (float(row["grass"]), float(row["road"])) == (0.75, 0.25)


def test_archive_run_does_only_what_is_missing(recipe, model, paint, film, tmp_path):
    (tmp_path / "the archive/may").mkdir(parents=True)
    names = {"a.mkv": "grass", "may/it's $(b) {}.mkv": "sky"}
    for name, label in names.items():
        film(tmp_path / "the archive" / name, [paint([label[0] * 2])] * 3)
    (tmp_path / "the archive/bad.mp4").write_text("not a video")

    recipe("archive-run", model, "the archive", "results", status=1)
    for name, label in names.items():
        lines = (tmp_path / f"results/{name}.jsonl").read_text().splitlines()
        assert [json.loads(line)["label"] for line in lines] == [label] * 3
    assert not (tmp_path / "results/bad.mp4.jsonl").exists()

    (tmp_path / "the archive/bad.mp4").unlink()
    (tmp_path / "results/a.mkv.jsonl").write_text("done before")
    recipe("archive-run", model, "the archive", "results")
    assert (tmp_path / "results/a.mkv.jsonl").read_text() == "done before"


def test_archive_run_takes_the_options_of_run(recipe, model, paint, film, tmp_path):
    (tmp_path / "archive").mkdir()
    film(tmp_path / "archive/a.mkv", [paint(["gs"])] * 20)
    (tmp_path / "it's {} $(z).csv").write_text("name,x,y,width,height\ngate,32,0,32,32\n")
    recipe("archive-run", model, "archive", "results", "--zones=it's {} $(z).csv", "--jobs", "1",
           "--fps", "1", "--probabilities")
    found = map(json.loads, (tmp_path / "results/a.mkv.jsonl").read_text().splitlines())
    assert [(r["frame"], r["regions"][0]["label"]) for r in found] == [(0, "sky"), (10, "sky")]


def test_archive_train_joins_shards_with_different_classes(recipe, nbclassify, class_folders,
                                                           tmp_path):
    for shard, name in [("one", "grass"), ("one", "road"), ("no. two", "sky")]:
        shutil.copytree(class_folders / name, tmp_path / "shards" / shard / name)
    recipe("archive-train", "shards", "all.nbm")
    report = json.loads(nbclassify("eval", tmp_path / "all.nbm", class_folders, "--json").stdout)
    assert report["classes"] == ["grass", "road", "sky"] and report["accuracy"] > 0.95


def test_the_demo_labels_the_street(recipe, vtest, tmp_path):
    printed = recipe("demo", "out").stdout
    assert re.search(r"grass: \d.*Speed: \d.*cpu: \d.*opencl:0: \d", printed, re.S)
    with_network, without = re.search(r"at dusk: (\d+)% with the network, (\d+)%", printed).groups()
    assert int(with_network) > max(95, int(without))
    assert Image.open(tmp_path / "out/still.png").size == (768, 576)
    assert Image.open(tmp_path / "out/dusk.png").size == (2 * 768, 576)
    video = subprocess.check_output(["ffprobe", "-v", "error", "-of", "csv=p=0", "-show_entries",
                                     "stream=codec_name,pix_fmt,nb_frames",
                                     tmp_path / "out/overlay.mp4"], text=True)
    assert video.strip() == "h264,yuv420p,795"

    # Places in a frame that demo-regions.csv does not use.
    record = json.loads((tmp_path / "out/results.jsonl").read_text().splitlines()[750])
    labels = np.array(record["tiles"]["labels"]).reshape(36, 48)
    places = {"building": [(400, 60), (40, 20)], "grass": [(200, 450), (300, 130)],
              "road": [(600, 350), (100, 215)], "person": [(255, 245), (655, 255), (385, 210)]}
    for name, points in places.items():
        assert {record["classes"][labels[y // 16, x // 16]] for x, y in points} == {name}
