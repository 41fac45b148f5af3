#!/usr/bin/python3
"""The time and memory of a run on a raster of 40,000×40,000, which takes 5 GB of TMPDIR.

    tests/bench/large_raster.py PICTURE
"""

import subprocess
import sys
import tempfile

import numpy as np
from osgeo import gdal
from PIL import Image

from accuracy import TOOL

SIDE = 40000
LAYOUTS = {"strips": [], "tiles": ["TILED=YES"]}


def write(path: str, picture: str, options: list[str]) -> None:
    """Repeats the picture. A corner is left without data, as in an orthophoto."""
    pixels = np.asarray(Image.open(picture).convert("RGB")).transpose(2, 0, 1)
    rows = np.tile(pixels, (1, 1, SIDE // pixels.shape[2] + 1))[..., :SIDE].copy()
    raster = gdal.GetDriverByName("GTiff").Create(path, SIDE, SIDE, 3, options=options)
    raster.SetGeoTransform((0, 1, 0, 0, 0, -1))
    raster.GetRasterBand(1).SetNoDataValue(0)
    for top in range(0, SIDE, rows.shape[1]):
        rows[..., :top // 2] = 0
        raster.WriteArray(rows[:, :SIDE - top], 0, top)


def main(picture: str) -> None:
    for layout, options in LAYOUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            write(f"{folder}/a.tif", picture, options)
            for outputs in ["--maps", "maps"], ["--maps", "maps", "--overlay", "look.jpg"]:
                title = " ".join([layout, *outputs[::2]])
                subprocess.run(["/usr/bin/time", "-f", f"{title:24} %e s, %U + %S s of CPU, %M KiB",
                                TOOL, "run", "landcover", "a.tif", "--device", "cpu", "-o",
                                "a.jsonl", *outputs], cwd=folder, check=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
