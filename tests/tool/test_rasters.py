"""Aerial pictures: bands, gaps, maps with their place, and rasters that are read in windows."""

import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from measuring import MEANS, measure, tile_means

gdal = pytest.importorskip("osgeo.gdal")
gdal_array = pytest.importorskip("osgeo.gdal_array")
osr = pytest.importorskip("osgeo.osr")
gdal.UseExceptions()

SCENE = ["grs", "ssg"]
LABELS = [0, 1, 2, 2, 2, 0]
PLACE = (500000.0, 0.5, 0.0, 4100000.0, 0.0, -0.5)
WIDE = 32768 + 64  # Past the limit of a frame.


@pytest.fixture(autouse=True)
def need_gdal(build):
    if not (build / "gst/tool/libnbclassify-gdal.so").exists():
        pytest.skip("the build has no GDAL")


@pytest.fixture
def run(nbclassify, model, tmp_path):
    return lambda *arguments, **options: nbclassify("run", model, "--device", "cpu", *arguments,
                                                    cwd=tmp_path, **options)


@pytest.fixture
def scene(paint):
    return np.asarray(paint(SCENE))


def write(path, pixels, *options, nodata=None, placed=False):
    """Saves [y][x][band]."""
    pixels = np.atleast_3d(pixels)
    height, width, n_bands = pixels.shape
    raster = gdal.GetDriverByName("GTiff").Create(
        str(path), width, height, n_bands,
        gdal_array.NumericTypeCodeToGDALTypeCode(pixels.dtype), list(options))
    for band in range(n_bands):
        raster.GetRasterBand(band + 1).WriteArray(pixels[..., band])
        if nodata is not None:
            raster.GetRasterBand(band + 1).SetNoDataValue(nodata)
    if placed:
        system = osr.SpatialReference()
        system.ImportFromEPSG(32633)
        raster.SetSpatialRef(system)
        raster.SetGeoTransform(PLACE)
    return path


def labels_of(done):
    return [json.loads(line)["tiles"]["labels"] for line in done.stdout.splitlines()]


def means(nbclassify, path, *options):
    return measure(nbclassify, path.parent, path, "--label", "a", *MEANS, *options)


@pytest.mark.parametrize("dtype, gain, offset, options, arguments", [
    ("u1", 1, 0, ["BIGTIFF=YES", "TILED=YES", "COMPRESS=DEFLATE"], []),
    ("u1", 1, 0, ["BIGTIFF=YES", "ENDIANNESS=BIG", "INTERLEAVE=BAND"], []),
    ("u2", 257, 0, [], []),
    ("u2", 16, 0, ["NBITS=12"], []),
    ("u2", 10, 1000, [], ["--range", "1000:3560"]),
    ("i2", 4, -500, [], ["--range", "-500:524"]),
    ("u4", 1000, 0, [], ["--range", "0:256000"]),
    ("f4", 1 / 256, 0, ["PREDICTOR=3", "COMPRESS=LZW"], ["--range", "0:1"]),
    ("f8", 0.25, -20, [], ["--range=-20:44"]),
])
def test_every_kind_of_sample_gives_its_colours(nbclassify, scene, tmp_path, dtype, gain, offset,
                                                options, arguments):
    path = write(tmp_path / "a.tif", (scene.astype(float) * gain + offset).astype(dtype), *options)
    np.testing.assert_allclose(means(nbclassify, path, *arguments).features,
                               tile_means(Image.fromarray(scene)), atol=0.6)


def test_the_model_carries_its_bands_and_range(nbclassify, class_folders, scene, tmp_path):
    def spread(rgb):
        red, green, blue = np.moveaxis(np.asarray(rgb).astype("u2") * 8 + 1000, 2, 0)
        return np.dstack([0 * red, blue, green, red, 0 * red + 60000])

    for path in class_folders.glob("*/*.png"):
        (tmp_path / "deep" / path.parent.name).mkdir(parents=True, exist_ok=True)
        write(tmp_path / "deep" / path.parent.name / f"{path.stem}.tif", spread(Image.open(path)))
    write(tmp_path / "a.tif", spread(scene))
    nbclassify("train", "deep", "--bands", "4,3,2", "--device", "cpu", "-o", "m.nbm", cwd=tmp_path)
    info = json.loads(nbclassify("info", "m.nbm", "--json", cwd=tmp_path).stdout)
    low, high = map(float, info["range"].split(":"))
    assert info["bands"] == "4,3,2" and 700 <= low <= 1100 and 2900 <= high <= 3300
    done = nbclassify("run", "m.nbm", "a.tif", "--device", "cpu", cwd=tmp_path)
    assert labels_of(done) == [LABELS] and "band" not in done.stderr


