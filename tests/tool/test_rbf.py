"""train --classifier rbf."""

import json
import os
import re
import resource

import numpy as np
import pytest
from sklearn.svm import SVC

from vectors import clouds, libsvm, libsvm_predict, need_opencl, predict, write

WAYS = [(device, solver) for device in ["cpu", "opencl"] for solver in ["smo", "ascent"]]


@pytest.fixture
def train(nbclassify, tmp_path):
    """train(source, *options) gives the model's path and what was said on standard error."""

    def run(source, *options, name="m.nbm", **keywords):
        done = nbclassify("train", source, "--classifier", "rbf", "--device", "cpu", *options,
                          "-o", tmp_path / name, **keywords)
        assert "going on without" not in done.stderr
        return tmp_path / name, done.stderr

    return run


def accuracy(nbclassify, model, samples, *options):
    done = nbclassify("eval", model, samples, "--json", "--device", "cpu", *options)
    return json.loads(done.stdout)["accuracy"]


def centres(said):
    return int(re.search(r"(\d+) (centres|support vectors)", said)[1])


@pytest.mark.parametrize("device, solver", WAYS)
def test_plain_agrees_with_scikit_learn(nbclassify, train, tmp_path, device, solver):
    if device == "opencl":
        need_opencl(nbclassify)
    labels, rows = clouds(450)
    test = clouds(2000, seed=1)
    model, _ = train(write(tmp_path / "train", labels, rows), "--plain", "--cost", 3, "--gamma",
                     0.1, "--device", device, "--solver", solver)
    ours = predict(nbclassify, model, write(tmp_path / "test", *test)).astype(int)
    assert np.mean(ours == SVC(C=3, gamma=0.1).fit(rows, labels).predict(test[1])) >= 0.995


@pytest.mark.parametrize("device, solver", WAYS)
@pytest.mark.parametrize("ending, cost, gamma, published",
                         [(".scale", 2, 2, 0.96875), ("", 1, 0.25, 0.66925)])
def test_plain_reproduces_libsvms_guide(nbclassify, train, data, tmp_path, device, solver, ending,
                                        cost, gamma, published):
    if device == "opencl":
        need_opencl(nbclassify)
    source, test = data / f"libsvm/svmguide1{ending}", data / f"libsvm/svmguide1.t{ending}"
    model, _ = train(source, "--plain", "--cost", cost, "--gamma", gamma, "--device", device,
                     "--solver", solver)
    libsvm("svm-train", "-c", cost, "-g", gamma, source, tmp_path / "theirs")
    theirs = libsvm_predict(tmp_path / "theirs", test, tmp_path)
    assert np.mean(predict(nbclassify, model, test).astype(int) == theirs) >= 0.995
    assert accuracy(nbclassify, model, test) == pytest.approx(published, abs=0.001)


def rings(n, seed):
    """Three rings, in two features whose units are a million times apart, and a constant."""
    random = np.random.default_rng(seed)
    labels, angles = np.arange(n) % 3, random.uniform(0, 2 * np.pi, n)
    radii = 1 + labels + random.normal(0, 0.1, n)
    return labels, np.column_stack([1e3 * radii * np.cos(angles), 1e-3 * radii * np.sin(angles),
                                    np.full(n, 5)])


@pytest.mark.parametrize("options", [[], ["--budget", 30]])
def test_settings_from_the_data_suit_any_units(nbclassify, train, tmp_path, options):
    model, said = train(write(tmp_path / "train", *rings(600, 0)), *options)
    assert accuracy(nbclassify, model, write(tmp_path / "test", *rings(600, 1))) > 0.98
    assert not options or centres(said) == 30


@pytest.mark.parametrize("options", [[], ["--budget", 20]])
def test_confidence_is_a_probability(nbclassify, train, tmp_path, options):
    model, _ = train(write(tmp_path / "train", *clouds(1200)), *options)
    labels, rows = clouds(6000, seed=1)
    test = write(tmp_path / "test", labels, rows)
    right = predict(nbclassify, model, test).astype(int) == labels
    above = [predict(nbclassify, model, test, "--threshold", t) != "unknown" for t in (.6, .8, .95)]
    assert 0.63 < right[above[0] & ~above[1]].mean() < 0.77
    assert 0.84 < right[above[1] & ~above[2]].mean() < 0.93
    assert right[above[2]].mean() > 0.96


def test_novelty_rejects_what_was_never_taught(nbclassify, train, tmp_path):
    model, _ = train(write(tmp_path / "train", *clouds(600)))
    labels, rows = clouds(300, seed=1)
    shares = [np.mean(predict(nbclassify, model, write(tmp_path / "test", labels, rows + shift),
                              "--novelty", 0.01) == "unknown") for shift in (0, 6)]
    assert shares[0] < 0.05 and shares[1] == 1


