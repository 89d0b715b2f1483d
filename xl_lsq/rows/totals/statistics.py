"""Rows such as "East Count" and "Grand Max", as Excel's Subtotal command writes them."""

import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from xl_lsq.core.arrays import Floats
from xl_lsq.rows.totals.matching import LEAST_ROWS, MOST_BLOCKS_SPANNED, MOST_MISS, Figures

# By the label's last word.
STATISTICS: dict[str, Callable[[Floats], Any]] = {
    "count": len,
    "max": np.max,
    "min": np.min,
    "median": np.median,
    "product": np.prod,
    "stddev": partial(np.std, ddof=1),
    "stddevp": np.std,
    "var": partial(np.var, ddof=1),
    "varp": np.var,
}
# Two groups and the grand one. Among ratings, one or two rows tie with a maximum by accident.
_LEAST_SUCH_ROWS = 3


def are_statistics(figures: Figures, word: str, rows: Collection[int], totals: Collection[int]) -> bool:
    """Whether each of `rows` gives that statistic of a group beside it. "Max" also ends a phone's name."""
    if len(rows) < _LEAST_SUCH_ROWS:
        return False
    details = figures.without([*rows, *totals])
    last = len(figures.y) - 1
    return _follow_their_groups(figures, details, word, rows, totals) or _follow_their_groups(
        figures.upside_down(),
        details.upside_down(),
        word,
        [last - at for at in rows],
        [last - at for at in totals],
    )


def _follow_their_groups(
    figures: Figures, details: Figures, word: str, rows: Collection[int], totals: Collection[int]
) -> bool:
    starts, largest, rows = [0], 0, set(rows)
    for row in sorted({*rows, *totals}):
        # A group of one row has no spread, and Excel shows an error there.
        if row in rows and not math.isnan(figures.y[row]):
            spans = (slice(start, row) for start in (*starts[: -MOST_BLOCKS_SPANNED - 1 : -1], 0))
            sizes = (_size_if_met(figures, details, word, row, span) for span in spans)
            if not (size := next(filter(None, sizes), 0)):
                return False
            largest = max(largest, size)
        starts.append(row + 1)
    return largest >= LEAST_ROWS


def _size_if_met(figures: Figures, details: Figures, word: str, row: int, block: slice) -> int:
    """How many rows the block has, or 0 if the row does not give their statistic."""
    parts = np.array([column[0][block] for column in details.columns])
    parts = parts[:, ~np.isnan(parts).all(axis=0)]
    size, is_met = parts.shape[1], False
    for (values, *_), column in zip(figures.columns, parts):
        figure, present = values[row], column[~np.isnan(column)]
        if math.isnan(figure):
            continue
        if word == "count":
            # Excel's Count counts words too.
            is_right = len(present) <= figure <= size and figure % 1 == 0
        else:
            # A figure that is calculated may have been saved rounded.
            tolerance = 0 if word in ("max", "min") else 10 * MOST_MISS
            is_enough = len(present) > word.startswith(("std", "var"))
            is_right = is_enough and math.isclose(figure, STATISTICS[word](present), rel_tol=tolerance)
        # A cell that has since lost its number excuses its own column.
        if not is_right and len(present) == size:
            return 0
        is_met |= bool(is_right)
    return size * is_met
