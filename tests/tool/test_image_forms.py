"""Images and videos, in the forms that people save them in, give what a viewer shows."""

import io
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from measuring import MEANS, measure, tile_means

ORIENTATION = 0x0112
SCENE = ["grs", "ssg"]


def assert_shows(nbclassify, path, image, tolerance):
    found = measure(nbclassify, path.parent, path, "--label", "a", *MEANS).features
    np.testing.assert_allclose(found, tile_means(image), atol=tolerance)


@pytest.mark.parametrize("name, mode, options", [
    ("a.JPG", "RGB", {}),
    ("a.jpg", "RGB", {"progressive": True}),
    ("a.jpg", "RGB", {"subsampling": 0}),
    ("a.jpg", "RGB", {"subsampling": 1}),
    ("a.jpg", "L", {}),
    ("a.jpg", "CMYK", {}),
    ("a.jpg", "RGB", {"format": "MPO", "save_all": True,
                      "append_images": [Image.new("RGB", (16, 16))]}),
    ("a.jpg", "RGB", {"format": "PNG"}),
    ("no-extension", "RGB", {"format": "JPEG"}),
    *[("a.png", mode, {}) for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]],
    ("a.tif", "RGB", {"compression": "tiff_lzw"}),
    ("a.bmp", "RGB", {}),
    ("a.webp", "RGB", {"lossless": True}),
    ("a.gif", "P", {}),
])
def test_every_form_gives_its_colours(nbclassify, paint, tmp_path, name, mode, options):
    image = paint(SCENE).crop((0, 0, 95, 63)).convert(mode)
    image.save(tmp_path / name, **options)
    assert_shows(nbclassify, tmp_path / name, image, 1.5)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bits_are_scaled(nbclassify, paint, tmp_path, name):
    grey = paint(SCENE).convert("L")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(tmp_path / name)
    assert_shows(nbclassify, tmp_path / name, grey, 0.01)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_every_exif_orientation_is_turned_upright(nbclassify, paint, tmp_path, name):
    expected = []
    (tmp_path / "all").mkdir()
    for orientation in range(1, 9):
        image = paint(SCENE)
        exif = image.getexif()
        exif[ORIENTATION] = orientation
        image.save(tmp_path / "all" / f"{orientation}{name}", exif=exif, lossless=True)
        image.info["exif"] = exif.tobytes()
        expected.append(tile_means(ImageOps.exif_transpose(image)))
    found = measure(nbclassify, tmp_path, tmp_path / "all", "--label", "a", *MEANS).features
    np.testing.assert_allclose(found, np.vstack(expected), atol=1.5)


def test_a_jpeg_has_the_planes_that_jpegdec_gives(nbclassify, gst_launch, paint, tmp_path):
    paint(SCENE).crop((0, 0, 90, 54)).save(tmp_path / "a.jpg")
    gst_launch("filesrc", f"location={tmp_path}/a.jpg", "!", "jpegdec", "!", "matroskamux", "!",
               "filesink", f"location={tmp_path}/a.mkv")
    still, frame = (measure(nbclassify, tmp_path, tmp_path / name, "--label", "a").features
                    for name in ["a.jpg", "a.mkv"])
    np.testing.assert_array_equal(still, frame)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP", "WEBP"])
