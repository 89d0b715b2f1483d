"""Whether a row sums up a block of others, and how likely that would be by accident."""

import math
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from xl_lsq.core.arrays import Floats, dot

# No rounding of the parts explains a total that is off by more than this share.
MOST_MISS = 1e-3
MOST_MISS_WHEN_STALE = 0.1
LEAST_ROWS = 4
# A group's total may reach back over this many smaller totals.
MOST_BLOCKS_SPANNED = 200
_VALUES_INSPECTED = 32
_BEYOND_DOUBT = 1e-9


@dataclass(frozen=True, eq=False)
class Figures:
    """The numeric columns, y first. NaN is no number.

    Each column has its values and, if some are stored as text, also the real numbers that SUM sees.
    """

    columns: Sequence[Sequence[Floats]]

    @property
    def y(self) -> Floats:
        return self.columns[0][0]

    def without(self, positions: Collection[int]) -> "Figures":
        if not positions:
            return self
        is_gone = np.zeros(len(self.y), bool)
        is_gone[list(positions)] = True
        return Figures([[np.where(is_gone, np.nan, values) for values in column] for column in self.columns])

    def upside_down(self) -> "Figures":
        return Figures([[values[::-1] for values in column] for column in self.columns])

    def running_sums(self) -> list[Floats]:
        """y's sums up to and including each row."""
        return self._summed[1]

    def filled(self) -> list[Floats]:
        """y, with zero for no number."""
        return self._summed[0]

    @cached_property
    def _summed(self) -> tuple[list[Floats], list[Floats]]:
        filled = [
            np.where(gaps, 0.0, values) if np.count_nonzero(gaps := values != values) else values
            for values in self.columns[0]
        ]
        return filled, [values.cumsum() for values in filled]


def widening_windows(start: int, stop: int) -> Iterator[slice]:
    """For a search that usually ends early, so that many small blocks stay cheap."""
    width = 256
    while start < stop:
        yield slice(start, min(stop, start + width))
        start, width = start + width, 8 * width


class Match(NamedTuple):
    """One column's figure in the row, against the block's values."""

    chance: float
    # The gap within which two figures count as equal here.
    width: float
    total: float
    is_sum: bool
    column: int


def match_column(figures: Figures, column: int, row: int, block: Any, kinds: Sequence[str]) -> Match | None:
    """`kinds` are "sum" and "mean"."""
    figure = float(figures.columns[column][0][row])
    for kind in kinds:
        for values in figures.columns[column]:
            parts = values[block]
            parts = parts[parts == parts]
            if len(parts) and (match := _match(figure, parts, kind == "sum", column)):
                return match
    return None


def _match_weighted_mean(figures: Figures, column: int, row: int, block: Any) -> Match | None:
    """An average price is weighted by the units sold, whether y is those units or the money for them."""
    x, y = figures.columns[column][0][block], figures.y[block]
    x, y = x[is_whole := (x > 0) & (y > 0)], y[is_whole]
    for weights in (y, y / x) if len(x) >= LEAST_ROWS else ():
        mean = float(dot(x, weights) / weights.sum())
        if match := _match(float(figures.columns[column][0][row]), x, False, column, mean):
            # With the plain mean, there are three ways to match.
            return match._replace(chance=min(1.0, 3 * match.chance))
    return None


def best_chance(figures: Figures, row: int, block: Any) -> float:
    """The chance of the most telling sum that any one column has on the row."""
    matches = (match_column(figures, column, row, block, ("sum",)) for column in range(len(figures.columns)))
    return min((match.chance for match in matches if match), default=1.0)


