"""Projects on disk: the uploads byte for byte, a versioned manifest, and small documents beside it."""

from __future__ import annotations

import hashlib
import os
import re
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
from msgspec import Struct

from models.errors import Refusal
from models.opening import Opening
from workspace.tables.reading import Reading

FORMAT = 1
LARGEST_FILE = 1 << 30
T = TypeVar("T")
Upload = tuple[str, IO[bytes]]  # a file's name and content

_writing = threading.RLock()


class StoredFile(Struct, frozen=True):
    name: str
    sha256: str
    size: int


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    created: datetime
    models: tuple[StoredFile, ...]
    data: StoredFile
    reading: Reading = Reading()
    opening: Opening = Opening()
    libraries: dict[str, str] = {}  # of the runtime that last opened the model
    trained_on_rows: bool | None = None  # None while the user has not said
    note: str = ""  # where the data comes from


class UnknownProject(Refusal):
    def __init__(self, message: str = "There is no such project. It may have been deleted.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Project:
    """A project as it was when read. Changes return a new one."""

    folder: Path
    manifest: Manifest

    @classmethod
    def read(cls, folder: Path) -> Project:
        try:
            text = (folder / "manifest.json").read_bytes()
            if msgspec.json.decode(text).get("format", 0) > FORMAT:
                raise Refusal("This project was saved by a newer Whyboard. Upgrade to open it.")
            return cls(folder, msgspec.json.decode(text, type=Manifest))
        except FileNotFoundError:
            raise UnknownProject from None
        except msgspec.DecodeError as error:
            raise Refusal(f"The manifest of project {folder.name} is damaged: {error}") from error

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def model_files(self) -> list[Path]:
        return [self.folder / "model" / file.name for file in self.manifest.models]

    @property
    def data_file(self) -> Path:
        return self.folder / "data" / self.manifest.data.name

    def change(self, **fields: Any) -> Project:
        with _writing:
            manifest = msgspec.structs.replace(Project.read(self.folder).manifest, **fields)
            write_atomically(self.folder / "manifest.json", _readable(manifest))
        return Project(self.folder, manifest)

    def document(self, kind: type[T]) -> T:
        """What is kept with the project under this struct's name; its defaults until something is."""
        try:
            return msgspec.json.decode(self._path(kind).read_bytes(), type=kind)
        except FileNotFoundError:
            return kind()

    def update(self, kind: type[T], change: Callable[[T], T]) -> None:
        with _writing:
            write_atomically(self._path(kind), _readable(change(self.document(kind))))

    def _path(self, kind: type) -> Path:
        return self.folder / f"{kind.__name__.lower()}.json"


class Projects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)

    def __iter__(self) -> Iterator[Project]:
        """Newest first."""
        found = []
        for folder in self.folder.iterdir():
            with suppress(Refusal):
                found.append(self.get(folder.name))
        return iter(sorted(found, key=lambda project: project.manifest.created, reverse=True))

    def get(self, id: str) -> Project:
        if not re.fullmatch("[0-9a-f]{12}", id):
            raise UnknownProject
        return Project.read(self.folder / id)

    def create(self, models: Sequence[Upload], data: Upload, **fields: Any) -> Project:
        """`fields` are the manifest's. The project appears whole or not at all."""
        with self.scratch() as draft:
            stored = tuple(store(upload, draft / "model") for upload in models)
            fields = {"name": Path(stored[0].name).stem, "created": datetime.now(UTC)} | fields
            manifest = Manifest(models=stored, data=store(data, draft / "data"), **fields)
            write_atomically(draft / "manifest.json", _readable(manifest))
            return Project(draft.rename(self.folder / secrets.token_hex(6)), manifest)

    def delete(self, project: Project) -> None:
        with self.scratch() as bin, suppress(FileNotFoundError):
            project.folder.rename(bin / project.id)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the projects' disk that is not listed."""
        folder = Path(tempfile.mkdtemp(prefix=".scratch-", dir=self.folder))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def store(upload: Upload, folder: Path) -> StoredFile:
    given, stream = upload
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", given)[-1]).strip(". ")
    name = name.encode(errors="replace")[-200:].decode(errors="ignore") or "file"
    folder.mkdir(exist_ok=True)
    if (folder / name).exists():
        raise Refusal(f"Two files are named {name}. Rename one.")
    digest, size = hashlib.sha256(), 0
    with (folder / name).open("wb") as file:
        while block := stream.read(1 << 20):
            size += len(block)
            if size > LARGEST_FILE:
                raise Refusal(f"{name} is larger than the limit of 1 GiB a file.")
            digest.update(block)
            file.write(block)
        file.flush()
        os.fsync(file.fileno())
    if not size:
        raise Refusal(f"{name} is empty. Save it again, and upload the new file.")
    return StoredFile(name, digest.hexdigest(), size)


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _readable(document: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document))
