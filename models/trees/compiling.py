"""How kernels are compiled and spread over threads.

numba notices a change only in a kernel's own file: after editing a helper, delete this folder's `__pycache__`.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

T = TypeVar("T")
THREADS: int = min(numba.config.NUMBA_NUM_THREADS, 8)
WORTH_A_THREAD = 300_000  # nanoseconds
_pool = ThreadPoolExecutor(max(THREADS - 1, 1), "trees")

# Kernels get their scratch arrays from numpy, so they need no reference counts, which would cost more than the work.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
helper = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
inline = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    except RuntimeError:  # there is no folder to write to, so each worker compiles for itself
        return numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)


def threads_for(nanoseconds: float, pieces: int) -> int:
    return max(min(THREADS, pieces, int(nanoseconds / WORTH_A_THREAD)), 1)


def together(function: Callable[[Any], T], shares: Sequence[Any]) -> list[T]:
    """One call for each share, the first on this thread."""
    others = [_pool.submit(function, share) for share in shares[1:]]
    try:
        return [function(shares[0]), *(future.result() for future in others)]
    finally:
        wait(others)


@intrinsic
def lowest_bit(_typing: Any, _word: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, words: builder.cttz(words[0], ir.IntType(1)(1))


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
