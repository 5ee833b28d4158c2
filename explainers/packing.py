"""Results as bytes: MessagePack for the cache and between processes, JSON for clients. Never a pickle."""

import io
from typing import Any, TypeVar

import msgspec
import numpy as np
import orjson

from explainers.registry import Settings, method_for

T = TypeVar("T")
ARRAY = 1


def _plain(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and not value.flags.c_contiguous:
        return np.ascontiguousarray(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a result cannot hold a {type(value).__name__}")


def _packed(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return _plain(value)
    stream = io.BytesIO()
    np.save(stream, value, allow_pickle=False)
    return msgspec.msgpack.Ext(ARRAY, stream.getbuffer())


def _unpacked(code: int, data: memoryview) -> np.ndarray:
    array = np.load(io.BytesIO(data), allow_pickle=False)
    array.flags.writeable = False  # one copy serves every reader
    return array


def pack(value: Any) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_packed)


def unpack(data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind, ext_hook=_unpacked, dec_hook=lambda _, value: value)


def as_json(settings: Settings, result: Any) -> bytes:
    """A result as the API and the command line give it. Missing is null."""
    answer = {"method": method_for(settings).name, "settings": settings, **msgspec.structs.asdict(result)}
    return orjson.dumps(answer, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)
