"""Array types, and ways to take long arrays a piece at a time."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.intp]]
Bools: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
# Doubles, or Decimals in an object array: the solver's steps are written once for both.
Numbers: TypeAlias = np.ndarray[Any, Any]
Columns: TypeAlias = Sequence[Floats]

EPSILON = 2.0**-52
_VALUES_THAT_FIT_IN_CACHE = 160_000
_MOST_ROWS_IN_A_BLOCK = 32_768
ROWS_IN_A_RUN = 256
_MOST_COLUMNS_IN_RUNS = 44
_VALUES_FOR_A_MIDDLE = 31
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def blocks(count: int, width: int) -> list[slice]:
    """Runs of rows small enough that `width` columns of them stay in the processor's cache."""
    size = min(
        _MOST_ROWS_IN_A_BLOCK, max(2, _VALUES_THAT_FIT_IN_CACHE // width // ROWS_IN_A_RUN) * ROWS_IN_A_RUN
    )
    return [slice(start, min(count, start + size)) for start in range(0, count, size)]


def aligned_zeros(height: int, width: int) -> Floats:
    """Starting on a cache line, as numpy's own arrays need not. Vector instructions read them faster."""
    room = np.zeros(height * width + 8)
    return room[-room.ctypes.data % 64 // 8 :][: height * width].reshape(height, width)


def runs_of(stack: Floats) -> Floats:
    """A stack of columns, cut into runs of rows along a new first axis, if it divides evenly.

    Many small products take BLAS's quickest path, and start no threads.
    """
    is_cut = stack.shape[1] % ROWS_IN_A_RUN == 0 and len(stack) <= _MOST_COLUMNS_IN_RUNS
    return stack.reshape(len(stack), -1, ROWS_IN_A_RUN).transpose(1, 0, 2) if is_cut else stack[None]


def rows_of(columns: Columns) -> Floats | None:
    """The matrix whose rows hold these columns side by side in memory, if there is one."""
    first = columns[0]
    if len(columns) < 2 or first.base is None or first.flags.contiguous:
        return None
    start = first.ctypes.data
    for at, column in enumerate(columns):
        is_alike = (
            column.base is first.base and column.dtype == first.dtype and column.strides == first.strides
        )
        if not (is_alike and len(column) == len(first) and column.ctypes.data == start + at * first.itemsize):
            return None
    shape, strides = (len(first), len(columns)), (first.strides[0], first.itemsize)
    return np.lib.stride_tricks.as_strided(first, shape, strides, writeable=False)


def dot(left: Floats, right: Floats) -> float:
    """Not through BLAS, which starts threads for long vectors and then stalls on a busy machine."""
    return float(np.einsum("r,r->", left, right))


def thinned(count: int, most: int) -> slice | Ints:
    """About `most` rows from all over the table. A fixed stride could fall in step with the data."""
    if count <= 2 * most:
        return slice(None)
    return np.sort((np.arange(most) * _GOLDEN_RATIO % 1 * count).astype(np.intp))


def middle_value(values: Floats) -> float:
    """One of the values, near their median."""
    some = sorted(values[:: len(values) // _VALUES_FOR_A_MIDDLE + 1].tolist())
    return some[len(some) // 2]


def middle_places(table: Floats, count: int) -> Ints:
    """Where in the flat table the `middle_value` of each line's first values is, as a column."""
    stride = count // _VALUES_FOR_A_MIDDLE + 1
    order = table[:, :count:stride].argsort(axis=1)
    return (order[:, order.shape[1] // 2] * stride + np.arange(0, table.size, table.shape[1]))[:, None]


def magnitude(values: Floats) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares in range."""
    size = largest(np.abs(values))
    return 2.0 ** (math.frexp(size)[1] - 1) if size else 1.0


def largest(values: Floats) -> float:
    """Three times as fast as `max` on a short array."""
    return float(values[values.argmax()])
