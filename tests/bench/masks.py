#!/usr/bin/python3
"""Measures edges for docs/accuracy.md, beside a random forest, and fails on a missed target.

    NBCLASSIFY_TEST_DATA=DIR tests/bench/masks.py [hyta flood cwfid shimmer memory]

Models are trained on each set's `train`, or on five of its pictures, and measured on `test`. Times
are CPU times of one thread. Needs `packaging/install-deps bench`. See also accuracy.py.
"""

import os
import re
import subprocess
import time

import numpy as np
from scipy.ndimage import maximum_filter

from accuracy import DATA, ROOT, TOOL, VTEST, check, evaluate, nbclassify, run_suites, train
from peers import pixel_forest

# Of three draws each. Five skies differ so much from the next five that they need more.
N_SHUFFLES = {"hyta": 3, "flood": 1, "cwfid": 1}
N_TIMED_FRAMES = 40
GREY = "video/x-raw,format=GRAY8"


def pictures(name, part):
    return sorted((DATA / name / part / "images").iterdir())


def masks(name, part):
    return ["--masks", DATA / name / part / "masks", "--classes", DATA / name / "classes.txt"]


def draws_of_five(name):
    shuffles = (np.random.default_rng(seed).permutation(pictures(name, "train"))
                for seed in range(N_SHUFFLES[name]))
    return [sorted(shuffled[i:i + 5]) for shuffled in shuffles for i in (0, 5, 10)]


def run_forest(name):
    """Returns the IoU from all pictures and from each five, and the first forest."""
    taught = {path: pixel_forest.measure(path, pixel_forest.N_EXAMPLES // 5)
              for path in pictures(name, "train")}
    test = [pixel_forest.measure(path) for path in pictures(name, "test")]
    forests = [pixel_forest.fit([taught[path] for path in paths])
               for paths in [taught, *draws_of_five(name)]]
    return [pixel_forest.mean_iou(forest, test) for forest in forests], forests[0]


def run_auto(model, name, paths, *options):
    """Returns the IoU with edges and by tiles, and the options that were chosen."""
    said = nbclassify("train", *paths, *masks(name, "train"), "--auto", *options, "-o", model)
    test = [DATA / name / "test/images", *masks(name, "test")]
    return (evaluate(model, *test, "--edges")["mean_iou"], evaluate(model, *test)["mean_iou"],
            re.search("^Chosen: (.*)", said, re.M)[1])


def launch(work, line):
    """Returns the CPU seconds and the peak megabytes."""
    subprocess.run(["/usr/bin/time", "-f", "%U %S %M", "-o", "usage", "gst-launch-1.0", "-q",
                    *line.split()], cwd=work, check=True,
                   env={**os.environ, "GST_PLUGIN_PATH": TOOL.parents[1].resolve() / "elements",
                        "GST_REGISTRY": work / "registry"})
    user, system, kibibytes = map(float, (work / "usage").read_text().split())
    return user + system, kibibytes * 1024 / 1e6


def time_pipeline(model, path, n_frames):
    return launch(model.parent,
                  f'filesrc location="{path}" ! jpegdec ! videoconvert ! video/x-raw,format=RGB ! '
                  f"imagefreeze num-buffers={n_frames} ! nbclassify model={model.name} device=cpu "
                  "n-threads=1 ! nboverlay edges=true legend=false n-threads=1 ! fakesink")[0]


def compare_times(model, forest, path):
    """From RGB in memory to every pixel's label, which nbclassify also draws."""
    picture = pixel_forest.read(path)
    theirs, ours = [], []
    for _ in range(3):
        start = time.process_time()
        pixel_forest.label(forest, picture)
        theirs.append(time.process_time() - start)
        ours.append((time_pipeline(model, path, 1 + N_TIMED_FRAMES) - time_pipeline(model, path, 1))
                    / N_TIMED_FRAMES)
    check("    ms for {1}x{0}".format(*picture.shape), 1000 * np.median(ours), form=".1f")
    check("    the forest's", 1000 * np.median(theirs), form=".0f")
    check("    times as fast", np.median(theirs) / np.median(ours), 100, form=".0f")


def compare(work, name, least):
    (rival, *rivals_from_five), forest = run_forest(name)
    with_edges, by_tiles, chosen = run_auto(work / "all.nbm", name, pictures(name, "train"))
    check(f"{name} {chosen}", with_edges, least)
    check("    by tiles", by_tiles)
    check("    the forest", rival, most=with_edges)
    from_five = [run_auto(work / "five.nbm", name, paths)[0] for paths in draws_of_five(name)]
    check("    from five: " + ", ".join(f"{iou:.1%}" for iou in from_five), np.mean(from_five))
    check("    the forest: " + ", ".join(f"{iou:.1%}" for iou in rivals_from_five),
          np.mean(rivals_from_five), most=np.mean(from_five))
    compare_times(work / "all.nbm", forest, pictures(name, "test")[0])
    if "net-large" in chosen:
        with_edges, _, chosen = run_auto(work / "net.nbm", name, pictures(name, "train"),
                                         "--features", "net", "--classifier", "bayes")
        check(f"{name} {chosen}", with_edges)
        compare_times(work / "net.nbm", forest, pictures(name, "test")[0])


def hyta(work):
    compare(work, "hyta", 0.88)


def flood(work):
    compare(work, "flood", 0.79)


def cwfid(work):
    compare(work, "cwfid", 0.66)


def teach_street(work):
    train(work, [VTEST, "--regions", ROOT / "pipelines/demo-regions.csv"], "")


def shimmer(work):
    """A pixel is still if none within 16 changes by over 25 grey levels."""
    def steps(line):
        launch(work, f"filesrc location={VTEST} ! decodebin ! identity eos-after=200 ! {line} ! "
                     f"{GREY} ! filesink location=grey")
        frames = np.fromfile(work / "grey", np.uint8).reshape(-1, 576, 768)
        return np.maximum(frames[1:], frames[:-1]) - np.minimum(frames[1:], frames[:-1])

    teach_street(work)
    still = maximum_filter(steps("videoconvert"), (1, 33, 33)) <= 25
    for edges in "false", "true":
        matte = steps(f"nbclassify model=model.nbm device=cpu ! nbmask classes=grass edges={edges}")
        for step in 32, 128:
            check(f"edges={edges}: of a million still pixels, step by over {step}",
                  1e6 * (matte[still] > step).mean(), form=".1f")


def memory(work):
    def peak(line):
        return launch(work, f"filesrc location={VTEST} ! decodebin ! identity eos-after=30 ! "
                            "videoconvertscale ! video/x-raw,format=NV12,width=1920,height=1080 ! "
                            f"nbclassify model=model.nbm device=cpu n-threads=1 ! {line}")[1]

    teach_street(work)
    # The first run also writes the registry.
    without = min(peak("fakesink") for _ in range(2))
    for caps in GREY, "video/x-raw,format=A420":
        check(f"MB that nbmask adds at 1080p, for {caps}",
              peak(f"nbmask classes=grass n-threads=1 ! {caps} ! fakesink") - without, most=20,
              form=".1f")


if __name__ == "__main__":
    run_suites([hyta, flood, cwfid, shimmer, memory], __doc__)
