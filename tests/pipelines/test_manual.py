"""Runs the commands that the tutorial and the troubleshooting page show."""

import csv
import json
import re
import shutil

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def follow(nbclassify, root, tmp_path):
    def run(page, **env):
        blocks = re.findall(r"```sh\n(.*?)```", (root / "docs" / page).read_text(), re.DOTALL)
        shell = type(nbclassify)("bash", "-euo", "pipefail", "-c")
        return shell("".join(blocks), cwd=tmp_path, env=env).stdout

    return run


def test_the_tutorial_ends_in_alarms_and_records(follow, vtest, tmp_path):
    shutil.copy(vtest, tmp_path / "yard.avi")
    output = follow("tutorial.md", CAMERA=vtest.as_uri())
    assert "active=(boolean)true" in output and "active=(boolean)false" in output
    assert json.loads(output.splitlines()[-1])["regions"][0]["label"] == "road"
    assert len(list(csv.DictReader((tmp_path / "crossing.csv").read_text().splitlines()))) == 50


def test_the_first_checks_find_the_plugin(follow):
    assert "libgstnbclassify.so" in follow("troubleshooting.md")
