"""Inspection: memories of good parts, known defects, thresholds, and figures by parts."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sklearn.metrics import roc_auc_score

SIDE = 128
TILE = 16
CPU = ["--device", "cpu"]
CHEAP = ["--features", "detail", "--tile-size", TILE, *CPU]


def draw_part(seed, gain=1.0, hole=32):
    """A grainy plate with a dark hole."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:SIDE, :SIDE]
    pixels = np.where(np.hypot(x - hole, y - hole) < 14, 50, random.normal(150, 4))
    pixels = gain * (pixels + random.normal(0, 4, pixels.shape))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def scratch(image, seed, colour=70):
    """A hairline in the lower right quarter."""
    left, right = np.random.default_rng(seed).integers(76, 116, 2)
    ImageDraw.Draw(image).line([(70, left), (120, right)], colour, 2)
    return image


def save_all(folder, images):
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in images.items():
        image.save(folder / f"{name}.png")
    return folder


def save_masked(folder, good, bad):
    """Returns the options that name the parts with these seeds."""
    blank = Image.new("L", (SIDE, SIDE))
    save_all(folder / "images", {**{seed: draw_part(seed) for seed in good},
                                 **{seed: scratch(draw_part(seed), seed) for seed in bad}})
    save_all(folder / "masks", {**{seed: blank for seed in good},
                                **{seed: scratch(blank.copy(), seed, 1) for seed in bad}})
    (folder / "classes.txt").write_text("good\ncrack\n")
    return [folder / "images", "--masks", folder / "masks", "--classes", folder / "classes.txt"]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """`train`, of good parts, and `test`, with the folders good and scratched."""
    folder = tmp_path_factory.mktemp("parts")
    save_all(folder / "train", {seed: draw_part(seed) for seed in range(20)})
    save_all(folder / "test/good", {seed: draw_part(seed) for seed in range(100, 120)})
    save_all(folder / "test/scratched",
             {seed: scratch(draw_part(seed), seed) for seed in range(200, 210)})
    return folder


@pytest.fixture(scope="module")
def memory(nbclassify, parts):
    nbclassify("train", parts / "train", "--label", "good", "--classifier", "nearest", *CPU, "-o",
               parts / "plate.nbm")
    return parts / "plate.nbm"


