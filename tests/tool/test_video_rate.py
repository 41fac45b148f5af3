"""run --fps and --keyframes: which frames they give, and how few they decode."""

import json
import subprocess

import pytest

H264 = "-c:v libx264 -preset veryfast -x264-params scenecut=0:b-adapt=0"
H265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:scenecut=0:b-adapt=0"


def needs_idr():
    return subprocess.run(["gst-inspect-1.0", "--exists", "--atleast-version=1.23.0",
                           "avdec_h264"]).returncode == 0


@pytest.fixture
def run(nbclassify, model, tmp_path):
    """run(name, encoding, options...) on four seconds at 30 frames. Checks that each record is the
    one that a run on every frame gives, and returns their numbers and the statistics."""

    def records(*arguments):
        done = nbclassify("run", model, *arguments, "--device", "cpu", "--detail", "full")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def run(name, encoding, *options):
        subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i",
                        "testsrc2=s=96x64:r=30:d=4,hue=H=t", "-pix_fmt", "yuv420p",
                        *encoding.split(), tmp_path / name], check=True)
        every = records(tmp_path / name)
        found = records(tmp_path / name, *options, "--stats", tmp_path / "stats.json")
        assert len(every) == 120
        for record in found:
            assert record == every[record["frame"]]
        return [r["frame"] for r in found], json.loads((tmp_path / "stats.json").read_text())

    return run


@pytest.mark.parametrize("name, encoding", [
    ("a.mp4", f"{H264} -g 30"),
    pytest.param("open.mkv", f"{H264}:open-gop=1 -g 30", marks=pytest.mark.skipif(
        "needs_idr()", reason="this avdec_h264 needs the frames before a key frame")),
    ("a.ts", f"{H264} -g 30"),
    ("a.h264", f"{H264} -g 30"),
    ("h265.mp4", f"{H265} -g 30"),
    ("mjpeg.avi", "-c:v mjpeg -strict -1"),
    ("vp8.webm", "-c:v libvpx -deadline realtime -g 30 -keyint_min 30"),
], ids=lambda value: value if " " not in value else "")
def test_frequent_key_frames_are_all_that_is_decoded(run, name, encoding):
    frames, stats = run(name, encoding, "--fps", 1)
    assert frames == [0, 30, 60, 90] and stats["decoded"] == 4


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.h264"])
@pytest.mark.parametrize("options", [["--fps", 1], ["--keyframes"]], ids=["fps", "keyframes"])
def test_key_frames_need_not_be_idr(run, name, options):
    assert run(name, f"{H264}:open-gop=1 -g 30", *options)[0] == [0, 30, 60, 90]


def test_frames_that_nothing_refers_to_are_not_decoded(run):
    frames, stats = run("a.mp4", f"{H264}:bframes=2:b-pyramid=none -g 999", "--fps", 2)
    assert frames == list(range(0, 120, 15))
    assert stats["decoded"] <= 120 / 3


@pytest.mark.parametrize("name", ["a.h264", "a.avi"])
def test_frames_with_no_timestamps_keep_their_places(run, name):
    assert run(name, f"{H264} -g 50", "--fps", 1)[0] == [0, 30, 60, 90]


@pytest.mark.parametrize("name, codec", [("a.avi", "msvideo1"), ("a.mov", "qtrle")])
def test_codecs_that_paint_over_their_last_frame_keep_their_times(run, name, codec):
    assert len(run(name, f"-c:v {codec}", "--fps", 1)[0]) == 4


def test_a_rate_between_key_frames_is_kept(run):
    frames, stats = run("a.mp4", f"{H264}:bframes=0 -g 50", "--fps", 1)
    assert frames == [0, 30, 60, 90]
    assert stats["decoded"] == len(range(0, 31)) + len(range(50, 91))


def test_a_rate_above_the_video_s_gives_every_frame(run):
    assert run("a.mp4", H264, "--fps", 50)[0] == list(range(120))


def test_key_frames_alone(run):
    frames, stats = run("a.mkv", f"{H264} -g 25", "--keyframes")
    assert frames == [0, 25, 50, 75, 100] and stats["decoded"] == 5
    assert stats["decoder"] and 0 < stats["decoding-seconds"] < stats["wall-seconds"]
    assert run("b.mkv", f"{H264} -g 25", "--keyframes", "--fps", 0.5)[0] == [0, 75]
