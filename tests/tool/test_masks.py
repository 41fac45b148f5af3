"""Masks and data sets as tools export them: each value is accounted for, and no label shifts."""

import json

import numpy as np
import pytest
from PIL import Image

from measuring import measure

TWO = "good\ndefect\n"


def tiles(*values, dtype=np.uint8):
    return Image.fromarray(np.array([values], dtype).repeat(32, 0).repeat(32, 1))


def with_palette(image, *colours):
    image.putpalette(bytes(part for colour in colours for part in colour))
    return image


@pytest.fixture
def save(tmp_path):
    def write(name, image):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(tmp_path / name)

    return write


@pytest.fixture
def data_set(tmp_path, paint, save):
    """data_set(classes, mask, ...) gives the arguments for a picture under each mask."""

    def write(classes, *masks):
        for number, mask in enumerate(masks):
            save(f"images/{number}.png", paint(["g" * (mask.width // 32)]))
            save(f"masks/{number}.png", mask)
        (tmp_path / "classes.txt").write_text(classes)
        return (tmp_path / "images", "--masks", tmp_path / "masks", "--classes",
                tmp_path / "classes.txt")

    return write


def refusal(nbclassify, tmp_path, *arguments):
    return nbclassify("features", *arguments, "--device", "cpu", "-o", tmp_path / "x.nbf",
                      status=1).stderr


def blurred():
    pixels = np.array(tiles(0, 255))
    pixels[0, :32], pixels[0, 32:] = range(32), range(224, 256)
    return Image.fromarray(pixels)


@pytest.mark.parametrize("mask", [
    tiles(0, 255), tiles(0, 255).convert("RGB"), tiles(0, 255).convert("1"),
    tiles(0, 255).convert("P"), tiles(0, 65535, dtype=np.uint16), blurred(),
    with_palette(tiles(1, 0), (255, 255, 255), (0, 0, 0))])
def test_black_and_white_are_two_classes(nbclassify, data_set, tmp_path, mask):
    found = measure(nbclassify, tmp_path, *data_set(TWO, mask))
    assert found.names == ["good", "defect"] and "no class" not in found.stderr


def test_eval_counts_the_white_half(nbclassify, data_set, model):
    arguments = data_set("grass\nroad\n", tiles(0, 255))
    report = json.loads(nbclassify("eval", model, *arguments, "--device", "cpu", "--json").stdout)
    assert report["accuracy"] == 0.5 and report["iou"]["grass"] == 0.5


@pytest.mark.parametrize("classes, masks, names, said", [
    (TWO, [tiles(0, 255), tiles(0, 1)], ["good", "good", "defect"], "the value 255 (25%"),
    (TWO, [tiles(0, 128, 128, 255)], ["good", "defect"], "the value 128 (50%"),
    (TWO, [tiles(0, 1, 2, 2)], ["good", "defect"], "the value 2 (50%"),
    ("a\nb\nc\n", [tiles(1, 2)], ["b", "c"], 'no mask has the value 0, "a"'),
    ("Terrain\na\nb\n", [tiles(0, 1)], ["Terrain", "a"], 'no mask has the value 2, "b"'),
    ("defect\n", [tiles(0, 255)], ["defect"], "The only name stands for the value 0"),
    (TWO, [tiles((0, 0), (1, 255))], ["defect"], "50% of the masks' pixels are transparent"),
    ("1 a\n2 b\n", [tiles(0, 1)], ["a"], "If the masks count from 0"),
    ("a:0,0,0\nb:9,0,0\n", [tiles((9, 0, 0), (8, 0, 0))], ["b"], "the colour 8,0,0 (50%"),
])
def test_unexplained_values_are_named_with_their_share(nbclassify, data_set, tmp_path, classes,
                                                       masks, names, said):
    found = measure(nbclassify, tmp_path, *data_set(classes, *masks))
    assert found.names == names and said in found.stderr


def test_masks_that_count_from_1_are_refused_until_the_list_does(nbclassify, data_set, tmp_path):
    assert "count from 1" in refusal(nbclassify, tmp_path, *data_set(TWO, tiles(1, 2)))
    found = measure(nbclassify, tmp_path, *data_set("-\n" + TWO, tiles(1, 2)))
    assert found.names == ["good", "defect"] and "no class" not in found.stderr


@pytest.mark.parametrize("classes, mask", [
    ("name,color\na,#00ff00\nb,#ff0000\n", with_palette(tiles(1, 0), (255, 0, 0), (0, 255, 0))),
    ("a:9,0,0\nb:0,9,0\nvoid:0,0,0\n", tiles(0, 1)),
    ("a:9,0,0\nb:0,9,0\n", tiles(0, 1).convert("RGB")),
    ("b:255,255,255\na:0,0,0\n", tiles(0, 255)),
    ("a\nb\nc\n", with_palette(tiles(1, 0), (1, 1, 1), (0, 0, 0))),
])
def test_values_and_colours_are_told_apart(nbclassify, data_set, tmp_path, classes, mask):
    assert measure(nbclassify, tmp_path, *data_set(classes, mask)).names == ["a", "b"]


@pytest.mark.parametrize("image, mask", [
    ("images/{}.png", "masks/{}_mask.png"), ("images/x/{}.jpg", "masks/x/Mask-{}.PNG"),
    ("images/img{}.jpg", "masks/gt{}.png"), ("images/{}_sat.jpg", "images/{}_mask.png"),
    ("images/{}.png", "images/{}.mask.png"), ("images/{}.jpg", "images/{}.png"),
    ("images/{}_leftImg8bit.png", "masks/{}_gtFine_labelIds.png"),
    ("images/{}.jpg", "masks/{}_Simple Segmentation.png"), ("images/x/{}.jpg", "masks/{}.png"),
    ("images/{}.jpg", "masks/{}_json/label.png"), ("images/{}.png", "images/{}_manual1.png"),
    ("images/{}.jpg", "masks/{}.tif"), ("images/{}.tif", "images/{}_mask.tif"),
    ("images/{}.jpg", "masks/{}.bmp"), ("images/{}.jpg", "masks/{}_mask.gif"),
    ("images/{}.jpg", "masks/{}.pgm"),
])
def test_masks_are_found_under_their_usual_names(nbclassify, paint, save, tmp_path, image, mask):
    for number in range(2):
        save(image.format(number), paint(["g"]))
        save(mask.format(number), tiles(1 - number))
    (tmp_path / "classes.txt").write_text(TWO)
    found = measure(nbclassify, tmp_path, tmp_path / "images", "--masks",
                    tmp_path / mask.split("/")[0], "--classes", tmp_path / "classes.txt")
    assert found.names == ["defect", "good"] and "skipped" not in found.stderr


def test_two_patterns_of_names_are_refused(nbclassify, data_set, save, tmp_path):
    arguments = data_set(TWO)
    for name in ["images/a.png", "masks/a_1st.png", "masks/a_2nd.png"]:
        save(name, tiles(0, 1))
    assert "NAME_1st.png or NAME_2nd.png" in refusal(nbclassify, tmp_path, *arguments)


@pytest.mark.parametrize("classes, mask, said", [
    (TWO, blurred(), None), (TWO, tiles(0, 128), "only a mask of black and white"),
    ("a\nb\nc\n", tiles(0, 255), "more than two classes")])
def test_a_jpeg_is_a_mask_only_in_black_and_white(nbclassify, data_set, paint, save, tmp_path,
                                                  classes, mask, said):
    save("images/a.jpg", paint(["gg"]))
    save("masks/a.jpg", mask)
    if said:
        assert said in refusal(nbclassify, tmp_path, *data_set(classes))
    else:
        assert measure(nbclassify, tmp_path, *data_set(classes)).names == ["good", "defect"]


def test_two_masks_for_one_image_are_refused(nbclassify, data_set, save, tmp_path):
    arguments = data_set(TWO, tiles(0, 1))
    for name in ["images/a.png", "masks/a_mask.png", "masks/a_gt.png"]:
        save(name, tiles(0, 1))
    assert "its mask could be" in refusal(nbclassify, tmp_path, *arguments)


@pytest.mark.parametrize("folders, said", [
    (["train/a", "valid/a", "test/a"], "set/train"), (["Training", "Validation"], "set/Training"),
    (["train/a", "train/b"], "set/train"), (["good", "ground_truth"], '"ground_truth" holds'),
    (["images", "masks"], '"masks" holds'), (["fold1/a", "fold2/a"], "set/fold1"),
    (["bottle/train/good", "bottle/test/bad"], "set/bottle/train"),
])
def test_a_data_sets_folders_are_no_classes(nbclassify, paint, save, tmp_path, folders, said):
    for folder in folders:
        save(f"set/{folder}/0.png", paint(["g"]))
    assert said in refusal(nbclassify, tmp_path, tmp_path / "set")


@pytest.mark.parametrize("name", ["mask", "trainannot", "gtFine", "ann_dir"])
def test_a_folder_of_masks_is_told_by_its_pictures(nbclassify, paint, save, tmp_path, name):
    save("set/a/0.png", paint(["gg"]))
    save(f"set/{name}/0.png", tiles(0, 255))
    assert f'"{name}" holds' in refusal(nbclassify, tmp_path, tmp_path / "set")
    save(f"set/{name}/0.png", paint(["rr"]))
    assert measure(nbclassify, tmp_path, tmp_path / "set").counts == {"a": 2, name: 2}


def test_masks_among_labelled_pictures_are_left_out(nbclassify, paint, save, tmp_path):
    for name in ["0.jpg", "1.jpg", "1.png", "2.png"]:
        save(f"set/{name}", paint(["gg"]))
    for name in ["0.png", "2_mask.png"]:
        save(f"set/{name}", tiles(0, 255))
    found = measure(nbclassify, tmp_path, tmp_path / "set", "--label", "a")
    assert found.counts == {"a": 8} and "left out 2 masks" in found.stderr


def test_classes_may_have_such_names_and_masks_among_them(nbclassify, paint, save, tmp_path):
    for name in ["train/0", "bus/0", "bus/0_mask", "bus/masks/0", "bus/1_mask"]:
        save(f"set/{name}.png", paint(["g"]))
    found = measure(nbclassify, tmp_path, tmp_path / "set")
    assert found.counts == {"bus": 2, "train": 1} and "left out 2 masks" in found.stderr


@pytest.mark.parametrize("taught_thin, n_poles", [(True, 2), (False, 0)])
def test_eval_labels_tiles_as_the_model_was_taught(nbclassify, data_set, tmp_path, taught_thin,
                                                   n_poles):
    def street(*values):
        mask = tiles(*values)
        mask.paste(2, (0, 0, 12, 32))
        mask.paste(2, (32, 0, 44, 32))
        return data_set("road\nwall\npole\n", mask)

    scene = [0] * 8 + [1] * 8
    sources = street(*scene) if taught_thin else street(*scene * 4, 2)
    nbclassify("train", *sources, "--device", "cpu", "-o", tmp_path / "a.nbm")
    done = nbclassify("eval", tmp_path / "a.nbm", *street(*scene), "--device", "cpu", "--json")
    counts = {row["class"]: row["samples"] for row in json.loads(done.stdout)["per_class"]}
    assert counts["pole"] == n_poles and counts["road"] == 8 - n_poles
