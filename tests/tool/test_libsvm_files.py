"""LIBSVM's data and model files, against LIBSVM's own programs and scikit-learn's reader."""

import json
import re

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from vectors import clouds, libsvm, libsvm_predict, predict, write

CLEAN = "1 1:0.5 3:-2\n-1 2:1e-3\n1\n-1 1:123456.789 2:0.1234567890123456789 3:4\n"
ROWS = np.float32([[0.5, 0, -2], [0, 1e-3, 0], [0, 0, 0], [123456.789, 0.1234567890123456789, 4]])
PLAIN = ["--classifier", "rbf", "--plain", "--cost", 2, "--gamma", 0.2, "--device", "cpu"]

FORMS = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.strip().encode(),
    "tabs and spaces": CLEAN.replace(" ", "\t  ").replace("\n", " \n ").encode(),
    "plus and decimals": re.sub("(?m)^1", "+1", CLEAN).replace("-1 ", "-1.0 ").encode(),
    "comments": ("# 9:9 é\n\n" + CLEAN.replace("\n", " # 4:1\n\n")).encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 with no last line end": CLEAN.strip().encode("utf-16"),
    "windows-1252": ("# café\n" + CLEAN).encode("cp1252"),
    "qid": re.sub(r"(?m)^(\S+)", r"\1 qid:7", CLEAN).encode(),
    "from zero": re.sub(r"(\d):", lambda index: f"{int(index[1]) - 1}:", CLEAN).encode(),
    "unsorted": CLEAN.replace("1:0.5 3:-2", "3:-2 1:0.5").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_reads_the_same(nbclassify, tmp_path, form):
    (tmp_path / "data").write_bytes(FORMS[form])
    nbclassify("features", tmp_path / "data", "--device", "cpu", "-o", tmp_path / "out.libsvm")
    rows, labels = load_svmlight_file(str(tmp_path / "out.libsvm"), dtype=np.float32)
    assert labels.tolist() == [1, -1, 1, -1]
    assert np.array_equal(rows.toarray(), ROWS)