@pytest.fixture
def records(nbclassify):
    def run(model, source, *options):
        done = nbclassify("run", model, source, "--detail", "full", *CPU, *options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.fixture
def figures(nbclassify):
    return lambda *arguments: json.loads(nbclassify("eval", *arguments, "--json", *CPU).stdout)


def test_a_scratch_of_a_few_tiles_makes_the_part_unknown(records, memory, parts):
    for record in records(memory, parts / "test/scratched"):
        assert record["anomaly"] > 1 and record["label"] == "unknown"
        assert record["coverage"]["unknown"] < 0.5
        row, column = divmod(np.argmax(record["tiles"]["anomaly"]), SIDE // TILE)
        assert row >= 4 and column >= 4


def test_a_good_part_keeps_its_label_in_every_tile(records, memory, parts):
    quiet = [record for record in records(memory, parts / "test/good") if record["anomaly"] <= 1]
    assert len(quiet) >= 19
    for record in quiet:
        assert record["label"] == "good" and set(record["tiles"]["labels"]) == {0}


def test_less_light_is_no_defect_and_hides_none(records, memory, tmp_path):
    save_all(tmp_path, {"a": draw_part(50, 2 / 3), "b": scratch(draw_part(51, 2 / 3), 0, 47)})
    assert [record["label"] for record in records(memory, tmp_path)] == ["good", "unknown"]


def test_each_zone_has_its_anomaly_and_the_frame_the_highest(records, memory, parts, tmp_path):
    (tmp_path / "zones.csv").write_text("name,x,y,width,height\ntop,0,0,128,32\nlow,0,64,128,64\n")
    [record] = records(memory, parts / "test/scratched/200.png", "--zones", tmp_path / "zones.csv")
    top, low = record["regions"]
    assert top["anomaly"] <= 1 < low["anomaly"] == record["anomaly"]
    assert [top["label"], low["label"], record["label"]] == ["good", "unknown", "unknown"]


def test_the_figures_of_eval_are_those_of_the_records(figures, records, nbclassify, memory, parts,
                                                      tmp_path):
    # Some parts are in the wrong folder, so that no figure is perfect.
    shutil.copytree(parts / "test", tmp_path / "test")
    for name in ["100.png", "101.png", "102.png"]:
        shutil.move(tmp_path / "test/good" / name, tmp_path / "test/scratched")
    shutil.move(tmp_path / "test/scratched/200.png", tmp_path / "test/good")
    good, bad = ([record["anomaly"] for record in records(memory, tmp_path / "test" / kind)]
                 for kind in ["good", "scratched"])
    found = figures(memory, tmp_path / "test", "--report", tmp_path / "report.html")
    auroc = roc_auc_score([0] * 18 + [1] * 12, good + bad)
    assert found["auroc"] == pytest.approx(auroc, abs=0.005)
    assert found["caught"] == pytest.approx(9 / 12, abs=1e-4)
    assert found["false_alarms"] == pytest.approx(np.mean(np.array(good) > 1), abs=1e-4)

    sections = (tmp_path / "report.html").read_text().split("<h2>")
    shown = {text.split("<")[0]: set(re.findall(r"(\d+)\.png</small>", text)) for text in sections}
    assert shown["Missed"] == {"100", "101", "102"} and "200" in shown["False alarms"]


def test_names_stay_text_in_the_report(nbclassify, memory, tmp_path):
    save_all(tmp_path / "test/bad", {'<b>"&': scratch(draw_part(0), 0)})
    nbclassify("eval", memory, tmp_path / "test", *CPU, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;&quot;&amp;.png" in page and '<b>"' not in page


def test_false_alarms_follow_the_share_that_is_allowed(nbclassify, figures, tmp_path):
    save_all(tmp_path / "train/good", {seed: draw_part(seed) for seed in range(40)})
    save_all(tmp_path / "test/good", {seed: draw_part(seed) for seed in range(100, 160)})
    shares = []
    for share in [0.01, 0.4]:
        nbclassify("train", tmp_path / "train", "--false-alarms", share, *CPU, "-o",
                   tmp_path / "a.nbm")
        shares.append(figures(tmp_path / "a.nbm", tmp_path / "test")["false_alarms"])
    assert shares[0] <= 0.05 < shares[1] <= 0.5


@pytest.mark.parametrize("n_parts, text", [(1, "false alarms is not known"), (4, "at most 52.7%")])
def test_few_parts_teach_and_say_how_sure_that_is(nbclassify, figures, parts, tmp_path, n_parts,
                                                  text):
    save_all(tmp_path / "good", {seed: draw_part(seed) for seed in range(n_parts)})
    done = nbclassify("train", tmp_path / "good", "--label", "good", "--classifier", "nearest",
                      *CPU, "-o", tmp_path / "a.nbm")
    assert "So few cannot show 1%" in done.stdout
    assert text in done.stdout  # 1 - 0.05 ** (1 / 4)
    assert figures(tmp_path / "a.nbm", parts / "test")["auroc"] > 0.95


def test_a_still_scene_has_room_to_drift(nbclassify, records, vtest, tmp_path):
    # The clip's second key frame is number 250.
    subprocess.run(["ffmpeg", "-v", "error", "-i", vtest, "-vf", "crop=160:128:0:448", "-frames",
                    "300", "-start_number", "0", tmp_path / "%03d.ppm"], check=True)
    frames = sorted(tmp_path.glob("*.ppm"))
    nbclassify("train", *frames[:200:4], "--label", "good", "--classifier", "nearest", *CPU, "-o",
               tmp_path / "a.nbm")
    assert {record["label"] for record in records(tmp_path / "a.nbm", *frames[250:])} == {"good"}


def test_position_finds_what_is_merely_in_the_wrong_place(nbclassify, records, parts, tmp_path):
    draw_part(50, hole=96).save(tmp_path / "turned.png")
    labels = []
    for features in ["detail", "detail,position"]:
        nbclassify("train", parts / "train", "--label", "good", "--classifier", "nearest",
                   "--features", features, *CHEAP[2:], "-o", tmp_path / "a.nbm")
        labels.append(records(tmp_path / "a.nbm", tmp_path / "turned.png")[0]["label"])
    assert labels == ["good", "unknown"]


@pytest.mark.parametrize("with_bad", [False, True])
def test_auto_chooses_by_bad_parts_or_else_by_painted_ones(nbclassify, figures, parts, tmp_path,
                                                           with_bad):
    bad = save_all(tmp_path / "bad", {seed: scratch(draw_part(seed), seed) for seed in range(3)})
    done = nbclassify("train", parts / "train", "--label", "good", "--auto", *CPU, "-o",
                      tmp_path / "a.nbm", *["--bad", bad] * with_bad)
    assert ("the bad ones" if with_bad else "painted defects") in done.stdout
    found = figures(tmp_path / "a.nbm", parts / "test")
    assert found["caught"] == 1 and found["false_alarms"] <= 0.05

    chosen = re.search("Chosen: (.*)", done.stdout)[1].split()
    nbclassify("train", parts / "train", "--label", "good", *chosen, *CPU, "-o",
               tmp_path / "b.nbm", *["--bad", bad] * with_bad)
    assert (tmp_path / "a.nbm").read_bytes() == (tmp_path / "b.nbm").read_bytes()


def test_masks_of_defects_teach_an_inspection(nbclassify, figures, records, parts, tmp_path):
    sources = save_masked(tmp_path, range(15), range(20, 28))
    nbclassify("train", *sources, "--auto", *CHEAP, "-o", tmp_path / "a.nbm")
    found = figures(tmp_path / "a.nbm", *save_masked(tmp_path / "test", range(50, 70), [80, 81]))
    assert found["caught"] == 1 and found["false_alarms"] <= 0.05
    assert records(tmp_path / "a.nbm", parts / "test/scratched/200.png")[0]["label"] == "crack"


def test_a_lost_picture_does_not_cost_the_figures_by_parts(nbclassify, figures, tmp_path):
    sources = save_masked(tmp_path, range(6), range(20, 24))
    nbclassify("train", *sources, "--false-alarms", 0.1, *CHEAP, "-o", tmp_path / "a.nbm")
    (tmp_path / "images/0.png").unlink()
    (tmp_path / "images/0.png").symlink_to("gone.png")
    found = figures(tmp_path / "a.nbm", *sources)
    assert (found["good_parts"], found["bad_parts"]) == (5, 4)


def test_a_thin_class_is_learned(nbclassify, records, parts, tmp_path):
    done = nbclassify("train", *save_masked(tmp_path, range(4), range(20, 32)), *CHEAP, "-o",
                      tmp_path / "a.nbm")
    assert '"crack" is thinner than a tile' in done.stderr
    assert records(tmp_path / "a.nbm", parts / "test/scratched/200.png")[0]["coverage"]["crack"] > 0


def test_a_class_that_would_be_lost_is_an_error(nbclassify, tmp_path):
    done = nbclassify("train", *save_masked(tmp_path, range(2), range(2, 4)), "--scope", "whole",
                      *CPU, "-o", tmp_path / "a.nbm", status=1)
    assert '"crack" would be lost' in done.stderr and "--scope tiles" in done.stderr
    assert not (tmp_path / "a.nbm").exists()


def test_any_model_with_novelty_bounds_has_an_anomaly(records, model, paint, tmp_path):
    stained = paint(["ggg", "rrr"])
    stained.paste("magenta", (0, 0, 96, 32))
    save_all(tmp_path, {"a": paint(["ggg", "rrr"]), "b": stained})
    plain, odd = records(model, tmp_path)
    assert plain["anomaly"] <= 1 < odd["anomaly"]
    assert min(odd["tiles"]["anomaly"][:3]) > 1


def test_the_heat_map_colours_the_fault_alone(nbclassify, memory, parts, tmp_path):
    nbclassify("run", memory, parts / "test/scratched/200.png", *CPU, "--show", "anomaly",
               "--overlay", tmp_path / "heat.png")
    pixels = np.asarray(Image.open(tmp_path / "heat.png").convert("RGB")).astype(int)
    redness = pixels[..., 0] - pixels[..., 1]
    assert redness[64:, 64:].max() > 60 and abs(redness[:32]).max() < 5


def test_a_trigger_follows_the_anomaly(gst_launch, memory, film, tmp_path):
    frames = [scratch(draw_part(n), n) if 3 <= n < 6 else draw_part(n) for n in range(9)]
    film(tmp_path / "belt.mkv", [frame.convert("RGB") for frame in frames])
    launch = type(gst_launch)(*gst_launch.command[:-1], "-m")
    done = launch("filesrc", f"location={tmp_path / 'belt.mkv'}", *"! decodebin !".split(),
                  "nbclassify", f"model={memory}", "device=cpu",
                  *"! nbtrigger class=anomaly ! fakesink".split())
    messages = re.findall(r"active=\(boolean\)(\w+).*anomaly=\(double\)([\d.]+).*"
                          r" timestamp=\(\w+\)(\d+)", done.stdout)
    assert [(active, float(anomaly) > 1, int(time) // 10**8) for active, anomaly, time in messages
            ] == [("false", False, 0), ("true", True, 3), ("false", False, 6)]


@pytest.mark.parametrize("options, words", [
    (["--classifier", "nearest"], "give the good parts with --label"),
    (["--label", "good", "--false-alarms", "5"], "--false-alarms"),
    (["--label", "good", "--false-alarms", "0.1", "--classifier", "rbf"], "--classifier nearest"),
    (["--label", "good", "--bad", "absent"], "--bad: "),
])
def test_what_cannot_inspect_is_refused(nbclassify, parts, tmp_path, options, words):
    done = nbclassify("train", parts / "test", *options, *CPU, "-o", tmp_path / "a.nbm",
                      status=None)
    assert done.returncode in (1, 2) and words in done.stderr
    assert not (tmp_path / "a.nbm").exists()


def test_a_picture_with_zones_counts_by_its_worst(nbclassify, parts, tmp_path):
    (tmp_path / "z.csv").write_text("name,x,y,width,height\nup,0,0,128,64\ndown,0,64,128,64\n")
    zones = ["--regions", tmp_path / "z.csv"]
    done = nbclassify("train", parts / "train", "--label", "good", "--bad",
                      parts / "test/scratched", *zones, *CHEAP, "-o", tmp_path / "a.nbm")
    assert "10 of 10 bad parts are caught" in done.stdout
    found = json.loads(nbclassify("eval", tmp_path / "a.nbm", parts / "test", *zones, "--json",
                                  *CPU).stdout)
    assert (found["good_parts"], found["bad_parts"], found["auroc"]) == (20, 10, 1)


def test_a_rare_defect_outlasts_the_limit_on_pictures(nbclassify, tmp_path):
    options = save_masked(tmp_path, range(6), range(100, 103))
    for number in range(1200):
        for folder in "images", "masks":
            (tmp_path / folder / f"0-{number:04}.png").hardlink_to(tmp_path / folder / "100.png")
    # By its place among the files, this one would be the first to go.
    scratch(Image.new("L", (SIDE, SIDE)), 100, 2).save(tmp_path / "masks/new.png")
    (tmp_path / "masks/new.png").replace(tmp_path / "masks/0-0987.png")
    (tmp_path / "classes.txt").write_text("good\ncrack\nchip\n")
    arguments = ["train", *options, "--false-alarms", 0.1, *CPU, "-o", tmp_path / "a.nbm"]
    assert "3 classes" in nbclassify(*arguments, *CHEAP[:4]).stdout
    assert "a smaller --tile-size" in nbclassify(*arguments, *CHEAP[:2], status=1).stderr
    assert "--scope tiles" in nbclassify(*arguments, "--scope", "whole", status=2).stderr
