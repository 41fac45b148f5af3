"""Small devices and unusual drivers."""

import os
import shutil
import subprocess

import pytest

from vectors import need_opencl

ALL_SETS = "mode,mean,texture,detail,gradient,context,position"


@pytest.fixture
def features(nbclassify, paint, tmp_path):
    """features(sets, device, *wrapper) gives the file's bytes, and what was said."""
    picture = paint(["gr"], tile=16)
    picture.paste((128, 128, 128), (16, 0, 32, 16))
    picture.save(tmp_path / "a.png")

    def measure(sets, device, *wrapper):
        done = subprocess.run([*wrapper, nbclassify.path, "features", "a.png", "--label", "a",
                               "--tile-size", "16", "--features", sets, "--device", device,
                               "-o", "a.nbf"], cwd=tmp_path, check=True, text=True,
                              stderr=subprocess.PIPE,
                              env={**os.environ, "NBCLASSIFY_DEADLINE": "600"})
        return (tmp_path / "a.nbf").read_bytes(), done.stderr

    return measure


@pytest.mark.slow
@pytest.mark.parametrize("size, sets, complaint", [
    (16384, ALL_SETS, None),
    (8192, "texture", None),
    (8192, "mode", "the kernel mode needs 16384 bytes of local memory, and the device has 8192")])
def test_little_local_memory(features, size, sets, complaint):
    if not shutil.which("oclgrind") or "NBCLASSIFY_SANITIZER" in os.environ:
        pytest.skip("Oclgrind is not installed, or cannot load a sanitizer")
    measured, said = features(sets, "opencl", "oclgrind", "--data-races", "--local-mem-size",
                              str(size))
    assert measured == features(sets, "cpu")[0]
    assert complaint in said if complaint else "opencl" not in said and "race" not in said


def test_a_home_that_cannot_be_written_is_named(nbclassify, model, class_folders, tmp_path):
    need_opencl(nbclassify)
    (tmp_path / "home").touch()
    done = subprocess.run([nbclassify.path, "eval", model, class_folders, "--device", "opencl"],
                          env={"HOME": str(tmp_path / "home")}, capture_output=True, text=True)
    if done.returncode == 0:
        pytest.skip("this driver needs no cache")
    assert f"{tmp_path}/home/.cache cannot be written" in done.stderr
    assert "XDG_CACHE_HOME" in done.stderr