def _match(
    figure: float, parts: Floats, is_sum: bool, column: int, expected: float | None = None
) -> Match | None:
    total = float(parts.sum())
    miss = abs(figure - (expected or (total if is_sum else total / len(parts))))
    if not miss <= (MOST_MISS if is_sum else 0.05) * abs(figure) < math.inf:
        return None
    some = parts[:: len(parts) // _VALUES_INSPECTED + 1].tolist()
    last_place, step = _grain(some)
    step = max(step, sys.float_info.min)
    if miss > 1e-12 * abs(figure):
        # The parts may have been rounded after they were added up, and the figure itself rounded too.
        slack = _grain([figure])[0] / 2 + is_sum * last_place * min(len(parts) / 2, len(parts) ** 0.5)
        if miss > slack + 1e-12 * abs(figure):
            return None
    mean = sum(some) / len(some)
    deviation = math.dist(some, [mean] * len(some)) / len(some) ** 0.5
    if not is_sum:
        width = max(step, 2 * miss)
        return Match(min(1.0, width / (2.5 * deviation)) if deviation else 1.0, width, total, False, column)
    width = step + 2 * miss
    count = round(len(parts) * sum(map(bool, some)) / len(some))
    if count < 2 or not total or _keeps_doubling(parts, total):
        chance = 1.0
    elif min(some) < 0 < max(some):
        spread = math.hypot(deviation, mean) * len(parts) ** 0.5
        chance = width / (2.5 * spread) * math.exp(-((total / spread) ** 2) / 2)
    else:
        # Parts of like size make a skewed column, with its accidents, less likely.
        evenness = min(map(abs, some)) / abs(mean) if mean else 0.0
        chance = _chance_of_half(abs(total) / width, count) * max(0.2, (1 - evenness) ** (count - 1))
    return Match(min(1.0, chance), width, total, True, column)


def _keeps_doubling(parts: Floats, total: float) -> bool:
    """In 1, 2, 4, 8, … every value is about the sum of those before it."""
    return len(parts) > 3 and all(abs(parts[-at] * 2**at / total - 1) < 0.1 for at in (1, 2, 3))


def _chance_of_half(total: float, count: int) -> float:
    """That one of count + 1 parts holds half of twice this total, if every way to share it is as likely."""
    # Past a dozen parts, a heavy tail would make it likelier than this sum says.
    count = min(count, 12)
    chance = count / (2 * total + count)
    for part in range(1, count):
        chance *= (total + part) / (2 * total + part)
    return chance


def _grain(values: Sequence[float]) -> tuple[float, float]:
    """The last decimal place in which the values are written, and the step between their likely values."""
    largest = max(map(abs, values)) or 1.0
    # Beyond 13 digits, a sum's own rounding shows.
    most_places = 12 - math.floor(math.log10(largest))
    places = 0
    for value in values:
        while places <= most_places and abs(round(value, places) - value) > 1e-15 * largest:
            places = (
                places + 1 if places < 3 or abs(round(value, most_places) - value) <= 1e-15 * largest else 999
            )
    if places > min(most_places, 300):
        return largest * 1e-13, largest * 1e-13
    scale = 10.0**places
    common = math.gcd(*[round(value * scale) for value in values]) or 1
    # Among values of like size, round tens are a habit of writing. Otherwise they may be small counts.
    sizes = [abs(value) * scale for value in values]
    is_habit = common % 10 == 0 and sum(sizes) >= 10 * common and 3 * min(sizes) * len(sizes) > sum(sizes)
    return 1 / scale, (common // 10 if is_habit else common) / scale


def match_row(figures: Figures, row: int, block: Any, y_kinds: Sequence[str] = ("sum",)) -> float | None:
    """The chance of so good a match by accident, or None if the row does not sum the block up."""
    matches = []
    for column, variants in enumerate(figures.columns):
        if math.isnan(variants[0][row]):
            continue
        match = match_column(figures, column, row, block, ("sum", "mean") if column else y_kinds)
        if match is None and column:
            match = _match_weighted_mean(figures, column, row, block)
        if match is None:
            return None
        matches.append(match)
    if not matches:
        return None
    # Columns move together, so once one matches, the others' matches are less of a surprise.
    first, *others = sorted(matches)
    if not others or first.chance < _BEYOND_DOUBT:
        return first.chance
    return first.chance * min(
        max(other.chance, _chance_given(figures, block, first, other)) for other in others
    )


def _chance_given(figures: Figures, block: Any, known: Match, other: Match) -> float:
    if not (known.is_sum and other.is_sum and known.total):
        return 0.0
    gaps = figures.columns[other.column][0][block] - figures.columns[known.column][0][block] * (
        other.total / known.total
    )
    gaps = gaps[gaps == gaps] / other.width
    spread = math.sqrt(2 * dot(gaps, gaps))
    return min(1.0, 1 / (2.5 * spread)) if spread else 1.0
