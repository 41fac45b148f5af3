"""Each kind of SOURCE gives the right samples with the right labels."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from measuring import MEANS, measure, tile_means

HEADER = "label,x,y,width,height"


def refusal(nbclassify, tmp_path, *arguments, status=1):
    return nbclassify("features", *arguments, "--device", "cpu", "-o", tmp_path / "x.nbf",
                      status=status).stderr


@pytest.fixture
def folders(class_folders, tmp_path):
    return shutil.copytree(class_folders, tmp_path / "folders")


@pytest.fixture
def photos(paint, tmp_path):
    """day/a.png is grass beside road, and night/a.png is sky beside grass."""
    for name, row in [("day", "gr"), ("night", "sg")]:
        (tmp_path / "photos" / name).mkdir(parents=True)
        paint([row]).save(tmp_path / "photos" / name / "a.png")
    return tmp_path / "photos"


def regions(tmp_path, text):
    (tmp_path / "regions.csv").write_text(text)
    return "--regions", tmp_path / "regions.csv"


def test_class_folders_give_tiles_in_order(nbclassify, class_folders, tmp_path):
    found = measure(nbclassify, tmp_path, class_folders, *MEANS)
    expected = [tile_means(Image.open(path)) for path in sorted(class_folders.glob("*/*"))]
    np.testing.assert_allclose(found.features, np.vstack(expected), atol=0.6)
    assert found.names == ["grass"] * 54 + ["road"] * 54 + ["sky"] * 54
    assert list(found.groups) == [image for image in range(18) for _ in range(9)]


def test_litter_and_nesting_change_nothing(nbclassify, class_folders, folders, tmp_path):
    for name in [".DS_Store", "sky/Thumbs.db", "sky/._0.png", "sky/0.xml", "__MACOSX/sky/0.png"]:
        (folders / name).parent.mkdir(parents=True, exist_ok=True)
        (folders / name).write_text("litter")
    (folders / "road/more").mkdir()
    (folders / "road/5.png").rename(folders / "road/more/5.PNG")
    (folders / "road/more/loop").symlink_to("..")
    found = measure(nbclassify, tmp_path, folders, "--n-threads", 4)
    assert found.raw == measure(nbclassify, tmp_path, class_folders, "--n-threads", 1).raw
    assert "skipped" not in found.stderr


def test_an_unreadable_image_is_named_and_counted(nbclassify, folders, tmp_path):
    (folders / "road/3.png").write_text("broken")
    found = measure(nbclassify, tmp_path, folders)
    assert found.counts == {"grass": 54, "road": 45, "sky": 54}
    assert "road/3.png" in found.stderr and "skipped 1 unreadable file" in found.stderr


@pytest.mark.parametrize("files", [[], ["broken.jpg"]])
def test_an_empty_class_is_an_error(nbclassify, folders, tmp_path, files):
    (folders / "water").mkdir()
    for name in files:
        (folders / "water" / name).touch()
    assert 'the class "water" is empty' in refusal(nbclassify, tmp_path, folders)


def test_the_class_limit_is_named(nbclassify, tmp_path):
    for number in range(256):
        (tmp_path / f"many/{number}").mkdir(parents=True)
        (tmp_path / f"many/{number}/a.png").touch()
    assert "255" in refusal(nbclassify, tmp_path, tmp_path / "many")


def test_labels_pair_with_sources(nbclassify, class_folders, tmp_path):
    found = measure(nbclassify, tmp_path, class_folders / "sky", "--label", "空",
                    class_folders / "road/0.png", "--label", "=road")
    assert found.counts == {"空": 54, "=road": 9}


@pytest.mark.parametrize("arguments, cause", [
    ([], "has no labels"),
    (["--label", "a", "--label", "b"], "2 times for 1 sources"),
    (["--label", "unknown"], "no class may be called"),
    (["--masks", "."], "--classes"),
    (["--label", "a", "--augment", "blur"], '"blur"'),
    (["--label", "a", "--tile-size", "20"], "multiple of 8"),
])
def test_wrong_calls_exit_with_2(nbclassify, class_folders, tmp_path, arguments, cause):
    assert cause in refusal(nbclassify, tmp_path, class_folders / "sky/0.png", *arguments, status=2)


@pytest.mark.parametrize("other, warned", [("Sky", True), ("sky.", True), ("ｓｋｙ", True),
                                           ("ski", False)])
def test_names_that_differ_by_a_slip_get_a_warning(nbclassify, photos, tmp_path, other, warned):
    found = measure(nbclassify, tmp_path, photos / "day", "--label", "sky", photos / "night",
                    "--label", other)
    assert len(found.classes) == 2 and ("spell them alike" in found.stderr) == warned


def test_regions_pick_frames_of_a_video(nbclassify, paint, film, tmp_path):
    frames = [paint([row]) for row in ["gr", "rs", "sg", "gg"]]
    found = measure(nbclassify, tmp_path, film(tmp_path / "a b#1.mkv", frames), *MEANS, *regions(
        tmp_path, f"{HEADER},frame\nsky,0,0,32,32,2\nroad,32,0,99,32,0\nsky,32,0,32,32,1\n"))
    expected = [tile_means(frames[frame])[tile] for frame, tile in [(0, 1), (1, 1), (2, 0)]]
    np.testing.assert_allclose(found.features, expected, atol=2)
    assert found.names == ["road", "sky", "sky"] and len(set(found.groups)) == 3


@pytest.mark.parametrize("start", ["", "./", "photos/", "C:\\Users\\Me\\"])
def test_regions_find_their_files(nbclassify, photos, tmp_path, start):
    found = measure(nbclassify, tmp_path, photos, *MEANS, *regions(
        tmp_path, f"{HEADER},file\nsky,0,0,32,32,{start}Night\\A.PNG\n"
                  f"road,32,0,32,32,{start}day/a.png\n"))
    assert found.names == ["road", "sky"]
    np.testing.assert_allclose(found.features[1], tile_means(Image.open(photos / "night/a.png"))[0],
                               atol=0.6)


@pytest.mark.parametrize("titles, cells", [
    ("Bild", "{} 1"), ("image_id,mask", "{0} 1,{0}_mask.png"), ("filename,path", "0.png,{} 1.png"),
    ("url", "https://example.org/{}%201.png?v=2"), ("image", "/data/upload/7/8f3a2b1c-{} 1.png"),
    ("Label", "{} 1.png:0016-0016"),
])
def test_the_picture_is_found_under_any_title_and_disguise(nbclassify, paint, tmp_path, titles,
                                                           cells):
    (tmp_path / "p").mkdir()
    for name in "gr":
        paint([name]).save(tmp_path / f"p/{name} 1.png")
    rows = "".join(f"{cells.format(name)},{name},0,0,32,32\n" for name in "rg")
    found = measure(nbclassify, tmp_path, tmp_path / "p", *MEANS,
                    *regions(tmp_path, f"{titles},class,x,y,w,h\n{rows}"))
    assert found.names == ["g", "r"]
    np.testing.assert_allclose(found.features, [tile_means(paint([name]))[0] for name in "gr"],
                               atol=0.6)


def test_cvats_names_of_frames_are_their_numbers(nbclassify, paint, film, tmp_path):
    video = film(tmp_path / "v.mkv", [paint([name]) for name in "grs"])
    table = regions(tmp_path, "file,label,x,y,w,h\nframe_000002.PNG,sky,0,0,32,32\n")
    found = measure(nbclassify, tmp_path, video, *table, *MEANS)
    np.testing.assert_allclose(found.features, tile_means(paint(["s"])), atol=2)


def test_numbers_that_may_name_pictures_are_refused(nbclassify, paint, tmp_path):
    for number in 1, 2:
        paint(["g"]).save(tmp_path / f"{number}.png")
    table = regions(tmp_path, "id,label,x,y,w,h\n1,a,0,0,32,32\n2,b,0,0,32,32\n")
    done = nbclassify("features", tmp_path, *table, "-o", tmp_path / "x.nbf", status=1)
    assert 'the numbers under "id" are also names of pictures' in done.stderr


def test_merged_cells_are_mentioned(nbclassify, photos, tmp_path):
    table = regions(tmp_path, "file,label,x,y,w,h\nday/a.png,a,0,0,32,32\n,b,32,0,32,32\n")
    found = measure(nbclassify, tmp_path, photos, *table)
    assert found.counts == {"a": 1, "b": 2} and "(1, from line 3) hold for every" in found.stderr


def test_a_small_shape_covers_a_large_one(nbclassify, photos, tmp_path):
    shapes = [{"label": label, "shape_type": "rectangle", "points": [[left, 0], [64, 32]]}
              for label, left in [("grass", 0), ("road", 32)]]
    (photos / "day/a.json").write_text(json.dumps({"imagePath": "a.png", "shapes": shapes}))
    (photos / "notes.json").write_text('{"taken": "May"}')
    found = measure(nbclassify, tmp_path, photos, "--regions", photos, *MEANS)
    assert found.names == ["grass", "road"] and "notes.json" in found.stderr
    np.testing.assert_allclose(found.features, tile_means(Image.open(photos / "day/a.png")),
                               atol=0.6)


def test_a_label_names_all_regions_on_all_files(nbclassify, photos, tmp_path):
    found = measure(nbclassify, tmp_path, photos, "--label", "normal",
                    *regions(tmp_path, "x,y,width,height\n1,0,32,32\n"))
    assert found.counts == {"normal": 2}


def test_one_label_and_one_regions_file_serve_several_videos(nbclassify, paint, film, tmp_path):
    clips = [film(tmp_path / f"{row}.mkv", [paint([row])]) for row in ["gr", "gs"]]
    found = measure(nbclassify, tmp_path, *clips, "--label", "normal",
                    *regions(tmp_path, "x,y,width,height\n0,0,32,32\n"))
    assert found.counts == {"normal": 2}


def labelme(path, picture, label, width=64, height=32):
    """Marks the right half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({
        "imagePath": picture, "imageWidth": width, "imageHeight": height,
        "shapes": [{"label": label, "shape_type": "rectangle",
                    "points": [[width / 2, 0], [width, height]]},
                   {"label": label, "shape_type": "point", "points": [[1, 1]]}]}))


