"""Teaching the three kinds of watch, review, and the history."""

import io
import json
import signal

import numpy as np
import pytest
from PIL import Image, ImageDraw
from rig import LAWN, scene, wait_for

OCTETS = {"Content-Type": "application/octet-stream"}


def examples(service, album="examples", name="gate"):
    return service.get("examples", watch=name)[album]


def mean_of(service, **query):
    return np.asarray(Image.open(io.BytesIO(service.get("picture", **query)))).mean()


def test_two_clicks_teach_a_state_and_the_history_keeps_each_change(yard):
    assert yard.watch()["state"] is None and yard.camera()["online"]
    yard.teach_gate()
    yard.show(scene("open"))
    yard.expect("open")
    (yard.folder / "yard.png").unlink()
    yard.expect(None)
    assert not yard.camera()["online"] and "yard.png" in yard.camera()["problem"]
    history = yard.get("history")["history"]
    assert [change["state"] for change in history] == [None, "open", "closed"]
    assert mean_of(yard, picture=history[1]["picture"]) < mean_of(yard,
                                                                  picture=history[2]["picture"])


def test_a_state_must_last_to_count(yard):
    yard.teach_gate()
    yard.post("watch", name="gate", **{"min-duration": 1000})
    yard.show(scene("open"))
    assert yard.get("view", camera="yard")["watches"]["gate"]["label"] == "open"
    assert yard.watch()["state"] == "closed"


def test_what_is_taught_is_the_picture_that_was_seen(yard):
    seen = yard.get("view", camera="yard")["picture"]
    yard.show(scene(light=0.2))
    yard.post("teach", watches=["gate"], label="closed", picture=seen)
    assert mean_of(yard, picture=examples(yard)[0]["picture"]) > 100
    assert "no longer" in yard.post("teach", 404, watches=["gate"], label="a", picture=7)["error"]


def test_dusk_is_not_known_until_it_is_labelled_in_review(yard):
    yard.teach_gate()
    before = {moment["picture"] for moment in examples(yard, "review")}
    yard.show(scene("open", light=0.25))
    yard.expect(None)
    for _ in range(3):
        yard.show(scene("open", light=0.25))
    [moment] = [each for each in examples(yard, "review") if each["picture"] not in before]
    assert moment["reason"] == "unfamiliar"
    yard.post("label", watch="gate", pictures=[moment["picture"]], label="open")
    yard.expect("open")
    assert {each["picture"] for each in examples(yard, "review")} <= before


def test_the_model_follows_relabelling_and_deleting(yard):
    yard.teach_gate()
    closed, opened = (example["picture"] for example in examples(yard))
    yard.post("label", watch="gate", pictures=[closed], label="shut")
    yard.expect("shut")
    assert sorted(path.name for path in (yard.folder / "examples/gate").iterdir()) == ["open",
                                                                                       "shut"]
    assert yard.post("discard", watch="gate", pictures=[opened, closed])["missing"] == 1
    yard.expect(None)
    assert not yard.watch()["ready"]


def test_many_pictures_are_labelled_at_once(yard):
    for _ in range(3):
        yard.post("teach", watches=["gate"], label="open")
    pictures = [example["picture"] for example in examples(yard)]
    yard.post("label", watch="gate", pictures=pictures[:1], label="shut")
    pictures = [example["picture"] for example in examples(yard)]
    assert yard.post("label", watch="gate", pictures=pictures * 2, label="shut")["missing"] == 3
    assert [path.parent.name for path in yard.folder.glob("examples/gate/*/*")] == ["shut"] * 3


def test_it_is_checked_only_on_other_hours(yard):
    for state in ["open", "closed"] * 2:
        yard.teach(scene(state), state, taken="2024-05-01 10:15 UTC")
    yard.expect("closed")
    assert examples(yard, "checked") == []
    for state in ["open", "closed"]:
        yard.teach(scene(state), state, taken="2024-05-01 12:00 UTC")
    yard.expect("closed")
    assert examples(yard, "checked") == [{"label": label, "samples": 3, "right": 3}
                                         for label in ["closed", "open"]]


def test_train_reads_the_examples_and_run_takes_the_downloads(yard, nbclassify, tmp_path):
    yard.teach_gate()
    nbclassify("train", yard.folder / "examples/gate", "--scope", "whole", "--device", "cpu", "-o",
               tmp_path / "own.nbm")
    (tmp_path / "gate.nbm").write_bytes(yard.get("model", watch="gate"))
    (tmp_path / "zones.csv").write_bytes(yard.get("zones", watch="gate"))
    for state in ["open", "closed"]:
        scene(state).save(tmp_path / "frame.png")
        record = json.loads(nbclassify("run", "gate.nbm", "frame.png", "--zones", "zones.csv",
                                       "--device", "cpu", cwd=tmp_path).stdout)
        assert [(each["name"], each["label"]) for each in record["regions"]] == [("gate", state)]


