"""What all subcommands share: help, exit statuses, messages and checked output."""

import os
import re

import pytest

COMMANDS = "train features tune teach eval run serve info convert devices bench".split()


def test_help_lists_every_command(nbclassify):
    assert re.findall(r"^  (\w+)  +[A-Z]", nbclassify("--help").stdout, re.M) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_explains_itself_and_refuses_an_unknown_option(nbclassify, command):
    assert f"nbclassify {command} [OPTION" in nbclassify("help", command).stdout
    refused = nbclassify(command, "--colour", status=2)
    assert "--colour" in refused.stderr and f"nbclassify {command} --help" in refused.stderr
    assert refused.stdout == ""


def test_version_is_the_projects(nbclassify, root):
    version = re.search(r" version: '(.*?)'", (root / "meson.build").read_text())[1]
    assert nbclassify("--version").stdout == f"nbclassify {version}\n"
    assert nbclassify("run", "--version").stdout == f"nbclassify {version}\n"


@pytest.mark.parametrize("arguments, cause", [
    ([], "a command is needed"),
    (["classify"], '"classify" is not a command'),
    (["run", "model"], "MODEL INPUT..."),
    (["run", "m", "i", "--n-threads", "-1"], '--n-threads is "-1"'),
    (["run", "m", "i", "--split", "even"], "learned, two-phase, fixed"),
    (["run", "m", "i", "--device-share", "nan"], "from 0 to 1"),
])
def test_a_wrong_call_exits_with_2(nbclassify, arguments, cause):
    assert cause in nbclassify(*arguments, status=2).stderr


def test_a_full_disk_is_reported(nbclassify):
    with open("/dev/full", "w") as full:
        assert "No space left" in nbclassify("--help", stdout=full, status=1).stderr


def test_a_closed_pipe_is_reported(nbclassify):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert "Broken pipe" in nbclassify("--help", stdout=pipe, status=1).stderr


def test_messages_carry_no_terminal_escapes(nbclassify):
    assert "\x1b" not in nbclassify("\x1b[2J", status=2).stderr


def test_gst_debug_shows_the_engines_choices(nbclassify, class_folders, tmp_path):
    done = nbclassify("features", class_folders, "--device", "cpu", "-o", tmp_path / "f.nbf",
                      env={"GST_DEBUG": "nb*:4"})
    assert "nbengine" in done.stderr
