"""The tool on a GStreamer that lacks its optional plugins."""

import pathlib
import subprocess

import pytest

KEPT = ["coreelements", "typefindfunctions", "playback", "app", "videoconvertscale", "videofilter",
        "matroska"]


@pytest.fixture
def bare(tmp_path):
    """The environment of a GStreamer with containers but no codecs."""
    installed = subprocess.check_output(
        ["pkg-config", "--variable=pluginsdir", "gstreamer-1.0"], text=True).strip()
    (tmp_path / "plugins").mkdir()
    for plugin in pathlib.Path(installed).glob("libgst*.so"):
        if plugin.stem.removeprefix("libgst") in KEPT:
            (tmp_path / "plugins" / plugin.name).symlink_to(plugin)
    return {"GST_PLUGIN_SYSTEM_PATH": str(tmp_path / "plugins"),
            "GST_REGISTRY": str(tmp_path / "registry")}


def test_a_missing_decoder_names_a_package(nbclassify, model, bare, film, paint, tmp_path):
    video = film(tmp_path / "yard.mkv", [paint(["gr"])])
    said = nbclassify("run", model, video, "--device", "cpu", status=1, env=bare).stderr
    assert "yard.mkv" in said and "gstreamer1.0-libav" in said


def test_a_missing_encoder_names_a_package(nbclassify, class_folders, bare, tmp_path):
    said = nbclassify("train", class_folders, "--augment", "codec", "--device", "cpu",
                      "-o", tmp_path / "model.nbm", status=1, env=bare).stderr
    assert "--augment codec" in said and "gstreamer1.0-plugins-ugly" in said