@pytest.mark.parametrize("content, complaint", [
    (CLEAN.encode("utf-16-le"), "without a byte-order mark"),
    (CLEAN.encode("utf-16-be"), "without a byte-order mark"),
    (CLEAN.strip().encode("utf-16")[:-1], "broken character"),
    (b"\xff\xfe1", "broken character"),
])
def test_unmarked_or_broken_utf_16_is_refused(nbclassify, tmp_path, content, complaint):
    (tmp_path / "data.libsvm").write_bytes(content)
    assert complaint in nbclassify("train", "data.libsvm", *PLAIN, "-o", "m.nbm", cwd=tmp_path,
                                   status=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rows_survive_growing_wider_and_longer_than_a_piece(nbclassify, tmp_path, encoding):
    labels, rows = clouds(900, width=300)
    rows = np.tril(rows)
    write(tmp_path / "data", labels, rows)
    (tmp_path / "data").write_bytes((tmp_path / "data").read_text().encode(encoding))
    nbclassify("features", tmp_path / "data", "--device", "cpu", "-o", tmp_path / "out.libsvm")
    assert np.array_equal(load_svmlight_file(str(tmp_path / "out.libsvm"))[0].toarray(), rows)


@pytest.mark.parametrize("line, complaint", [
    ("1 2:nan", 'a value is "nan", not a number'),
    ("1 2:1e39", "too large for a float"),
    ("1 2:0,5", "decimal point"),
    ("1 2:", "not a number"),
    ("1 4294967297:1", "limit of 16384 features"),
    ("1 16385:1", "limit of 16384 features"),
    ("1 -2:1", "not index:value"),
    ("1 2:1 2:3", "index 2 comes twice"),
    ("0.5 2:1", "whole number"),
    ("cat 2:1", 'the label is "cat"'),
    ("2:1", "no label"),
])
def test_a_bad_line_is_refused_with_its_number(nbclassify, tmp_path, line, complaint):
    (tmp_path / "data").write_text(f"1 1:1\r\n\r\n{line}\r\n")
    done = nbclassify("train", tmp_path / "data", *PLAIN, "-o", tmp_path / "m.nbm", status=1)
    assert "data:3: " in done.stderr and complaint in done.stderr


@pytest.fixture
def files(tmp_path):
    """Five classes that are not first seen in the order of their names, so that votes tie."""
    labels = (7, -1, 2, 10, 0)
    write(tmp_path / "train", *clouds(300, labels))
    write(tmp_path / "test", *clouds(1500, labels, seed=1))
    return tmp_path


@pytest.mark.parametrize("options", [[], ["-b", 1]])
def test_we_read_libsvms_models_and_write_them_back(nbclassify, files, options):
    libsvm("svm-train", "-c", 2, "-g", 0.2, *options, files / "train", files / "theirs")
    expected = libsvm_predict(files / "theirs", files / "test", files)
    nbclassify("convert", files / "theirs", files / "m.nbm")
    assert (predict(nbclassify, files / "m.nbm", files / "test").astype(int) == expected).all()
    nbclassify("convert", files / "m.nbm", files / "back.model")
    assert np.array_equal(libsvm_predict(files / "back.model", files / "test", files), expected)


def test_libsvm_reads_our_models(nbclassify, files):
    nbclassify("train", files / "train", *PLAIN, "-o", files / "m.nbm")
    nbclassify("convert", files / "m.nbm", files / "m.model")
    assert np.array_equal(predict(nbclassify, files / "m.nbm", files / "test").astype(int),
                          libsvm_predict(files / "m.model", files / "test", files))
    assert "label 7 -1 2 10 0\n" in (files / "m.model").read_text()


@pytest.mark.parametrize("width", [4, 9])
def test_features_that_only_one_file_has_count_as_in_libsvm(nbclassify, files, width):
    write(files / "test", *clouds(400, width=width, seed=1))
    libsvm("svm-train", "-c", 2, "-g", 0.2, files / "train", files / "theirs")
    nbclassify("convert", files / "theirs", files / "m.nbm")
    assert np.array_equal(predict(nbclassify, files / "m.nbm", files / "test").astype(int),
                          libsvm_predict(files / "theirs", files / "test", files))


def test_a_file_that_counts_from_zero_need_not_show_it(nbclassify, tmp_path):
    labels, rows = clouds(200)
    write(tmp_path / "train", labels, rows, first_index=0)
    rows[:, 0] = 0
    write(tmp_path / "test", labels, rows, first_index=0)
    nbclassify("train", tmp_path / "train", *PLAIN, "-o", tmp_path / "m.nbm")
    nbclassify("convert", tmp_path / "m.nbm", tmp_path / "m.model")
    assert np.array_equal(predict(nbclassify, tmp_path / "m.nbm", tmp_path / "test").astype(int),
                          libsvm_predict(tmp_path / "m.model", tmp_path / "test", tmp_path))


@pytest.mark.parametrize("option, value, name", [
    ("-s", 1, "nu_svc"), ("-s", 2, "one_class"), ("-s", 3, "epsilon_svr"),
    ("-t", 0, "linear"), ("-t", 1, "polynomial"),
])
def test_other_kinds_of_model_are_refused_by_name(nbclassify, files, option, value, name):
    libsvm("svm-train", option, value, files / "train", files / "theirs")
    assert name in nbclassify("convert", files / "theirs", files / "m.nbm", status=1).stderr
    assert not (files / "m.nbm").exists()


@pytest.mark.parametrize("damage, complaint", [
    (lambda text: text[:text.rindex("\n", 0, -1)], "ends before"),
    (lambda text: text[:-3], "cut short"),
    (lambda text: text[:text.rindex(" ", 0, -3) + 1], "end it with a line break"),
    (lambda text: text + "1 1 1 1 1:1\n", "more vectors"),
    (lambda text: re.sub(r"total_sv \d+", "total_sv 2000000000", text), "does not add up"),
    (lambda text: text.replace("nr_class 5", "nr_class 256"), "255 classes"),
    (lambda text: re.sub(r"rho \S+", "rho", text), "rho has 9 numbers instead of 10"),
    (lambda text: text.replace("label 7 -1", "label 7 7"), '"7"'),
])
def test_a_damaged_model_is_refused(nbclassify, files, damage, complaint):
    libsvm("svm-train", files / "train", files / "theirs")
    (files / "theirs").write_text(damage((files / "theirs").read_text()))
    assert complaint in nbclassify("convert", files / "theirs", files / "m.nbm", status=1).stderr


def test_a_whitened_model_goes_only_with_its_features(nbclassify, class_folders, tmp_path):
    data, model, out = tmp_path / "data.nbf", tmp_path / "m.nbm", tmp_path / "m.model"
    nbclassify("features", class_folders, "--device", "cpu", "-o", data)
    nbclassify("train", data, "--classifier", "rbf", "--transform", "whitened", "-o", model)
    assert "whitens" in nbclassify("convert", model, out, status=1).stderr
    assert not out.exists()
    done = nbclassify("convert", model, out, "--data", data, "--transformed", tmp_path / "axes")
    assert "0 = grass, 1 = road, 2 = sky" in done.stderr
    assert libsvm_predict(out, tmp_path / "axes", tmp_path).tolist() == np.repeat(
        [0, 1, 2], 54).tolist()


@pytest.mark.parametrize("out, transformed", [("m.model", "./test"), ("test", "axes"),
                                              ("m.model", "m.nbm"), ("both", "both")])
def test_converting_replaces_none_of_its_own_files(nbclassify, files, out, transformed):
    nbclassify("train", "train", *PLAIN, "-o", "m.nbm", cwd=files)
    before = {path: path.read_bytes() for path in files.iterdir()}
    nbclassify("convert", "m.nbm", out, "--data", "test", "--transformed", transformed, cwd=files,
               status=2)
    assert {path: path.read_bytes() for path in files.iterdir()} == before


@pytest.mark.parametrize("command", ["run", "eval"])
def test_novelty_without_bounds_is_not_silent(nbclassify, files, command):
    nbclassify("train", "train", *PLAIN, "-o", "m.nbm", cwd=files)
    call = [command, "m.nbm", "test", "--device", "cpu"]
    assert "reject nothing" in nbclassify(*call, "--novelty", 0.01, cwd=files).stderr
    assert nbclassify(*call, cwd=files).stderr == ""


def test_numbers_written_for_names_are_names_again(nbclassify, model, class_folders, tmp_path):
    nbclassify("features", class_folders, "--device", "cpu", "-o", tmp_path / "data.libsvm")
    done = nbclassify("eval", model, tmp_path / "data.libsvm", "--json", "--device", "cpu")
    assert json.loads(done.stdout)["confusion"] == (54 * np.eye(3)).tolist()
    assert "bayes" in nbclassify("convert", model, tmp_path / "m.model", status=1).stderr
