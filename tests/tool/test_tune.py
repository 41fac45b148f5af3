"""tune, alone and over MPI."""

import json
import os
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from vectors import need_opencl, predict, write

SMALL = ["--particles", "6", "--generations", "4"]
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread", "POCL_MAX_PTHREAD_COUNT": "1"}


def board(n, seed):
    """A chessboard of 4x4, which needs a narrow kernel and a high cost."""
    rows = np.random.default_rng(seed).uniform(0, 4, (n, 2)).round(3)
    return rows.astype(int).sum(axis=1) % 2, rows


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "train", *board(400, 0))


@pytest.fixture
def tune(nbclassify, source, tmp_path):
    """tune(name, *options) gives the JSON, with the model's bytes as "bytes"."""

    def run(name, *options, **keywords):
        done = nbclassify("tune", source, "--device", "cpu", "--json", *options, "-o",
                          tmp_path / name, **keywords)
        return {**json.loads(done.stdout), "bytes": (tmp_path / name).read_bytes(),
                "said": done.stderr}

    return run


@pytest.mark.parametrize("options", [[], ["--budget", 40]])
def test_the_best_settings_make_the_model(nbclassify, tune, source, tmp_path, options):
    search = tune("m.nbm", *SMALL, *options)
    best, history = search["best"], search["history"]
    assert len(history) == search["fits"] == 24 and best in history
    assert best["accuracy"] == max(fit["accuracy"] for fit in history)
    assert f"--cost {best['cost']:g} --gamma {best['gamma']:g}" in search["said"]
    assert "generation 4 of 4" in search["said"]
    labels, rows = board(2000, 1)
    ours = predict(nbclassify, tmp_path / "m.nbm", write(tmp_path / "test", labels, rows))
    assert np.mean(ours.astype(int) == labels) == pytest.approx(best["accuracy"], abs=0.04)
    assert best["accuracy"] > 0.88
    assert not (tmp_path / "m.nbm.checkpoint").exists()


def test_a_given_setting_stays_fixed(tune):
    history = tune("m.nbm", *SMALL, "--cost", 3)["history"]
    assert {fit["cost"] for fit in history} == {3} and len({fit["gamma"] for fit in history}) > 12


def test_a_resumed_search_ends_as_an_unbroken_one(tune, tmp_path):
    tune("m.nbm", "--particles", 6, "--generations", 2, "--resume", tmp_path / "kept")
    resumed = tune("m.nbm", "--generations", 4, "--resume", tmp_path / "kept")
    whole = tune("whole.nbm", *SMALL)
    assert resumed["resumed"] == resumed["devices"][0]["fits"] == 12
    assert resumed["history"] == whole["history"] and resumed["bytes"] == whole["bytes"]