def test_a_cut_off_image_is_named(nbclassify, paint, tmp_path, kind):
    whole = io.BytesIO()
    paint(SCENE).save(whole, kind)
    path = tmp_path / f"cut.{kind}"
    path.write_bytes(whole.getvalue()[:len(whole.getvalue()) * 2 // 3])
    done = nbclassify("features", path, "--label", "a", "-o", tmp_path / "x.nbf", status=1)
    assert f"{path}: not a" in done.stderr


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP"])
def test_a_huge_image_is_refused_from_its_header(nbclassify, tmp_path, kind):
    small = io.BytesIO()
    Image.new("RGB", (17, 17)).save(small, kind)
    packing = {"JPEG": ">HH", "PNG": ">II", "BMP": "<II"}[kind]
    raw = small.getvalue().replace(struct.pack(packing, 17, 17),
                                   struct.pack(packing, 20000, 20000), 1)
    if kind == "PNG":
        raw = raw[:29] + struct.pack(">I", zlib.crc32(raw[12:29])) + raw[33:]
    (tmp_path / "huge").write_bytes(raw)
    done = nbclassify("features", tmp_path / "huge", "--label", "a", "-o", tmp_path / "x.nbf",
                      status=1)
    assert "20000x20000 is past the limit" in done.stderr


def encode(path, image, *options):
    image.save(path.with_suffix(".png"))
    subprocess.run(["ffmpeg", "-v", "error", "-i", path.with_suffix(".png"), "-f", "lavfi", "-i",
                    "sine=d=0.1", "-pix_fmt", "yuv420p", "-crf", "10", *options, path], check=True)


@pytest.mark.parametrize("scale, options", [
    ("out_color_matrix=bt709", ["-colorspace", "bt709", "-color_primaries", "bt709",
                                "-color_trc", "bt709", "-color_range", "tv"]),
    ("out_range=pc", ["-colorspace", "smpte170m", "-color_primaries", "smpte170m",
                      "-color_trc", "smpte170m", "-color_range", "pc"]),
])
def test_a_video_keeps_its_range_and_matrix(nbclassify, paint, tmp_path, scale, options):
    encode(tmp_path / "a.mkv", paint(SCENE), "-vf", f"scale={scale}", *options)
    assert_shows(nbclassify, tmp_path / "a.mkv", paint(SCENE), 2)


def assert_marks(nbclassify, path, shown, *labels):
    """`labels` mark the tile at 32,64 of the picture as shown, which the stored one lacks."""
    found = measure(nbclassify, path.parent, path, *labels, *MEANS).features
    np.testing.assert_allclose(found, tile_means(shown.crop((32, 64, 64, 96))), atol=2)


def assert_rectangle_marks(nbclassify, path, shown):
    (path.parent / "r.csv").write_text("label,x,y,width,height\na,32,64,32,32\n")
    assert_marks(nbclassify, path, shown, "--regions", path.parent / "r.csv")


def test_rectangles_and_masks_refer_to_the_upright_photo(nbclassify, paint, tmp_path):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    paint(SCENE).save(tmp_path / "a.jpg", exif=exif)
    shown = paint(SCENE).transpose(Image.Transpose.ROTATE_270)
    assert_rectangle_marks(nbclassify, tmp_path / "a.jpg", shown)

    mask = Image.new("L", shown.size, 255)
    mask.paste(0, (32, 64, 64, 96))
    (tmp_path / "masks").mkdir()
    mask.save(tmp_path / "masks/a.png")
    (tmp_path / "classes.txt").write_text("a\n")
    assert_marks(nbclassify, tmp_path / "a.jpg", shown, "--masks", tmp_path / "masks", "--classes",
                 tmp_path / "classes.txt")


def test_a_folder_may_mix_sizes_and_forms(nbclassify, paint, tmp_path):
    images = {"a.JPG": paint(SCENE), "b.png": paint(["s"]).crop((0, 0, 9, 7)),
              "c.bmp": paint(["rg"] * 4).crop((0, 0, 51, 101)), "d.tif": paint(["g"]).convert("L")}
    (tmp_path / "all").mkdir()
    for name, image in images.items():
        image.save(tmp_path / "all" / name)
    found = measure(nbclassify, tmp_path, tmp_path / "all", "--label", "a", *MEANS).features
    np.testing.assert_allclose(found, np.vstack([*map(tile_means, images.values())]), atol=1.5)


def test_phone_video_is_turned_upright(nbclassify, paint, tmp_path):
    encode(tmp_path / "a.mp4", paint(SCENE))
    raw = bytearray((tmp_path / "a.mp4").read_bytes())
    matrix = raw.index(b"tkhd") + 44
    raw[matrix:matrix + 20] = struct.pack(">5i", 0, 65536, 0, -65536, 0)
    (tmp_path / "a.mp4").write_bytes(raw)
    shown = paint(SCENE).transpose(Image.Transpose.ROTATE_270)
    assert_shows(nbclassify, tmp_path / "a.mp4", shown, 2)
    assert_rectangle_marks(nbclassify, tmp_path / "a.mp4", shown)


@pytest.mark.parametrize("name", ["sound.wav", "words.mp4", "empty.avi"])
def test_a_file_with_no_video_is_named(nbclassify, tmp_path, name):
    path = tmp_path / name
    if name == "sound.wav":
        subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "sine=d=0.1", path],
                       check=True)
    else:
        path.write_text("Not a film.\n" * 20 if name == "words.mp4" else "")
    done = nbclassify("features", path, "--label", "a", "-o", tmp_path / "x.nbf", status=1)
    assert f"{path}: " in done.stderr


