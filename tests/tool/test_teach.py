"""nbclassify teach, in a real window with a real mouse."""

import csv
import json
import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab

SCENE = ["ggrr", "ggrr", "ggrr"]
TILE = 160  # So the picture is 640x480, which the window shows as it is, at the screen's corner.
GRASS, ROAD = (0x3f, 0xcf, 0x4a), (0x9a, 0x5c, 0xf5)
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}


class Screen:
    def __init__(self, display, server):
        self.server = server
        self.display = display
        self.env = {**os.environ, "DISPLAY": display}

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.env, check=True)

    def drag(self, x0, y0, x1, y1):
        self.do("mousemove", x0, y0, "mousedown", 1, "mousemove", x1, y1, "mouseup", 1)

    def wait_for(self, x, y, colour, tolerance=20):
        deadline = time.monotonic() + 30
        while True:
            patch = ImageGrab.grab((x, y, x + 8, y + 8), xdisplay=self.display).convert("RGB")
            seen = np.mean(patch, axis=(0, 1))
            if np.abs(seen - colour).max() <= tolerance:
                return
            assert time.monotonic() < deadline, f"{x},{y} is {seen}, not {colour}"
            time.sleep(0.05)


@pytest.fixture
def screen():
    if not shutil.which("Xvfb") or not shutil.which("xdotool"):
        pytest.skip("Xvfb and xdotool are not installed")
    # Or the server would reset after each look at the screen, and refuse whoever came next.
    command = "Xvfb -displayfd 1 -noreset -nolisten tcp -screen 0 1600x1000x24".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Screen(":" + server.stdout.readline().strip(), server)
        finally:
            server.terminate()


@pytest.fixture
def teach(nbclassify, screen):
    """Starts the tool, and waits until the plain or painted road is on the screen."""
    started = []

    def start(*arguments, road=(120, 120, 120)):
        started.append(nbclassify.start("teach", *arguments, "--classes", "grass,road", "--opacity",
                                        1, "--device", "cpu", env=screen.env))
        screen.wait_for(600, 300, road)
        screen.do("mousemove", 300, 200)
        return started[-1]

    yield start
    for process in started:
        process.kill()
        print(process.communicate()[1])


def teach_both(screen, key="2"):
    screen.drag(20, 150, 280, 380)
    screen.wait_for(600, 300, GRASS)
    screen.do("key", key)
    screen.drag(560, 380, 350, 20)
    screen.wait_for(600, 300, ROAD)


def finish(process):
    messages = process.communicate(timeout=60)[1]
    assert process.returncode == 0, messages
    return messages


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_drags_on_a_video_make_a_model_and_a_regions_file(
        nbclassify, teach, screen, paint, film, tmp_path):
    video = film(tmp_path / "yard.mkv", [paint(SCENE, TILE)] * 3)
    model, examples = tmp_path / "yard.nbm", tmp_path / "yard.examples.csv"
    process = teach(video, "-o", model)
    teach_both(screen, key="KP_2")
    screen.do("key", "space", "key", "u")
    screen.wait_for(600, 300, GRASS)
    screen.drag(350, 20, 560, 380)
    screen.wait_for(600, 300, ROAD)
    screen.do("key", "q")
    assert "saved" in finish(process)

    assert [list(row.values())[:5] for row in rows_of(examples)] == [
        ["grass", "20", "150", "260", "230"], ["road", "350", "20", "210", "360"]]
    nbclassify("train", video, "--regions", examples, "-o", tmp_path / "trained.nbm")
    for each in model, tmp_path / "trained.nbm":
        record = json.loads(nbclassify("run", each, video).stdout.splitlines()[0])
        assert record["coverage"]["road"] == pytest.approx(0.5, abs=0.02)

    before = model.stat().st_mtime_ns
    screen.wait_for(600, 300, (0, 0, 0))
    process = teach(video, "-o", model, road=ROAD)
    screen.do("key", "q")
    assert "nothing new" in finish(process)
    assert model.stat().st_mtime_ns == before


