"""Least squares from exact cross-products, solved with far more digits than any cancellation costs."""

from collections.abc import Sequence
from decimal import Decimal, localcontext
from functools import cached_property, lru_cache
from math import comb
from operator import truediv
from typing import Any

import numpy as np

from xl_lsq.core.arrays import EPSILON, Columns, Floats, Numbers, magnitude
from xl_lsq.core.solver.exact_sums import exact_sums
from xl_lsq.core.solver.reading import Reading, to_decimal
from xl_lsq.core.solver.refinement import sweep_by_refinement, to_decimals
from xl_lsq.core.solver.solution import Figures
from xl_lsq.core.solver.sweep import WIDE, Step, decimals, sweep, whitener_of
from xl_lsq.core.terms import Term

_MOST_TERMS_SWEPT_IN_DECIMALS = 25
_ZERO, _ONE = Decimal(0), Decimal(1)
_LAST_BIT = Decimal((EPSILON / 2) ** 2)
_ALL_BUT_EXPLAINED = Decimal("1e-14")


class ExactSolution:
    """The intercept, if any, comes first, and each power of a column follows the one below it.

    The table stays in the whole-number units of each column. A figure gets its unit when it is asked for.
    """

    def __init__(self, terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None) -> None:
        self._terms, self._weights, self._count = terms, weights, len(y)
        self._has_intercept = terms[0].column is None
        self._sums, self._readings, self._centres, self._weight_reading = exact_sums(terms, x, y, weights)
        self._highest_power = max([term.power for term in terms])
        # Each sum of squares' power of ten.
        self._sizes = [Decimal(total).adjusted() for total in self._sums.diagonal().tolist()]
        # With D digits in the sums, rounding leaves under 10^-(D + 60) of a unit, while a figure that is not
        # zero is far above 10^-(D + 45). Whatever lies below that is exactly zero.
        digits = max(self._sizes) + 1 + self._digits_lost_to_centres()
        self.context, self._floor = decimals(3 * digits + 60), _power(10, -digits - 45)
        with localcontext(self.context):
            powers = [term.power for term in terms] + [1]
            self._units = [
                _power(one.base, one.exponent * power) for one, power in zip(self._readings, powers)
            ]
            self._origins = list(map(_origin, terms, self._centres, self._readings))
            self._table = to_decimals(self._sums, order="C")
            is_wide = len(terms) > _MOST_TERMS_SWEPT_IN_DECIMALS
            self._steps = (is_wide and sweep_by_refinement(self._table)) or sweep(self._table, self._repeats)
            self._kept = [step.position for step in self._steps]
            self.terms = [terms[at] for at in self._kept]
            self._shares = [self._shares_of(at) for at in self._kept]
            centred = self._table[:, -1].tolist()
            self.estimates = [
                self._in_own_units(at, sum([share * centred[other] for other, share in shares]))
                for at, shares in zip(self._kept, self._shares)
            ]

    def _digits_lost_to_centres(self) -> int:
        """Taking a centre out of a power magnifies errors by the same power of its distance from zero."""
        if self._highest_power == 1:
            return 0
        return max(
            term.power * self._distance_digits(at - term.power + 1) for at, term in enumerate(self._terms)
        )

    def _distance_digits(self, at: int) -> int:
        """How many digits larger the term's centre is than its spread."""
        reading = self._readings[at]
        centre = WIDE.multiply(Decimal(self._centres[at]), _power(reading.base, -reading.exponent))
        spread = WIDE.divide(self._sums[at, at], self._sums[0, 0]).adjusted() // 2 if centre else 0
        return max(0, centre.adjusted() + 2 - spread) if centre else 0

    def _repeats(self, step: Step, earlier: list[Step]) -> bool:
        """A term repeats the ones before it if they leave nothing of it but the data's own rounding."""
        at, pivot = step.position, step.pivot
        if pivot <= self._floor:
            return True
        if self._terms[at].power > 1:
            return not earlier or earlier[-1].position != at - 1
        if not earlier or self._is_plainly_new(at, pivot):
            return False
        spread = pivot if len(earlier) == self._has_intercept else self._spread(at)
        if self._readings[at].rounding and spread <= _LAST_BIT * self._size(at):
            return True
        if pivot > _ALL_BUT_EXPLAINED * spread:
            return False
        inherited = sum(step.column[other] ** 2 * self._rounding(other) for other, _ in earlier)
        return bool(pivot <= self._rounding(at) + inherited)

    def _is_plainly_new(self, at: int, pivot: Any) -> bool:
        """By powers of ten alone: the pivot is far above the rounding of the term before it was centred."""
        offset = 2 * self._origins[at].adjusted() + self._sizes[0] - 12
        return not self._terms[at].log_reference and pivot.adjusted() > max(self._sizes[at], offset) - 10

    def _spread(self, at: int) -> Decimal:
        own, total, count = self._sums[at, at], self._sums[0, at], self._sums[0, 0]
        return WIDE.divide(own * count - total * total, count) if self._has_intercept else Decimal(own)

    def _size(self, at: int) -> Decimal:
        """About the term's sum of squares before centring, which is what its rounding is relative to."""
        # A logarithm near zero is still rounded as a number near one is.
        least = 1 / self._units[at] ** 2 if self._terms[at].log_reference else 0
        origin = self._origins[at]
        return self._sums[at, at] + (origin * origin + least) * self._total_weight

    @cached_property
    def _total_weight(self) -> Decimal:
        """About, in the weights' units."""
        if self._weights is None:
            return Decimal(self._count)
        size = magnitude(self._weights)
        return Decimal((self._weights / size).sum()) * Decimal(size) / self._weight_unit

    def _rounding(self, at: int) -> Decimal:
        return (
            Decimal(self._readings[at].rounding) ** 2 * self._size(at)
            if self._terms[at].power == 1
            else _ZERO
        )

    def _shares_of(self, at: int) -> list[tuple[int, Decimal]]:
        """How the centred estimates add up to this term's as users know it, by the binomial theorem."""
        term = self._terms[at]
        power = 0 if term.column is None else term.power
        shares = [(at, _ONE)]
        for other in self._kept if power < self._highest_power else ():
            higher, origin = self._terms[other], self._origins[other]
            if origin and higher.power > power and term.column in (None, higher.column):
                gap = higher.power - power
                shares.append((other, comb(higher.power, gap) * (-origin) ** gap))
        return shares

    def _in_own_units(self, at: int, in_units: Any) -> Decimal:
        reading = self._readings[at]
        per_unit = _power(reading.base, -reading.exponent * self._terms[at].power)
        return in_units * self._units[-1] * per_unit if abs(in_units) > self._floor else _ZERO

    def _squares(self, at: int, in_units: Decimal) -> Decimal:
        """A weighted sum of squares, in the column's own units."""
        return WIDE.multiply(in_units, self._squares_unit[at]) if in_units > self._floor else _ZERO

    @cached_property
    def _squares_unit(self) -> list[Decimal]:
        weight_unit = self._weight_unit
        return [WIDE.multiply(WIDE.multiply(unit, unit), weight_unit) for unit in self._units]

    @property
    def _weight_unit(self) -> Decimal:
        return _power(self._weight_reading.base, self._weight_reading.exponent)

    @cached_property
    def variances(self) -> list[Decimal]:
        table = self._table.tolist()
        with localcontext(self.context):
            in_units = [_quadratic_form(table, shares) for shares in self._shares]
        return [WIDE.divide(variance, self._squares_unit[at]) for at, variance in zip(self._kept, in_units)]

    def estimate(self, at: int) -> Decimal:
        return self.estimates[at]

    def figures(self, df: int) -> Figures:
        with localcontext(WIDE):
            variance = self.ssr / df if df else Decimal("NaN")
            errors = [(one * variance).sqrt() for one in self.variances]
            t = map(truediv, self.estimates, errors)
            return Figures(list(map(float, self.estimates)), list(map(float, errors)), list(map(float, t)))

    @cached_property
    def spreads(self) -> list[Decimal]:
        return [self._squares(at, self._spread(at)) for at in self._kept]

    @cached_property
    def ssr(self) -> Decimal:
        return self._squares(-1, self._table[-1, -1])

    @cached_property
    def explained(self) -> Decimal:
        with localcontext(self.context):
            about_mean = (
                self._sums[-1, -1] - self._has_intercept * Decimal(self._sums[0, -1]) ** 2 / self._sums[0, 0]
            )
            return self._squares(-1, about_mean - self._table[-1, -1])

    @cached_property
    def centred_estimates(self) -> list[Decimal]:
        with localcontext(self.context):
            return [self._in_own_units(at, self._table[at, -1]) for at in self._kept]

    @cached_property
    def whitener(self) -> Numbers:
        with localcontext(self.context):
            units = np.array([self._units[at] for at in self._kept])
            return to_decimals(whitener_of(self._steps)) / (units * WIDE.sqrt(self._weight_unit))

    @cached_property
    def centres(self) -> list[float]:
        return [self._centres[at] for at in self._kept]

    @cached_property
    def typed(self) -> list[bool]:
        return [self._readings[at].is_typed for at in (*self._kept, -1)]

    @property
    def slack(self) -> list[float]:
        return [0.0] * len(self._kept)


def _origin(term: Term, centre: float, reading: Reading) -> Decimal:
    """What the term that users see adds to the centred one, in units of its first power."""
    if reading.bits is not None and not term.log_reference:
        return Decimal(round(centre * reading.scale))
    origin = to_decimal(centre, reading.is_typed) + Decimal(term.offset)
    return origin * _power(reading.base, -reading.exponent)


def _quadratic_form(table: list[list[Decimal]], shares: list[tuple[int, Decimal]]) -> Decimal:
    """The variance of these shares of the centred estimates. The swept table has minus their covariances."""
    own = shares[0][0]
    total = table[own][own]
    for count, (row, share) in enumerate(shares[1:], 1):
        line = table[row]
        below = sum([factor * line[at] for at, factor in shares[:count]])
        total += share * (below + below + share * line[row])
    return -total


@lru_cache(maxsize=1024)
def _power(base: int, exponent: int) -> Decimal:
    """Exactly: 2^-n is 5^n / 10^n."""
    if base == 10:
        return Decimal((0, (1,), exponent))
    if exponent >= 0:
        return Decimal(2**exponent)
    return Decimal((0, Decimal(5**-exponent).as_tuple().digits, exponent))
