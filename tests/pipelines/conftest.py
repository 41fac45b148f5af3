"""Servers on loopback, which the tests start and stop."""

import pathlib
import socket
import subprocess
import sys

import pytest


def stop(process):
    process.kill()
    process.communicate()


class Camera:
    """An RTSP server that shows one picture, and can go away and come back with another."""

    def __init__(self, picture_path):
        self.picture_path = picture_path
        self.port = 0
        self.process = None

    def start(self, image):
        image.save(self.picture_path)
        return self.serve(self.picture_path)

    def serve(self, path):
        script = pathlib.Path(__file__).with_name("rtsp_camera.py")
        self.process = subprocess.Popen([sys.executable, script, path, str(self.port)],
                                        stdout=subprocess.PIPE)
        self.port = int(self.process.stdout.readline())
        return f"rtsp://viewer:hunter2@127.0.0.1:{self.port}/yard"

    def stop(self):
        if self.process:
            stop(self.process)
        self.process = None


@pytest.fixture
def camera(tmp_path):
    camera = Camera(tmp_path / "camera.png")
    yield camera
    camera.stop()


@pytest.fixture
def watch(nbclassify, model):
    """Starts a run. Should it hang, a timeout ends it, and the test fails on what is missing."""
    processes = []

    def start(*arguments):
        limited = type(nbclassify)("timeout", "--kill-after=10", "90", *nbclassify.command)
        processes.append(limited.start("run", model, "--device", "cpu", *arguments))
        return processes[-1]

    yield start
    for process in processes:
        process.terminate()
        process.wait()


@pytest.fixture
def broker(tmp_path):
    """The options by which Mosquitto's clients reach a broker."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    process = subprocess.Popen(["env", "PATH=/usr/sbin:/usr/bin:/usr/local/sbin", "mosquitto", "-c",
                                tmp_path / "broker.conf"], stderr=subprocess.PIPE, text=True)
    assert any("running" in line for line in process.stderr)
    yield ["-h", "127.0.0.1", "-p", str(port)]
    stop(process)
