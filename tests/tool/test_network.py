"""Networks: the kernels against NumPy, the files that carry weights, and refused weights."""

import hashlib
import json

import numpy as np
import pytest
from PIL import Image

import network_reference as reference

WIDTH, HEIGHT = 200, 138
# Limited range as BT.601, in 4096ths.
VIDEO = {"black": 16, "matrix": np.diag([4096 * 255 // 219, *[4096 * 255 // 224] * 2])}


@pytest.fixture(scope="module")
def tiny(root):
    return root / "tests/fixtures/tiny.nbn"


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    """A video of one frame, and its planes: patches under noise."""
    random = np.random.default_rng(1)
    planes = []
    for shrink in 1, 2, 2:
        patches = random.integers(0, 256, (20, 20)).repeat(13 // shrink, 0).repeat(13 // shrink, 1)
        patches = patches[:HEIGHT // shrink, :WIDTH // shrink]
        planes.append(np.clip(patches + random.normal(0, 20, patches.shape), 0, 255).astype("u1"))
    path = tmp_path_factory.mktemp("network") / "frame.y4m"
    path.write_bytes(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F1:1 Ip A1:1 C420\nFRAME\n".encode()
                     + b"".join(plane.tobytes() for plane in planes))
    return path, planes


def assert_same_bits(nbclassify, frame, folder, choice, settings, env=None, colour=VIDEO):
    options = [word for name, value in settings.items()
               for word in (f"--{name.replace('tile', 'tile-size')}", value)]
    nbclassify("features", frame[0], "--label", "a", *choice, *options, "--device", "cpu",
               "--scope", "whole" if "size" in settings else "tiles", "-o", folder / "a.nbf",
               env=env)
    tensors, _ = reference.read(folder / "a.nbf")
    expected = reference.features(tensors, frame[1], **settings, **colour)
    assert len(np.unique(expected)) > 10
    np.testing.assert_array_equal(tensors["features"], expected)


@pytest.mark.parametrize("settings", [
    {"tile": 16}, {"tile": 40, "scale": 2}, {"tile": 8, "scale": .5}, {"tile": 24, "scale": .25},
    {"tile": 8, "depth": 5}, {"tile": 32, "depth": 1}, {"size": 32}, {"size": 176}, {"size": 256},
], ids=str)
def test_numpy_gives_the_same_bits(nbclassify, frame, tiny, tmp_path, settings):
    assert_same_bits(nbclassify, frame, tmp_path, ("--network", tiny), settings)


@pytest.mark.parametrize("layers", [
    [(2, 2, 16, 0), (2, 2, 48, 0), (1, 1, 48, 1), (3, 1, 1024, 0)],
    [(3, 1, 16, 0), *[(3, 1, 16, 1)] * 29, (2, 2, 16, 0), (2, 2, 32, 0)],
], ids=["most channels", "most layers"])
@pytest.mark.parametrize("width, height, settings", [
    (1, 1, {"tile": 8}), (67, 3, {"tile": 8, "scale": .25}), (33, 47, {"tile": 1024, "scale": 2}),
    (32768, 1, {"size": 32}), (3, 32767, {"size": 48}),
], ids=str)
def test_the_limits_give_the_same_bits(nbclassify, tmp_path, layers, width, height, settings):
    luma = np.random.default_rng(2).integers(0, 256, (height, width), "u1")
    chroma = np.full(((height + 1) // 2, (width + 1) // 2), 128, "u1")
    Image.fromarray(luma).save(tmp_path / "grey.png")
    reference.write_random(tmp_path / "own.nbn", layers)
    assert_same_bits(nbclassify, (tmp_path / "grey.png", [luma, chroma, chroma]), tmp_path,
                     ("--network", tmp_path / "own.nbn"), settings, colour={})


@pytest.mark.parametrize("name, digest", [
    ("net", "6c29854c4d0c13cfbdd1a8b14a38c32602b1798e1bdd56e0481d39036f94f965"),
    ("net-large", "1102ff08702d8f94f45bed275cbbdcb4c2da44c035dea3ec0a0ba228ccee8fdf"),
], ids=["net", "net-large"])
def test_shipped_networks_never_change(nbclassify, frame, root, tmp_path, name, digest):
    assert hashlib.sha256((root / f"models/{name}.nbn").read_bytes()).hexdigest() == digest
    for level in "c", "avx2", "avx512":
        assert_same_bits(nbclassify, frame, tmp_path, ("--features", name), {"tile": 16},
                         {"NBCLASSIFY_CPU": level})


def test_a_model_carries_its_weights(nbclassify, class_folders, tiny, tmp_path):
    weights, model = tmp_path / "own.nbn", tmp_path / "own.nbm"
    weights.write_bytes(tiny.read_bytes())
    nbclassify("train", class_folders, "--network", weights, "--features", "mean", "--scale", "0.5",
               "--depth", "early", "-o", model)
    weights.unlink()
    info = json.loads(nbclassify("info", "--json", model).stdout)
    assert (info["features"], info["scale"], info["depth"]) == (["mean", "net"], .5, 5)
    assert info["n_features"] == 3 + 32 and reference.read(model)[1]["version"] == "2"
    assert json.loads(nbclassify("eval", "--json", model, class_folders).stdout)["accuracy"] > .9


@pytest.mark.parametrize("side, size", [(20, 64), (100, 96), (400, 160)])
def test_small_samples_are_seen_at_about_their_own_size(nbclassify, tiny, tmp_path, side, size):
    Image.new("L", (side, side)).save(tmp_path / "a.png")
    options = ["--scope", "whole", "--network", tiny]
    nbclassify("features", tmp_path / "a.png", "--label", "a", *options, "-o", tmp_path / "a.nbf")
    nbclassify("train", tmp_path / "a.nbf", *options, "-o", tmp_path / "a.nbm")
    assert json.loads(nbclassify("info", "--json", tmp_path / "a.nbm").stdout)["size"] == size


def test_whole_samples_are_told_apart_by_planes(nbclassify, class_folders, tiny, tmp_path):
    nbclassify("train", class_folders, "--scope", "whole", "--network", tiny, "--depth", 1,
               "--augment", "shift,flip,light", "-o", tmp_path / "a.nbm")
    deviations = reference.read(tmp_path / "a.nbm")[0]["mixture.inverse_deviations"]
    assert len(deviations) == 3 and np.allclose(deviations, 1)


def test_features_of_other_weights_are_refused(nbclassify, class_folders, tiny, tmp_path):
    reference.write_random(tmp_path / "other.nbn", reference.TINY[:6] + reference.TINY[7:])
    nbclassify("features", class_folders, "--network", tiny, "-o", tmp_path / "a.nbf")
    nbclassify("train", tmp_path / "a.nbf", "--network", tiny, "-o", tmp_path / "a.nbm")
    done = nbclassify("train", tmp_path / "a.nbf", "--network", tmp_path / "other.nbn",
                      "-o", tmp_path / "b.nbm", status=None)
    assert done.returncode and "a.nbf" in done.stderr


@pytest.mark.parametrize("tensor, where, value, message", [
    ("weights", 0, 64, "layer 1 of the network has weights so large"),
    ("weights", slice(0, 72), 22, "layer 1 of the network has weights so large"),
    ("biases", 16, 1 << 29, "layer 2 of the network has a bias or a scale"),
    ("scales", 0, np.nan, "layer 1 of the network has a bias or a scale"),
    ("layers", (0, 0), 5, "layer 1 of the network is not 1x1"),
    ("layers", (3, 2), 40, "layer 4 of the network needs a multiple of 16"),
    ("layers", (3, 3), 1, "layer 4 of the network has a shortcut"),
    ("layers", (3, slice(2)), 2, "3 layers with a stride of 2"),
    ("layers", (7, 2), 96, '"network.biases" has the wrong type or shape'),
    ("layers", slice(None), (3, 1, 1024, 0), "past the limit of 16 MiB"),
])
def test_wrong_weights_are_refused(nbclassify, class_folders, tiny, tmp_path, tensor, where, value,
                                   message):
    tensors, metadata = reference.read(tiny)
    tensors[f"network.{tensor}"][where] = value
    reference.write(tmp_path / "bad.nbn", tensors, metadata)
    done = nbclassify("train", class_folders, "--network", tmp_path / "bad.nbn",
                      "-o", tmp_path / "a.nbm", status=None)
    assert done.returncode and "bad.nbn: " in done.stderr and message in done.stderr


@pytest.mark.parametrize("spoil, message", [
    (lambda raw: raw[:-1] + bytes([raw[-1] ^ 1]), "checksum"),
    (lambda raw: raw[:len(raw) // 2], "cut short"),
    (lambda raw: raw + bytes(16 << 20), "limit of 16 MiB"),
    (lambda raw: raw.replace(b"nbclassify-network", b"nbclassify-nothing"), "not an nbclassify"),
], ids=["changed", "short", "large", "other"])
def test_damaged_files_are_refused(nbclassify, class_folders, tiny, tmp_path, spoil, message):
    (tmp_path / "bad.nbn").write_bytes(spoil(tiny.read_bytes()))
    done = nbclassify("train", class_folders, "--network", tmp_path / "bad.nbn",
                      "-o", tmp_path / "a.nbm", status=None)
    assert done.returncode and "bad.nbn: " in done.stderr and message in done.stderr


@pytest.mark.parametrize("options, message", [
    (("--scale", "3"), "not 2, 1, 0.5 or 0.25"),
    (("--size", "64"), "--size needs --scope whole"),
    (("--scope", "whole", "--scale", "2"), "give --size"),
    (("--scope", "whole", "--size", "100"), "not a multiple of 16"),
    (("--depth", "9"), "the network has 8 layers"),
])
def test_wrong_options_are_refused(nbclassify, class_folders, tiny, tmp_path, options, message):
    done = nbclassify("train", class_folders, "--network", tiny, *options,
                      "-o", tmp_path / "a.nbm", status=2)
    assert message in done.stderr
