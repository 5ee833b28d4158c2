"""Projects on disk: the uploads byte for byte, a versioned manifest, and small documents beside it."""

from __future__ import annotations

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import IO, Annotated, Any, TypeVar

import msgspec
from filelock import FileLock, Timeout
from msgspec import Meta, Struct

from models.errors import Refusal
from models.opening import Opening
from workspace.tables.reading import Reading

FORMAT = 1
LARGEST_FILE = 1 << 30
T = TypeVar("T")
Upload = tuple[str, IO[bytes]]  # a file's name and content
ProjectId = Annotated[str, Meta(pattern=r"^[0-9a-f]{12}\Z")]
SCRATCH = ".scratch-"


class StoredFile(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=r"^[^/\\]+\Z")]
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

    def locked(self) -> FileLock:
        """Around each change. Commands write to projects too, so it holds between processes."""
        return _lock(self.folder.parent)

    def change(self, **fields: Any) -> Project:
        with self.locked():
            manifest = msgspec.structs.replace(Project.read(self.folder).manifest, **fields)
            write_atomically(self.folder / "manifest.json", _readable(manifest))
        return Project(self.folder, manifest)

    def check_files(self) -> None:
        """After reading the uploads: a new one may have taken the place of those that the manifest names."""
        with self.locked():
            now = Project.read(self.folder).manifest
        if (now.models, now.data) != (self.manifest.models, self.manifest.data):
            raise Refusal("The project's files were replaced meanwhile. Try again.")

    def document(self, kind: type[T]) -> T:
        """What is kept with the project under this struct's name; its defaults until something is."""
        try:
            return msgspec.json.decode(self._path(kind).read_bytes(), type=kind)
        except FileNotFoundError:
            return kind()
        except msgspec.DecodeError as error:
            raise Refusal(f"{self._path(kind).name} of project {self.id} is damaged: {error}") from error

    def update(self, kind: type[T], change: Callable[[T], T]) -> None:
        with self.locked():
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
            fields = {"name": Path(stored[0].name).stem, "created": datetime.now(UTC), **fields}
            manifest = Manifest(models=stored, data=store(data, draft / "data"), **fields)
            return self.adopt(draft, manifest)

    def adopt(self, draft: Path, manifest: Manifest) -> Project:
        """Make a project, under a new id, of a scratch folder that holds its files."""
        write_atomically(draft / "manifest.json", _readable(manifest))
        return Project(draft.rename(self.folder / secrets.token_hex(6)), manifest)

    def delete(self, project: Project) -> None:
        """It is unlisted in one step, which needs no free space."""
        with suppress(FileNotFoundError):
            shutil.rmtree(project.folder.rename(self.folder / f"{SCRATCH}{project.id}"), ignore_errors=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the projects' disk that is not listed."""
        folder = self.folder / f"{SCRATCH}{secrets.token_hex(8)}"
        with _holding(folder):
            folder.mkdir(mode=0o700)
            yield folder

    def sweep(self) -> None:
        """Remove what killed processes left behind. A running one holds its folder's lock."""
        for folder in {path.with_suffix("") for path in self.folder.glob(f"{SCRATCH}*")}:
            with suppress(Timeout, OSError), _holding(folder, blocking=False):
                pass
        with suppress(OSError), _lock(self.folder):
            for draft in self.folder.glob("[0-9a-f]*/.*.draft"):
                draft.unlink()


@cache
def _lock(projects: Path) -> FileLock:
    return FileLock(projects / ".lock")


@contextmanager
def _holding(scratch: Path, blocking: bool = True) -> Iterator[None]:
    """The folder goes afterwards."""
    lock = scratch.with_suffix(".lock")
    with FileLock(lock, blocking=blocking):
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            with suppress(OSError):
                lock.unlink()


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
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole."""
    draft = path.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _readable(document: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document))
