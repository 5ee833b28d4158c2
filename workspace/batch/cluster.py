"""Chunks on a Dask cluster. Only plain values travel, and no disk is shared."""

import hashlib
import operator
import pkgutil
import tempfile
import threading
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct

from models.errors import HostDied, Refusal
from workspace.batch.chunks import Explainer, Plan
from workspace.batch.source import as_bytes
from workspace.config import configured

ENTRY = "whyboard.cluster:explain_chunk"  # by name, so that the scheduler needs no Whyboard
IDLE_SECONDS = 60
SECONDS_TO_CONNECT = 15


class Order(Struct, frozen=True):
    """What all chunks share."""

    plan: Plan
    models: dict[str, bytes]
    fixed: bytes


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise Refusal("--scheduler needs Dask: install whyboard[dask].") from error
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client


def explained(
    client: Any, models: Sequence[Path], plan: Plan, fixed: pa.Table, chunks: Iterable[tuple[int, pa.Table]]
) -> Iterator[tuple[int, bytes]]:
    """Each chunk's first row and its lines, as they finish. Only a few chunks are under way at a time."""
    from distributed import KilledWorker, as_completed

    order = Order(plan, {file.name: file.read_bytes() for file in models}, as_bytes(fixed))
    # Tasks, not scattered data, so that the scheduler can make them again when a worker dies.
    shared, work = client.submit(bytes, msgspec.msgpack.encode(order)), client.submit(pkgutil.resolve_name, ENTRY)
    chunks, running, firsts = iter(chunks), as_completed(loop=client.loop), dict[str, int]()
    try:
        work.result()
        while True:
            room = 2 * max(len(client.nthreads()), 1) - len(firsts)
            for first, chunk in islice(chunks, max(room, 0)):
                future = client.submit(operator.call, work, shared, first, as_bytes(chunk), pure=False, retries=1)
                firsts[future.key] = first
                running.add(future)
            if not firsts:
                return
            future = next(running)
            if isinstance(outcome := future.result(), str):
                raise Refusal(outcome)
            yield firsts.pop(future.key), outcome
    except ImportError as error:
        raise Refusal(f"Whyboard must be installed on every Dask worker: {error}.") from error
    except (KilledWorker, CancelledError, ConnectionError) as error:
        raise Refusal(f"The cluster gave up ({error}). Run the same command again to go on.") from error


class _Resident:
    """A worker's one open model, which closes when no chunk has come for a while."""

    def __init__(self) -> None:
        self.lock, self.timer = threading.RLock(), threading.Timer(0, self.close)
        self.name = b""
        self.explainer: Explainer | None = None

    def explain(self, packed: bytes, first: int, chunk: bytes) -> bytes | str:
        """A refusal comes back as its text."""
        with self.lock:
            self.timer.cancel()
            try:
                order = msgspec.msgpack.decode(packed, type=Order)
                fixed, table = (pq.read_table(pa.BufferReader(each)) for each in (order.fixed, chunk))
                return self._open(order, hashlib.sha256(packed).digest()).explain(order.plan, fixed, first, table)
            except HostDied as error:
                raise ConnectionError(str(error)) from None  # for Dask to try again
            except Refusal as refusal:
                return str(refusal)
            finally:
                self.timer = threading.Timer(IDLE_SECONDS, self.close)
                self.timer.daemon = True
                self.timer.start()

    def close(self) -> None:
        with self.lock:
            if self.explainer:
                self.explainer.close()
            self.explainer = None

    def _open(self, order: Order, name: bytes) -> Explainer:
        if self.explainer is None or self.name != name or not self.explainer.host.alive:
            self.close()
            with tempfile.TemporaryDirectory(prefix="whyboard-") as folder:
                files = [Path(folder, Path(file).name) for file in order.models]
                for file, content in zip(files, order.models.values(), strict=True):
                    file.write_bytes(content)
                self.name, self.explainer = name, Explainer(files, configured(Namespace()).policy)
        return self.explainer


resident = _Resident()
