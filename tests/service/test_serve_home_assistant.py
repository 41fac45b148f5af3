"""A real Home Assistant finds the watches and follows them. NBCLASSIFY_HOME_ASSISTANT names a
Python that has it; `tests/bench/run home-assistant` installs one."""

import json
import os
import pathlib
import subprocess

import numpy as np
import pytest
from rig import LAWN, scene, wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def entities(broker, tmp_path):
    """Home Assistant may complain of nothing."""
    python = os.environ.get("NBCLASSIFY_HOME_ASSISTANT")
    if not python:
        pytest.skip("NBCLASSIFY_HOME_ASSISTANT is not set")
    script = pathlib.Path(__file__).with_name("home_assistant.py")
    with open(tmp_path / "home.log", "w+") as log:
        with subprocess.Popen([python, script, tmp_path, str(broker.port)], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=log, text=True) as home:
            def ask():
                print(file=home.stdin, flush=True)
                return json.loads(home.stdout.readline() or pytest.fail(open(log.name).read()))

            assert ask() == {}
            yield ask
        log.seek(0)
        assert [line for line in log if "homeassistant.components" in line] == []


def test_entities_are_found_followed_and_lost(entities, yard, broker):
    def expect(**states):
        wait_for(lambda: {name: found["state"] for entity, found in entities().items()
                          if (name := entity.split(".")[1]) in states}, states)

    yard.post("mqtt", url=broker.url)
    yard.post("watch", name="lawn", camera="yard", kind="anomaly", polygon=LAWN)
    yard.post("watch", name="view", camera="yard", kind="coverage", classes="sky;Jo's {{lawn}}")
    expect(gate="unknown", lawn="unknown", view="unknown", view_sky="unknown")

    yard.teach_gate()
    for _ in range(3):
        yard.teach(scene(), name="lawn")
    mask = np.zeros((240, 320), np.uint8)
    mask[0:64], mask[128:224, 0:80] = 1, 2
    yard.request("POST", "/api/mask", mask.tobytes(), {"Content-Type": "application/octet-stream"},
                 watch="view", classes="sky;Jo's {{lawn}}",
                 picture=yard.post("hold", camera="yard")["picture"])
    expect(gate="closed", lawn="off")
    wait_for(lambda: entities()["sensor.view_sky"]["state"] != "unknown")
    found = entities()
    shares = [float(found[f"sensor.view_{name}"]["state"]) for name in ["sky", "jo_s_lawn"]]
    assert min(shares) > 20 and sum(shares) == pytest.approx(100, abs=0.2)
    assert found["sensor.gate"]["confidence"] > 0.5
    assert found["binary_sensor.lawn"]["device_class"] == "problem"

    yard.show(scene("open", box=True))
    expect(gate="open", lawn="on")
    assert entities()["image.gate_snapshot"]["state"] != found["image.gate_snapshot"]["state"]
    yard.post("label", watch="gate", label="ajar", pictures=[
        each["picture"] for each in yard.get("examples", watch="gate")["examples"]
        if each["label"] == "open"])
    expect(gate="ajar")

    (yard.folder / "yard.png").unlink()
    expect(gate="unavailable", lawn="unavailable", view_sky="unavailable")
    yard.show(scene())
    expect(gate="closed", lawn="off")
    yard.request("DELETE", "/api/watch", name="view")
    wait_for(lambda: [name for name in entities() if "view" in name], [])
    yard.stop()
    expect(gate="unavailable")
