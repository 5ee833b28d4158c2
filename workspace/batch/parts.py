"""The finished chunks beside the output file, from which an interrupted run goes on."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from models.errors import Refusal
from workspace.projects import write_atomically


class Parts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, first: int) -> bool:
        return self._path(first).exists()

    def add(self, first: int, content: bytes) -> None:
        write_atomically(self._path(first), content)

    def join(self, firsts: range, record: bytes) -> Path:
        joined = self.folder / "joined"
        with pq.ParquetFile(self._path(0)) as first:
            schema = first.schema_arrow
        with joined.open("wb") as file:
            with pq.ParquetWriter(file, schema.with_metadata(schema.metadata | {b"whyboard": record})) as writer:
                for each in firsts:
                    with pq.ParquetFile(self._path(each)) as part:
                        if not part.schema_arrow.equals(schema, check_metadata=True):
                            raise Refusal("The chunks were computed by different algorithms. Name one in the settings.")
                        writer.write_table(part.read())
            file.flush()
            os.fsync(file.fileno())
        return joined

    def _path(self, first: int) -> Path:
        return self.folder / f"{first:012}.parquet"


@contextmanager
def gathering(out: Path, firsts: range, about: Any) -> Iterator[Parts]:
    """Parts count only for a run with the same `about`. Once all are there, they become `out` in one step."""
    folder, record = out.with_name(f"{out.name}.parts"), msgspec.json.encode(about, order="sorted")
    plan = folder / "plan.json"
    folder.mkdir(exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout:
        raise Refusal(f"Another run is writing {out}.") from None
    with lock:
        if not plan.exists() and not any(not file.name.startswith(".") for file in folder.iterdir()):
            write_atomically(plan, record)
        if not plan.exists() or plan.read_bytes() != record:
            raise Refusal(
                f"{folder} holds a run with other files, settings or versions. Remove it, or choose another --out."
            )
        yield (parts := Parts(folder))
        parts.join(firsts, record).replace(out)
    shutil.rmtree(folder)
