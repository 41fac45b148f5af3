"""Each limit is refused by name, under a cap on memory and CPU time; what is at the limit works."""

import json
import os
import resource
import struct
import zlib

import pytest
from PIL import Image

MOST_BYTES = 768 << 20
MOST_SECONDS = 20
unsanitized = pytest.mark.skipif("NBCLASSIFY_SANITIZER" in os.environ,
                                 reason="memory has no cap, and allocating is far slower")


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    # AddressSanitizer reserves terabytes.
    if not os.environ.get("NBCLASSIFY_SANITIZER"):
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))


@pytest.fixture
def capped(nbclassify, paint, tmp_path):
    """Runs the tool in a folder that has a.png."""
    paint(["gr", "rs"]).save(tmp_path / "a.png")

    def run(command, *arguments, status=1):
        engine = [] if command in ("info", "convert") else ["--device", "cpu", "--n-threads", 2]
        return nbclassify(command, *arguments, *engine, status=status, cwd=tmp_path, preexec_fn=cap)

    return run


@unsanitized
def test_maps_of_a_network_that_outgrow_the_memory(capped, class_folders, tmp_path):
    capped("train", class_folders, "--features", "net", "--depth", 1, "--scale", 2, "-o", "a.nbm",
           status=0)
    Image.new("L", (32768, 1024)).save(tmp_path / "wide.png")
    done = capped("run", "a.nbm", "wide.png", "--tile-size", 1024)
    assert "running the network on a 32768x1024 frame needs" in done.stderr


def write_png_header(path, width, height):
    Image.new("L", (1, 1)).save(path)
    raw = path.read_bytes()
    header = raw[12:16] + struct.pack(">II", width, height) + raw[24:29]
    path.write_bytes(raw[:12] + header + struct.pack(">I", zlib.crc32(header)) + raw[33:])


def write_regions(path, count, size=8):
    path.write_text("label,x,y,width,height\n" + f"a,0,0,{size},{size}\n" * count)


@pytest.mark.parametrize("width, height", [(32769, 8), (8, 32769), (16385, 16384)])
def test_a_picture_or_mask_that_is_too_large(capped, model, tmp_path, width, height):
    (tmp_path / "masks").mkdir()
    write_png_header(tmp_path / "masks/a.png", width, height)
    (tmp_path / "classes.txt").write_text("a\nb\n")
    for call in (["run", model, "masks/a.png"],
                 ["train", "masks/a.png", "--label", "a", "-o", "m.nbm"],
                 ["train", "a.png", "--masks", "masks", "--classes", "classes.txt", "-o", "m.nbm"]):
        assert f"{width}x{height} is past the limit" in capped(*call).stderr


def test_a_video_that_is_too_wide(capped, model, film, tmp_path):
    film(tmp_path / "a.mkv", [Image.new("RGB", (32776, 8))])
    assert "32776x8 is past the limit" in capped("run", model, "a.mkv").stderr


@pytest.mark.parametrize("width, height", [(32769, 8), (16385, 16384)])
def test_caps_that_are_too_large(gst_launch, model, width, height):
    # Live, since gst-launch waits for ever if an error comes before its main loop runs.
    done = gst_launch("fakesrc", "is-live=true", "num-buffers=1", "format=time", "!",
                      f"video/x-raw,format=GRAY8,width={width},height={height},framerate=1/1", "!",
                      "nbclassify", f"model={model}", "device=cpu", "!", "fakesink",
                      status=None, preexec_fn=cap, timeout=60)
    assert done.returncode > 0 and f"{width}x{height} is past the limit" in done.stderr


@pytest.mark.parametrize("width, height", [(32768, 8), (8, 32768)])
def test_the_longest_side_works(capped, model, tmp_path, width, height):
    Image.new("RGB", (width, height)).save(tmp_path / "a.png")
    record = json.loads(capped("run", model, "a.png", status=0).stdout)
    assert len(record["tiles"]["labels"]) == 1024


