#!/usr/bin/python3
"""Measures the networks and --auto for docs/accuracy.md, and fails if a figure misses its target.

    NBCLASSIFY_TEST_DATA=DIR tests/bench/learned_features.py [SUITE...]

The suites are ucmerced, bays, eurosat, camvid, few, dark, video and unfamiliar.

Models are trained on each set's `train` and measured on the rest. The limits of time are for two
idle cores: on a busy machine the CPU time, which is more, is judged instead. See also accuracy.py.
"""

import json
import os
import re
import subprocess
import sys
import time

import numpy as np
from PIL import Image, ImageFilter

from accuracy import DATA, TOOL, VTEST, check, evaluate, make_mosaic, nbclassify, run_suites, split
from accuracy import train, write_regions

WHOLE = "--scope whole"


def train_auto(work, sources, options):
    """Returns the model, the options that were chosen, the seconds and the peak megabytes."""
    start = time.monotonic()
    with subprocess.Popen([TOOL, "train", *sources, *options.split(), "--auto", "--device", "cpu",
                           "--n-threads", "2", "-o", work / "model.nbm"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    seconds = min(time.monotonic() - start, usage.ru_utime + usage.ru_stime)
    return (work / "model.nbm", re.search("^Chosen: (.*)", said, re.M)[1], seconds,
            usage.ru_maxrss / 1024)


def time_pictures(model, name, part):
    """The classifier's own time, with each picture as one sample or as tiles."""
    nbclassify("run", model, split(name, part)[0], "--n-threads", 1, "--detail", "summary",
               "--stats", model.with_suffix(".json"))
    stats = json.loads(model.with_suffix(".json").read_text())
    return 1000 * stats["seconds"] / stats["classified"]


def compare(work, name, least=None, part="test", options=WHOLE, figure="accuracy"):
    examples, test = split(name, "train"), split(name, part)
    check(f"{name} {options}", evaluate(train(work, examples, options)[0], *test)[figure])
    model, chosen, seconds, megabytes = train_auto(work, examples, options)
    check("    --auto", evaluate(model, *test)[figure], least)
    check("    seconds", seconds, most=90, form=".1f")
    check("    megabytes", megabytes, most=2000, form=".0f")
    print(f"    chose {chosen}")
    check("    ms a picture, on one thread", time_pictures(model, name, part), form=".2f")


def ucmerced(work):
    compare(work, "ucmerced", 0.92)


def bays(work):
    compare(work, "cnrpark", 0.86, part="other-camera")
    compare(work, "pklot", 0.95)


def eurosat(work):
    options = f"{WHOLE} --features detail,net-large --size 160 --classifier rbf"
    model, _ = train(work, split("eurosat", "train"), options)
    check(f"eurosat {options}", evaluate(model, *split("eurosat", "test"))["accuracy"], 0.96)
    compare(work, "eurosat")


def camvid(work):
    compare(work, "camvid", 0.48, options="--tile-size 16", figure="mean_iou")


def draw_examples(work, count, seed):
    """Links so many of each class of UC Merced's training pictures into a new folder."""
    random = np.random.default_rng(seed)
    for folder in sorted((DATA / "ucmerced/train").iterdir()):
        (work / f"draw{seed}" / folder.name).mkdir(parents=True)
        for path in random.choice(sorted(folder.iterdir()), count, replace=False):
            (work / f"draw{seed}" / folder.name / path.name).symlink_to(path)
    return [work / f"draw{seed}"]


def few(work):
    test, plain, chosen, times = split("ucmerced", "test"), [], [], []
    for seed in range(8):
        examples = draw_examples(work, 5, seed)
        plain.append(evaluate(train(work, examples, WHOLE)[0], *test)["accuracy"])
        model, _, seconds, _ = train_auto(work, examples, WHOLE)
        chosen.append(evaluate(model, *test)["accuracy"])
        times.append(seconds)
    check(f"ucmerced, five a class, mean of eight draws, {WHOLE}", np.mean(plain))
    check("    --auto", np.mean(chosen), 0.81)
    check("    seconds for the slowest draw of 80 pictures", max(times), most=10, form=".1f")


# These work on RGB, and share no code or numbers with --augment night.
def dusk(image, random):
    return np.asarray(image) * [0.55, 0.48, 0.44] + random.normal(0, 4, np.shape(image))


def night(image, random):
    grey = np.asarray(image.convert("L"))
    return 0.4 * grey + random.normal(0, 6, grey.shape)


def lens_cap(image, random):
    return random.normal(6, 2, np.shape(image))


def cloth(image, random):
    """Light comes through, and a trace of the scene."""
    glow = np.asarray(image.filter(ImageFilter.GaussianBlur(min(image.size) / 4)))
    return 0.2 * glow + random.uniform(20, 150) * random.uniform(0.8, 1.2, 3) + random.normal(
        0, 2, glow.shape)


def spoil(work, folder, change):
    """Copies the pictures under the folder, as a camera would give them after the change."""
    random, copy = np.random.default_rng(0), work / f"{folder.parent.name}-{change.__name__}"
    for path in [] if copy.exists() else sorted(folder.rglob("*.jpg")):
        target = copy / path.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        pixels = change(Image.open(path).convert("RGB"), random)
        Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)).save(target, quality=90)
    return copy


