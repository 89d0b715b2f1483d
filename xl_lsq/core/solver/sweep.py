"""The solve of the normal equations, written once for doubles and for decimals."""

from collections.abc import Callable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from xl_lsq.core.arrays import Ints, Numbers


@lru_cache(maxsize=256)
def decimals(digits: int) -> Context:
    """Arithmetic of our own, whatever the caller has set. Like doubles, it gives NaN and infinity."""
    return Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])


# For figures whose squares no double can hold.
WIDE = decimals(25)


class Step(NamedTuple):
    """A term as the sweep meets it. `column` holds its coefficients on the terms swept before it."""

    position: int
    column: Numbers

    @property
    def pivot(self) -> Numbers:
        """The sum of squares that those terms leave unexplained."""
        return self.column[self.position]


def sweep(table: Numbers, repeats: Callable[[Step, list[Step]], bool] | None = None) -> list[Step]:
    """Turn the cross-products [[X'X, X'y], [y'X, y'y]] into [[-inverse, b], [b, SSR]], in place.

    The table holds doubles or Decimals, in C order. Any further axes hold separate problems.
    """
    steps: list[Step] = []
    # Where each product is dear, it pays to use the table's symmetry.
    is_dear = table.ndim > 2 or (len(table) > 3 and table.dtype == object)
    flat = table.reshape(-1, *table.shape[2:], copy=False)
    for position in range(len(table) - 1):
        step = Step(position, table[position].copy())
        if repeats and repeats(step, steps):
            continue
        inverse = 1 / step.column[position]
        scaled = step.column * inverse
        if is_dear:
            rows, columns, upper, lower = _upper_half(len(table), position)
            flat[upper] = flat[lower] = flat[upper] - step.column[rows] * scaled[columns]
        else:
            table -= step.column[:, None] * scaled
        table[position] = table[:, position] = scaled
        table[position, position] = -inverse
        steps.append(step)
    return steps


@lru_cache(maxsize=64)
def _upper_half(size: int, without: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Rows and columns, then their places in the flat table and in its mirror image."""
    rows, columns = np.triu_indices(size - 1)
    rows, columns = rows + (rows >= without), columns + (columns >= without)
    return rows, columns, rows * size + columns, columns * size + rows


def whitener_of(steps: Sequence[Step]) -> Numbers:
    """The matrix that turns the swept terms into uncorrelated ones of unit length."""
    kept = [step.position for step in steps]
    columns = np.array([step.column for step in steps])[:, kept]
    rows = -columns * np.tri(len(kept), k=-1, dtype=int) + np.eye(len(kept), dtype=int)
    # A row's length needs few digits; the sums within it, which cancel, need them all.
    pivots = columns.diagonal()
    lengths = (
        np.array([WIDE.sqrt(WIDE.plus(pivot)) for pivot in pivots]) if pivots.dtype == object else pivots**0.5
    )
    return rows / lengths[:, None]
