"""nbclassify run: inputs, records and failures."""

import csv
import io
import json
import os
import shutil
import signal

import pytest


@pytest.fixture
def run(nbclassify, model, tmp_path):
    return lambda *arguments, **options: nbclassify("run", model, "--device", "cpu", *arguments,
                                                    cwd=tmp_path, **options)


@pytest.fixture
def photos(tmp_path, paint):
    (tmp_path / "photos/more").mkdir(parents=True)
    paint(["ssr", "ggg"]).save(tmp_path / "photos/a.png")
    paint(["rr"]).save(tmp_path / "photos/b.png")
    paint(["s", "s", "g"]).save(tmp_path / "photos/more/c.png")
    return "photos"


@pytest.fixture(scope="module")
def clip(tmp_path_factory, paint, film):
    """Half a second of grass, then half a second of road."""
    images = [paint([letter * 2] * 2, seed=seed) for seed, letter in enumerate("gggggrrrrr")]
    return film(tmp_path_factory.mktemp("clip") / "clip.mkv", images)


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_folder_gives_a_record_an_image_in_order(run, photos):
    assert [(r["source"], r["frame"], r["width"], r["height"], r["label"], r["tiles"]["labels"])
            for r in records(run(photos))] == [
        ("photos/a.png", 0, 96, 64, "grass", [2, 2, 1, 0, 0, 0]),
        ("photos/b.png", 0, 64, 32, "road", [1, 1]),
        ("photos/more/c.png", 0, 32, 96, "sky", [2, 2, 0]),
    ]


def test_a_video_gives_a_record_a_frame(run, clip):
    found = records(run(clip))
    assert [(r["frame"], r["pts"]) for r in found] == [(n, n / 10) for n in range(10)]
    assert [r["label"] for r in found] == ["grass"] * 5 + ["road"] * 5
    assert "utc" not in found[0]


def test_each_input_starts_afresh(run, photos, clip):
    found = records(run(clip, photos, clip, "--frames", "2", "--smoothing", "100",
                        "--inference-interval", "3"))
    assert [(r["frame"], r["reused"], r["label"]) for r in found] == [
        (0, False, "grass"), (1, True, "grass"),
        (0, False, "grass"), (0, False, "road"), (0, False, "sky"),
        (0, False, "grass"), (1, True, "grass"),
    ]


def test_csv_is_chosen_by_the_name_and_has_one_header(run, photos, clip, tmp_path):
    assert run(photos, clip, "--detail", "summary", "-o", "out.CSV").stdout == ""
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.CSV").read_text("utf-8-sig"))))
    assert [row["label"] for row in rows] == ["grass", "road", "sky"] + ["grass"] * 5 + ["road"] * 5
    assert float(rows[0]["grass"]) == 0.5


def test_emit_changes_keeps_the_first_frame_and_each_change(run, clip):
    assert [r["frame"] for r in records(run(clip, "--emit", "changes"))] == [0, 5]


def test_names_stay_text(run, paint, tmp_path):
    name = 'é "a" ! b=%s\\.png'
    paint(["gr"]).save(tmp_path / name)
    (tmp_path / '"z".csv').write_text("name,x,y,width,height\nright,32,0,32,32\n")
    [record] = records(run(name, "--zones", '"z".csv', env={"LC_ALL": "C"}))
    assert record["source"] == name
    assert [(r["name"], r["label"]) for r in record["regions"]] == [("right", "road")]


def test_stats_count_every_frame_and_tile(run, photos, clip, tmp_path):
    run(photos, clip, "--stats", "stats.json")
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert stats["frames"] == 13
    assert [(d["name"], d["samples"]) for d in stats["devices"]] == [("cpu", 6 + 2 + 3 + 40)]


def test_an_unreadable_image_in_a_folder_is_named_and_passed_over(run, photos, tmp_path):
    (tmp_path / "photos/b.png").write_bytes((tmp_path / "photos/b.png").read_bytes()[:500])
    done = run(photos)
    assert [r["label"] for r in records(done)] == ["grass", "sky"]
    assert "photos/b.png" in done.stderr and "1 of 3" in done.stderr

    by_name = run("photos/b.png", "photos/a.png", status=1)
    assert [r["label"] for r in records(by_name)] == ["grass"]