@pytest.mark.parametrize("folder, picture", [
    ("photos", "a.png"), ("photos", "renamed.png"), ("labels", "..\\..\\photos\\{}\\a.png")])
def test_a_folder_of_labelme_files_finds_its_pictures(nbclassify, photos, tmp_path, folder,
                                                      picture):
    for name, label in [("day", "road"), ("night", "grass")]:
        labelme(tmp_path / folder / name / "a.json", picture.format(name), label, 640, 320)
    found = measure(nbclassify, tmp_path, photos, "--regions", tmp_path / folder, *MEANS)
    expected = [tile_means(Image.open(path))[1] for path in sorted(photos.glob("*/a.png"))]
    np.testing.assert_allclose(found.features, expected, atol=0.6)
    assert found.names == ["road", "grass"] and "left out 1 shape that is a point" in found.stderr


@pytest.mark.parametrize("size, status, said", [((32, 64), 1, "64x32 when upright"),
                                                ((64, 64), 0, "stretched")])
def test_regions_of_other_proportions_are_mentioned(nbclassify, photos, tmp_path, size, status,
                                                    said):
    labelme(photos / "day/a.json", "a.png", "road", *size)
    assert said in refusal(nbclassify, tmp_path, photos, "--regions", photos, status=status)


def test_a_missing_file_is_named_and_counted(nbclassify, photos, tmp_path):
    found = measure(nbclassify, tmp_path, photos, *regions(
        tmp_path, f"{HEADER},file\na,0,0,32,32,day/a.png\na,0,0,32,32,dusk/a.png\n"))
    assert found.counts == {"a": 1} and 'regions.csv:3: skipped "dusk/a.png"' in found.stderr


