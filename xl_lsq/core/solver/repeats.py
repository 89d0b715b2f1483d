"""Whether a term repeats those before it: whether they leave nothing of it but the data's own rounding."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from xl_lsq.core.arrays import EPSILON, Columns, Floats, magnitude, thinned
from xl_lsq.core.solver.exact_sums import ExactSums
from xl_lsq.core.solver.sweep import Step
from xl_lsq.core.terms import Term

_LAST_BIT = Decimal.from_float((EPSILON / 2) ** 2)
_ALL_BUT_EXPLAINED = Decimal("1e-14")
_ROWS_LOOKED_AT = 30
# How much more rounding, in squares, all rows may hold than the ordinary ones suggest.
_MOST_IN_OTHER_ROWS = 10_000
# What a remainder owes to one column: the coefficient of each power, with the power's place among the terms.
_Polynomial = list[tuple[int, Any]]


@dataclass(eq=False)
class Repeats:
    """Figures are in the whole-number units of `sums`, and need the precision of the solve."""

    terms: Sequence[Term]
    x: Columns
    weights: Floats | None
    sums: ExactSums
    # What lies below this is exactly zero.
    floor: Decimal

    def __call__(self, step: Step, earlier: list[Step]) -> bool:
        at, pivot = step.position, step.pivot
        if pivot <= self.floor:
            return True
        if not earlier or self._is_plainly_new(at, pivot):
            return False
        if self._is_constant(at - self.terms[at].power + 1):
            return True
        if pivot > _ALL_BUT_EXPLAINED * self.sums.spread(at):
            return False
        parts: dict[int, _Polynomial] = defaultdict(list)
        for other, coefficient in [*((other, step.column[other]) for other, _ in earlier), (at, -1)]:
            if self.sums.readings[other].rounding:
                parts[other - self.terms[other].power + 1].append((other, coefficient))
        if pivot > sum(self._rounding(first, part) for first, part in parts.items()):
            return False
        return self.terms[at].power == 1 or bool(pivot <= _MOST_IN_OTHER_ROWS * self._usual_rounding(parts))

    def _is_plainly_new(self, at: int, pivot: Any) -> bool:
        """By powers of ten alone: the pivot is far above the rounding of the term before it was centred."""
        sizes, first = self.sums.sizes, at - self.terms[at].power + 1
        offset = 2 * self.sums.origins[at].adjusted() + sizes[0] - 12
        is_varied = not self.terms[at].log_reference and sizes[first] > offset - 10
        return is_varied and pivot.adjusted() > max(sizes[at], offset if at == first else 0) - 10

    def _is_constant(self, first: int) -> bool:
        if not self.sums.readings[first].rounding:
            return False
        return bool(self.sums.spread(first) <= _LAST_BIT * self._size(first, [(first, 1)]))

    def _rounding(self, first: int, part: _Polynomial) -> Decimal:
        return Decimal.from_float(self.sums.readings[first].rounding) ** 2 * self._size(first, part)

    def _size(self, first: int, part: _Polynomial) -> Decimal:
        """The sum of squares of x times the polynomial's slope, to which its rounding is relative."""
        origin, table = self.sums.origins[first], self.sums.table
        shares: dict[int, Any] = defaultdict(int)
        for at, coefficient in part:
            # With u = x - origin, x times the slope of u^p is p u^p + p origin u^(p - 1).
            shares[at] += self.terms[at].power * coefficient
            if origin:
                shares[0 if at == first else at - 1] += self.terms[at].power * coefficient * origin
        size = sum(one * other * table[i, j] for i, one in shares.items() for j, other in shares.items())
        if self.terms[first].log_reference:
            # A logarithm near zero is still rounded as a number near one is.
            size += (part[0][1] / self.sums.readings[first].unit) ** 2 * self._total_weight
        return Decimal(size)

    def _usual_rounding(self, parts: dict[int, _Polynomial]) -> Decimal:
        """Were every row like the middle one. A far row's powers dwarf the rest, but the fit absorbs them."""
        rows, columns = thinned(len(self.x[0]), _ROWS_LOOKED_AT), []
        for first, part in parts.items():
            reading, origin = self.sums.readings[first], self.sums.origins[first]
            column = []
            for value in self.terms[first].values(self.x, rows).tolist():
                place = Decimal.from_float(value) / reading.unit
                slope = sum(
                    share * self.terms[at].power * ((place - origin) ** (at - first) if at > first else 1)
                    for at, share in part
                )
                column.append((slope * place * Decimal.from_float(reading.rounding)) ** 2)
            columns.append(column)
        # Rounding is nil where x is zero or the polynomial turns, which may be in most rows.
        squares = sorted(total for row in zip(*columns) if (total := sum(row))) or [0]
        return squares[(len(squares) - 1) // 2] * self._total_weight

    @cached_property
    def _total_weight(self) -> Decimal:
        if self.weights is None:
            return Decimal(len(self.x[0]))
        size = magnitude(self.weights)
        total = Decimal.from_float((self.weights / size).sum()) * Decimal.from_float(size)
        return total / self.sums.weight_reading.unit
