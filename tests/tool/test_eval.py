"""eval and info, and the files that they read, against scikit-learn and docs/formats.md."""

import base64
import hashlib
import html.parser
import io
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn import metrics
from sklearn.naive_bayes import GaussianNB

DTYPES = {"F32": "<f4", "U8": "u1", "U32": "<u4", "U64": "<u8"}


def read_safetensors(path):
    raw = path.read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    header = json.loads(raw[8:start])
    metadata = header.pop("__metadata__")
    blank = raw.replace(metadata["checksum"].encode(), b"0" * 64, 1)
    assert hashlib.sha256(blank).hexdigest() == metadata["checksum"]
    return metadata, {
        name: np.frombuffer(raw[start:][slice(*entry["data_offsets"])],
                            DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in header.items()}


def evaluate(nbclassify, *arguments):
    return json.loads(nbclassify("eval", *arguments, "--json", "--device", "cpu").stdout)


@pytest.fixture(scope="module")
def overlapping(tmp_path_factory):
    """Grey train/ and test/ folders of three unequal classes that no classifier can separate."""
    folder = tmp_path_factory.mktemp("overlapping")
    random = np.random.default_rng(0)
    for part in ("train", "test"):
        for index, name in enumerate("abc"):
            (folder / part / name).mkdir(parents=True)
            for number in range(4 + 2 * index):
                level = random.normal(110 + 12 * index, 12, (8, 8)).repeat(32, 0).repeat(32, 1)
                pixels = level + random.normal(0, 10 + 0.2 * index, level.shape)
                Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
                    folder / part / name / f"{number}.png")
    return folder


def compare_with_scikit_learn(nbclassify, work, folder, *recipe):
    for part in ("train", "test"):
        nbclassify("features", folder / part, *recipe, "--device", "cpu",
                   "-o", work / f"{part}.nbf")
    nbclassify("train", work / "train.nbf", "--plain", "-o", work / "plain.nbm")
    result = evaluate(nbclassify, work / "plain.nbm", work / "test.nbf")

    train, test = (read_safetensors(work / f"{part}.nbf")[1] for part in ("train", "test"))
    reference = GaussianNB().fit(train["features"].astype(float), train["labels"])
    probabilities = reference.predict_proba(test["features"].astype(float))
    truth, labels, confidence = test["labels"], probabilities.argmax(1), probabilities.max(1)
    gaps = np.bincount(np.minimum(confidence * 15, 14).astype(int), confidence - (labels == truth))

    assert 0.2 < result["accuracy"] < 0.9
    assert result["confusion"] == metrics.confusion_matrix(truth, labels).tolist()
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(truth, labels))
    assert result["mean_recall"] == pytest.approx(metrics.balanced_accuracy_score(truth, labels))
    assert result["calibration_error"] == pytest.approx(abs(gaps).sum() / len(truth), abs=2e-3)
    assert [figures["precision"] for figures in result["per_class"]] == pytest.approx(
        metrics.precision_score(truth, labels, average=None))


def test_plain_predicts_what_scikit_learn_does(nbclassify, overlapping, tmp_path):
    compare_with_scikit_learn(nbclassify, tmp_path, overlapping)


@pytest.mark.slow
def test_plain_predicts_what_scikit_learn_does_on_eurosat(nbclassify, data, tmp_path):
    compare_with_scikit_learn(nbclassify, tmp_path, data / "eurosat", "--tile-size", 64)


def test_unknown_counts_as_wrong(nbclassify, overlapping, tmp_path):
    nbclassify("train", overlapping / "train", "--device", "cpu", "-o", tmp_path / "m.nbm")
    every = evaluate(nbclassify, tmp_path / "m.nbm", overlapping / "test")
    sure = evaluate(nbclassify, tmp_path / "m.nbm", overlapping / "test", "--threshold", 0.6)
    unknown = sum(figures["unknown"] for figures in sure["per_class"])

    assert every["samples"] == 18 * 64 and every["unknown"] == 0
    assert 0 < unknown == 18 * 64 - np.sum(sure["confusion"])
    assert sure["accuracy"] == pytest.approx(np.trace(sure["confusion"]) / (18 * 64))