@pytest.mark.parametrize("row, cause", [
    ("a,0,0,8,8,0,a.png", ':2: "a.png" could be more than one file'),
    ("a,0,0,8,8,0,b.png", ': none of the files that it names, such as "b.png"'),
    ("a,64,0,8,8,0,day/a.png", ":2: the region lies outside"),
    ("a,0,0,8,8,3,day/a.png", ":2: frame is 3, but the last"),
    ("unknown,0,0,8,8,0,day/a.png", ":2: no class may be called"),
])
def test_regions_that_cannot_be_placed_are_errors(nbclassify, photos, tmp_path, row, cause):
    options = regions(tmp_path, f"{HEADER},frame,file\n{row}\n")
    assert f"regions.csv{cause}" in refusal(nbclassify, tmp_path, photos, *options)


@pytest.fixture
def masked(paint, tmp_path):
    """masked(mask, classes) gives the arguments for one image of four tiles in a row."""

    def write(mask, classes):
        for name in ["images", "masks"]:
            (tmp_path / name).mkdir()
        paint(["gggg"]).save(tmp_path / "images/a.jpg")
        mask.save(tmp_path / "masks/a.png")
        (tmp_path / "classes.txt").write_text(classes)
        return (tmp_path / "images", "--masks", tmp_path / "masks", "--classes",
                tmp_path / "classes.txt")

    return write