def test_ctrl_c_leaves_the_best_model_and_a_checkpoint(nbclassify, tune, source, tmp_path):
    with nbclassify.start("tune", source, "--device", "cpu", "--particles", 6, "--generations",
                          100000, "--json", "-o", tmp_path / "m.nbm") as process:
        next(line for line in process.stderr if "generation 1 of" in line)
        process.send_signal(signal.SIGINT)
        output, said = process.communicate(timeout=60)
    stopped = json.loads(output)
    assert process.returncode == 0 and stopped["interrupted"] and "--resume" in said
    assert len(predict(nbclassify, tmp_path / "m.nbm", source)) == 400
    options = ["--particles", 6, "--generations", stopped["fits"] // 6 + 2]
    resumed = tune("m.nbm", *options, "--resume", tmp_path / "m.nbm.checkpoint")
    assert resumed["resumed"] == stopped["fits"]
    assert resumed["bytes"] == tune("whole.nbm", *options)["bytes"]


@pytest.mark.parametrize("change, options, complaint", [
    (str, ["--seed", 1], "other samples or options"),
    (str, ["--particles", 5], "swarm of 6 particles"),
    (lambda text: text[:len(text) // 2], [], "damaged"),
    (lambda text: text.replace("scores=0", "scores=7"), [], "damaged"),
    (lambda text: "1 1:0.5\n", [], "not a checkpoint"),
])
def test_a_wrong_checkpoint_is_refused_and_kept(nbclassify, tune, source, tmp_path, change,
                                                options, complaint):
    kept = tmp_path / "kept"
    tune("m.nbm", *SMALL, "--resume", kept)
    text = change(kept.read_text())
    kept.write_text(text)
    done = nbclassify("tune", source, "--device", "cpu", *options, "--resume", kept, "-o",
                      tmp_path / "m.nbm", status=1)
    assert complaint in done.stderr and kept.read_text() == text


def test_the_plot_shows_every_fit_and_its_title_stays_text(tune, tmp_path):
    tune("<b>&'\x01.nbm", *SMALL, "--plot", tmp_path / "search.svg")
    svg = ElementTree.parse(tmp_path / "search.svg")
    assert len(svg.findall(".//{*}circle/{*}title")) == 2 * 24
    assert svg.find("{*}text").text.endswith("<b>&' .nbm")


@pytest.mark.slow
def test_two_devices_share_the_fits_and_give_one_devices_result(nbclassify, tune):
    need_opencl(nbclassify, 2, TWO_DEVICES)
    options = ["--particles", 6, "--generations", 2, "--folds", 1]
    one = tune("one.nbm", *options, "--device", "opencl:0", env=TWO_DEVICES)
    two = tune("two.nbm", *options, "--device", "opencl", env=TWO_DEVICES)
    assert [device["fits"] > 0 for device in two["devices"]] == [True, True]
    assert two["history"] == one["history"] and two["bytes"] == one["bytes"]


def test_the_cpu_takes_over_from_a_device_that_fails(nbclassify, tune):
    if "Portable Computing Language" not in nbclassify("devices", "--json").stdout:
        pytest.skip("PoCL is not installed")
    lost = tune("lost.nbm", *SMALL, "--device", "opencl", env={"POCL_MAX_WORK_GROUP_SIZE": "128"})
    assert [(device["name"], device["lost"]) for device in lost["devices"]] == [
        ("opencl:0", True), ("cpu", False)]
    assert "going on without opencl:0" in lost["said"]
    assert lost["bytes"] == tune("cpu.nbm", *SMALL)["bytes"]


@pytest.fixture
def mpirun(build):
    program = build / "gst/tool/nbclassify-mpi"
    if not program.exists() or not shutil.which("mpirun"):
        pytest.skip("Open MPI is not installed")

    def run(n_ranks, *arguments, env=None):
        # Open MPI itself leaks.
        return subprocess.run(
            ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca",
             "btl", "self,vader", "-n", str(n_ranks), program, *map(str, arguments)],
            env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0", **(env or {})},
            capture_output=True, text=True, timeout=300)

    return run


@pytest.mark.parametrize("device, n_ranks", [
    ("cpu", 3), ("cpu", 1), pytest.param("opencl", 2, marks=pytest.mark.slow)])
def test_ranks_give_the_single_processs_result(nbclassify, tune, mpirun, source, tmp_path, device,
                                               n_ranks):
    if device == "opencl":
        need_opencl(nbclassify, 2, TWO_DEVICES)
    options = ["--particles", 6, "--generations", 2, "--folds", 2, "--device", device]
    done = mpirun(n_ranks, "tune", source, *options, "--json", "-o", tmp_path / "ranks.nbm",
                  env=TWO_DEVICES)
    assert done.returncode == 0, done.stderr
    ranks, alone = json.loads(done.stdout), tune("alone.nbm", *options, env=TWO_DEVICES)
    assert [worker["fits"] > 0 for worker in ranks["devices"]] == [True] * n_ranks
    assert device == "cpu" or ranks["devices"][1]["name"] == "rank 1 opencl:1"
    assert ranks["history"] == alone["history"]
    assert (tmp_path / "ranks.nbm").read_bytes() == alone["bytes"]


@pytest.mark.parametrize("arguments, status, expected", [
    (["tune", "--help"], 0, "Usage:"),
    (["tune", "missing.libsvm", "-o", "/dev/null"], 1, "missing.libsvm"),
    (["train"], 2, "the one command is tune"),
])
def test_all_ranks_end_when_the_first_does(mpirun, arguments, status, expected):
    done = mpirun(2, *arguments)
    assert done.returncode == status and (done.stdout + done.stderr).count(expected) == 1
