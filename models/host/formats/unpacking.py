"""Undo zips and compression, within limits."""

from __future__ import annotations

import bz2
import gzip
import itertools
import lzma
import re
import tarfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, Any, Iterator

from ..errors import Refused

LARGEST = 1 << 30
MOST_FILES = 500
DEEPEST = 3
UNPACKED = ".unpacked"


def _zlib(path: Path) -> Any:
    from joblib.compressor import BinaryZlibFile

    return BinaryZlibFile(str(path))


def _lz4(path: Path) -> Any:
    import lz4.frame

    return lz4.frame.open(path)


COMPRESSIONS: dict[bytes, Any] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ|\x5d\x00\x00": lzma.open,
    rb"\x78[\x01\x5e\x9c\xda]": _zlib,
    rb"\x04\x22\x4d\x18": _lz4,
}


def zip_kind(path: Path) -> str | None:
    with zipfile.ZipFile(path) as archive:
        members = [PurePosixPath(name) for name in archive.namelist()]
    if any(member.suffix == ".py" or member.name == "MLmodel" for member in members):
        return None
    if PurePosixPath("schema.json") in members:
        return (
            "skops"
            if all(each.suffix in (".npy", ".npz", ".bin") for each in members if each.stem != "schema")
            else None
        )
    if any(member.name == "data.pkl" for member in members) and any(member.name == "version" for member in members):
        return "PyTorch"
    names = {member.name for member in members}
    return "Keras" if "model.weights.h5" in names else "table" if "workbook.xml" in names else None


class Unpacker:
    def __init__(self, folder: Path) -> None:
        self.folder, self.room, self.files = folder, LARGEST, 0
        self.numbers = itertools.count()

    def contents(self, name: str, path: Path, depth: int = 0) -> Iterator[tuple[str, Path]]:
        """The plain files that this one amounts to, with their names. The original stays, for a script to read."""
        try:
            inner = self._unpack(name, path)
        except Refused:
            raise
        except Exception as error:  # each format has errors of its own
            reason = "protected by a password" if "password" in str(error) else "cut short or damaged"
            raise Refused(f"{name} cannot be unpacked: it is {reason}. Save and upload it again.") from error
        if inner is None:
            yield name, path
        elif depth == DEEPEST:
            raise Refused(f"{name} is packed more than {DEEPEST} times over. Upload the model file itself.")
        else:
            for each in inner:
                yield from self.contents(*each, depth + 1)

    def _unpack(self, name: str, path: Path) -> list[tuple[str, Path]] | None:
        with path.open("rb") as file:
            head = file.read(262)
        target = self.folder / UNPACKED / str(next(self.numbers))
        for magic, opener in COMPRESSIONS.items():
            if re.match(magic, head):
                with opener(path) as stream:
                    return [(name, self._write(name, stream, target / path.name))]
        if head.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                if sum(member.file_size for member in members) > self.room:
                    raise _too_large(name)
                if zip_kind(path):
                    return None
                return self._extract(name, target, ((each.filename, archive.open(each)) for each in members))
        if head[257:] == b"ustar":
            with tarfile.open(path, "r:") as tar:
                return self._extract(
                    name, target, ((each.name, tar.extractfile(each)) for each in tar if each.isfile())
                )
        return None

    def _extract(self, name: str, target: Path, members: Iterator[tuple[str, Any]]) -> list[tuple[str, Path]]:
        written = []
        for member, stream in members:
            parts = [part for part in re.split(r"[\\/:]", member) if part not in ("", ".", "..")]
            if not parts or any(part.startswith(".") or part in ("__MACOSX", "__pycache__") for part in parts):
                continue
            self.files += 1
            if self.files > MOST_FILES:
                raise Refused(f"{name} holds more than {MOST_FILES} files. Pack only the model and what it needs.")
            written.append(("/".join(parts), self._write(name, stream, target.joinpath(*parts))))
        return written

    def _write(self, name: str, stream: IO[bytes], path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            while block := stream.read(1 << 20):
                self.room -= len(block)
                if self.room < 0:
                    raise _too_large(name)
                file.write(block)
        return path


def _too_large(name: str) -> Refused:
    return Refused(f"{name} unpacks to more than 1 GiB, which is the limit for a model.")