def strokes():
    """Mostly 2; a stroke of 0 on just over a fifth; one on just under; and 1 alone."""
    values = np.full((32, 128), 3, np.uint8)
    values[:, :32] = 2
    values[:15, :32] = 0
    values[:7, 32:64] = values[:6, 64:96] = 0
    values[:, 96:] = 1
    return values


COLOURS = np.array([[0, 0, 200], [9, 9, 9], [0, 200, 0], [255, 255, 255]], np.uint8)
NAMES = "sky\n-\ngrass\n"
LABELMAP = "# label:color_rgb:parts:actions\nsky:0,0,200::\n-:9,9,9::\ngrass:0,200,0::\n"


def with_palette(values, colours):
    image = Image.fromarray(values, "P")
    image.putpalette(colours.tobytes())
    return image


@pytest.mark.parametrize("mask, classes", [
    (Image.fromarray(strokes()), NAMES),
    (Image.fromarray(strokes()), LABELMAP),
    (Image.fromarray(strokes()).convert("RGB"), NAMES),
    (Image.fromarray(np.where(strokes() == 3, 256, strokes().astype(np.uint16))), NAMES),
    (with_palette(strokes(), COLOURS), NAMES),
    (with_palette(3 - strokes(), COLOURS[::-1]), LABELMAP),
    (Image.fromarray(COLOURS[strokes()]), LABELMAP),
    (Image.fromarray(np.array([[0, 0, 200, 255], [0] * 4, [0, 200, 0, 255], [0, 0, 200, 0]],
                              np.uint8)[strokes()]), LABELMAP),
])
def test_masks_label_tiles_that_are_a_fifth_painted(nbclassify, masked, tmp_path, mask, classes):
    found = measure(nbclassify, tmp_path, *masked(mask, classes))
    assert found.names == ["grass", "sky"] and found.classes == ["sky", "grass"]


def test_images_without_a_mask_are_counted(nbclassify, masked, paint, tmp_path):
    arguments = masked(Image.fromarray(strokes()), NAMES)
    paint(["g"]).save(tmp_path / "images/b.jpg")
    assert "skipped 1 image without a mask" in measure(nbclassify, tmp_path, *arguments).stderr


@pytest.mark.parametrize("mask, cause", [
    (Image.fromarray(COLOURS[strokes()]), "name:r,g,b"),
    (Image.new("L", (32, 128)), "the mask is 32x128, but"),
    (Image.new("L", (128, 32), 255), "there are no samples"),
])
def test_useless_masks_are_errors(nbclassify, masked, tmp_path, mask, cause):
    assert cause in refusal(nbclassify, tmp_path, *masked(mask, NAMES))


def test_a_listed_class_without_samples_is_left_out_of_the_model(nbclassify, masked, tmp_path):
    arguments = masked(Image.fromarray(strokes()), NAMES + "-\nwater\n")
    done = nbclassify("train", *arguments, "--device", "cpu", "-o", tmp_path / "a.nbm")
    assert 'left out the class "water"' in done.stderr and "2 classes" in done.stdout


