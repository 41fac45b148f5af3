"""The scripts that install and check the project, against stand-ins for the package manager."""

import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def install_deps(root, tmp_path):
    """Runs a copy with a list of its own, on a PATH that holds no real package manager."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ["awk", "dirname", "env", "readlink"]:
        (programs / name).symlink_to(shutil.which(name))
    shutil.copy(root / "packaging/install-deps", tmp_path)
    (tmp_path / "dependencies").write_text("build gawk bin:awk\nbuild libfoo-dev bin:foo-config\n"
                                           "test bar bin:bar\n")

    def run(*arguments, stand_ins=None):
        for name, script in (stand_ins or {}).items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        return subprocess.run([tmp_path / "install-deps", *arguments], capture_output=True,
                              text=True, env={"PATH": str(programs)})

    return run


def debian(*lines):
    return {"apt-get": 'echo "apt-get $*"', "sudo": 'exec "$@"',
            "dpkg-query": "\n".join(f"echo {line}" for line in lines)}


def test_only_the_missing_packages_of_the_group_are_installed(install_deps):
    done = install_deps(stand_ins=debian("installed gawk", "config-files libfoo-dev"))
    words = done.stdout.splitlines()[-1].split()
    assert done.returncode == 0 and "install" in words
    assert {"gawk", "libfoo-dev", "bar"} & set(words) == {"libfoo-dev"}


def test_apt_is_not_called_when_all_is_there(install_deps):
    done = install_deps(stand_ins=debian("installed gawk", "installed libfoo-dev"))
    assert (done.returncode, done.stdout) == (0, "")


def test_elsewhere_what_is_missing_is_listed(install_deps):
    done = install_deps("build", "test")
    assert done.returncode == 1
    assert done.stdout == "missing: libfoo-dev (bin:foo-config)\nmissing: bar (bin:bar)\n"


@pytest.mark.parametrize("path, include, allowed", [
    ("gst/tool/a.c", '"learn/rbf/fit.h"', True),
    ("gst/tool/a.c", '"video/events.h"', True),
    ("gst/tool/a.c", '"elements/elements.h"', False),
    ("gst/elements/a.c", '"tool/blas.h"', False),
    ("gst/elements/a.c", '"learn/rbf/fit.h"', False),
    ("gst/elements/a.c", "<gdal.h>", False),
    ("gst/video/a.c", "<libsoup/soup.h>", False),
    ("gst/base/a.c", "<mosquitto.h>", False),
    ("gst/compute/a.c", '"model/model.h"', False),
    ("gst/model/a.c", "<CL/cl.h>", False),
    ("gst/engine/a.c", "<gst/gst.h>", False),
    ("gst/meta/a.c", '"model/model.h"', False),
    ("kernels/a.c", '"../gst/model/model.h"', False),
])
def test_includes_must_point_down_the_layers(root, tmp_path, path, include, allowed):
    os.makedirs((tmp_path / path).parent)
    (tmp_path / path).write_text(f"#include {include}\n")
    done = subprocess.run([sys.executable, root / "tests/linters/layers.py", path], cwd=tmp_path,
                          capture_output=True, text=True)
    assert (done.returncode == 0, f"{path}:1:" not in done.stderr) == (allowed, allowed)


def test_includes_may_not_run_in_a_circle(root, tmp_path):
    os.makedirs(tmp_path / "gst/engine")
    (tmp_path / "gst/engine/a.c").write_text('#include "engine/a.h"\n#include "engine/b.h"\n')
    (tmp_path / "gst/engine/b.h").write_text('#include "engine/a.h"\n')
    done = subprocess.run([sys.executable, root / "tests/linters/layers.py", "gst/engine/a.c",
                           "gst/engine/b.h"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "include each other" in done.stderr