def test_bands_and_range_can_be_given_to_another_model(run, scene, tmp_path):
    write(tmp_path / "a.tif", np.dstack([scene[..., ::-1], scene]).astype("f4") * 10 - 300)
    assert labels_of(run("a.tif", "--bands", "3,2,1", "--range", "-300:2260")) == [LABELS]
    assert "32-bit float, from about -" in run("a.tif", status=1).stderr
    assert "of its 6 bands, 1,2,3 are read" in run("a.tif", "--range", "-300:2260").stderr
    assert "band 7 is wanted, but it has only 6" in run("a.tif", "--bands", "7", status=1).stderr
    assert '"9:1"' in run("a.tif", "--range", "9:1", status=2).stderr


def test_alpha_does_not_darken_and_can_be_chosen_as_a_band(nbclassify, scene, tmp_path):
    path = write(tmp_path / "a.tif", np.dstack([scene, np.full(scene.shape[:2], 60, "u1")]))
    np.testing.assert_allclose(means(nbclassify, path).features,
                               tile_means(Image.fromarray(scene)), atol=0.6)
    np.testing.assert_allclose(means(nbclassify, path, "--bands", "4").features,
                               [[60, 128, 128]] * 6)


def with_gap(path, scene, kind):
    """No data in the last column of tiles, nor in a third of the column before."""
    gap = np.zeros(scene.shape[:2], bool)
    gap[:, 53:] = True
    if kind == "alpha":
        return write(path, np.dstack([scene, 255 * ~gap]).astype("u1") * ~gap[..., None])
    dtype, value = {"zero": ("u1", 0), "signed": ("i2", -9999), "nan": ("f4", np.nan)}[kind]
    return write(path, np.where(gap[..., None], value, scene.astype(dtype)).astype(dtype),
                 nodata=None if kind == "nan" else value)


@pytest.mark.parametrize("kind", ["alpha", "zero", "signed", "nan"])
def test_nodata_is_not_examined(run, scene, tmp_path, kind):
    with_gap(tmp_path / "a.tif", scene, kind)
    record = json.loads(run("a.tif", "--maps", "maps").stdout)
    assert record["tiles"]["labels"] == [0, 1, -2, 2, 2, -2]
    assert record["coverage"] == {"grass": 0.25, "road": 0.25, "sky": 0.5, "unknown": 0}
    assert (np.asarray(Image.open(tmp_path / "maps/a.png"))[:, 64:] == 255).all()


def test_nodata_is_not_taught_nor_are_its_copies(nbclassify, scene, tmp_path):
    path = with_gap(tmp_path / "a.tif", scene, "zero")
    found = means(nbclassify, path, "--augment", "flip,light")
    expected = tile_means(Image.fromarray(scene))[[0, 1, 3, 4]]
    assert len(found.features) == 4 * 4
    np.testing.assert_allclose(found.features[:4], expected, atol=2)
    np.testing.assert_allclose(found.features[4:8], expected[[1, 0, 3, 2]], atol=2)


@pytest.mark.parametrize("dtype, gap", [("u1", 255), ("u2", 65535), ("i4", -9999), ("f4", np.nan)])
def test_a_mask_may_be_a_tiff_of_any_samples(nbclassify, scene, tmp_path, dtype, gap):
    values = np.array([[7, 3, gap], [3, 3, 7]], dtype).repeat(32, 0).repeat(32, 1)
    (tmp_path / "classes.txt").write_text("3 a\n7 b\n")
    found = measure(nbclassify, tmp_path, write(tmp_path / "a.tif", scene), "--masks",
                    write(tmp_path / "m.tif", values), "--classes", tmp_path / "classes.txt")
    assert found.names == list("baaab") and "16.7%" in found.stderr


def test_a_map_serves_as_a_mask(nbclassify, run, scene, tmp_path):
    run(write(tmp_path / "a.tif", scene, placed=True), "--maps", "maps")
    (tmp_path / "classes.txt").write_text("0\n1\n2\n")
    found = measure(nbclassify, tmp_path, tmp_path / "a.tif", "--masks", tmp_path / "maps",
                    "--classes", tmp_path / "classes.txt")
    assert found.names == [str(label) for label in LABELS]


def test_nodata_and_place_may_lie_in_a_file_beside(run, scene, tmp_path):
    pixels = scene.copy()
    pixels[:, :32] = 0
    write(tmp_path / "a.tif", pixels, "PROFILE=BASELINE", nodata=0, placed=True)
    run("a.tif", "--maps", "maps")
    found = gdal.Open(str(tmp_path / "maps/a.tif"))
    assert found.GetGeoTransform() == PLACE
    assert found.ReadAsArray()[::32, ::32].tolist() == [[255, 1, 2], [255, 2, 0]]


