"""Fixtures for the tests of the tool and of the pipelines.

NBCLASSIFY_BUILD names the build folder to test (default: build). If that has AddressSanitizer,
NBCLASSIFY_SANITIZER names its library, which other programs need in order to load the plugin.
"""

import os
import pathlib
import signal
import subprocess

import numpy as np
import pytest
from PIL import Image

ROOT = pathlib.Path(__file__).resolve().parents[1]
BUILD = pathlib.Path(os.environ.get("NBCLASSIFY_BUILD", ROOT / "build")).resolve()
TIMEOUT = 300


class Program:
    """Runs a program, and fails the test on an exit status other than the expected one."""

    def __init__(self, path, *first_arguments):
        self.path = path
        self.command = [str(path), *first_arguments]

    def __call__(self, *arguments, status=0, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True,
                   "errors": "replace", "timeout": TIMEOUT, **options}
        done = subprocess.run([*self.command, *map(str, arguments)],
                              env={**os.environ, **(env or {})}, **options)
        assert status is None or done.returncode == status, done.stderr
        return done

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen([*self.command, *map(str, arguments)], **options)


def pytest_configure(config):
    os.environ["PATH"] = f"{BUILD / 'gst/tool'}{os.pathsep}{os.environ['PATH']}"
    os.environ["GST_PLUGIN_PATH"] = str(BUILD / "gst/elements")
    os.environ["GST_REGISTRY"] = str(BUILD / "registry.bin")
    os.environ["G_DEBUG"] = "fatal-criticals"
    # Under nohup, or in the background, the programs would inherit these as ignored.
    for number in signal.SIGHUP, signal.SIGINT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def nbclassify():
    """nbclassify("info", path, status=0) gives a CompletedProcess; .start() gives a Popen."""
    return Program(BUILD / "gst/tool/nbclassify")


@pytest.fixture(scope="session")
def gst_launch():
    """The same for gst-launch-1.0 -q, which finds the built plugin. One argument a word."""
    sanitizer = os.environ.get("NBCLASSIFY_SANITIZER")
    if sanitizer:
        return Program("env", f"LD_PRELOAD={sanitizer}", "ASAN_OPTIONS=detect_leaks=0",
                       f"GST_REGISTRY={BUILD / 'registry-preloaded.bin'}", "gst-launch-1.0", "-q")
    return Program("gst-launch-1.0", "-q")


@pytest.fixture(scope="session")
def data():
    """The folder of public labelled data."""
    folder = os.environ.get("NBCLASSIFY_TEST_DATA")
    if not folder:
        pytest.skip("NBCLASSIFY_TEST_DATA is not set")
    return pathlib.Path(folder)


@pytest.fixture(scope="session")
def vtest():
    """A fixed camera over grass, road and people: 768x576, 795 frames."""
    path = pathlib.Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
    if not path.exists():
        pytest.skip("the package opencv-doc is not installed")
    return path


@pytest.fixture(scope="session")
def paint():
    """paint(["gr", "rs"], tile=32, seed=0) gives an RGB image with a tile for each letter:
    rough green grass, grey road, smooth blue sky."""
    looks = {"g": ((60, 140, 50), 25), "r": ((120, 120, 120), 10), "s": ((110, 160, 230), 3)}

    def paint_tiles(rows, tile=32, seed=0):
        random = np.random.default_rng(seed)

        def one(letter):
            colour, roughness = looks[letter]
            return random.normal(colour, 4) + random.normal(0, roughness, (tile, tile, 1))

        pixels = np.vstack([np.hstack([one(letter) for letter in row]) for row in rows])
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

    return paint_tiles


@pytest.fixture(scope="session")
def class_folders(tmp_path_factory, paint):
    """Folders grass, road and sky, each with six painted images of 96x96. Do not change it."""
    folder = tmp_path_factory.mktemp("classes")
    for index, name in enumerate(["grass", "road", "sky"]):
        (folder / name).mkdir()
        for number in range(6):
            image = paint([name[0] * 3] * 3, seed=100 + 10 * index + number)
            image.save(folder / name / f"{number}.png")
    return folder


@pytest.fixture(scope="session")
def model(tmp_path_factory, nbclassify, class_folders):
    """yard.nbm, trained with the defaults on class_folders. Do not change it."""
    path = tmp_path_factory.mktemp("model") / "yard.nbm"
    nbclassify("train", class_folders, "--device", "cpu", "-o", path)
    return path


@pytest.fixture(scope="session")
def film():
    """film(path, images) writes the images as a video of 10 frames a second, losslessly but for
    the 4:2:0 colour; the name must end in .mkv."""

    def write(path, images):
        subprocess.run(["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "rgb24", "-r", "10",
                        "-s", "{}x{}".format(*images[0].size), "-i", "-", "-pix_fmt", "yuv420p",
                        "-c:v", "ffv1", "-f", "matroska", f"file:{path}"],
                       input=b"".join(image.tobytes() for image in images), check=True)
        return path

    return write


@pytest.fixture(scope="session")
def frames_of():
    """frames_of(path) decodes a video with FFmpeg, to an array [frame][y][x][RGB]."""

    def decode(path):
        size = subprocess.check_output(["ffprobe", "-v", "error", "-of", "default=nw=1:nk=1",
                                        "-show_entries", "stream=width,height", f"file:{path}"])
        width, height = map(int, size.split()[:2])
        pixels = subprocess.check_output(["ffmpeg", "-v", "error", "-xerror", "-i", f"file:{path}",
                                          "-vsync", "0", "-f", "rawvideo", "-pix_fmt", "rgb24",
                                          "-"])
        return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3)

    return decode
