"""nbclassify run on a camera that is served over RTSP."""

import datetime
import json
import pathlib
import re
import signal
import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.slow


def read_until(process, label):
    found = [json.loads(process.stdout.readline())]
    while found[-1]["label"] != label:
        found.append(json.loads(process.stdout.readline()))
    return found


def test_a_run_outlives_the_camera_and_ends_on_ctrl_c(watch, camera, paint, frames_of, tmp_path):
    process = watch(camera.start(paint(["gggg"] * 3)), "--overlay", tmp_path / "out.mp4",
                    "--stats", tmp_path / "stats.json")
    found = read_until(process, "grass")
    camera.stop()
    camera.start(paint(["ssss"] * 3))
    found += read_until(process, "sky")
    process.send_signal(signal.SIGINT)
    found += map(json.loads, process.stdout)
    messages = process.stderr.read()

    assert process.wait() == 0
    assert "reconnecting" in messages and "hunter2" not in messages + json.dumps(found)
    assert found[0]["source"].endswith(f"127.0.0.1:{camera.port}/yard")
    assert [r["frame"] for r in found] == list(range(len(found)))
    assert [r["pts"] for r in found] == sorted(r["pts"] for r in found)
    taken = datetime.datetime.strptime(found[-1]["utc"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert abs(datetime.datetime.now(datetime.timezone.utc) - taken).total_seconds() < 300
    assert len(frames_of(tmp_path / "out.mp4")) == len(found)
    assert json.loads((tmp_path / "stats.json").read_text())["frames"] == len(found)


def test_a_camera_that_falls_silent_is_connected_to_again(watch, camera, paint):
    process = watch(camera.start(paint(["gggg"] * 3)))
    read_until(process, "grass")
    camera.process.send_signal(signal.SIGSTOP)
    assert "reconnecting" in process.stderr.readline()
    camera.stop()
    camera.start(paint(["ssss"] * 3))
    assert read_until(process, "sky")[-1]["frame"] > 0


def test_a_camera_that_stays_away_is_given_up_when_asked(watch, camera, paint):
    process = watch(camera.start(paint(["gggg"] * 3)), "--reconnect", "1")
    read_until(process, "grass")
    camera.stop()
    messages = process.communicate()[1]
    assert process.returncode == 1 and "hunter2" not in messages


def test_a_wrong_password_fails_at_once_and_is_not_shown(nbclassify, model, camera, paint):
    uri = camera.start(paint(["gggg"] * 3)).replace("hunter2", "mistyped")
    messages = nbclassify("run", model, uri, status=1).stderr
    assert "/yard" in messages and "mistyped" not in messages


def test_a_recording_is_read_once(watch, camera, paint, film, tmp_path):
    process = watch(camera.serve(film(tmp_path / "a.mkv", [paint(["gggg"] * 3)] * 20)))
    records, messages = process.communicate()
    assert "reconnecting" not in messages and process.returncode == 0
    assert 0 < len(records.splitlines()) <= 20


def test_a_recording_that_breaks_off_is_an_error(watch, camera, paint, film, tmp_path):
    process = watch(camera.serve(film(tmp_path / "a.mkv", [paint(["gg"])] * 600)))
    read_until(process, "grass")
    camera.stop()
    messages = process.communicate()[1]
    assert process.returncode == 1 and "/yard: " in messages


def holdings(process):
    """Resident kilobytes, threads and descriptors of the run that `watch` started."""
    [pid] = subprocess.check_output(["pgrep", "-P", str(process.pid)], text=True).split()
    own = pathlib.Path("/proc", pid)
    resident = re.search(r"VmRSS:\s*(\d+)", (own / "status").read_text())[1]
    return int(resident), len(list((own / "task").iterdir())), len(list((own / "fd").iterdir()))


def test_nothing_piles_up_as_a_camera_comes_and_goes(watch, camera, paint, monkeypatch):
    # What malloc keeps for each new thread, and of freed frames, swings by 10 MB.
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")
    looks = [("grass", paint(["g" * 20] * 15)), ("sky", paint(["s" * 20] * 15))]
    process = watch(camera.start(looks[0][1]), "--n-threads", 1)
    held = []
    for turn in range(12):
        read_until(process, looks[turn % 2][0])
        held.append(holdings(process))
        camera.stop()
        camera.start(looks[1 - turn % 2][1])
    kilobytes, threads, descriptors = np.min(held[8:], axis=0) - np.max(held[1:4], axis=0)
    assert kilobytes < 4096 and threads <= 0 and descriptors <= 0, held
