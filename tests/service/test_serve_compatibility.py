"""What later versions must keep: the requests, the fields that scripts read, and the folder."""

import re
import shutil

from rig import scene, wait_for


def test_the_pinned_requests_are_answered_and_described(service, root):
    routes = (root / "tests/fixtures/routes.txt").read_text().splitlines()
    service.start()
    for route in [*routes, "GET /api/nothing"]:
        answer = service.request(*route.split(), headers={"Content-Type": "application/json"})
        assert (b"no such page" in answer.data) == (route not in routes), route
    manual = (root / "docs/service.md").read_text()
    assert sorted(set(re.findall(r"`((?:GET|POST|DELETE) /[\w/]+)`", manual))) == routes


def test_a_folder_of_the_first_layout_runs(service, root):
    shutil.copytree(root / "tests/fixtures/service-1", service.folder, dirs_exist_ok=True)
    service.start()
    assert [change["state"] for change in service.get("history")["history"]] == [None, "closed"]
    assert "unfamiliar" in [each["reason"]
                            for each in service.get("examples", watch="gate")["review"]]
    service.show(scene("open", box=True))
    for name, state in {"gate": "open", "twin": "open", "lawn/left": "ON"}.items():
        service.expect(state, name)
    wait_for(lambda: sorted(service.watch("view")["coverage"]), ["grass", "sky"])
    assert service.watch().keys() >= {"state", "since", "confidence", "anomaly", "coverage",
                                      "unfamiliar", "problem"}
    metrics = service.request("GET", "/metrics").data.decode()
    assert set(re.findall(r"TYPE nbclassify_(\w+)", metrics)) == set("""
        config_valid mqtt_connected camera_online camera_frames_total camera_losses_total
        watch_known watch_state watch_alarm watch_confidence watch_coverage watch_anomaly
        watch_examples watch_review watch_fit_seconds""".split())
