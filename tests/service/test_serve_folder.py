"""The service's folder: the configuration, reloading, restarts, and failures of the disk."""

import itertools
import random
import resource
import shutil
import signal
import socket
import subprocess
import threading
from http.client import HTTPException

import pytest
from PIL import Image
from rig import scene, wait_for


def test_an_empty_folder_gives_an_empty_service(service, nbclassify):
    service.folder.rmdir()
    state = service.start().get("state")
    assert (state["cameras"], state["watches"]) == ({}, {})
    assert service.request("GET", "/healthz").data == b"ok\n"
    assert b"<title>nbclassify" in service.request("GET", "/").data
    assert "being served already" in nbclassify("serve", service.folder, status=1).stderr


def test_the_plain_tool_loads_none_of_the_services_libraries(nbclassify):
    libraries = subprocess.check_output(["ldd", nbclassify.path], text=True)
    assert "libglib" in libraries and "soup" not in libraries and "mosquitto" not in libraries


@pytest.mark.parametrize("text, message", [
    ("[camera a]\nuri=a\nfps=fast", ':3: fps: "fast" is not a number'),
    ("[camera a]\nurl=a", ":2: [camera a] has no such key; it takes uri, fps"),
    ("[camera a]\nuri=a\n\n[watch b]\ncamera=c", ":5: there is no [camera c]"),
    ("[camera a]\nuri=a\n[camera a]", ":3: camera a is there already, in line 1"),
    ("[camera a]\nuri=a\n[watch b]\ncamera=a\npolygon=0 0 640 0 9 9", ':5: polygon: "640"'),
    ("[camera a]\nuri=me:hunter22@host/a", ":2: uri: write it as rtsp://"),
    ("[camera a]\nuri=rtsp:/me:hunter22@host/a", ":2: uri: write it as rtsp://"),
    ("[server]\npassword=hunter22", ":2: password: it is not a hash"),
    ("rtsp://me:hunter22@host", ":1: expected a [section]"),
])
def test_a_wrong_file_is_named_with_its_line(service, nbclassify, text, message):
    service.configure(text)
    errors = nbclassify("serve", service.folder, "--listen", "127.0.0.1:0", status=1).stderr
    assert f"nbclassify.conf{message}" in errors and "hunter22" not in errors


def test_a_file_is_read_as_people_save_it(service):
    text = '# Hof\r\n [Camera Tür] # Süd\r\nURI = "a #1.png"\r\nfps = 0,5  # genug\r\n'
    (service.folder / "nbclassify.conf").write_bytes(text.encode("utf-16"))
    camera = service.start().camera("Tür")
    assert (camera["uri"], camera["fps"]) == ("a #1.png", 0.5)


def test_edits_are_followed_and_a_wrong_one_changes_nothing(yard, config):
    yard.teach_gate()
    yard.configure(config + "hold=soon\n")
    wait_for(lambda: "nbclassify.conf:10: hold" in str(yard.get("state")["problem"]))
    assert "nbclassify.conf:10" in yard.post("watch", 400, name="gate", hold=1)["error"]
    yard.show(scene("open"))
    yard.expect("open")
    frames = yard.camera()["frames"]
    yard.configure("# Mine.\n" + config + "[watch twin]\ncamera=yard\n")
    wait_for(lambda: yard.watch("twin").get("kind"), "state")
    assert yard.camera()["frames"] >= frames and yard.get("state")["problem"] is None
    assert yard.request("DELETE", "/api/watch", name="twin").status == 200
    yard.post("watch", name="gate", hold=2)
    assert (yard.folder / "nbclassify.conf").read_text() == "# Mine.\n" + config + "hold=2\n"


def test_a_model_from_elsewhere_is_followed_and_a_broken_one_is_not(service, model, root, paint):
    shutil.copy(model, service.folder / "own.nbm")
    service.show(paint(["sss", "ggg", "ggg"]))
    service.start("[camera yard]\nuri=yard.png\nfps=20\n"
                  "[watch gate]\ncamera=yard\nmodel=own.nbm\npolygon=0 0 1 0 1 0.33 0 0.33\n")
    service.expect("sky")
    (service.folder / "own.nbm").write_text("broken")
    wait_for(lambda: "own.nbm" in str(service.watch()["problem"]))
    service.await_frames(2)
    service.expect("sky")
    shutil.copy(root / "models/landcover.nbm", service.folder / "own.nbm")
    wait_for(lambda: len(service.watch()["coverage"]), 10)
    assert service.watch()["problem"] is None


