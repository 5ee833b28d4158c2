"""How kernels are compiled and spread over threads."""

import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

THREADS: int = min(numba.config.NUMBA_NUM_THREADS, 8)
WORTH_A_THREAD = 300_000  # nanoseconds
_pool = ThreadPoolExecutor(max(THREADS - 1, 1), "trees")

# Kernels get their scratch arrays from numpy, so they need no reference counts, which would cost more than the work.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
helper = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=False, **_OPTIONS)
inline = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)
_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_VERSION = zlib.crc32(b"".join(source for source in _SOURCES if b"@helper" in source or b"@inline" in source))


def kernel(function: Callable[..., Any]) -> Any:
    # numba's cache goes by name and notices changes only in the kernel's own file, not in its helpers'.
    function.__qualname__ += f"_{_VERSION:08x}"
    try:
        return numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    except RuntimeError:  # there is no folder to write to, so each worker compiles for itself
        return numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)


def threads_for(nanoseconds: float, pieces: int) -> int:
    return max(min(THREADS, pieces, int(nanoseconds / WORTH_A_THREAD)), 1)


def together(function: Callable[..., None], *arguments: Sequence[Any]) -> None:
    """Like `map`, with the first call on this thread and the others beside it."""
    first, *rest = zip(*arguments, strict=True)
    others = [_pool.submit(function, *call) for call in rest]
    try:
        function(*first)
    finally:
        wait(others)
    for future in others:
        future.result()


@inline
def clear(values: np.ndarray, count: int) -> None:
    for k in range(count):
        values[k] = 0


@intrinsic
def lowest_bit(_typing: Any, _word: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, words: builder.cttz(words[0], ir.IntType(1)(1))


@intrinsic
def count_bits(_typing: Any, _word: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, words: builder.ctpop(words[0])


@intrinsic
def short_loops(_typing: Any) -> Any:
    """Keeps LLVM from unrolling the caller's loops, which costs more than it saves when they turn a few times."""

    def build(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> None:
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noinline")

    return types.void(), build


@intrinsic
def add_four(_typing: Any, target: Any, _at: Any, source: Any, _start: Any, _factor: Any) -> Any:
    """`target[at : at + 4] += factor * source[start : start + 4]` at once; LLVM vectorises only long loops."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        four = ir.VectorType(ir.DoubleType(), 4)

        def pointer(k: int) -> Any:
            data = context.make_array(signature.args[k])(context, builder, arguments[k]).data
            return builder.bitcast(builder.gep(data, [arguments[k + 1]]), four.as_pointer())

        factor = four(ir.Undefined)
        for lane in range(4):
            factor = builder.insert_element(factor, arguments[4], ir.IntType(32)(lane))
        scaled = builder.fmul(factor, builder.load(pointer(2), align=8, typ=four))
        builder.store(builder.fadd(builder.load(pointer(0), align=8, typ=four), scaled), pointer(0), align=8)

    return types.void(target, types.int64, source, types.int64, types.float64), build
