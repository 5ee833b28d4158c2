"""Read a pickle with a stand-in for everything that it imports, so that none of its code runs."""

from __future__ import annotations

import math
import os
import pickle
import re
from pathlib import Path
from typing import IO, Any

from . import boosters
from .bytecode import pythons_for
from .finding import Finding

IMPORTERS = ("subimport", "_import_module")  # how cloudpickle and dill save a function's modules


class StandIn:
    """A class, a function, or what calling one gives. It takes whatever a pickle does to it, and tells the reader."""

    reader: Reader
    symbol: str
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        # To make an instance, the unpickler calls this with the stand-in of its class.
        return cls(*arguments) if isinstance(cls, StandIn) else super().__new__(cls)

    def __init__(self, reader: Reader, symbol: str) -> None:
        self.reader, self.symbol = reader, symbol

    def __call__(self, *arguments: Any) -> Any:
        return self.reader.called(self.symbol, arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state
        self.reader.built(self.symbol, state)

    def _ignore(self, *arguments: Any) -> None:
        pass

    __setitem__ = append = extend = add = _ignore


class Reader(pickle._Unpickler):
    def __init__(self, file: IO[bytes], finding: Finding) -> None:
        super().__init__(file, encoding="latin1")
        self.file, self.finding = file, finding

    def find_class(self, module: str, name: str) -> Any:
        self.finding.imports.add(f"{module}:{name}")
        return StandIn(self, f"{module}:{name}")

    def called(self, symbol: str, arguments: tuple[Any, ...]) -> Any:
        name, first = symbol.partition(":")[2], arguments[0] if arguments else None
        if symbol == "_codecs:encode" and isinstance(first, str):  # bytes, under the oldest protocols
            return first.encode("latin1")
        if name == "bytearray" and isinstance(first, bytes):
            return first
        if name in IMPORTERS and isinstance(first, str):
            self.finding.imports.add(first)
        if name in ("_reconstructor", "_builtin_type", "_load_type"):
            symbol = first.symbol if isinstance(first, StandIn) else f"types:{first}"
        if name in ("CodeType", "_create_code") and len(arguments) > 12:
            fitting = pythons_for(arguments)
            self.finding.pythons = sorted(fitting & set(self.finding.pythons or ()) or fitting)
        self.finding.marks.add(f"{name}/{len(arguments)}")
        made = StandIn(self, symbol)
        made.arguments = arguments
        return made

    def built(self, symbol: str, state: Any) -> None:
        if not isinstance(state, dict):
            return
        if symbol.endswith(":NumpyArrayWrapper"):
            self._skip_array(state)
        if isinstance(state.get("_sklearn_version"), str):
            self.finding.versions["sklearn"] = state["_sklearn_version"]
        if "_mgr" in state:
            self.finding.marks.add("pandas with _mgr")
        if symbol.startswith("lightgbm.sklearn") and "fitted_" not in state:
            self.finding.marks.add("lightgbm without fitted_")
        model = state.get("handle") or state.get("_handle") or state.get("__model")
        if isinstance(model, str) and symbol.startswith("lightgbm"):
            boosters.read_lightgbm(model[:40].encode(), self.finding)
        elif isinstance(model, (bytes, bytearray)):
            read = boosters.read_catboost if model[:4] == b"CBM1" else boosters.read_xgboost
            read(model, self.finding)

    def _skip_array(self, wrapper: dict[str, Any]) -> None:
        """joblib puts an array's bytes after the object that describes it."""
        dtype = wrapper["dtype"]
        size, flags = dtype.state[5], dtype.state[7]
        if flags & 1:  # it holds objects, so it is a pickle of its own
            Reader(self.file, self.finding).load()
            return
        if wrapper.get("numpy_array_alignment_bytes") is not None:
            self.file.read(self.file.read(1)[0])
        size = size if size >= 0 else int(re.sub(r"\D", "", dtype.arguments[0]))
        self.file.seek(max(size * math.prod(wrapper["shape"]), 0), os.SEEK_CUR)


def read_pickle(path: Path, finding: Finding) -> None:
    with path.open("rb") as file:
        Reader(file, finding).load()
        while re.match(rb"\x80[\x02-\x05]", file.peek(2)):  # several calls of dump() on one file
            Reader(file, finding).load()
            finding.objects += 1