def test_a_class_that_the_model_lacks_is_named_and_wrong(nbclassify, model, class_folders):
    done = nbclassify("eval", model, class_folders / "sky", "--label", "sea", "--json")
    result = json.loads(done.stdout)

    assert "sea" in done.stderr
    assert result["classes"] == ["grass", "road", "sky", "sea"]
    assert result["confusion"][3] == [0, 0, 54, 0] and result["accuracy"] == 0


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_report_shows_the_mistakes_and_keeps_names_text(nbclassify, model, class_folders, tmp_path):
    name = "<script>\"草\" & 'x'"
    (tmp_path / "test" / name).mkdir(parents=True)
    shutil.copy(class_folders / "grass/0.png", tmp_path / "test" / name / "<i>\".png")
    text = nbclassify("eval", model, tmp_path / "test", "--report", tmp_path / "r.html").stdout
    page = Page(tmp_path / "r.html")

    assert "0.0%" in text and name in text
    assert name in page.texts and not page.tags & {"script", "i", "link"}
    assert len(page.sources) == 9
    for source in page.sources:
        png = base64.b64decode(source.split("data:image/png;base64,")[1])
        picture = Image.open(io.BytesIO(png))
        assert np.allclose(np.mean(picture.convert("RGB"), (0, 1)), (60, 140, 50), atol=15)


def test_report_does_not_replace_a_model(nbclassify, model, class_folders, tmp_path):
    copy = shutil.copy(model, tmp_path)
    assert "not a web page" in nbclassify("eval", copy, class_folders, "--report", copy,
                                          status=2).stderr
    nbclassify("info", copy)


def test_info_describes_the_model(nbclassify, model):
    described = json.loads(nbclassify("info", model, "--json").stdout)
    expected = {"model": "yard", "classifier": "bayes", "scope": "tiles", "tile_size": 32,
                "features": ["texture"], "classes": ["grass", "road", "sky"],
                "class_samples": [54, 54, 54]}

    assert {key: described[key] for key in expected} == expected
    assert "grass" in nbclassify("info", model).stdout


def test_shipped_model_is_found_by_name(nbclassify, tmp_path):
    (tmp_path / "landcover").mkdir()
    assert "Forest" in nbclassify("info", "landcover", cwd=tmp_path).stdout


def test_shipped_model_suits_the_features_of_this_build(nbclassify, data):
    result = evaluate(nbclassify, "landcover", data / "eurosat/test")
    assert result["accuracy"] > 0.9 and result["untypical"] < 0.02


@pytest.mark.slow
def test_accuracy_and_novelty_meet_their_targets(root, build, data, vtest):
    subprocess.run([sys.executable, root / "tests/bench/accuracy.py"], check=True,
                   env={**os.environ, "NBCLASSIFY_BUILD": str(build)})


@pytest.mark.slow
def test_the_safetensors_library_opens_our_files(nbclassify, model, class_folders, build, tmp_path):
    python = sys.executable
    if subprocess.run([python, "-c", "import safetensors"], capture_output=True).returncode:
        python = build / "safetensors/bin/python"
        if not python.exists():
            if not shutil.which("micromamba"):
                pytest.skip("neither safetensors nor micromamba is installed")
            subprocess.run(["micromamba", "create", "-q", "-y", "-p", build / "safetensors", "-c",
                            "conda-forge", "python=3.11", "safetensors", "numpy"], check=True)
    nbclassify("features", class_folders, "--device", "cpu", "-o", tmp_path / "f.nbf")
    script = ("import json, sys, safetensors; f = safetensors.safe_open(sys.argv[1], 'np');"
              "print(json.dumps([f.metadata(), {k: f.get_tensor(k).tolist() for k in f.keys()}]))")

    for path in (model, tmp_path / "f.nbf"):
        metadata, tensors = read_safetensors(path)
        opened = json.loads(subprocess.check_output([python, "-c", script, os.fspath(path)]))
        assert opened == [metadata, {name: tensor.tolist() for name, tensor in tensors.items()}]
        assert json.loads(metadata["classes"]) == ["grass", "road", "sky"]
