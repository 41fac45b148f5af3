"""Thermal and industrial pictures, which use a narrow part of 16 bits."""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image

from measuring import MEANS, measure

LEVELS = {"cold": 29490, "warm": 29640}  # Both are 115 in 8 bits.


def thermal(names, seed=0):
    random = np.random.default_rng(seed)
    return np.hstack([random.normal(LEVELS[name], 8, (64, 64)) for name in names]).astype("<u2")


def save(path, pixels):
    if path.suffix == ".png":
        Image.fromarray(pixels).save(path)
    elif path.suffix == ".pgm":
        path.write_bytes(b"P5\n# camera\n%d %d\n65535\n" % pixels.shape[::-1]
                         + pixels.astype(">u2").tobytes())
    else:
        subprocess.run(["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "gray16le", "-s",
                        "{1}x{0}".format(*pixels.shape), "-i", "-", "-c:v", "ffv1", path],
                       input=pixels.tobytes() * 2, check=True)
    return path


def train(nbclassify, folder, extension):
    for seed, name in enumerate([*LEVELS] * 2):
        (folder / "examples" / name).mkdir(parents=True, exist_ok=True)
        save(folder / "examples" / name / f"{seed}.{extension}", thermal([name] * 2, seed))
    return nbclassify("train", "examples", "--device", "cpu", "-o", "m.nbm", cwd=folder)


@pytest.mark.parametrize("taught, shown", [("png", "pgm"), ("pgm", "mkv"), ("mkv", "png")])
def test_a_narrow_range_is_found_and_carried(nbclassify, tmp_path, taught, shown):
    said = train(nbclassify, tmp_path, taught).stderr
    found = json.loads(nbclassify("info", tmp_path / "m.nbm", "--json").stdout)["range"]
    low, high = map(float, found.split(":"))
    assert 29400 < low < 29470 and 29660 < high < 29730 and f"--range {found}" in said

    path = save(tmp_path / f"a.{shown}", thermal(["warm", "cold"], 9))
    done = nbclassify("run", "m.nbm", path, "--device", "cpu", "--frames", 1, "--overlay", "o.png",
                      "--opacity", 0, "--legend", "false", cwd=tmp_path)
    assert json.loads(done.stdout)["tiles"]["labels"] == [1, 1, 0, 0] * 2
    look = np.asarray(Image.open(tmp_path / "o.png"))
    assert look[:, :60].mean() > look[:, 68:].mean() + 100
    done = nbclassify("eval", "m.nbm", "examples", "--device", "cpu", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["accuracy"] == 1


def test_the_element_applies_the_range_to_gray16(nbclassify, gst_launch, tmp_path):
    train(nbclassify, tmp_path, "png")
    (tmp_path / "a.raw").write_bytes(thermal(["cold", "warm"], 9).tobytes())
    done = gst_launch(*"filesrc location=a.raw ! rawvideoparse format=gray16-le width=128 "
                      "height=64 ! nbclassify model=m.nbm device=cpu ! nbexport ! fdsink".split(),
                      cwd=tmp_path)
    assert json.loads(done.stdout)["tiles"]["labels"] == [0, 0, 1, 1] * 2


@pytest.mark.parametrize("name", ["a.png", "a.mkv"])
def test_a_given_range_is_cut_into_256_steps(nbclassify, tmp_path, name):
    pixels = np.repeat([[900, 1000, 1404, 2023, 5000]], 32, 0).repeat(32, 1).astype("<u2")
    found = measure(nbclassify, tmp_path, save(tmp_path / name, pixels), "--label", "a", *MEANS,
                    "--range", "1000:2024")
    assert found.features[:5, 0].tolist() == [0, 0, 101, 255, 255]


def test_a_flat_picture_is_mentioned_to_a_model_without_a_range(nbclassify, model, tmp_path):
    path = save(tmp_path / "a.png", thermal(LEVELS))
    assert "nearly flat in 8 bits" in nbclassify("run", model, path, "--device", "cpu").stderr


def test_features_files_keep_their_range(nbclassify, tmp_path):
    train(nbclassify, tmp_path, "png")
    nbclassify("features", "examples", "--device", "cpu", "-o", "a.nbf", cwd=tmp_path)
    nbclassify("train", "a.nbf", "--tile-size", 32, "-o", "again.nbm", cwd=tmp_path)
    first, second = (json.loads(nbclassify("info", tmp_path / name, "--json").stdout)["range"]
                     for name in ["m.nbm", "again.nbm"])
    assert first == second
    assert "0:100" in nbclassify("train", "a.nbf", "--range", "0:100", "-o", "x.nbm", cwd=tmp_path,
                                 status=1).stderr