def dark(work):
    test = DATA / "ucmerced/test"
    for options, least in [("texture", [None, None]), ("detail", [None, None]),
                           ("detail --augment night", [None, None]), ("net", [None, None]),
                           ("net-large", [0.88, 0.83])]:
        model, _ = train(work, split("ucmerced", "train"), f"{WHOLE} --features {options}")
        check(f"ucmerced {WHOLE} --features {options}", evaluate(model, test)["accuracy"])
        for change, target in zip([dusk, night], least):
            check(f"    at {change.__name__}",
                  evaluate(model, spoil(work, test, change))["accuracy"], target)


def video(work):
    enlarged = [("net-large --size 128", 4), ("net-large --size 128 --augment codec", None)]
    for name, side, more in [("eurosat", 64, enlarged), ("ucmerced", 256, [])]:
        mosaic = make_mosaic(work, (DATA / name / "test").glob("*/*.jpg"), side)
        for features, most in [("detail", None), ("net", 4), ("net-large", 4), *more]:
            model, _ = train(work, split(name, "train"), f"{WHOLE} --features {features}")
            stills = evaluate(model, *split(name, "test"))["accuracy"]
            check(f"{name} {WHOLE} --features {features}", stills)
            check("    points lost to H.264",
                  100 * (stills - evaluate(model, *mosaic)["accuracy"]), most=most, form=".1f")


def records(model, folder):
    return [json.loads(line) for line in nbclassify("run", model, folder).splitlines()]


def check_alertness(work, what, model, folder, is_right):
    """is_right(record, by_day) says whether a picture's labels can still be used."""
    day = records(model, folder)
    check(f"{what}: unfamiliar by day", np.mean([r["unfamiliar"] for r in day]), most=0.02)
    check("    at night: right or unfamiliar",
          np.mean([record["unfamiliar"] or is_right(record, by_day) for record, by_day
                   in zip(records(model, spoil(work, folder, night)), day)]), 0.95)
    for cover in lens_cap, cloth:
        check(f"    {cover.__name__.replace('_', ' ')}: unfamiliar",
              np.mean([r["unfamiliar"] for r in records(model, spoil(work, folder, cover))]), 0.95)


def has_own_label(record, by_day):
    return record["label"] == record["source"].split("/")[-2]


def has_days_labels(record, by_day):
    return np.mean(np.equal(record["tiles"]["labels"], by_day["tiles"]["labels"])) > 0.9


def unfamiliar(work):
    yard = work / "yard/test"
    yard.mkdir(parents=True)
    subprocess.run(["ffmpeg", "-v", "error", "-i", VTEST, "-vf", "framestep=20", "-q:v", "2",
                    yard / "%02d.jpg"], check=True)
    regions = write_regions(work / "yard.csv", [(0, 0, 352, 320, 192, "grass"),
                                                (0, 448, 224, 288, 96, "road")])
    for features in "texture", "net-large":
        for name, examples, options, test, is_right in [
                ("vtest.avi", [VTEST, "--regions", regions], "", yard, has_days_labels),
                ("camvid", split("camvid", "train"), "", DATA / "camvid/test/images",
                 has_days_labels),
                ("cnrpark", split("cnrpark", "train"), WHOLE, DATA / "cnrpark/test", has_own_label),
                ("ucmerced", split("ucmerced", "train"), WHOLE, DATA / "ucmerced/test",
                 has_own_label)]:
            model, _ = train(work, examples, f"{options} --features {features}")
            check_alertness(work, f"{name}, {features}", model, test, is_right)


if __name__ == "__main__":
    run_suites([ucmerced, bays, eurosat, camvid, few, dark, video, unfamiliar], __doc__)
