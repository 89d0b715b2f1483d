"""A fit's own copy of its data, made and checked in one pass."""

import math
from collections.abc import Sequence

import numpy as np

from xl_lsq.core.arrays import Floats, Numbers, blocks, rows_of

_MOST_ROWS_COPIED_AT_ONCE = 2_000
# To turn so wide a matrix into columns would take half as long as to solve it.
_LEAST_COLUMNS_KEPT_IN_ROWS = 13


def copied(columns: Sequence[Numbers], predictors: int) -> tuple[list[Floats], list[bool]]:
    """y, the predictors and any weights as doubles, in one allocation, and whether each is surely finite."""
    if len(columns[0]) <= _MOST_ROWS_COPIED_AT_ONCE:
        table = np.array(columns, float)
        return list(table), [np.count_nonzero(np.isfinite(table)) == table.size] * len(table)
    table = np.empty((len(columns), len(columns[0])))
    copies, sums, x = list(table), [0.0] * len(columns), slice(1, predictors + 1)
    apart: Sequence[int] = range(len(columns))
    with np.errstate(all="ignore"):
        if (matrix := rows_of(columns[x])) is not None:
            copy = table[x].reshape(matrix.shape) if predictors >= _LEAST_COLUMNS_KEPT_IN_ROWS else table[x].T
            sums[x], copies[x], apart = _copy_rows(matrix, copy), copy.T, apart[:: predictors + 1]
        for at in apart:
            for rows in blocks(table.shape[1], 1):
                copies[at][rows] = columns[at][rows]
                sums[at] += np.einsum("r->", copies[at][rows])
    return copies, list(map(math.isfinite, sums))


def _copy_rows(matrix: Numbers, copy: Floats) -> Floats:
    """Gives each column's sum, taken while its block is still in the cache."""
    parts = blocks(len(matrix), 2 * matrix.shape[1])
    sums, ones = np.zeros(matrix.shape[1]), np.ones(parts[0].stop)
    for rows in parts:
        copy[rows] = matrix[rows]
        sums += ones[: rows.stop - rows.start] @ copy[rows]
    return sums
