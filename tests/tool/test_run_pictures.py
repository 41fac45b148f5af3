"""nbclassify run: --maps, --overlay and --crops."""

import os

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def run(nbclassify, model, tmp_path):
    return lambda *arguments, **options: nbclassify("run", model, "--device", "cpu", *arguments,
                                                    cwd=tmp_path, **options)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def pixels(path):
    return np.asarray(Image.open(path)).astype(int)


def test_a_map_has_each_pixels_class_at_the_images_size(run, paint, tmp_path):
    paint(["ssr", "ggg"]).crop((0, 0, 93, 61)).save(tmp_path / "a.png")
    run("a.png", "--maps", "maps")
    assert Image.open(tmp_path / "maps/a.png").mode == "P"
    expected = np.kron([[2, 2, 1], [0, 0, 0]], np.ones((32, 32)))[:61, :93]
    assert np.array_equal(pixels(tmp_path / "maps/a.png"), expected)


def test_a_map_has_255_outside_the_zones(run, paint, tmp_path):
    paint(["ssr", "ggg"]).save(tmp_path / "a.png")
    (tmp_path / "zones.csv").write_text("name,x,y,width,height\ntop,32,0,500,32\n")
    run("a.png", "--zones", "zones.csv", "--maps", "maps")
    expected = np.kron([[255, 2, 1], [255, 255, 255]], np.ones((32, 32)))
    assert np.array_equal(pixels(tmp_path / "maps/a.png"), expected)


def test_inputs_of_one_name_get_outputs_of_their_own(run, paint, tmp_path):
    for name, letter in [("day1/a.png", "g"), ("day2/a.png", "r"), ("day2/a.bmp", "s")]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        paint([letter]).save(tmp_path / name)
    run("day1", "day2", "--maps", "maps")
    maps = tmp_path / "maps"
    assert {name: pixels(maps / name)[0, 0] for name in files_in(maps)} == {
        "day1/a.png": 0, "day2/a.png.png": 1, "day2/a.bmp.png": 2}


def test_an_overlay_draws_only_the_classes_asked_for(run, paint, tmp_path):
    paint(["ggr", "ggr"]).crop((0, 0, 95, 63)).save(tmp_path / "a.png")
    run("a.png", "--overlay", "out.png", "--classes", "road", "--legend", "false", "--opacity", "1")
    change = abs(pixels(tmp_path / "out.png")[..., :3] - pixels(tmp_path / "a.png"))
    assert change[:, :60].mean() < 3 < 8 < change[:, 68:].mean()


def test_several_inputs_fill_an_overlay_folder(run, paint, film, frames_of, tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    paint(["gr"]).save(tmp_path / "in/a.JPG", "jpeg")
    film(tmp_path / "in/sub/b.mkv", [paint(["gs"])] * 3)
    run("in", "--overlay", "out")
    assert files_in(tmp_path / "out") == ["a.JPG", "sub/b.mp4"]
    assert frames_of(tmp_path / "out/sub/b.mp4").shape == (3, 32, 64, 3)


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "webm", "avi", "ts"])
def test_an_overlay_video_has_every_frame_at_an_even_size(run, paint, film, frames_of, tmp_path,
                                                          extension):
    film(tmp_path / "a.mkv", [paint(["ggs", "ggs"]).crop((0, 0, 95, 63))] * 7)
    run("a.mkv", "--overlay", f"out.{extension}", "--opacity", "0", "--legend", "false")
    frames = frames_of(tmp_path / f"out.{extension}")
    assert frames.shape == (7, 64, 96, 3)
    assert abs(frames[:, :, 72:].mean((0, 1, 2)) - (110, 160, 230)).max() < 12


def test_crops_are_clean_pixels_sorted_by_label(run, paint, tmp_path):
    paint(["ssr", "ggg"]).save(tmp_path / "a.png")
    (tmp_path / "zones.csv").write_text("name,x,y,width,height\n"
                                        "../../up,0,0,64,32\nlawn,0,32,32,32\nlawn,32,32,64,32\n")
    run("a.png", "--zones", "zones.csv", "--crops", "crops", "--overlay", "out.png")
    assert files_in(tmp_path / "crops") == ["grass/a-lawn.png", "grass/a-lawn~3.png",
                                            "sky/a-_._.._up.png"]
    crop = pixels(tmp_path / "crops/grass/a-lawn.png")[..., :3]
    assert abs(crop - pixels(tmp_path / "a.png")[32:, :32]).mean() < 3


def test_a_video_gives_maps_and_crops_of_the_frames_that_were_classified(run, paint, film,
                                                                         tmp_path):
    film(tmp_path / "a.mkv", [paint([letter * 2]) for letter in "gggrr"])
    run("a.mkv", "--inference-interval", "3", "--maps", "maps", "--crops", "crops")
    assert files_in(tmp_path / "maps") == ["a-000000.png", "a-000003.png"]
    assert files_in(tmp_path / "crops") == ["grass/a-000000.png", "road/a-000003.png"]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_number_of_large_photos(nbclassify, model, paint, tmp_path):
    paint(["gr", "sg"], tile=256).resize((5472, 3648)).save(tmp_path / "photo.jpg")

    def peak_megabytes(count):
        folder = tmp_path / str(count)
        folder.mkdir()
        for number in range(count):
            os.link(tmp_path / "photo.jpg", folder / f"{number}.jpg")
        with nbclassify.start("run", model, folder, "--device", "cpu", "--n-threads", "2",
                              "-o", os.devnull, "--maps", f"{folder}-maps",
                              "--overlay", f"{folder}-overlays") as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and len(files_in(tmp_path / f"{count}-maps")) == count
        return usage.ru_maxrss / 1024

    # Each photo is 30 MB, so keeping a tenth of the added ones would show.
    assert peak_megabytes(45) < peak_megabytes(15) + 90


@pytest.mark.parametrize("video", [False, True])
def test_written_pictures_have_no_colour_bias(run, film, tmp_path, video):
    colours = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    image = Image.fromarray(colours.repeat(16, 0).repeat(16, 1))
    image.save(tmp_path / "a.png")
    run(film(tmp_path / "a.mkv", [image]) if video else "a.png", "--crops", "crops")
    [crop] = (tmp_path / "crops").glob("*/*.png")
    errors = np.asarray(Image.open(crop))[8::16, 8::16].astype(int) - colours
    assert np.abs(errors.mean(axis=(0, 1))).max() < 0.5 and np.abs(errors).max() <= 2
