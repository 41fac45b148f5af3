"""Videos that are cut, damaged, oddly timed or of a kind that the engine does not take."""

import json
import subprocess

import pytest

from measuring import measure


@pytest.fixture
def run(nbclassify, model):
    def run(*arguments, **options):
        done = nbclassify("run", model, *arguments, "--device", "cpu", **options)
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    return run


@pytest.fixture
def ffmpeg(paint, film, tmp_path):
    """Runs FFmpeg in a folder where in.mkv is three seconds of grass."""
    film(tmp_path / "in.mkv", [paint(["gg", "gg"])] * 30)
    return lambda words: subprocess.run(["ffmpeg", "-v", "error", *words.split()], cwd=tmp_path,
                                        check=True)


def test_frames_before_the_first_key_frame_are_neither_labelled_nor_taught(
        nbclassify, run, ffmpeg, tmp_path):
    ffmpeg("-i in.mkv -qp 4 -g 20 -bf 0 a.mkv")
    ffmpeg("-i a.mkv -ss 1 -c copy -copyinkf cut.mkv")
    found, _ = run(tmp_path / "cut.mkv")
    assert [(r["pts"], r["label"]) for r in found] == [(n / 10, "grass") for n in range(10, 20)]
    assert measure(nbclassify, tmp_path, tmp_path / "cut.mkv", "--label", "a").counts["a"] == 40


def test_a_file_goes_on_after_a_broken_frame(run, ffmpeg, tmp_path):
    ffmpeg("-i in.mkv -q:v 1 %02d.jpg")
    (tmp_path / "05.jpg").write_bytes((tmp_path / "05.jpg").read_bytes()[:900])
    ffmpeg("-r 10 -i %02d.jpg -c copy a.avi")
    found, messages = run(tmp_path / "a.avi")
    assert [r["frame"] for r in found] == [n for n in range(30) if n != 4]
    assert {r["coverage"]["grass"] for r in found} == {1} and "1 damaged frame" in messages


@pytest.mark.parametrize("options", [[], ["--fps", 2]])
def test_a_matroska_file_goes_on_after_damage_that_ends_its_demuxer(run, ffmpeg, tmp_path, options):
    ffmpeg("-stream_loop 9 -i in.mkv -qp 4 -g 10 -bf 0 -cluster_time_limit 1000 a.mkv")
    data = (tmp_path / "a.mkv").read_bytes()
    cluster = data.index(bytes.fromhex("1f43b675"), len(data) // 3)
    # An element that claims to be longer than the file.
    (tmp_path / "a.mkv").write_bytes(data[:cluster] + bytes.fromhex("ec1fffffffff")
                                     + data[cluster + 6:])
    found, messages = run(tmp_path / "a.mkv", *options)
    times = [r["pts"] for r in found]
    assert times == sorted(set(times)) and times[-1] > 29 and "passed over damage" in messages
    assert {r["label"] for r in found} == {"grass"}

    (tmp_path / "a.mkv").write_bytes(data[:cluster])
    assert "of 30 seconds" in run(tmp_path / "a.mkv", *options)[1]


def test_sound_that_lasts_longer_repeats_no_frame(run, ffmpeg, tmp_path):
    ffmpeg("-i in.mkv -f lavfi -i sine=d=20 -c:a pcm_u8 -qp 4 a.mkv")
    assert [r["frame"] for r in run(tmp_path / "a.mkv")[0]] == list(range(30))


@pytest.mark.parametrize("pixels", ["gray10le", "gray12le"])
def test_deep_monochrome_does_not_end_a_folder_s_run(run, ffmpeg, tmp_path, pixels):
    ffmpeg(f"-i in.mkv -pix_fmt {pixels} -c:v ffv1 a.mkv")
    found, messages = run(tmp_path)
    sources = [r["source"] for r in found]
    assert sources.count(str(tmp_path / "in.mkv")) == 30
    assert sources.count(str(tmp_path / "a.mkv")) == 30 or "a.mkv: this GStreamer" in messages


def test_a_short_clip_that_cannot_be_decoded_does_not_hang(nbclassify, model, ffmpeg, tmp_path):
    ffmpeg("-i in.mkv -frames 2 -pix_fmt gray10le -c:v ffv1 a.mkv")
    done = nbclassify("run", model, tmp_path / "a.mkv", "--device", "cpu", status=None, timeout=60)
    assert len(done.stdout.splitlines()) == 2 or "cannot decode its pixel format" in done.stderr


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_is_warned_of(nbclassify, run, ffmpeg, tmp_path, transfer):
    ffmpeg(f"-i in.mkv -frames 3 -pix_fmt yuv420p10le -vf setparams=color_trc={transfer}:"
           "color_primaries=bt2020:colorspace=bt2020nc hdr.mp4")
    assert run(tmp_path / "hdr.mp4")[1].count("HDR") == 1
    assert "HDR" in measure(nbclassify, tmp_path, tmp_path / "hdr.mp4", "--label", "a").stderr
    assert "HDR" not in run(tmp_path / "in.mkv")[1]
