"""A Parquet file, read a little at a time."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from explainers.selection import sample
from models.errors import Refusal
from workspace.tables.cells import MOST_ROWS

CELLS_PER_READ = 1 << 20


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def as_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return sink.getvalue().to_pybytes()


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as file:
            self.rows, self.columns = file.metadata.num_rows, file.metadata.num_columns
        if not self.rows or not self.columns:
            raise Refusal(f"{path.name} has no rows of data.")

    def drawn(self, count: int, seed: int) -> np.ndarray:
        """Random positions: those that the app would draw, for any table that it can open."""
        if self.rows <= MOST_ROWS:
            return sample(np.arange(self.rows), count, seed)
        return np.sort(np.random.default_rng(seed).choice(self.rows, count, replace=False))

    def take(self, positions: np.ndarray) -> pa.Table:
        """`positions` are in order."""
        size, taken = max(CELLS_PER_READ // self.columns, 1), []
        for start, chunk in self.chunks(size):
            taken.append(chunk.take(positions[slice(*positions.searchsorted([start, start + size]))] - start))
        return pa.concat_tables(taken)

    def chunks(self, size: int) -> Iterator[tuple[int, pa.Table]]:
        """Each with the position of its first row."""
        with self._opened() as file:
            start, held = 0, file.schema_arrow.empty_table()
            for batch in file.iter_batches(size, use_threads=False):  # a batch may end with its row group
                held = pa.concat_tables([held, pa.Table.from_batches([batch])])
                if len(held) >= size:
                    yield start, held[:size]
                    start, held = start + size, held[size:]
            if len(held):
                yield start, held

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(self.path, buffer_size=1 << 16, pre_buffer=False) as file:
                yield file
        except (OSError, pa.ArrowException) as error:
            cause = " ".join(str(error).split())[:200]
            raise Refusal(f"With --out, the table must be a whole Parquet file. {self.path.name}: {cause}") from error