@pytest.mark.parametrize("options", [[], ["--plain"], ["--budget", 20]])
def test_priors_move_the_labels(nbclassify, train, tmp_path, options):
    source = write(tmp_path / "train", *clouds(300))
    shares = [np.mean(predict(nbclassify, train(source, *options, "--cost", 1, "--priors", p)[0],
                              source) == "7") for p in ("counted", "7=0.9")]
    assert shares[1] > shares[0] + 0.08


@pytest.mark.parametrize("budget", [1, 2, 12])
def test_a_plain_model_keeps_to_its_budget(nbclassify, train, tmp_path, budget):
    source = write(tmp_path / "train", *clouds(300))
    model, said = train(source, "--plain", "--budget", budget)
    assert centres(said) == budget and "--transform none" in said
    assert accuracy(nbclassify, model, source) > (0.8 if budget == 12 else 0.4)


@pytest.mark.parametrize("options", [[], ["--budget", 20], ["--solver", "ascent"]])
def test_the_model_is_the_same_on_any_threads_and_instructions(train, tmp_path, options):
    source = write(tmp_path / "train", *clouds(600))
    one, _ = train(source, *options, "--n-threads", 1, name="one.nbm", env={"NBCLASSIFY_CPU": "c"})
    three, _ = train(source, *options, "--n-threads", 3, name="three.nbm")
    assert one.read_bytes() == three.read_bytes()


def test_a_subsample_is_announced_and_keeps_a_rare_class(nbclassify, train, tmp_path):
    labels, rows = clouds(3000, labels=(0, 1))
    labels[:10], rows[:10] = 2, rows[:10] - 8
    source = write(tmp_path / "train", labels, rows)
    model, said = train(source, "--plain", "--cost", 1, "--gamma", 0.1, "--max-memory", 1)
    assert 480 < int(re.search(r"stratified subsample: (\d+) of 3000", said)[1]) < 530
    ours = predict(nbclassify, model, source).astype(int)
    assert (ours[:10] == 2).all() and np.mean(ours == labels) > 0.88


@pytest.mark.slow
def test_a_limit_on_memory_is_kept(nbclassify, train, tmp_path):
    if os.environ.get("NBCLASSIFY_SANITIZER"):
        pytest.skip("a sanitizer needs all of the address space")
    source = write(tmp_path / "train", *clouds(40000, labels=(0, 1)))
    model, said = train(source, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS,
                                                                      (1 << 30, 1 << 30)))
    assert "stratified subsample" in said
    assert accuracy(nbclassify, model, source) > 0.9


@pytest.mark.parametrize("text, expected", [
    ("1 1:1\n2 1:2\n", ["1", "2"]),
    ("1 1:1\n1 1:1\n1 1:1\n2 1:9\n", ["1", "1", "1", "2"]),
    ("1 1:1\n1 1:1\n1 1:1\n2 1:1\n", ["1"] * 4),
])
@pytest.mark.parametrize("solver", ["smo", "ascent"])
def test_tiny_and_equal_samples_train(nbclassify, train, tmp_path, text, expected, solver):
    (tmp_path / "train").write_text(text)
    model, said = train(tmp_path / "train", "--solver", solver)
    assert predict(nbclassify, model, tmp_path / "train").tolist() == expected
    assert "stopped short" not in said


@pytest.mark.parametrize("options, status, complaint", [
    (["--classifier", "rbf"], 1, 'only "1"'),
    (["--cost", 1], 2, "--cost needs --classifier rbf"),
    (["--classifier", "rbf", "--gamma", 0], 2, "--gamma"),
    (["--classifier", "rbf", "--plain", "--transform", "whitened"], 2, "--plain"),
])
def test_a_wrong_call_is_refused(nbclassify, tmp_path, options, status, complaint):
    (tmp_path / "train").write_text("1 1:1\n1 1:2\n")
    done = nbclassify("train", tmp_path / "train", *options, "-o", tmp_path / "m", status=status)
    assert complaint in done.stderr


def test_other_commands_do_not_load_openblas(nbclassify, tmp_path):
    source = write(tmp_path / "train", *clouds(30))
    loads = [nbclassify("train", source, "--classifier", name, "--device", "cpu", "-o",
                        tmp_path / "m.nbm", env={"LD_DEBUG": "files"}).stderr.count("libopenblas")
             for name in ("bayes", "rbf")]
    assert loads[0] == 0 < loads[1]
