import zipfile

import numpy as np
import pytest
from PIL import Image

from models.errors import Refusal
from models.preparation import Preparation
from tests.text_and_images.making import by_label, encoded, opened, patch_network, scenes, zipped
from workspace.images import album
from workspace.images.album import Album, holds_images

DOT = encoded(np.zeros((8, 8), np.uint8))
EIGHT = Preparation(width=8, height=8)


@pytest.mark.parametrize(
    ("names", "images"),
    [
        (["a/1.PNG", "a/2.jpeg", "README.txt", "__MACOSX/a/._1.PNG", ".DS_Store", "a/.DS_Store"], True),
        (["rows.csv"], False),
        (["[Content_Types].xml", "xl/workbook.xml", *(f"xl/media/image{k}.png" for k in range(9))], False),
        (["content.xml", "Thumbnails/thumbnail.png"], False),
        (["model/MLmodel", "model/model.pkl", "roc.png", "confusion.png", "lift.png"], False),
    ],
)
def test_only_a_zip_of_images_is_taken_for_one(tmp_path, names, images):
    assert holds_images(zipped(tmp_path, dict.fromkeys(names, DOT))) == images


@pytest.mark.parametrize("name", ["../up.png", "a/../../up.png", "/root.png", "..\\up.png", "C:\\drive.png"])
def test_no_path_leaves_the_archive(tmp_path, name):
    (tmp_path / "inside").mkdir()
    archive = zipped(tmp_path / "inside", {"fine.png": DOT, name: DOT})
    with pytest.raises(Refusal, match="lead out of its folder"):
        Album(archive)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [
        ("MOST_IMAGES", 2, "holds 3 images"),
        ("LARGEST_UNPACKED", 2 * len(DOT), "limit of 2 GiB"),
        ("LARGEST_IMAGE", len(DOT) - 1, "64 MiB for one image"),
        ("MOST_PIXELS_IN_ALL", 150, "10 billion pixels"),
    ],
)
def test_each_limit_is_kept(tmp_path, monkeypatch, limit, value, reason):
    monkeypatch.setattr(album, limit, value)
    with pytest.raises(Refusal, match=reason):
        Album(zipped(tmp_path, {f"{k}.png": DOT for k in range(3)}))


def test_a_huge_picture_is_refused_by_its_header(tmp_path):
    header = encoded(Image.new("1", (8000, 7000)))[:100]
    with pytest.raises(Refusal, match="50 megapixels"):
        Album(zipped(tmp_path, {"huge.png": header}))


def test_unbounded_compression_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "pictures.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("1.png", DOT)
    with pytest.raises(Refusal, match="unusual compression"):
        Album(tmp_path / "pictures.zip")


def test_damaged_pictures_are_named_and_can_be_left_out(tmp_path):
    whole = encoded(scenes(1)[0][0])
    files = {"good.png": DOT, "cut.png": whole[: len(whole) // 2]}
    with pytest.raises(Refusal, match=r"“cut\.png” is damaged"):
        Album(zipped(tmp_path, files)).pixels("cut.png", EIGHT)
    archive = zipped(tmp_path, files | {"other.png": encoded(np.zeros((8, 8), np.uint8), "gif")})
    with pytest.raises(Refusal, match=r"“other\.png” is damaged, or is neither") as refusal:
        Album(archive)
    assert refusal.value.details["fix"] == "leave_out_rows"
    assert list(Album(archive, leave_out=True).sizes) == ["good.png"]


def test_pictures_are_read_as_people_see_them(tmp_path):
    left_white = np.repeat([[255] * 4 + [0] * 4], 8, axis=0).astype(np.uint8)
    turned = Image.Exif()
    turned[274] = 6  # to be shown a quarter turn clockwise
    files = {
        "turned.jpg": encoded(left_white, "jpeg", exif=turned, quality=100),
        "deep.png": np.full((8, 8), 0x8000, np.uint16),
        "clear.png": np.zeros((8, 8, 4), np.uint8),
        "wide.png": np.pad(np.zeros((8, 16), np.uint8), ((0, 0), (8, 8)), constant_values=255),
    }
    pictures = Album(zipped(tmp_path, files))
    assert abs(pictures.pixels("turned.jpg", EIGHT)[..., 0] - left_white.T.astype(int)).max() < 4
    assert (pictures.pixels("deep.png", EIGHT) == 128).all()
    assert (pictures.pixels("clear.png", EIGHT) == 255).all()
    assert pictures.pixels("wide.png", EIGHT).max() == 255
    assert pictures.pixels("wide.png", Preparation(width=8, height=8, fit="crop")).max() == 0


def test_folders_become_labels_and_cohorts(tmp_path):
    files = by_label(*scenes(12))
    nested = {f"all/{'test' if k < 4 else 'train'}/{name}": files[name] for k, name in enumerate(files)}
    data = opened(patch_network(tmp_path), zipped(tmp_path, nested | {"all/loose.png": DOT})).data
    assert data.labels([0, 1, 5, 8]) == ("loose.png", "test/blue/0.png", "train/blue/4.png", "train/blue/10.png")
    assert data.extras["folder"].value_counts().to_dict() == {"train": 8, "test": 4}
    assert data.class_names == ("blue", "red")
    np.testing.assert_array_equal(data.targets[:5, 0], [np.nan, 0, 0, 1, 1])


def test_folders_that_are_not_classes_leave_the_pictures_unscored(tmp_path):
    data = opened(patch_network(tmp_path), zipped(tmp_path, by_label(scenes(3)[0], ["May", "June", "July"]))).data
    assert data.targets is None and "do not match" in data.report.notes[0]
