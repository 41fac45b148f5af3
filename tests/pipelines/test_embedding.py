"""The public library as applications meet it: installed, and from C, C++ and Python."""

import json
import os
import shlex
import subprocess
import sys
import types

import pytest

EXPECTED = "frame 0: 56% grass; sky at the centre\n"

ACCESSORS = """
import json, sys, gi
gi.require_versions({"Gst": "1.0", "GstNb": "1.0"})
from gi.repository import Gst, GstNb
Gst.init(None)
pipeline = Gst.parse_launch(sys.argv[1])
pipeline.set_state(Gst.State.PLAYING)
sample = pipeline.get_by_name("sink").emit("pull-sample")
result = GstNb.buffer_get_nb_result(sample.get_buffer(), "mine")
other = GstNb.buffer_get_nb_result(sample.get_buffer(), "other")
pipeline.set_state(Gst.State.NULL)
del sample, pipeline
zone = result.get_region(0)
print(json.dumps({
    "other": other, "classes": result.get_classes(), "reused": result.is_reused(),
    "name": zone.get_name(), "rect": list(zone.get_rect()), "labels": zone.get_tile_labels(),
    "confidences": zone.get_tile_confidences(), "tile": list(zone.get_tiles_rect(1, 0, 1, 1)),
    "devices": [zone.get_devices()[i] for i in zone.get_tile_devices()],
    "outside": result.get_label_at(0, 0) == GstNb.LABEL_SKIPPED,
    "record": json.loads(result.to_json(GstNb.Detail.FULL, None))}))
"""


@pytest.fixture(scope="module")
def installed(build, tmp_path_factory):
    """The build, installed away from its prefix, and a way to run programs against that."""
    stage = tmp_path_factory.mktemp("stage")
    subprocess.run(["meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir", stage],
                   check=True)
    library = next(stage.rglob("libgstnbclassify-1.0.so")).parent
    headers = next(stage.rglob("nbclassify.h")).parent
    env = {**os.environ, "PKG_CONFIG_PATH": library / "pkgconfig", "LD_LIBRARY_PATH": library,
           "GST_PLUGIN_PATH": library / "gstreamer-1.0", "GST_REGISTRY": stage / "registry.bin",
           "GI_TYPELIB_PATH": library / "girepository-1.0"}

    def run(*command, status=0):
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    prefix = headers.parents[3]
    pc = library / "pkgconfig/gstreamer-nbclassify-1.0.pc"
    pc.write_text(f"prefix={prefix}\n" + pc.read_text().split("\n", 1)[1])
    return types.SimpleNamespace(run=run, headers=headers, library=library)


@pytest.fixture(scope="module")
def python(installed):
    if not (installed.library / "girepository-1.0/GstNb-1.0.typelib").exists():
        pytest.skip("built without introspection")
    return sys.executable


@pytest.fixture(scope="module")
def picture(paint, tmp_path_factory):
    path = tmp_path_factory.mktemp("picture") / "a ! b.png"
    paint(["ggg", "gsr", "grr"]).save(path)
    return path


def flags(installed, *arguments):
    return shlex.split(installed.run("pkg-config", "gstreamer-nbclassify-1.0", *arguments))


@pytest.mark.parametrize("compiler", [["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]])
def test_each_header_compiles_alone(installed, compiler):
    headers = sorted(installed.headers.iterdir())
    assert [header.name for header in headers] == ["classifier.h", "meta.h", "nbclassify.h",
                                                   "result.h"]
    for header in headers:
        installed.run(*compiler, "-fsyntax-only", "-Wall", "-Wextra", "-Werror",
                      *flags(installed, "--cflags"), "-include", f"gst/nbclassify/{header.name}",
                      os.devnull)


def test_the_c_application(installed, root, model, picture, tmp_path):
    program = tmp_path / "read-results"
    installed.run("cc", "-Wall", "-Werror", root / "pipelines/read-results.c", "-o", program,
                  *flags(installed, "gstreamer-app-1.0", "--cflags", "--libs"))
    assert installed.run(program, model, picture) == EXPECTED
    assert "nowhere.nbm" in installed.run(program, "nowhere.nbm", picture, status=1)


def test_the_python_application(installed, python, root, model, picture):
    program = root / "pipelines/read-results.py"
    assert installed.run(python, program, model, picture) == EXPECTED
    assert "nowhere.nbm" in installed.run(python, program, "nowhere.nbm", picture, status=1)


def test_python_reads_a_result_that_outlives_its_pipeline(installed, python, model, picture,
                                                          tmp_path):
    zones = tmp_path / "zones.csv"
    zones.write_text("name,x,y,width,height\ngate,32,32,64,32\n")
    line = (f'filesrc location="{picture}" ! pngdec ! nbclassify model={model} zones={zones} '
            "device=cpu result-id=mine ! videoscale ! video/x-raw,width=48,height=48 ! "
            "appsink name=sink")
    seen = json.loads(installed.run(python, "-c", ACCESSORS, line))
    tiles = seen.pop("record")["regions"][0]["tiles"]
    assert seen.pop("confidences") == pytest.approx(tiles["confidence"], abs=1e-4)
    assert seen == {"other": None, "classes": ["grass", "road", "sky"], "reused": False,
                    "name": "gate", "rect": [16, 16, 32, 16], "labels": [2, 1],
                    "tile": [32, 16, 16, 16], "devices": ["cpu", "cpu"], "outside": True}


CLASSIFIER = """
import json, sys, gi, numpy
from PIL import Image
gi.require_version("GstNb", "1.0")
from gi.repository import GLib, GstNb
classifier = GstNb.Classifier.new(sys.argv[1])
classifier.set_properties(device="cpu", probabilities=True)
padded = numpy.pad(numpy.asarray(Image.open(sys.argv[2])), ((0, 0), (0, 5), (0, 0)))
pixels = GLib.Bytes.new(padded.tobytes())
result = classifier.classify(pixels, 96, 96, padded.strides[0], "RGB")
floats = numpy.frombuffer(result.get_tile_probability_bytes().get_data(), numpy.float32)
refusals = []
for height, name in (97, "RGB"), (96, "RBG"):
    try:
        classifier.classify(pixels, 96, height, padded.strides[0], name)
    except GLib.Error as error:
        refusals.append(error.message)
print(json.dumps([result.get_tile_labels(), floats.tolist(), refusals]))
"""


def test_python_classifies_an_array_as_the_element_does(installed, python, nbclassify, model,
                                                        picture):
    labels, floats, refusals = json.loads(installed.run(python, "-c", CLASSIFIER, model, picture))
    tiles = json.loads(nbclassify("run", model, picture, "--detail", "full", "--probabilities",
                                  "--device", "cpu").stdout)["tiles"]
    assert labels == tiles["labels"] == [0, 0, 0, 0, 2, 1, 0, 1, 1]
    assert floats == pytest.approx(tiles["probabilities"], abs=1e-4)
    assert "bytes" in refusals[0] and "RBG" in refusals[1]


@pytest.mark.slow
def test_the_opencv_application(installed, python, root, model, paint, film, tmp_path):
    program = root / "pipelines/opencv-frames.py"
    video = film(tmp_path / "a.mkv", [paint(["gg", "gs"]), paint(["rr", "ss"])])
    assert installed.run(python, program, model, video).splitlines() == [
        "frame 0: grass 75%, road 0%, sky 25%", "frame 1: grass 0%, road 50%, sky 50%"]
    assert "nowhere.nbm" in installed.run(python, program, "nowhere.nbm", video, status=1)
