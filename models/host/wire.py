"""Messages between a worker and a host: JSON and plain arrays, never a pickle."""

from __future__ import annotations

import json
import math
from typing import IO, Any

import numpy as np

LARGEST_HEADER = 1 << 29
LARGEST_ARRAYS = 1 << 32


def send(stream: IO[bytes], message: Any) -> None:
    arrays = []

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays.append(np.ascontiguousarray(value))
            return {"__array__": value.dtype.str, "shape": value.shape}
        if isinstance(value, (np.ndarray, np.generic)):
            return value.tolist()
        return str(value)

    header = json.dumps(message, default=plain).encode()
    stream.write(len(header).to_bytes(8, "little") + header)
    for array in arrays:
        stream.write(array.reshape(-1).view(np.uint8).data)
    stream.flush()


def receive(stream: Any) -> Any:
    """The next message. Raises EOFError when the other side has gone, and ValueError when it talks nonsense."""
    allowance = LARGEST_ARRAYS

    def restore(entry: dict[str, Any]) -> Any:
        nonlocal allowance
        if "__array__" not in entry:
            return entry
        dtype = np.dtype(entry["__array__"])
        size = math.prod(entry["shape"]) * dtype.itemsize
        if dtype.kind not in "biuf" or not 0 <= size <= allowance:
            raise ValueError("not a plain array of a sane size")
        allowance -= size
        return _read(stream, size).view(dtype).reshape(entry["shape"])

    length = int.from_bytes(_read(stream, 8).tobytes(), "little")
    if length > LARGEST_HEADER:
        raise ValueError("not a message")
    return json.loads(_read(stream, length).tobytes(), object_hook=restore)


def _read(stream: Any, size: int) -> np.ndarray:
    buffer = np.empty(size, np.uint8)
    if size and stream.readinto(buffer.data) != size:
        raise EOFError
    return buffer