@pytest.mark.parametrize("count", [255, 256, 100_000])
def test_classes(capped, tmp_path, count):
    (tmp_path / "data").write_text("".join(f"{i} 1:{i}\n{i} 1:{i}.1\n" for i in range(count)))
    done = capped("train", "data", "--plain", "-o", "m.nbm", status=int(count > 255))
    if count > 255:
        assert "limit of 255 classes" in done.stderr
    else:
        labels = capped("run", "m.nbm", "data", status=0).stdout.split()
        assert labels == [str(i // 2) for i in range(510)]


def test_classes_of_regions_and_of_a_libsvm_model(capped, tmp_path):
    (tmp_path / "r.csv").write_text("label,x,y,width,height\n"
                                    + "".join(f"c{i},0,0,32,32\n" for i in range(256)))
    done = capped("train", "a.png", "--regions", "r.csv", "-o", "m.nbm")
    assert "r.csv:257" in done.stderr and "limit of 255 classes" in done.stderr
    (tmp_path / "m.model").write_text("svm_type c_svc\nkernel_type rbf\nnr_class 2000000000\nSV\n")
    assert "255 classes" in capped("convert", "m.model", "m.nbm").stderr


@pytest.mark.parametrize("blocks", ["5462x1", "74x74", "65536x65536"])
def test_too_many_features(capped, blocks):
    done = capped("train", "a.png", "--label", "a", "--scope", "whole", "--features", "mean",
                  "--blocks", blocks, "-o", "m.nbm", status=None)
    assert done.returncode > 0 and "limit of 16384 features" in done.stderr


@pytest.mark.parametrize("options", [[], ["--plain"], ["--classifier", "rbf"]])
def test_the_most_features_work(capped, tmp_path, options):
    (tmp_path / "data").write_text("".join(f"{i % 2} 1:{i} 16384:{i % 2 * 50 + i % 3}\n"
                                           for i in range(20)))
    capped("train", "data", *options, "-o", "m.nbm", status=0)
    assert capped("run", "m.nbm", "data", status=0).stdout.split() == ["0", "1"] * 10


def test_a_model_file_that_is_too_large(capped, model, tmp_path):
    (tmp_path / "m.nbm").write_bytes(model.read_bytes())
    os.truncate(tmp_path / "m.nbm", (2 << 30) + 1)
    for call in (["info", "m.nbm"], ["run", "m.nbm", "a.png"], ["convert", "m.nbm", "m.model"]):
        assert "limit of 2 GiB" in capped(*call).stderr


@pytest.mark.parametrize("count", [4097, pytest.param(100_000, marks=unsanitized)])
def test_too_many_regions(capped, model, tmp_path, count):
    write_regions(tmp_path / "r.csv", count)
    for call in (["run", model, "a.png", "--zones", "r.csv"],
                 ["train", "a.png", "--regions", "r.csv", "-o", "m.nbm"]):
        assert "r.csv:4098: past the limit of 4096 regions" in capped(*call, status=None).stderr


def test_the_most_regions_work(capped, model, tmp_path):
    write_regions(tmp_path / "r.csv", 4096, size=32)
    record = json.loads(capped("run", model, "a.png", "--zones", "r.csv", status=0).stdout)
    assert [region["label"] for region in record["regions"]] == ["grass"] * 4096


def test_regions_that_cover_a_frame_thousands_of_times(capped, model, tmp_path):
    Image.new("L", (2048, 2048)).save(tmp_path / "a.png")
    write_regions(tmp_path / "r.csv", 4096, size=2048)
    for call in (["run", model, "a.png", "--zones", "r.csv"],
                 ["train", "a.png", "--regions", "r.csv", "-o", "m.nbm"]):
        assert "limit of 2^30" in capped(*call, "--tile-size", 8).stderr


def test_samples_that_outgrow_the_memory(capped, tmp_path):
    if os.environ.get("NBCLASSIFY_SANITIZER"):
        pytest.skip("memory cannot be capped")
    Image.new("L", (4096, 4096)).save(tmp_path / "a.png")
    done = capped("features", "a.png", "--label", "a", "--tile-size", 8, "--features", "mean",
                  "--blocks", "32x32", "-o", "f.nbf")
    assert "memory" in done.stderr