def test_flip_mirrors_picture_and_marks(nbclassify, photos, masked, tmp_path):
    options = regions(tmp_path, f"{HEADER}\ngrass,0,0,32,32\n")
    found = measure(nbclassify, tmp_path, photos / "day", *options, *MEANS, "--augment", "flip")
    np.testing.assert_array_equal(found.features[1], found.features[0])
    assert list(found.augmented) == [0, 1] and list(found.groups) == [0, 0]
    found = measure(nbclassify, tmp_path, *masked(Image.fromarray(strokes()), NAMES),
                    "--augment", "flip")
    assert found.names == ["grass", "sky", "sky", "grass"]


def test_shift_moves_the_grid_by_half_a_tile(nbclassify, paint, tmp_path):
    image = paint(["gr", "sg"])
    image.save(tmp_path / "a.png")
    found = measure(nbclassify, tmp_path, tmp_path / "a.png", "--label", "a", *MEANS,
                    "--augment", "shift")
    parts = [(0, 0, 64, 64), (16, 0, 48, 64), (0, 16, 64, 48), (16, 16, 48, 48)]
    expected = np.vstack([tile_means(image.crop(part)) for part in parts])
    np.testing.assert_allclose(found.features, expected, atol=0.6)


def test_shift_moves_a_whole_picture_four_ways(nbclassify, tmp_path):
    Image.fromarray(np.add.outer(4 * np.arange(32), np.arange(32)).astype(np.uint8)).save(
        tmp_path / "a.png")
    found = measure(nbclassify, tmp_path, tmp_path / "a.png", "--label", "a", "--scope", "whole",
                    *MEANS, "--augment", "shift")
    np.testing.assert_allclose(found.features[1:, 0] - found.features[0, 0], [-1, 1, -4, 4],
                               atol=0.2)


def test_light_gives_a_darker_and_a_brighter_copy(nbclassify, class_folders, tmp_path):
    found = measure(nbclassify, tmp_path, class_folders, "--scope", "whole", *MEANS,
                    "--augment", "light")
    original, darker, brighter = found.features[:, 0].reshape(-1, 3).mean(axis=0)
    assert 0.75 < darker / original < 0.95 and 1.05 < brighter / original < 1.3


def test_night_gives_a_dusk_and_a_grey_noisy_copy(nbclassify, class_folders, tmp_path):
    found = measure(nbclassify, tmp_path, class_folders / "sky", "--label", "sky", "--scope",
                    "whole", "--augment", "night")
    day, dusk, night = found.features.reshape(-1, 3, 18).mean(axis=0)
    assert 0.35 < dusk[0] / day[0] < 0.7 and 0.2 < night[0] / day[0] < 0.8
    assert dusk[1] > 135 and list(night[1:3]) == [128, 128]
    assert night[9] > day[9]


def test_codec_returns_each_picture_to_its_place(nbclassify, folders, tmp_path):
    Image.linear_gradient("L").rotate(30).resize((2001, 1121)).save(folders / "sky/large.png")
    found = measure(nbclassify, tmp_path, folders, *MEANS, "--augment", "codec")
    order = np.lexsort((found.groups, found.augmented))
    original, copy = np.split(order, 2)
    assert found.augmented[copy].all() and not found.augmented[original].any()
    np.testing.assert_array_equal(found.labels[copy], found.labels[original])
    np.testing.assert_allclose(found.features[copy], found.features[original], atol=4)


def test_codec_smooths_and_follows_the_seed_alone(nbclassify, class_folders, tmp_path):
    first, again, other = (
        measure(nbclassify, tmp_path, class_folders, "--augment", "codec", "--seed", seed,
                "--n-threads", threads) for seed, threads in [(1, 1), (1, 3), (2, 1)])
    assert first.raw == again.raw != other.raw
    sky = first.features[first.labels == 2]
    assert np.abs(sky[:54].mean(axis=0) - sky[54:].mean(axis=0)).max() > 0.3
