"""Topics, discovery and reconnecting, against Mosquitto."""

import io
import json
import signal
import subprocess

import pytest
from PIL import Image
from rig import Broker, make_certificate, scene, wait_for

pytestmark = pytest.mark.slow

STATE = "nbclassify/watch/gate/state"
DEVICE = "homeassistant/device/nbclassify-gate/config"


@pytest.fixture
def linked(yard, broker):
    yard.post("mqtt", url=broker.url)
    broker.expect(STATE, "None")
    yard.teach_gate()
    broker.expect(STATE, "closed")
    return yard


def test_states_availability_and_snapshots_are_retained(linked, broker):
    topics = broker.retained()
    assert topics["nbclassify/status"] == topics["nbclassify/camera/yard/status"] == b"online"
    assert json.loads(topics["nbclassify/watch/gate/attributes"])["coverage"] == {"closed": 1,
                                                                                  "open": 0}
    assert Image.open(io.BytesIO(topics["nbclassify/watch/gate/snapshot"])).size == (128, 108)
    sensor = json.loads(topics[DEVICE])["components"]["state"]
    assert (sensor["state_topic"], sensor["options"]) == (STATE, ["open", "closed"])
    (linked.folder / "yard.png").unlink()
    broker.expect("nbclassify/camera/yard/status", "offline")
    broker.expect(STATE, "None")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_it_is_offline_however_it_ends(linked, broker, how):
    linked.stop(how)
    broker.expect("nbclassify/status", "offline")


def test_all_is_sent_again_to_a_new_broker_and_a_new_home_assistant(linked, broker):
    broker.stop()
    linked.show(scene("open"))
    broker.start().expect(STATE, "open")
    broker.expect("nbclassify/status", "online")
    broker.publish(DEVICE, "", "--retain")
    broker.expect(DEVICE, None)
    broker.publish("homeassistant/status", "online")
    wait_for(lambda: DEVICE in broker.retained())


def test_what_is_deleted_goes_even_if_the_service_was_off(linked, broker):
    linked.post("watch", name="a/+#", camera="yard")
    broker.expect("nbclassify/watch/a%2F%2B%23/state", "None")
    linked.request("DELETE", "/api/watch", name="a/+#")
    broker.expect("nbclassify/watch/a%2F%2B%23/state", None)
    linked.stop()
    linked.start(f"[mqtt]\nurl={broker.url}\n")
    wait_for(broker.retained, {"nbclassify/status": b"online"})


def test_tls_and_passwords(service, tmp_path):
    make_certificate(tmp_path)
    subprocess.run("mosquitto_passwd -c -b users me p@ss/w%rd".split(), cwd=tmp_path, check=True)
    broker = Broker(tmp_path, f"certfile {tmp_path}/cert.pem\nkeyfile {tmp_path}/key.pem\n"
                              f"password_file {tmp_path}/users")
    broker.options += ["--cafile", tmp_path / "cert.pem", "-u", "me", "-P", "p@ss/w%rd"]
    right, trust = f"mqtts://me:p@ss/w%rd@127.0.0.1:{broker.port}", f"ca-file={tmp_path}/cert.pem"

    def fails_with(words):
        wait_for(lambda: words in str(service.get("state")["mqtt"]["problem"]))

    try:
        broker.start()
        service.start(f"[mqtt]\nurl={right}\n")
        fails_with("certificate")
        service.configure(f"[mqtt]\nurl={right.replace('p@ss', 'wrong')}\n{trust}\n")
        fails_with("not authorised")
        service.post("mqtt", url=right)
        broker.expect("nbclassify/status", "online")
        broker.stop()
        broker.start().expect("nbclassify/status", "online")
    finally:
        broker.stop()
