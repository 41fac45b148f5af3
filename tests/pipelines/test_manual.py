"""Runs the commands that the manual shows, page by page, among the files that it names."""

import csv
import json
import pathlib
import re
import shutil
import sys

import pytest
from osgeo import gdal

pytestmark = pytest.mark.slow

ROOT = pathlib.Path(__file__).resolve().parents[2]

# camera.md has its own test below; the others have theirs in test_recipes.py and tests/extra.
TESTED_APART = {"camera.md", "recipes.md", "installing.md"}

# What a test has in place of a camera, a screen and other hosts; and lines that other tests run.
STAND_INS = {
    r"rtsp://\S+": "yard.avi",
    "v4l2src": "videotestsrc num-buffers=3",
    "autovideosink": "fakesink",
    r"-n 8 --host \S+": "-n 2 --allow-run-as-root --oversubscribe --mca btl self,vader",
    r"(?m)^(pipelines/demo|tests/(bench/)?run|export PATH=|nbclassify (teach|serve)).*": "",
    "demo-output/street.nbm": "yard.nbm",
    "FOLDER": "photos",
}


def commands(page):
    return "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))


PAGES = [page for pattern in ["*.md", "docs/*.md", "models/*.md"]
         for page in sorted(ROOT.glob(pattern))
         if commands(page) and page.name not in TESTED_APART]


@pytest.fixture(scope="module")
def shell(nbclassify):
    return type(nbclassify)("bash", "-euo", "pipefail", "-c")


@pytest.fixture(scope="module")
def named_files(tmp_path_factory, shell, class_folders, paint, film):
    folder = tmp_path_factory.mktemp("manual")
    for name in ["photos", "held-out", "thermal"]:
        shutil.copytree(class_folders, folder / name)
    for name, kind in {"good": "road", "today": "road", "checked/good": "road",
                       "checked/stained": "grass"}.items():
        shutil.copytree(class_folders / kind, folder / name)
    for picture in shutil.copytree(class_folders, folder / "bays").glob("*/?.png"):
        picture.rename(picture.with_name(f"2026-03-0{picture.name}"))
    for name, rows in {"yard": ["gggg", "gggg", "rrrr", "rrrr"], "empty": ["rr"] * 2,
                       "full": ["gg"] * 2}.items():
        film(folder / f"{name}.mkv", [paint(rows, seed=seed) for seed in range(10)])
    paint(["ggss"] * 4).save(folder / "scene.jpg")
    for name in ["scene.tif", "sentinel.tif"]:
        gdal.Translate(str(folder / name), str(folder / "scene.jpg"), options=(
            "-b 1 -b 2 -b 3 -b 1 -colorinterp_4 undefined -ot UInt16 -scale 0 255 0 2750"))
    (folder / "yard.csv").write_text(
        "label,x,y,width,height\ngrass,0,0,128,64\nroad,0,64,128,64\n")
    (folder / "fields.csv").write_text(
        "label,x,y,width,height\ncrop,0,0,64,128\nlake,64,0,64,128\n")
    (folder / "lawn.csv").write_text("x,y,width,height\n0,0,128,64\n")
    (folder / "bays.csv").write_text("name,x,y,width,height\nfirst,0,0,64,64\n")
    (folder / "digits.libsvm").write_text(
        "".join(f"{n % 3} 1:{n % 3 + n % 7 / 10} 2:{n % 5}\n" for n in range(60)))
    shell("""
        for video in yard.avi yard.mp4 empty.mp4 full.mp4; do
            ffmpeg -v error -i "${video%.*}.mkv" "$video"
        done
        nbclassify train photos -o yard.nbm
        cp yard.nbm bays.nbm
        nbclassify features held-out --features detail -o test.nbf
        svm-train -q digits.libsvm theirs.model""", cwd=folder)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_pages_commands_succeed(page, shell, named_files, tmp_path):
    script = commands(page)
    for pattern, stand_in in STAND_INS.items():
        script = re.sub(pattern, stand_in, script)
    if "mpirun" in script and not shutil.which("nbclassify-mpi"):
        pytest.skip("nbclassify-mpi is not built")
    shutil.copytree(named_files, tmp_path, dirs_exist_ok=True)
    shell(script, cwd=tmp_path)
    for output in re.findall(r"(?:-o |location=|--(?:overlay|report|plot|maps) )(\S+)", script):
        assert (tmp_path / output).stat().st_size > 0


def test_watching_a_camera_ends_in_events_and_records(shell, vtest, tmp_path):
    shutil.copy(vtest, tmp_path / "yard.avi")
    output = shell(commands(ROOT / "docs/camera.md"), cwd=tmp_path,
                   env={"CAMERA": vtest.as_uri()}).stdout
    records = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert records[0]["label"] == "person" and (tmp_path / records[0]["snapshot"]).exists()
    assert records[-1]["regions"][0]["label"] == "road"
    assert len(list(csv.DictReader((tmp_path / "crossing.csv").read_text().splitlines()))) == 50


def test_the_python_on_the_page_about_embedding_runs(shell, named_files, build):
    script = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/embedding.md").read_text(),
                                re.DOTALL))
    if not (build / "gst/meta/GstNb-1.0.typelib").exists():
        pytest.skip("the typelib is not built")
    done = shell(f"meson devenv -C '{build}' -w . '{sys.executable}' -", cwd=named_files,
                 input=script + "assert (probabilities.argmax(2) == labels).all()")
    assert "grass: 50%" in done.stdout


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"(?m)^#+ (.*)", page.read_text())}


def test_the_manuals_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"
