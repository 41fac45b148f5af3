"""The networks' multiply-adds a second through the whole element on 1080p, against the rate of the
kernel's instructions alone, in turns, for each instruction set that this processor has.

Usage: network_peak.py NBCLASSIFY PEAK FOLDER_OF_NETWORKS"""

import json
import os
import pathlib
import statistics
import subprocess
import sys

import network_reference as reference

ROUNDS = 3
FLAGS = {"avx2": "avx2", "avx-vnni": "avx_vnni", "avx512": "avx512bw"}


def count_operations(path):
    positions, inputs, total = 1920 * 1080 / 16, 24, 0
    for size, stride, channels, _ in reference.read(path)[0]["network.layers"].tolist():
        positions /= stride * stride
        total, inputs = total + positions * size * size * inputs * channels, channels
    return total


def main(tool, peak, folder):
    present = pathlib.Path("/proc/cpuinfo").read_text().split()
    for level in (level for level, flag in FLAGS.items() if flag in present):
        def run(*command):
            return json.loads(subprocess.check_output(command,
                                                      env=os.environ | {"NBCLASSIFY_CPU": level}))

        for name in "net", "net-large":
            operations = count_operations(pathlib.Path(folder, f"{name}.nbn"))
            rounds = [(operations * 1e6 / run(tool, "bench", "--json", "--seconds", "0.2", "--only",
                                              name)["results"][0]["cache_us"], run(peak))
                      for _ in range(ROUNDS)]
            print(f"{level}, {name}: {statistics.median(rate for rate, _ in rounds) / 1e9:.0f} G/s,"
                  f" {statistics.median(rate / most for rate, most in rounds):.0%} of the peak",
                  flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
