"""The tool on a GStreamer that lacks its optional plugins, or has a hardware decoder."""

import json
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


def test_hardware_decodes_what_it_can(nbclassify, model, bare, root, tmp_path):
    def run(size, **env):
        subprocess.run(f"ffmpeg -v error -y -f lavfi -i testsrc2=s={size}:r=5:d=1 -pix_fmt yuv420p "
                       "-c:v libvpx a.webm".split(), cwd=tmp_path, check=True)
        nbclassify("run", model, tmp_path / "a.webm", "--device", "cpu", "--stats", stats,
                   env={**bare, **env})
        found = json.loads(stats.read_text())
        return found["decoder"], found["frames"]

    stats, plugins = tmp_path / "stats.json", tmp_path / "plugins"
    flags = subprocess.check_output("pkg-config --cflags --libs gstreamer-video-1.0".split())
    subprocess.run(["cc", "-shared", "-fPIC", root / "tests/tool/hardware-decoder.c", "-o",
                    plugins / "libgstmock.so", *flags.split()], check=True)
    (plugins / "libgstvpx.so").symlink_to(
        (plugins / "libgstapp.so").readlink().with_name("libgstvpx.so"))
    assert run("64x64") == ("mockvp8dec", 5)
    assert run("96x64") == ("vp8dec", 5)
    assert run("64x64", GST_PLUGIN_FEATURE_RANK="vp8dec:MAX") == ("vp8dec", 5)