@pytest.mark.parametrize("uri, shown", [
    ("nosuch://me:se@c/ret@camera/a", "nosuch://me@camera/a"),
    ("nosuch://camera:554/a?user=me&password=secret", "nosuch://camera:554/a?user=me&password="),
])
def test_a_password_is_not_shown(nbclassify, tmp_path, uri, shown):
    done = nbclassify("features", uri, "--label", "a", "-o", tmp_path / "x.nbf", status=1)
    assert f"{shown}: " in done.stderr and "ret" not in done.stderr


@pytest.mark.parametrize("name, noun", [
    ("a.tif", "page"), ("a.gif", "frame"), ("a.png", "frame"), ("a.webp", "frame"),
    ("a.mpo", "picture")])
def test_further_pages_are_mentioned(nbclassify, paint, tmp_path, name, noun):
    paint(["g"]).save(tmp_path / name, save_all=True, append_images=[paint(["s"])])
    paint(["g"]).save(tmp_path / f"one-{name}")
    found = measure(nbclassify, tmp_path, tmp_path / name, tmp_path / f"one-{name}", "--label", "a",
                    *MEANS)
    assert f"/{name}: only its first {noun} is read" in found.stderr and "one-" not in found.stderr
    np.testing.assert_allclose(found.features, tile_means(paint(["gg"])), atol=6)


@pytest.mark.parametrize("start, name", [
    (b"\0\0\0\x18ftypheic", "HEIC"), (b"\0\0\0\x1cftypavif", "AVIF"), (b"v/1\x01", "OpenEXR"),
    (b"\0\0\0\x18ftypcrx ", "camera raw"), (bytes(128) + b"DICM", "DICOM"), (b"\x89HDF", "HDF5")])
def test_a_format_that_cannot_be_read_is_named(nbclassify, model, tmp_path, start, name):
    (tmp_path / "photo").write_bytes(start + bytes(5000))
    assert name in nbclassify("run", model, tmp_path / "photo", "--device", "cpu", status=1).stderr


def test_a_recorders_files_are_read_or_mentioned(nbclassify, model, paint, tmp_path):
    (tmp_path / "nvr").mkdir()
    paint(SCENE).save(tmp_path / "a.png")
    subprocess.run(["ffmpeg", "-v", "error", "-i", tmp_path / "a.png", "-pix_fmt", "yuv420p",
                    "-x265-params", "log-level=none", "-f", "hevc", tmp_path / "nvr/a.265"],
                   check=True)
    (tmp_path / "nvr/b.rec").write_bytes((tmp_path / "nvr/a.265").read_bytes())
    (tmp_path / "nvr/c.log").write_text("started")
    done = nbclassify("run", model, "nvr", "--device", "cpu", cwd=tmp_path)
    assert done.stdout.count("\n") == 1 and "a.265" in done.stdout
    assert "unknown extensions (1), such as nvr/b.rec" in done.stderr
