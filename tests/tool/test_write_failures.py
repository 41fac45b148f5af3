"""Every command reports a full disk and a closed pipe, and a failed save leaves the old file."""

import os
import resource

import pytest

from vectors import clouds, write

CPU = ["--device", "cpu"]
TUNE = ["tune", "data", "--particles", "2", "--generations", "1", *CPU]


@pytest.fixture(scope="module")
def folder(nbclassify, tmp_path_factory, model, class_folders):
    folder = tmp_path_factory.mktemp("writing")
    (folder / "m.nbm").symlink_to(model)
    (folder / "photos").symlink_to(class_folders)
    (folder / "a.png").symlink_to(class_folders / "sky/0.png")
    write(folder / "data", *clouds(60))
    nbclassify("train", "data", "--classifier", "rbf", "--plain", *CPU, "-o", "rbf.nbm", cwd=folder)
    # GStreamer must not be the one to meet the full disk, in writing its registry.
    nbclassify("run", "m.nbm", "a.png", *CPU, cwd=folder)
    return folder


@pytest.mark.parametrize("call, name", [
    (["train", "photos", *CPU, "-o"], "old.nbm"),
    (["features", "photos", *CPU, "-o"], "old.nbf"),
    (["features", "photos", *CPU, "-o"], "old.libsvm"),
    (["convert", "rbf.nbm"], "old.model"),
    ([*TUNE, "-o"], "old.nbm"),
    (["eval", "m.nbm", "photos", *CPU, "--report"], "old.html"),
    (["run", "m.nbm", "a.png", *CPU, "--stats"], "old.json"),
    (["run", "m.nbm", "a.png", *CPU, "--overlay"], "old.png"),
], ids=lambda value: value if isinstance(value, str) else value[0])
def test_a_disk_that_fills_up_leaves_the_old_file(nbclassify, folder, tmp_path, call, name):
    path = tmp_path / name
    nbclassify(*call, path, cwd=folder)
    old = path.read_bytes()
    for room in (0, len(old) * 3 // 4):
        done = nbclassify(*call, path, cwd=folder, status=1, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (room, room)))
        assert str(tmp_path) in done.stderr and "File too large" in done.stderr
        assert path.read_bytes() == old and not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("call", [
    ["run", "m.nbm", "photos", *CPU],
    ["run", "m.nbm", "photos", "--format", "csv", *CPU],
    ["run", "rbf.nbm", "data", *CPU],
    ["eval", "m.nbm", "photos", *CPU],
    ["eval", "m.nbm", "photos", "--json", *CPU],
    [*TUNE, "--json", "-o", "tuned.nbm"],
    ["info", "m.nbm"],
    ["devices", "--json"],
], ids=" ".join)
def test_lost_output_is_reported(nbclassify, folder, call):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, open("/dev/full", "w") as full:
        assert "Broken pipe" in nbclassify(*call, cwd=folder, stdout=pipe, status=1).stderr
        assert "No space left" in nbclassify(*call, cwd=folder, stdout=full, status=1).stderr


def test_a_reader_that_leaves_ends_the_run(nbclassify, model, vtest):
    with nbclassify.start("run", model, vtest, "--tile-size", 8, *CPU) as process:
        process.stdout.readline()
        process.stdout.close()
        assert "Broken pipe" in process.stderr.read()
    assert process.returncode == 1


def test_a_flipped_byte_is_refused_by_every_reader(nbclassify, folder, tmp_path):
    nbclassify("features", "photos", *CPU, "-o", tmp_path / "f.nbf", cwd=folder)
    (tmp_path / "m.nbm").write_bytes((folder / "rbf.nbm").read_bytes())
    for path in tmp_path.iterdir():
        raw = bytearray(path.read_bytes())
        raw[-20] ^= 1
        path.write_bytes(raw)
    for call in (["info", "m.nbm"], ["run", "m.nbm", folder / "data"],
                 ["eval", "m.nbm", folder / "data"], ["convert", "m.nbm", "m.model"],
                 ["train", "f.nbf", "-o", "new.nbm"]):
        assert "checksum" in nbclassify(*call, cwd=tmp_path, status=1).stderr


def test_a_file_can_be_saved_to_standard_output(nbclassify, folder):
    done = nbclassify("convert", "rbf.nbm", "/dev/stdout", cwd=folder)
    assert done.stdout.startswith("svm_type c_svc\n")
