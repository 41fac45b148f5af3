"""nbclassify in launch lines, on real footage and with a model trained on that."""

import json

import numpy as np
import pytest

EXAMPLES = """label,x,y,width,height
grass,0,416,288,160
grass,288,480,320,96
road,0,200,192,96
road,384,288,96,64
building,320,0,256,96
"""

REORDERED = ["NV12", "NV21", "YV12"]
RESAMPLED = ["YUY2", "UYVY", "Y42B", "Y444", "P010_10LE", "I420_10LE"]
RGB = ["RGBx", "BGRx", "xRGB", "xBGR", "RGBA", "BGRA", "ARGB", "ABGR", "RGB", "BGR"]


@pytest.fixture(scope="module")
def yard(nbclassify, vtest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    (folder / "examples.csv").write_text(EXAMPLES)
    nbclassify("train", vtest, "--regions", folder / "examples.csv", "--device", "cpu",
               "-o", folder / "yard.nbm")
    return folder / "yard.nbm"


@pytest.fixture
def classify(gst_launch, vtest, yard, tmp_path):
    """Runs the clip through each branch, in which {} is the classifier, and gives their tiles."""

    def run(branches, frames=4, env=None):
        line = (f"filesrc location={vtest} ! decodebin ! identity eos-after={frames + 1} ! "
                "tee name=t")
        for index, branch in enumerate(branches):
            line += (f" t. ! queue ! {branch.format(f'nbclassify model={yard} device=cpu')} ! "
                     f"nbexport detail=full ! filesink location={tmp_path / str(index)}")
        gst_launch(*line.split(), env=env)
        files = [(tmp_path / str(index)).read_text() for index in range(len(branches))]
        tiles = [[json.loads(record)["tiles"] for record in text.splitlines()[:frames]]
                 for text in files]
        assert {len(records) for records in tiles} == {frames}
        return tiles

    return run


def labels(records):
    return np.array([record["labels"] for record in records])


def agreement(first, second):
    return (labels(first) == labels(second)).mean()


def converted(*formats):
    return "".join(f"videoconvert dither=none ! video/x-raw,format={name} ! "
                   for name in formats) + "{}"


def test_every_format_gives_the_labels_of_i420(classify):
    formats = ["I420", *REORDERED, *RESAMPLED, *RGB]
    tiles = dict(zip(formats, classify(list(map(converted, formats)))))
    assert set(labels(tiles["I420"]).flat) == {0, 1, 2}
    assert [name for name in REORDERED if tiles[name] != tiles["I420"]] == []
    assert [name for name in RGB if tiles[name] != tiles["RGB"]] == []
    assert tiles["YUY2"] == tiles["UYVY"]
    shares = {name: agreement(tiles[name], tiles["I420"]) for name in formats}
    print(shares)
    assert min(shares.values()) >= 0.95


def test_deep_grey_gives_the_labels_of_gray8(classify):
    shallow, deep = classify([converted("GRAY8"), converted("GRAY8", "GRAY16_LE")])
    assert len({value for record in shallow for value in record["confidence"]}) > 1
    assert agreement(shallow, deep) >= 0.95


def test_colour_range_and_matrix_are_corrected_for(classify):
    colours = ["bt709", "1:4:0:0", "1:3:0:0"]
    plain, *others = classify(["{}"] + [
        f"videoconvert dither=none ! video/x-raw,format=I420,colorimetry={name} ! {{}}"
        for name in colours])
    shares = [agreement(plain, other) for other in others]
    print(shares)
    assert min(shares) >= 0.95


def test_every_instruction_set_gives_the_same_numbers(classify):
    branches = ["videocrop right=5 bottom=3 ! {}"]
    best = classify(branches)
    for level in ["c", "avx2"]:
        assert classify(branches, env={"NBCLASSIFY_CPU": level}) == best


def test_smoothing_halves_the_flicker(classify):
    raw, smooth = (np.count_nonzero(np.diff(labels(records), axis=0))
                   for records in classify(["{}", "{} smoothing=0.5"], frames=200))
    print(f"{raw} changes of label, and {smooth} with smoothing")
    assert 0 < smooth <= raw / 2


def test_without_a_driver_auto_is_silent_and_a_named_device_an_error(gst_launch, model, tmp_path):
    env = {"OCL_ICD_VENDORS": str(tmp_path)}
    line = "videotestsrc num-buffers=3 ! nbclassify model={} device={} ! nbexport ! fdsink"
    done = gst_launch(*line.format(model, "auto").split(), env=env)
    assert len(done.stdout.splitlines()) == 3
    assert "opencl" not in (done.stdout + done.stderr).lower()
    done = gst_launch(*line.format(model, "opencl").split(), env=env, status=None)
    assert done.returncode != 0 and "opencl" in done.stderr and "cpu" in done.stderr


def test_bad_caps_end_even_when_eos_is_forced(gst_launch, model):
    line = ("-e videotestsrc ! capssetter caps=video/x-raw,width=40000 ! "
            f"nbclassify model={model} ! nbexport ! fakesink")
    done = gst_launch(*line.split(), status=None, timeout=60)
    assert done.returncode != 0 and "40000" in done.stderr
