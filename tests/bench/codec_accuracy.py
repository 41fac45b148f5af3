#!/usr/bin/python3
"""Accuracy on stills, and on the same stills after H.264, with and without --augment codec.

    tests/bench/codec_accuracy.py TRAIN TEST [MODEL...]

TRAIN and TEST are class folders of 64x64 images. TEST is shuffled onto the grid of 1080p BT.709
frames, which FFmpeg encodes with x264 at its preset medium: once with a new picture in every frame,
and once with each held for a second. Without MODELs, two are trained with --features detail.
"""

import json
import os
import pathlib
import random
import subprocess
import sys
import tempfile
import time

from PIL import Image

ROOT = pathlib.Path(__file__).resolve().parents[2]
TOOL = pathlib.Path(os.environ.get("NBCLASSIFY_BUILD", ROOT / "build")) / "gst/tool/nbclassify"
WIDTH, HEIGHT, TILE = 1920, 1080, 64
COLUMNS = WIDTH // TILE
PER_FRAME = COLUMNS * (HEIGHT // TILE)
# CRF, and the frames for which each picture is held.
VIDEOS = [(18, 1), (23, 1), (28, 1), (23, 25)]


def make_video(images: list[pathlib.Path], stem: pathlib.Path, crf: int, hold: int) -> list[str]:
    """Writes the video and its regions, and returns them as a source."""
    rows = ["label,x,y,width,height,frame"]
    frames = [Image.new("RGB", (WIDTH, HEIGHT)) for _ in range(0, len(images), PER_FRAME)]
    for index, path in enumerate(images):
        frame, place = divmod(index, PER_FRAME)
        x, y = place % COLUMNS * TILE, place // COLUMNS * TILE
        frames[frame].paste(Image.open(path), (x, y))
        rows.append(f"{path.parent.name},{x},{y},{TILE},{TILE},{frame * hold + hold // 2}")
    pathlib.Path(f"{stem}.csv").write_text("\n".join(rows))
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24", "-r", f"25/{hold}",
         "-s", f"{WIDTH}x{HEIGHT}", "-i", "-",
         "-vf", "scale=out_color_matrix=bt709,format=yuv420p,fps=25",
         "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709",
         "-c:v", "libx264", "-preset", "medium", "-crf", str(crf), f"{stem}.mp4"],
        input=b"".join(frame.tobytes() for frame in frames), check=True)
    return [f"{stem}.mp4", "--regions", f"{stem}.csv"]


def tool(*arguments: str) -> str:
    return subprocess.check_output([str(TOOL), *arguments, "--device", "cpu"], text=True,
                                   stderr=subprocess.DEVNULL)


def train(source: str, folder: pathlib.Path, augment: str) -> str:
    model, start = str(folder / f"augment-{augment}.nbm"), time.monotonic()
    tool("train", source, "--tile-size", str(TILE), "--features", "detail", "--augment", augment,
         "-o", model)
    print(f"--augment {augment}: trained in {time.monotonic() - start:.1f} s")
    return model


def main(train_folder: str, test_folder: str, *models: str) -> None:
    images = sorted(pathlib.Path(test_folder).glob("*/*.jpg"))
    random.Random(0).shuffle(images)
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        models = models or tuple(train(train_folder, folder, kind) for kind in ["none", "codec"])
        sources = {"stills": [test_folder]}
        for crf, hold in VIDEOS:
            stem = folder / f"{crf}-{hold}"
            sources[f"CRF {crf}, held {hold}"] = make_video(images, stem, crf, hold)
        for model in models:
            for title, source in sources.items():
                accuracy = json.loads(tool("eval", model, *source, "--json"))["accuracy"]
                print(f"{pathlib.Path(model).stem:16}{title:18}{accuracy:.1%}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