def test_a_failed_start_leaves_earlier_results(nbclassify, run, photos, tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier")
    (tmp_path / "junk.mp4").write_bytes(bytes(range(256)) * 10)
    assert "absent.nbm" in nbclassify("run", "absent.nbm", photos, "-o", "out.jsonl", cwd=tmp_path,
                                      status=1).stderr
    assert "absent.png" in run(photos, "absent.png", "-o", "out.jsonl", status=1).stderr
    assert "absent.csv" in run(photos, "--zones", "absent.csv", "-o", "out.jsonl", status=1).stderr
    assert "junk.mp4" in run("junk.mp4", "-o", "out.jsonl", status=1).stderr
    assert "opencl:99" in run(photos, "--device", "opencl:99", "-o", "out.jsonl", status=1).stderr
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize("arguments, cause", [
    (["--detail", "all"], "summary, tiles, full"),
    (["--threshold", "50"], "from 0 to 1"),
    (["--tile-size", "20"], "multiple of 8"),
    (["--device", "gpu"], "gpu"),
    (["--opacity", "0.5"], "needs --overlay"),
    (["--overlay", "all.png"], "must be a folder"),
    (["-o", "photos/more/../a.png"], "would be overwritten"),
    (["--maps", "photos"], "would be overwritten"),
    (["--overlay", "photos"], "would be overwritten"),
    (["-o", "x", "--stats", "x"], "two outputs"),
])
def test_wrong_options_are_refused_before_any_work(run, photos, arguments, cause):
    done = run(photos, *arguments, status=2)
    assert cause in done.stderr and done.stdout == ""


def test_write_errors_are_reported(run, photos, clip, tmp_path):
    (tmp_path / "full.mp4").symlink_to("/dev/full")
    (tmp_path / "file").touch()
    assert "No space left" in run(photos, "-o", "/dev/full", status=1).stderr
    assert "full.mp4" in run(clip, "--overlay", "full.mp4", status=1).stderr
    assert "file" in run(photos, "--maps", "file", status=1).stderr
    with open("/dev/full", "w") as full:
        assert "No space left" in run(photos, stdout=full, status=1).stderr
    assert "Bad file descriptor" in run(photos, preexec_fn=lambda: os.close(1), status=1).stderr


def test_ctrl_c_leaves_whole_records_and_a_video_that_plays(nbclassify, model, vtest, frames_of,
                                                            tmp_path):
    # The pipe fills long before the clip ends, so the signal cannot come too late.
    with nbclassify.start("run", model, vtest, "--device", "cpu", "--tile-size", "8",
                          "--overlay", tmp_path / "out.mp4") as process:
        lines = [process.stdout.readline()]
        process.send_signal(signal.SIGINT)
        lines += process.stdout.readlines()
        assert "interrupted" in process.stderr.read()
    assert process.returncode == 1
    assert [json.loads(line)["frame"] for line in lines] == list(range(len(lines)))
    assert len(frames_of(tmp_path / "out.mp4")) == len(lines) < 795


def test_libsvm_data_gives_a_label_a_line(nbclassify, tmp_path):
    (tmp_path / "train").write_text("".join(f"-1 1:{n / 10} 2:1\n+1 1:{5 + n / 10} 2:-1\n"
                                            for n in range(10)))
    (tmp_path / "test").write_text("0 1:5.5 2:-1\n0 1:0.5 2:1\n0 1:5.2 2:-1\n")
    nbclassify("train", "train", "--plain", "-o", "m.nbm", cwd=tmp_path)
    done = nbclassify("run", "m.nbm", "test", "--device", "cpu", "--stats", "s.json", cwd=tmp_path)
    assert done.stdout == "1\n-1\n1\n"
    assert json.loads((tmp_path / "s.json").read_text())["devices"][0]["samples"] == 3


@pytest.mark.parametrize("option", [
    "--format csv", "--detail full", "--smoothing 1", "--frames 1", "--maps maps"])
def test_options_for_pictures_are_not_ignored_on_numbers(run, tmp_path, option):
    (tmp_path / "data.libsvm").write_text("1 1:0.5\n")
    done = run("data.libsvm", *option.split(), status=2)
    assert f"{option.split()[0]} is for pictures" in done.stderr


def test_numbers_and_pictures_do_not_mix(run, photos, tmp_path):
    (tmp_path / "data.libsvm").write_text("1 1:0.5\n")
    assert "cannot be run together" in run(photos, "data.libsvm", status=2).stderr


def test_the_tool_finds_its_plugin_without_a_search_path(nbclassify, model, photos, tmp_path):
    shutil.copy(model, tmp_path / "copy.nbm")
    done = nbclassify("run", "copy.nbm", photos, cwd=tmp_path, env={"GST_PLUGIN_PATH": ""})
    assert [r["model"] for r in records(done)] == ["copy"] * 3