def test_coverage_is_painted(yard, nbclassify, tmp_path):
    yard.post("watch", name="view", camera="yard", kind="coverage")
    yard.post("watch", name="lawn", camera="yard", kind="coverage", polygon=LAWN, examples="view")
    mask = np.zeros((240, 320), np.uint8)
    mask[0:64], mask[128:224, 0:80] = 1, 2
    query = {"watch": "view", "classes": "sky;2 lawns",
             "picture": yard.post("hold", camera="yard")["picture"]}
    assert yard.request("POST", "/api/mask", b"short", OCTETS, **query).status == 400
    query["picture"] = json.loads(yard.request("POST", "/api/mask", mask.tobytes(), OCTETS,
                                               **query).data)["picture"]
    yard.expect("2 lawns", "lawn")
    assert yard.watch("lawn")["coverage"]["2 lawns"] > 0.95
    assert 0.3 < yard.watch("view")["coverage"]["sky"] < 0.7
    swapped = yard.get("mask", **{**query, "classes": "2 lawns;sky"})
    assert swapped == np.array([0, 2, 1], np.uint8)[mask].tobytes()
    assert yard.request("POST", "/api/mask", swapped, OCTETS, **query).status == 200
    yard.expect("sky", "lawn")
    assert yard.watch("lawn")["n_examples"] == 1
    done = nbclassify("train", "images", "--masks", "masks", "--classes", "classes.json",
                      "--device",
                      "cpu", "-o", tmp_path / "own.nbm", cwd=yard.folder / "examples/view")
    assert "2 lawns" in done.stderr


def test_an_anomaly_is_what_was_not_shown_as_normal(yard):
    yard.post("watch", name="lawn", camera="yard", kind="anomaly", polygon=LAWN,
              **{"min-duration": 0})
    for _ in range(3):
        yard.teach(scene(), name="lawn")
    yard.show(scene("open"))
    yard.expect("OFF", "lawn")
    yard.show(scene(box=True))
    yard.expect("ON", "lawn")
    assert yard.watch("lawn")["anomaly"] > 1
    wait_for(lambda: examples(yard, "review", "lawn")[0]["guess"], "ON")
    yard.post("label", watch="lawn", pictures=[examples(yard, "review", "lawn")[0]["picture"]])
    yard.expect("OFF", "lawn")


def test_a_state_that_only_light_or_colour_tells(yard):
    def lamp(colour):
        image = scene()
        ImageDraw.Draw(image).ellipse((140, 100, 180, 140), colour)
        return image

    colours = {"red": (220, 30, 30), "green": (30, 200, 60), "off": (50, 50, 50)}
    for label, colour in colours.items():
        yard.teach(lamp(colour), label)
    for label, colour in colours.items():
        yard.show(lamp(colour))
        yard.expect(label)


def test_review_is_bounded(service, config):
    folder = service.folder / "review/gate/new"
    folder.mkdir(parents=True)
    for number in range(200):
        Image.new("L", (16, 16), number).save(folder / f"20240501T100000.{number:06}Z.jpg")
    service.show(scene())
    service.start(config)
    wait_for(lambda: examples(service, "review")[0]["time"] > 1714557600)
    assert len(list(folder.iterdir())) == 200


@pytest.mark.parametrize("uri", ["clip.mkv", "frames"])
def test_any_place_in_a_recording_can_be_held(service, film, uri):
    images = [Image.new("RGB", (64, 64), (10 * n,) * 3) for n in range(20)]
    film(service.folder / "clip.mkv", images)
    (service.folder / "frames").mkdir()
    for number, image in enumerate(images):
        image.save(service.folder / f"frames/{number:02}.png")
    service.start(f"[camera yard]\nuri={uri}\n").await_frames(1)
    for position, grey in [(0.77, 150), (0, 0), (1, 190)]:
        held = service.post("hold", camera="yard", position=position)
        assert mean_of(service, picture=held["picture"]) == pytest.approx(grey, abs=4)


def test_a_deleted_class_leaves_no_model_for_a_restart(yard):
    yard.teach_gate()
    assert (yard.folder / "models/gate.nbm").exists()
    yard.post("discard", watch="gate", pictures=[examples(yard)[0]["picture"]])
    yard.expect(None)
    assert not (yard.folder / "models/gate.nbm").exists()


def test_examples_keep_their_numbers_when_they_are_read_again(yard):
    yard.teach_gate()
    before = {example["picture"] for example in examples(yard)}
    scene().save(yard.folder / "examples/gate/closed/own.png")
    yard.process.send_signal(signal.SIGHUP)
    wait_for(lambda: len(examples(yard)), 3)
    assert before < {example["picture"] for example in examples(yard)}
    assert all(mean_of(yard, picture=picture) > 50 for picture in before)


def test_paintings_are_no_states(yard):
    yard.post("watch", name="view", camera="yard", kind="coverage")
    assert yard.request("POST", "/api/mask", bytes([1]) * (320 * 240), OCTETS, watch="view",
                        classes="sky", picture=yard.post("hold", camera="yard")["picture"]
                        ).status == 200
    yard.post("watch", name="view", kind="state")
    assert examples(yard, name="view") == []
    yard.post("watch", name="view", kind="coverage")
    assert len(examples(yard, name="view")) == 1


def test_an_anomaly_watch_counts_the_normal_pictures_that_would_alarm(yard):
    yard.post("watch", name="lawn", camera="yard", kind="anomaly", polygon=LAWN)
    for box in [False] * 5 + [True]:
        yard.teach(scene(box=box), name="lawn")
    yard.expect("OFF", "lawn")
    assert examples(yard, "checked", "lawn") == [{"label": "normal", "samples": 6, "right": 5}]