@pytest.mark.slow
def test_an_interrupt_saves_what_was_taught_on_a_large_still(teach, screen, paint, tmp_path):
    paint(SCENE, 600).save(tmp_path / "yard.jpg")
    process = teach(tmp_path / "yard.jpg", "-o", tmp_path / "yard.nbm")
    screen.drag(100, 300, 400, 600)
    screen.wait_for(900, 300, GRASS)
    process.send_signal(signal.SIGINT)
    finish(process)
    assert [list(row.values()) for row in rows_of(tmp_path / "yard.examples.csv")] == [
        ["grass", "200", "600", "600", "600", "0", "yard.jpg"]]
    assert (tmp_path / "yard.nbm").exists()


@pytest.mark.slow
def test_a_lesson_over_two_clips_outlives_a_hangup_and_the_display(
        nbclassify, teach, screen, paint, film, tmp_path):
    clips = [film(tmp_path / name, [paint(SCENE, TILE)] * 3) for name in ("a.mkv", "b.mkv")]
    model, examples = tmp_path / "yard.nbm", tmp_path / "yard.examples.csv"
    process = teach(clips[0], "-o", model)
    screen.drag(20, 150, 280, 380)
    screen.wait_for(600, 300, GRASS)
    process.send_signal(signal.SIGHUP)
    assert "saved" in finish(process)

    screen.wait_for(600, 300, (0, 0, 0))
    process = teach(clips[1], "-o", model, road=GRASS)
    screen.do("key", "2")
    screen.drag(560, 380, 350, 20)
    screen.wait_for(600, 300, ROAD)
    assert any("road" in nbclassify("info", model).stdout for _ in range(300))
    screen.server.terminate()
    process.communicate(timeout=60)
    assert [(row["label"], row["file"]) for row in rows_of(examples)] == [
        ("grass", "a.mkv"), ("road", "b.mkv")]
    nbclassify("train", *clips, "--regions", examples, "-o", tmp_path / "trained.nbm")


@pytest.mark.slow
def test_examples_in_a_folder_name_their_images(nbclassify, teach, screen, paint, tmp_path):
    folder = tmp_path / "images"
    folder.mkdir()
    for name in "ab":
        paint(SCENE, TILE).save(folder / f"{name}.png")
    examples = tmp_path / "marks.csv"
    process = teach(folder, "-o", tmp_path / "yard.nbm", "--examples", examples)
    teach_both(screen)
    screen.do("key", "q")
    finish(process)
    assert {row["file"] for row in rows_of(examples)} <= {"a.png", "b.png"}
    nbclassify("train", folder, "--regions", examples, "-o", tmp_path / "trained.nbm")


def test_without_a_display_it_says_so(nbclassify, paint, tmp_path):
    paint(SCENE).save(tmp_path / "yard.png")
    done = nbclassify("teach", tmp_path / "yard.png", "-o", tmp_path / "yard.nbm", status=1,
                      env=NO_DISPLAY)
    assert "display" in done.stderr
    assert os.listdir(tmp_path) == ["yard.png"]


@pytest.mark.parametrize("arguments, status, complaint", [
    ("yard.png", 2, "-o MODEL"),
    ("yard.png -o yard.png", 2, "yard.png is an input"),
    ("yard.png -o yard.nbm --tile-size 20", 2, "multiple of 8"),
    ("yard.png -o yard.nbm --features colour", 2, "colour"),
    ("yard.png -o yard.nbm --classes grass,unknown", 2, "unknown"),
    ("yard.png -o nowhere/yard.nbm", 1, "nowhere/yard.nbm"),
    ("missing.png -o yard.nbm", 1, "missing.png"),
])
def test_wrong_calls_are_refused_before_a_window_opens(
        nbclassify, paint, tmp_path, arguments, status, complaint):
    paint(SCENE).save(tmp_path / "yard.png")
    done = nbclassify("teach", *arguments.split(), status=status, cwd=tmp_path, env=NO_DISPLAY)
    assert complaint in done.stderr
