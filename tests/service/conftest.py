"""Fixtures for the tests of `nbclassify serve`."""

import pytest
from rig import GATE, Broker, MjpegCamera, RtspCamera, Service, scene

YARD = f"""[camera yard]
uri=yard.png
fps=20

[watch gate]
camera=yard
polygon={GATE}
classes=open;closed
min-duration=0
"""


@pytest.fixture
def service(nbclassify, tmp_path, monkeypatch):
    """Not yet started. It must end cleanly."""
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    service = Service(nbclassify.path, tmp_path / "dir")
    yield service
    service.stop()


@pytest.fixture
def config():
    return YARD


@pytest.fixture
def yard(service, config):
    """Running, with a camera and a watch on the gate that has not been taught."""
    service.show(scene())
    service.start(config).await_frames(1)
    return service


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path).start()
    yield broker
    broker.stop()


@pytest.fixture
def mjpeg():
    camera = MjpegCamera(scene)
    yield camera
    camera.stop()


@pytest.fixture
def rtsp(tmp_path):
    camera = RtspCamera(tmp_path)
    yield camera
    camera.stop()
