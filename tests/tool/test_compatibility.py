"""What later versions must keep: the names that programs use, and the meaning of saved files."""

import json
import re
import shutil
import subprocess

import pytest

ELEMENTS = ["nbclassify", "nbexport", "nbmask", "nboverlay", "nbregions", "nbteach", "nbtrigger"]
INHERITED = {"name", "parent", "qos"}
KINDS = ["plain", "bayes", "pairs", "votes", "budget"]


@pytest.fixture
def fixtures(root):
    return root / "tests/fixtures"


def pinned(fixtures, name):
    return (fixtures / name).read_text().splitlines()


def list_symbols(build):
    table = subprocess.check_output(
        ["nm", "-D", "--defined-only", build / "gst/meta/libgstnbclassify-1.0.so"], text=True)
    names = (line.split()[-1] for line in table.splitlines())
    return sorted(name for name in names if not name.startswith("_"))


def list_properties(gst_launch):
    inspect = type(gst_launch)(*gst_launch.command[:-2], "gst-inspect-1.0")
    lines = []
    for element in ELEMENTS:
        text = inspect(element, env={"LC_ALL": "C"}).stdout.split("Element Properties:")[1]
        parts = re.split(r"^  ([a-z][\w-]*) *:", text, flags=re.MULTILINE)
        for name, about in zip(parts[1::2], parts[2::2]):
            if name not in INHERITED:
                kind = re.search(r"flags:.*\n +(\w+( Integer\w*)?)", about)[1]
                choices = re.findall(r"\(\d+\): (\S+)", about)
                lines.append(" ".join([element, name, kind, *choices]))
    return sorted(lines)


def list_commands(nbclassify):
    return re.findall(r"^  ([a-z]+)  ", nbclassify("--help").stdout, re.MULTILINE)


def list_flags(nbclassify):
    return sorted(f"{command} {flag}" for command in list_commands(nbclassify)
                  for flag in re.findall(r"^  ((?:-\w, )?--[\w-]+)",
                                         nbclassify(command, "--help").stdout, re.MULTILINE)
                  if "--help" not in flag)


def classify(nbclassify, fixtures, kind):
    done = nbclassify("run", fixtures / f"{kind}.nbm", fixtures / "probe.png", "--detail", "full",
                      "--novelty", "0.01", "--device", "cpu")
    record = json.loads(done.stdout)
    return {"classes": record["classes"], **record["tiles"]}


def left_column(record):
    return [record["classes"][label] for label in record["tiles"]["labels"][::8]]


def test_the_library_exports_the_pinned_symbols(build, fixtures):
    assert list_symbols(build) == pinned(fixtures, "symbols.txt")


def test_the_elements_have_the_pinned_properties(gst_launch, fixtures):
    assert list_properties(gst_launch) == pinned(fixtures, "properties.txt")


def test_the_tool_has_the_pinned_flags(nbclassify, fixtures):
    assert list_flags(nbclassify) == pinned(fixtures, "flags.txt")


def test_properties_are_options_of_run(fixtures):
    # An argument; what the tool sets; and what needs other elements in the pipeline.
    others = {"model", "source", "result-id", "inference-region", "object-class"}
    names = {line.split()[1] for line in pinned(fixtures, "properties.txt")
             if line.startswith(("nbclassify ", "nbexport ", "nboverlay "))}
    assert {f"run --{name}" for name in names - others} <= set(pinned(fixtures, "flags.txt"))


def test_the_man_page_has_every_command(nbclassify, root):
    page = (root / "docs/nbclassify.1").read_text().split(".SH COMMANDS")[1].split(".SH")[0]
    assert re.findall(r"\.TP\n\.BI? (\w+)", page) == list_commands(nbclassify)


@pytest.mark.parametrize("kind", [*KINDS, "network"])
def test_a_saved_model_gives_the_results_that_it_gave(nbclassify, fixtures, kind):
    expected = json.loads((fixtures / f"{kind}.json").read_text())
    found = classify(nbclassify, fixtures, kind)
    assert found.pop("confidence") == pytest.approx(expected.pop("confidence"), abs=2e-4)
    assert {key: found[key] for key in expected} == expected


def test_a_saved_memory_gives_the_anomalies_that_it_gave(nbclassify, fixtures):
    expected = json.loads((fixtures / "nearest.json").read_text())
    found = classify(nbclassify, fixtures, "nearest")
    assert found["anomaly"] == pytest.approx(expected["anomaly"], abs=2e-4)
    assert found["labels"] == expected["labels"]


@pytest.mark.parametrize("kind", KINDS)
def test_saved_features_are_labelled_as_they_were_painted(nbclassify, fixtures, kind):
    done = nbclassify("run", fixtures / f"{kind}.nbm", fixtures / "examples.nbf", "--device", "cpu")
    assert done.stdout.split() == ["grass"] * 24 + ["road"] * 24 + ["sky"] * 24


def test_saved_features_of_a_network_bring_their_whole_recipe(nbclassify, fixtures, tmp_path):
    nbclassify("train", fixtures / "network.nbf", "-o", tmp_path / "new.nbm")
    for model in tmp_path / "new.nbm", fixtures / "network.nbm":
        info = json.loads(nbclassify("info", model, "--json").stdout)
        assert [info[key] for key in ("features", "scale", "range", "bands", "class_samples")] == [
            ["net"], 2, "100:40000", "3,2,1", [6, 6, 6]]
        record = json.loads(nbclassify("run", model, fixtures / "probe.png").stdout)
        assert left_column(record) == ["grass", "road", "sky"]


def test_a_saved_lesson_goes_on_without_its_frames(gst_launch, fixtures, tmp_path):
    for name in "lesson.csv", "lesson.csv.nbf", "probe.png":
        shutil.copy(fixtures / name, tmp_path)
    # A black frame comes first, so examples that were measured again would all be alike.
    line = ("concat name=c ! nbteach examples=lesson.csv ! nbclassify device=cpu ! nbexport ! "
            "fdsink sync=true videotestsrc pattern=black num-buffers=1 ! "
            "video/x-raw,format=RGB,width=128,height=48 ! c.sink_0 "
            "filesrc location=probe.png ! pngdec ! imagefreeze num-buffers=1500 ! c.sink_1")
    with gst_launch.start(*line.split(), cwd=tmp_path) as process:
        record = next(each for each in map(json.loads, process.stdout) if each["pts"])
        process.kill()
    assert left_column(record) == ["grass", "road", "sky"]