def test_signed_bytes_and_samples_of_4_bits(nbclassify, scene, tmp_path):
    pixels = (scene ^ 128).view("i1" if hasattr(gdal, "GDT_Int8") else "u1")
    signed = write(tmp_path / "a.tif", pixels, "PIXELTYPE=SIGNEDBYTE")
    found = measure(nbclassify, tmp_path, signed, "--label", "a", "--range=-128:128", *MEANS)
    np.testing.assert_allclose(found.features, tile_means(Image.fromarray(scene)), atol=0.6)
    coarse = write(tmp_path / "b.tif", scene // 16, "NBITS=4")
    found = measure(nbclassify, tmp_path, coarse, "--label", "a", *MEANS)
    np.testing.assert_allclose(found.features, tile_means(Image.fromarray(scene // 16 * 16)),
                               atol=1)


def test_the_map_of_a_geotiff_lies_where_it_does(run, scene, tmp_path):
    write(tmp_path / "a.tif", scene, placed=True)
    write(tmp_path / "b.tif", scene)
    (tmp_path / "b.tfw").write_text("0.5\n0\n0\n-0.5\n500000.25\n4099999.75\n")
    run("a.tif", "b.tif", "--maps", "maps")
    assert sorted(path.name for path in (tmp_path / "maps").iterdir()) == ["a.tif", "b.tif"]
    first, second = (gdal.Open(str(tmp_path / "maps" / name)) for name in ["a.tif", "b.tif"])
    assert first.GetGeoTransform() == second.GetGeoTransform() == PLACE
    assert first.GetSpatialRef().GetAuthorityCode(None) == "32633"
    band = first.GetRasterBand(1)
    assert band.GetNoDataValue() == 255 and band.GetMetadataItem("CLASS_1") == "road"
    np.testing.assert_array_equal(band.ReadAsArray(),
                                  np.kron(np.reshape(LABELS, (2, 3)), np.ones((32, 32))))
    assert "a.tif" in run("a.tif", "--maps", ".", status=2).stderr


@pytest.fixture(scope="module")
def wide(tmp_path_factory, scene_of_tiles):
    """A raster of three windows across, and its labels."""
    pixels, labels = scene_of_tiles(2, WIDE // 32)
    return write(tmp_path_factory.mktemp("wide") / "wide.tif", pixels, placed=True), labels


@pytest.fixture(scope="module")
def scene_of_tiles(paint):
    tiles = np.array([np.asarray(paint([letter])) for letter in "grs"])

    def make(rows, columns):
        labels = np.random.default_rng(1).integers(0, 3, (rows, columns))
        return tiles[labels].swapaxes(1, 2).reshape(32 * rows, 32 * columns, 3), labels

    return make


def test_a_large_raster_gives_records_a_map_and_an_overlay(run, wide, tmp_path):
    path, labels = wide
    done = run(path, "--maps", "maps", "--overlay", "look.png", "--opacity", 1, "--legend", "false")
    assert labels_of(done) == [labels.ravel().tolist()]
    written = gdal.Open(str(tmp_path / "maps/wide.tif"))
    assert written.GetGeoTransform() == PLACE
    np.testing.assert_array_equal(written.ReadAsArray(), np.kron(labels, np.ones((32, 32))))

    look = np.asarray(Image.open(tmp_path / "look.png")).astype(int)
    table = written.GetRasterBand(1).GetColorTable()
    colours = np.array([table.GetColorEntry(label)[:3] for label in range(3)])
    centres = look[1, ((np.arange(WIDE // 32) + 0.5) * 32 * look.shape[1] / WIDE).astype(int)]
    nearest = np.abs(centres[:, None] - colours).sum(axis=2).argmin(axis=1)
    assert look.shape[1] <= 4096 and (nearest == labels[0]).mean() > 0.9


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("recipe", [
    "--features detail,gradient,context", "--network tiny.nbn", "--network tiny.nbn --scale 0.25"])
def test_windows_leave_no_seams(nbclassify, root, class_folders, scene_of_tiles, tmp_path, recipe,
                                turned):
    pixels = np.roll(scene_of_tiles(2, WIDE // 32)[0], 13, axis=1)
    pixels[20:, 16000:16400] = 0
    for name, part in ("large", pixels), ("frame", pixels[:, :20000]):
        write(tmp_path / f"{name}.tif", part.swapaxes(0, 1) if turned else part, nodata=0)
    nbclassify("train", class_folders, *recipe.split(), "--device", "cpu", "-o", tmp_path / "m.nbm",
               cwd=root / "tests/fixtures")
    done = nbclassify("run", "m.nbm", "large.tif", "frame.tif", "--device", "cpu", "--detail",
                      "full", cwd=tmp_path)
    large, frame = (json.loads(line)["tiles"] for line in done.stdout.splitlines())
    for field in "labels", "confidence":
        a, b = (np.reshape(tiles[field], (-1, 2)).T if turned else np.reshape(tiles[field], (2, -1))
                for tiles in (large, frame))
        assert a[:, :580].tolist() == b[:, :580].tolist()


def test_regions_and_zones_of_a_large_raster(nbclassify, run, wide, tmp_path):
    path, labels = wide
    names = [["grass", "road", "sky"][label] for label in labels[1, -20:]]
    rows = "".join(f"{name},z{i},{WIDE - 32 * (20 - i)},32,32,32\n" for i, name in enumerate(names))
    (tmp_path / "r.csv").write_text("label,note,x,y,width,height\n" + rows)
    (tmp_path / "z.csv").write_text("note,name,x,y,width,height\n" + rows)
    found = measure(nbclassify, tmp_path, path, "--regions", tmp_path / "r.csv", *MEANS)
    last = gdal.Open(str(path)).ReadAsArray(WIDE - 640, 32, 640, 32).transpose(1, 2, 0)
    assert found.names == names
    np.testing.assert_allclose(found.features, tile_means(Image.fromarray(last)), atol=0.6)

    record = json.loads(run(path, "--zones", "z.csv", "--crops", "crops").stdout)
    assert [zone["label"] for zone in record["regions"]] == names
    crop = Image.open(tmp_path / f"crops/{names[-1]}/wide-z19.png")
    np.testing.assert_allclose(tile_means(crop), found.features[-1:], atol=1)
    assert "--regions" in nbclassify("train", path, "--label", "a", "-o", tmp_path / "m.nbm",
                                     status=1).stderr


def test_a_large_raster_that_is_cut_short_does_not_end_a_folder(run, wide, scene, tmp_path):
    (tmp_path / "all").mkdir()
    gdal.Translate(str(tmp_path / "whole.tif"), str(wide[0]))
    (tmp_path / "all/a.tif").write_bytes((tmp_path / "whole.tif").read_bytes()[:3000000])
    write(tmp_path / "all/b.tif", scene)
    done = run("all")
    assert "all/a.tif: not a whole image" in done.stderr and labels_of(done) == [LABELS]


@pytest.mark.parametrize("orientation", [9, 10, 60000])
def test_a_mask_with_no_valid_orientation_is_upright(nbclassify, paint, tmp_path, orientation):
    paint(["gr"]).save(tmp_path / "a.png")
    mask = Image.fromarray(np.array([[0, 1]], np.uint16).repeat(32, 0).repeat(32, 1))
    mask.save(tmp_path / "mask.tif", tiffinfo={274: orientation})
    (tmp_path / "classes.txt").write_text("grass\nroad\n")
    found = measure(nbclassify, tmp_path, tmp_path / "a.png", "--masks", tmp_path / "mask.tif",
                    "--classes", tmp_path / "classes.txt")
    assert found.names == ["grass", "road"]


@pytest.mark.skipif("NBCLASSIFY_SANITIZER" in os.environ,
                    reason="a copy of the sanitized tool cannot load the plugin")
def test_without_gdal_what_would_be_misread_is_refused_by_name(nbclassify, build, model, scene,
                                                               tmp_path):
    alone = type(nbclassify)(shutil.copy(nbclassify.path, tmp_path))
    files = tmp_path / "files"
    files.mkdir()
    write(files / "plain.tif", scene, placed=True)
    causes = {
        write(files / "big.tif", scene, "BIGTIFF=YES"): "a BigTIFF",
        write(files / "float.tif", scene.astype("f4")): "a TIFF of 32-bit float samples",
        write(files / "signed.tif", scene.astype("i2")): "a TIFF of 16-bit signed samples",
        write(files / "bands.tif", scene.astype("u2")): "a TIFF of 3 bands",
        with_gap(files / "nodata.tif", scene, "zero"): "a TIFF with nodata",
        with_gap(files / "alpha.tif", scene, "alpha"): "a TIFF with alpha",
    }
    done = alone("run", model, files, "--device", "cpu", "--maps", tmp_path / "maps",
                 env={"LD_LIBRARY_PATH": f"{build}/gst:{build}/gst/meta"})
    for path, cause in causes.items():
        assert f"{path}: {cause} needs the GDAL part" in done.stderr
    assert labels_of(done) == [LABELS]
    assert "no place on Earth" in done.stderr and (tmp_path / "maps/plain.png").exists()


def test_gdal_is_loaded_only_when_needed(run, scene, tmp_path):
    write(tmp_path / "plain.tif", scene, placed=True)
    write(tmp_path / "big.tif", scene, "BIGTIFF=YES")
    assert "libgdal" not in run("plain.tif", env={"LD_DEBUG": "files"}).stderr
    assert "libgdal" in run("big.tif", env={"LD_DEBUG": "files"}).stderr
