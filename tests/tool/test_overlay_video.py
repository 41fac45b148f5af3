"""The video that run --overlay writes: its pace, and what is left when the run is cut short."""

import fcntl
import os
import resource
import signal
import subprocess
import time

import pytest

CPU = ["--device", "cpu"]


def times_of(path):
    """Of the frames that FFmpeg can decode."""
    done = subprocess.run(["ffprobe", "-v", "quiet", "-of", "default=nw=1:nk=1", "-show_entries",
                           "frame=pts_time", path], stdout=subprocess.PIPE)
    times = [float(word) for word in done.stdout.split() if word != b"N/A"]
    return [round(time - times[0], 2) for time in times]


@pytest.fixture(scope="module")
def clip(tmp_path_factory, paint, film):
    """Thirty seconds, whose records are far more than a pipe holds."""
    return film(tmp_path_factory.mktemp("clip") / "a.mkv",
                [paint(["gr", "sg"], seed=n) for n in range(30)] * 10)


@pytest.mark.parametrize("shift, expected", [
    ("eq(N,3)*3600", [0, 0.1, 0.2, 0.3, 0.4, 0.5]),
    ("gte(N,3)*5", [0, 0.1, 0.2, 5.3, 5.4, 5.5]),
], ids=["one stray time", "a real gap"])
def test_it_plays_at_the_pace_of_its_input(nbclassify, model, clip, tmp_path, shift, expected):
    subprocess.run(["ffmpeg", "-v", "error", "-i", clip, "-frames", "6", "-c:v", "libx264", "-bf",
                    "0", tmp_path / "even.mkv"], check=True)
    subprocess.run(["ffmpeg", "-v", "error", "-i", tmp_path / "even.mkv", "-c", "copy", "-bsf:v",
                    f"setts=dts=DTS:pts='PTS+{shift}*1000'", tmp_path / "in.mkv"], check=True)
    assert max(times_of(tmp_path / "in.mkv")) > 5
    nbclassify("run", model, tmp_path / "in.mkv", *CPU, "--overlay", tmp_path / "out.mp4")
    assert times_of(tmp_path / "out.mp4") == expected


def test_a_lower_rate_keeps_the_pace_where_the_file_has_no_times(nbclassify, model, clip, tmp_path):
    nbclassify("run", model, clip, *CPU, "--fps", 2, "--frames", 3, "--overlay", tmp_path / "a.avi")
    assert float(subprocess.check_output(["ffprobe", "-v", "error", "-of", "csv=p=0",
                                          "-show_entries",
                                          "format=duration", tmp_path / "a.avi"])) == 1.5


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_completes_it_though_nothing_reads_the_records(nbclassify, model, clip, tmp_path,
                                                                number):
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 8192)
    with nbclassify.start("run", model, clip, *CPU, "--overlay", tmp_path / "out.mp4",
                          stdout=writer, stderr=writer) as process:
        os.close(writer)
        while not (tmp_path / "out.mp4").exists() and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.3)
        process.send_signal(number)
        assert process.wait(60) == 1
    with os.fdopen(reader) as pipe:
        assert len(times_of(tmp_path / "out.mp4")) == pipe.read().count('"frame":') > 0


@pytest.mark.slow
def test_a_signal_ends_the_run_though_nothing_reads_the_video(nbclassify, model, clip, tmp_path):
    os.mkfifo(tmp_path / "out.ts")
    with nbclassify.start("run", model, clip, *CPU, "--overlay", tmp_path / "out.ts") as process:
        process.stdout.readline()
        time.sleep(1)
        process.terminate()
        assert process.wait(60) != 0


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_what_was_written_before_the_disk_filled_up_plays(nbclassify, model, clip, tmp_path, name):
    call = ["run", model, clip, *CPU, "--frames", 100, "--overlay", tmp_path / name]
    nbclassify(*call)
    assert len(times_of(tmp_path / name)) == 100
    size = (tmp_path / name).stat().st_size
    for room, least in (size * 3 // 4, 40), (size - 100, 90):
        done = nbclassify(*call, status=1, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (room, room)))
        assert name in done.stderr and len(times_of(tmp_path / name)) >= least
