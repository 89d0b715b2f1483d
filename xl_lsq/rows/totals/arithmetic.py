"""Totals that nothing marks but their arithmetic. That evidence must be too good for chance."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from xl_lsq.core.arrays import Bools
from xl_lsq.rows.totals.matching import (
    LEAST_ROWS,
    MOST_MISS,
    Figures,
    match_column,
    match_row,
    widening_windows,
)
from xl_lsq.rows.totals.stale import chance_over_gaps, stale_subtotals

_MOST_CHANCE = 4e-5
_MOST_DEAD_ENDS = 20
# A table can be cut into blocks in many ways, so each further block is weaker evidence than it looks.
_WAYS_TO_CUT = 4


class _Cut(NamedTuple):
    """The end of a block: its subtotal, and any totals of several blocks that follow at once."""

    start: int
    rows: list[int]
    next_start: int
    chance: float
    # The count and the sum of y over this block and all before it.
    details: int
    amount: float
    # The cuts after which a larger group began, by their place in the chain.
    openings: tuple[int, ...]


def unlabelled_totals(figures: Figures, is_usable: Bools) -> tuple[dict[int, str], dict[int, str]]:
    """Why each total is one, and the rows that match but stay in, by position."""
    doubts: dict[int, str] = {}
    last = len(is_usable) - 1
    for is_upside_down in _promising_directions(figures):
        side = "below" if is_upside_down else "above"
        search = (
            _Search(figures.upside_down(), is_usable[::-1]) if is_upside_down else _Search(figures, is_usable)
        )
        totals = search.totals()
        if totals:
            return {last - at if is_upside_down else at: f"a total of the rows {side}" for at in totals}, {}
        doubts |= {
            last - at if is_upside_down else at: f"the sum or average of the rows {side}"
            for at in search.doubts
        }
    return {}, doubts


def _promising_directions(figures: Figures) -> Iterator[bool]:
    """Most tables have no row near the sum of all above it, or of all below. This is all they pay for."""
    y = figures.y
    present = y if (filled := figures.filled()[0]) is y else y[y == y]
    if (count := len(present)) < 3:
        return
    margins = np.abs(filled)
    margins *= MOST_MISS
    parts = list(zip(figures.filled(), figures.running_sums()))
    for is_upside_down, ordered in ((False, present), (True, present[::-1])):
        near, (*neighbours, far) = float(ordered[0]), ordered[-LEAST_ROWS - 1 :].tolist()
        for values, sums in parts:
            everything = float(sums[-1])
            misses = everything - sums if is_upside_down else sums - values
            misses -= filled
            if (
                np.count_nonzero(np.abs(misses, out=misses) < margins)
                # Those sums miss a grand total at the far end from its subtotals, one beyond an average,
                # a lone average, and subtotals that have gone stale.
                or _is_near(3 * near, everything)
                or _is_near(far, everything / (2 + 1 / (count - 2)))
                or _is_near(far * count, everything)
                or (count > LEAST_ROWS and abs(far) > 0.7 * sum(map(abs, neighbours)))
            ):
                yield is_upside_down
                break


def _is_near(figure: float, amount: float) -> bool:
    return abs(figure - amount) < MOST_MISS * abs(figure)


class _Search:
    """Looks for totals that end their blocks and, together, cut up the whole table."""

    def __init__(self, figures: Figures, is_usable: Bools) -> None:
        self.figures, self.is_usable = figures, is_usable
        self.present = (figures.y == figures.y).nonzero()[0]
        self.last_usable = len(is_usable) - 1 - int(is_usable[::-1].argmax())
        self.sums = figures.running_sums()
        self.doubts: list[int] = []

    def totals(self) -> list[int]:
        if found := self._convincing(self._chain(0)):
            return found
        first = int(self.present[0])
        if _is_near(3 * self.figures.y[first], self.sums[0][-1]):
            chain = self._chain(first + 1)
            if (found := self._convincing(chain)) and match_row(
                self.figures, first, _details(chain)
            ) is not None:
                return [first, *found]
        return (
            self._average_then_total()
            or stale_subtotals(self.figures, self.is_usable, self.last_usable)
            or self._last_alone()
        )

    def _average_then_total(self) -> list[int]:
        average, total = self.present[-2:].tolist()
        if len(self.present) < LEAST_ROWS + 2 or total < self.last_usable:
            return []
        block = slice(0, average)
        chance = match_row(self.figures, total, block)
        more = None if chance is None else match_row(self.figures, average, block, ("mean",))
        return (
            [average, total]
            if chance is not None and more is not None and chance * more <= _MOST_CHANCE
            else []
        )

    def _last_alone(self) -> list[int]:
        last = int(self.present[-1])
        if last >= self.last_usable and chance_over_gaps(self.figures, last) <= _MOST_CHANCE:
            return [last]
        # A sum in y alone, or an average, is too little to act on: experiments have centre points.
        in_y = match_column(self.figures, 0, last, slice(0, last), ("sum",))
        chance = in_y.chance if in_y else match_row(self.figures, last, slice(0, last), ("mean",))
        self.doubts += [last] * (chance is not None and chance < 1e-3)
        return []

    def _convincing(self, chain: list[_Cut]) -> list[int]:
        rows = [row for cut in chain for row in cut.rows]
        chance = math.prod(min(1.0, cut.chance * (_WAYS_TO_CUT if len(chain) > 1 else 1)) for cut in chain)
        if chain and chain[-1].details >= LEAST_ROWS and chance <= _MOST_CHANCE:
            return rows
        if chain and chain[-1].details > len(chain):
            self.doubts += [row for row in rows if row not in self.doubts]
        return []

    def _chain(self, start: int) -> list[_Cut]:
        """A depth-first search, because a block may hold a row that matches by accident."""
        chain: list[_Cut] = []
        options = [self._cuts(start, chain)]
        dead_ends = 0
        while options and dead_ends <= _MOST_DEAD_ENDS:
            cut = next(options[-1], None)
            if cut is None:
                options.pop()
                dead_ends += 1
                if chain and (dropped := chain.pop()).chance <= _MOST_CHANCE:
                    self.doubts += dropped.rows
                continue
            chain.append(cut)
            if cut.next_start > self.last_usable:
                return chain
            options.append(self._cuts(cut.next_start, chain))
        return []

    def _cuts(self, start: int, chain: list[_Cut]) -> Iterator[_Cut]:
        before = chain[-1] if chain else _Cut(0, [], 0, 1.0, 0, 0.0, (0,))
        was_single = bool(chain) and self._count(before.start, before.rows[0]) == 1
        for row in self._near_sums(start):
            count = self._count(start, row)
            # Two blocks of one row running are repeated rows, not subtotals.
            if (count == 1 and was_single) or (
                chance := match_row(self.figures, row, slice(start, row))
            ) is None:
                continue
            amount = before.amount + float(self.figures.y[row])
            cut = _Cut(start, [row], row + 1, chance, before.details + count, amount, before.openings)
            while longer := self._with_larger_total(cut, chain):
                cut = longer
            yield cut

    def _count(self, start: int, stop: int) -> int:
        return int(self.present.searchsorted(stop) - self.present.searchsorted(start))

    def _near_sums(self, start: int) -> Iterator[int]:
        """Rows near the sum from `start`."""
        for rows in widening_windows(start + 1, len(self.figures.y)):
            y = self.figures.y[rows]
            is_near = np.zeros(len(y), bool)
            for sums in self.sums:
                since = sums[rows.start - 1 : rows.stop - 1] - (sums[start - 1] if start else 0.0)
                is_near |= np.abs(since - y) < MOST_MISS * np.abs(y)
            yield from (rows.start + is_near.nonzero()[0]).tolist()

    def _with_larger_total(self, cut: _Cut, chain: list[_Cut]) -> _Cut | None:
        following = self.present.searchsorted(cut.next_start)
        if following == len(self.present) or len(cut.rows) > 4:
            return None
        row = int(self.present[following])
        figure, is_last = float(self.figures.y[row]), row >= self.last_usable
        for opening in dict.fromkeys((*cut.openings[::-1], 0, len(chain))):
            if opening > len(chain):
                continue
            amount = cut.amount - (chain[opening - 1].amount if opening else 0.0)
            details = cut.details - (chain[opening - 1].details if opening else 0)
            chance = None
            if _is_near(figure, amount):
                chance = match_row(self.figures, row, _details([*chain[opening:], cut]))
            elif opening < len(chain) and _is_near(figure, 2 * amount):
                # SUM over the whole column counts the subtotals too.
                chance = match_row(self.figures, row, slice(chain[opening].start, row))
            elif (is_last or opening == len(chain)) and abs(figure - amount / details) < 0.05 * abs(figure):
                chance = match_row(self.figures, row, _details([*chain[opening:], cut]), ("mean",))
                chance = chance if is_last or (chance is not None and chance < 1e-4) else None
            if chance is not None:
                openings = (*cut.openings[-3:], len(chain) + 1)
                chance = cut.chance * min(1.0, chance * _WAYS_TO_CUT)
                return cut._replace(
                    rows=[*cut.rows, row], next_start=row + 1, chance=chance, openings=openings
                )
        return None


def _details(cuts: list[_Cut]) -> Any:
    return np.concatenate([np.arange(cut.start, cut.rows[0]) for cut in cuts])
