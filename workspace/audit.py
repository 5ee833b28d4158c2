"""The record of each result that was shown: all that it takes to compute it again."""

import hashlib
import logging
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from cachetools import LRUCache
from msgspec import Meta, Struct

from explainers.registry import Result, Settings, method_for
from models.errors import Refusal
from workspace.cache import environment
from workspace.callers import Caller
from workspace.preferences import Preferences
from workspace.projects import Project, write_atomically
from workspace.tables.reading import Reading

LOG, BACKGROUNDS = "audit.jsonl", "backgrounds"
Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
log = logging.getLogger("whyboard")


class Record(Struct, frozen=True, kw_only=True):
    at: datetime
    shown_to: str
    method: str
    version: int
    settings: dict[str, Any]
    seed: int | None
    threshold: float | None  # None while the model's own rule decides
    background: Hash | None  # names a file of row positions, since many records share one
    models: dict[str, str]  # each file's SHA-256
    data: str
    reading: Reading
    chain: tuple[str, ...] | None
    runtime: dict[str, str]  # the model's libraries
    environment: dict[str, str]  # Whyboard's own
    imported: bool = False


def background_of(result: Result) -> list[int] | None:
    rows = getattr(result, "background", None)
    return rows.tolist() if isinstance(rows, np.ndarray) and rows.dtype.kind in "iu" else None


class Audit:
    """A result is recorded once a day for each reader."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.seen: LRUCache[tuple[Any, ...], bool] = LRUCache(50_000)
        self.unwritten: deque[tuple[Project, Record, bytes]] = deque(maxlen=10_000)  # while the disk is full

    def note(self, project: Project, key: str, settings: Settings, result: Result, caller: Caller) -> None:
        link, now = caller.link_to(project.id), datetime.now(UTC)
        reader = f"link {link.id} {link.label}".strip() if link else "owner"
        with self.lock, suppress(Refusal):  # the project may have been deleted meanwhile
            if (seen := (project.id, key, reader, now.date())) not in self.seen:
                self.unwritten.append(_entry(project, settings, result, reader, now))
                self.seen[seen] = True
            self._write()

    def _write(self) -> None:
        while self.unwritten:
            project, record, rows = self.unwritten[0]
            try:
                if record.background and not (path := project.folder / BACKGROUNDS / record.background).exists():
                    path.parent.mkdir(exist_ok=True)
                    write_atomically(path, rows)
                append(project.folder, [record])
            except FileNotFoundError:
                pass
            except OSError as error:
                log.warning("%d audit records wait to be written: %s", len(self.unwritten), error.strerror)
                return
            self.unwritten.popleft()


def _entry(
    project: Project, settings: Settings, result: Result, reader: str, now: datetime
) -> tuple[Project, Record, bytes]:
    manifest, method, background = project.manifest, method_for(settings), background_of(result)
    rows = msgspec.json.encode(background)
    record = Record(
        at=now,
        shown_to=reader,
        method=method.name,
        version=method.version,
        settings=msgspec.to_builtins(settings),
        seed=getattr(settings, "seed", None),
        threshold=getattr(settings, "threshold", project.document(Preferences).threshold),
        background=None if background is None else hashlib.sha256(rows).hexdigest(),
        models={file.name: file.sha256 for file in manifest.models},
        data=manifest.data.sha256,
        reading=manifest.reading,
        chain=manifest.opening.chain,
        runtime=manifest.libraries or Project.read(project.folder).manifest.libraries,  # known since it was opened
        environment=environment(),
    )
    return project, record, rows


def append(folder: Path, records: Iterable[Record]) -> None:
    """Each starts a line of its own, so one that a kill cut short harms no other."""
    with (folder / LOG).open("ab") as file:
        file.writelines(b"\n" + msgspec.json.encode(record) for record in records)


def parsed(lines: Iterable[bytes]) -> Iterator[Record]:
    for line in lines:
        with suppress(msgspec.DecodeError):
            yield msgspec.json.decode(line, type=Record)


def latest(project: Project, count: int) -> list[Record]:
    """Newest first, from the end of the log."""
    with suppress(FileNotFoundError), (project.folder / LOG).open("rb") as file:
        file.seek(max(file.seek(0, 2) - count * 20_000, 0))
        return list(parsed(file.readlines()[: -count - 1 : -1]))
    return []


def in_full(project: Project) -> Iterator[bytes]:
    """The log as JSON lines, with the background rows written out."""
    with suppress(FileNotFoundError), (project.folder / LOG).open("rb") as file:
        for record in parsed(file):
            path = project.folder / BACKGROUNDS / (record.background or "none")
            rows = msgspec.Raw(path.read_bytes()) if path.exists() else None
            yield msgspec.json.encode(msgspec.structs.asdict(record) | {"background": rows}) + b"\n"
