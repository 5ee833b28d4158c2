"""A zip of pictures. It is read in place and never unpacked, so no name in it can lead to a file."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from PIL import Image, ImageOps

from models.errors import Refusal
from models.preparation import Preparation
from workspace.tables.spelling import counted, listed, quoted

MOST_IMAGES = 20_000
MOST_PIXELS = 50_000_000  # in one image
MOST_PIXELS_IN_ALL = 10_000_000_000
LARGEST_IMAGE = 64 << 20
LARGEST_UNPACKED = 2 << 30
REMEMBERED_BYTES = 128 << 20
SUFFIXES = (".png", ".jpg", ".jpeg")
OTHER_FORMATS = {"[Content_Types].xml", "content.xml", "MLmodel"}  # zips of their own kind, which may embed pictures


class Unreadable(Refusal):
    """One picture is damaged or too large."""


def holds_images(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [_name(member) for member in _files(archive)]
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False  # the reader of tables says what is wrong with it
    pictures = sum(name.lower().endswith(SUFFIXES) for name in names)
    return pictures > 0 and 2 * pictures >= len(names) and OTHER_FORMATS.isdisjoint(map(posixpath.basename, names))


def _name(member: zipfile.ZipInfo) -> str:
    return member.filename.replace("\\", "/")


def _files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Without folders, and without what operating systems and notebooks hide in them."""
    hidden = re.compile(r"/$|(^|/)(__MACOSX/|\.[^./]|Thumbs\.db$)")
    return [member for member in archive.infolist() if not hidden.search(_name(member))]


class Album:
    def __init__(self, path: Path, leave_out: bool = False) -> None:
        """With `leave_out`, every picture is decoded once, and those that fail are left out."""
        self.archive = zipfile.ZipFile(path)
        files = _files(self.archive)
        members = [member for member in files if _name(member).lower().endswith(SUFFIXES)]
        _check(path.name, members)
        names = [posixpath.normpath(_name(member)) for member in members]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise Refusal(f"{path.name} holds several files named {quoted(repeated[0])}. Zip the folders again.")
        shared = posixpath.commonpath([posixpath.dirname(name) for name in names])
        self.members = {name.removeprefix(f"{shared}/"): member for name, member in zip(names, members, strict=True)}
        self.others = len(files) - len(members)
        self.sizes: dict[str, tuple[int, int]] = {}  # width and height of each readable picture, in order of name
        self.unreadable: list[str] = []  # why, for each of the rest
        self._prepared: LRUCache[tuple, np.ndarray] = LRUCache(REMEMBERED_BYTES, lambda pixels: pixels.nbytes)
        self._measure(leave_out)
        if self.unreadable and not (leave_out and self.sizes):
            count = len(self.unreadable)
            raise Refusal(
                f"{count:,} of the {counted(len(members), 'image')} cannot be read. {' '.join(self.unreadable[:3])}",
                {"fix": "leave_out_rows", "rows": count} if self.sizes else {},
            )

    def _measure(self, decode: bool) -> None:
        pixels = 0
        for name in sorted(self.members, key=_as_people_count):
            try:
                with self._opened(name) as image:
                    if decode:
                        image.load()
                    self.sizes[name] = image.size
                    pixels += image.width * image.height
            except Unreadable as error:
                self.unreadable.append(str(error))
            if pixels > MOST_PIXELS_IN_ALL:
                raise Refusal("Together the images have more than the limit of 10 billion pixels. Zip fewer of them.")

    @contextmanager
    def _opened(self, name: str, whole: bool = False) -> Iterator[Image.Image]:
        member = self.members[name]
        too_large = Unreadable(f"{quoted(name)} is past the limit of 50 megapixels or 64 MiB for one image.")
        if member.file_size > LARGEST_IMAGE:
            raise too_large
        try:
            with self.archive.open(member) as stream:
                # A bounded read, since a member may unpack to more than it declares.
                source = io.BytesIO(stream.read(member.file_size)) if whole else stream
                image = Image.open(source, formats=("PNG", "JPEG"))
                if image.width * image.height > MOST_PIXELS:
                    raise too_large
                yield image
        except (Refusal, MemoryError):
            raise
        except Image.DecompressionBombError as error:
            raise too_large from error
        except Exception as error:  # Pillow and zipfile raise a dozen kinds for damaged input
            raise Unreadable(f"{quoted(name)} is damaged, or is neither PNG nor JPEG.") from error

    def pixels(self, name: str, how: Preparation) -> np.ndarray:
        """Bytes as (height, width, channels), with red first."""
        if name not in self.sizes:
            raise Refusal(f"There is no image {quoted(str(name))}.")
        size = how.width, how.height
        key = name, size, how.fit, how.channels
        if (found := self._prepared.get(key)) is None:
            try:
                with self._opened(name, whole=True) as image:
                    plain = _as_seen(image).convert("L" if how.channels == 1 else "RGB")
            except Unreadable as error:
                advice = "Replace it, or choose on the check screen to leave out unreadable images."
                raise Refusal(f"{error} {advice}", {"fix": "leave_out_rows", "rows": 1}) from error
            smooth = Image.Resampling.BILINEAR
            sized = ImageOps.fit(plain, size, smooth) if how.fit == "crop" else plain.resize(size, smooth)
            found = self._prepared[key] = np.atleast_3d(np.asarray(sized))
        return found


def _check(file: str, members: list[zipfile.ZipInfo]) -> None:
    if len(members) > MOST_IMAGES:
        raise Refusal(f"{file} holds {len(members):,} images, and the limit is {MOST_IMAGES:,}. Zip a sample of them.")
    if sum(member.file_size for member in members) > LARGEST_UNPACKED:
        raise Refusal(f"Unpacked, {file} is larger than the limit of 2 GiB. Zip a sample of its images.")
    if any(member.flag_bits & 1 for member in members):
        raise Refusal(f"{file} is protected by a password. Save it without one.")
    # zipfile unpacks the other kinds without a bound on each step.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise Refusal(f"{file} uses an unusual compression. Zip it again with the usual one, Deflate.")
    if outside := [name for name in map(_name, members) if re.search(r"^/|^[A-Za-z]:|(^|/)\.\./", name)]:
        raise Refusal(f"{file} has paths that lead out of its folder: {listed(outside, 3)}. Zip the folders again.")


def _as_people_count(name: str) -> list[str]:
    """So that 2.png comes before 10.png."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]


def _as_seen(image: Image.Image) -> Image.Image:
    """Upright, at 8 bits, and on white where it is transparent."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16 bits rather than scale them
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image