def test_the_old_model_outlasts_edits_while_its_file_is_broken(service, model, paint):
    shutil.copy(model, service.folder / "own.nbm")
    service.show(paint(["sss", "ggg", "ggg"]))
    service.start("[camera yard]\nuri=yard.png\nfps=20\n[watch gate]\ncamera=yard\nmodel=own.nbm\n")
    service.expect("grass")
    (service.folder / "own.nbm").write_text("broken")
    wait_for(lambda: "own.nbm" in str(service.watch()["problem"]))
    top = "0 0 1 0 1 0.33 0 0.33"
    for edit, state in [({"polygon": top}, "sky"), ({"kind": "coverage"}, "sky"),
                        ({"examples": "other"}, "sky"), ({"polygon": ""}, "grass")]:
        service.post("watch", name="gate", **edit)
        service.await_frames(2)
        assert service.watch()["state"] == state and "own.nbm" in service.watch()["problem"], edit


def test_sighup_reads_examples_that_were_moved_by_hand(yard):
    yard.teach_gate()
    (yard.folder / "examples/gate/closed").rename(yard.folder / "examples/gate/shut")
    (yard.folder / "examples/gate/shut/broken.jpg").write_text("no picture")
    yard.process.send_signal(signal.SIGHUP)
    yard.expect("shut")
    assert sum(bool(each["problem"])
               for each in yard.get("examples", watch="gate")["examples"]) == 1


def test_the_first_frame_after_a_restart_has_the_right_state(yard):
    yard.teach_gate()
    yard.post("watch", name="gate", **{"min-duration": 1000})
    since = yard.watch()["since"]
    yard.stop()
    yard.start().await_frames(1)
    assert (yard.watch()["state"], yard.watch()["since"]) == ("closed", since)
    assert len(yard.get("history")["history"]) == 1


def test_a_camera_that_hangs_leaves_the_others_alone(yard):
    yard.teach_gate()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for scheme in ["rtsp", "http"]:
            yard.post("camera", name=scheme, uri=f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/")
        yard.show(scene("open"))
        yard.expect("open")
        assert not yard.camera("rtsp")["online"]
        assert yard.request("DELETE", "/api/camera", name="rtsp").status == 200
        yard.stop()


def test_a_kill_at_any_moment_loses_nothing_that_was_acknowledged(yard):
    delays, holds, n_taught = random.Random(1), itertools.count(1), 0
    for _ in range(4):
        hold = yard.watch()["hold"]
        yard.post("teach", watches=["gate"], label="open")
        n_taught += 1
        threading.Timer(delays.uniform(0.02, 0.2), yard.process.kill).start()
        with pytest.raises((OSError, HTTPException)):
            for label in itertools.cycle(["open", "closed"]):
                yard.post("teach", watches=["gate"], label=label)
                n_taught += 1
                yard.post("watch", name="gate", hold=(wanted := next(holds)))
                hold = wanted
        yard.stop(signal.SIGKILL)
        yard.start().await_frames(1)
        assert yard.watch()["n_examples"] >= n_taught and yard.watch()["hold"] >= hold
    files = list((yard.folder / "examples").glob("*/*/[!.]*"))
    assert len(files) == yard.watch()["n_examples"] > 0
    for path in files:
        Image.open(path).load()


def test_a_full_disk_is_said_and_spoils_nothing(yard, config):
    yard.teach_gate()
    resource.prlimit(yard.process.pid, resource.RLIMIT_FSIZE, (50, resource.RLIM_INFINITY))
    assert "cannot write" in yard.post("teach", 500, watches=["gate"], label="ajar")["error"]
    assert "cannot write" in yard.post("watch", 500, name="gate", hold=3)["error"]
    yard.show(scene("open"))
    yard.expect("open")
    assert (yard.folder / "nbclassify.conf").read_text() == config
    assert [path.parent.name for path in sorted(yard.folder.glob("examples/*/*/*"))] == [
        "closed", "open"]
    wait_for(lambda: "gate.nbm" in str(yard.watch()["problem"]))
    resource.prlimit(yard.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_for(lambda: yard.watch()["problem"], None)
