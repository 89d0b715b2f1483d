"""Least squares from exact cross-products, solved with far more digits than any cancellation costs."""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from functools import cached_property
from math import comb
from operator import truediv
from typing import Any

import numpy as np

from xl_lsq.core.arrays import Columns, Floats, Numbers
from xl_lsq.core.solver.exact_sums import ExactSums, exact_sums
from xl_lsq.core.solver.reading import exact_power
from xl_lsq.core.solver.refinement import sweep_by_refinement, to_decimals
from xl_lsq.core.solver.repeats import Repeats
from xl_lsq.core.solver.solution import Figures
from xl_lsq.core.solver.sweep import WIDE, Step, decimals, sweep, whitener_of
from xl_lsq.core.terms import Term

_MOST_TERMS_SWEPT_IN_DECIMALS = 25
_ZERO, _ONE = Decimal(0), Decimal(1)


class ExactSolution:
    """The intercept, if any, comes first, and each power of a column follows the one below it.

    The table stays in the whole-number units of each column. A figure gets its unit when it is asked for.
    """

    def __init__(self, terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None) -> None:
        self._terms, self._has_intercept = terms, terms[0].column is None
        self._x, self._weights = x, weights
        self._highest_power = max([term.power for term in terms])
        sums = exact_sums(terms, x, y, weights, self._has_intercept)
        self._sweep(sums)
        if len(self._kept) < len(terms):
            # One heavy row's rounding can outweigh all the others, so the rows alone decide what repeats.
            kept = self._kept if weights is None else ExactSolution(terms, x, y, None)._kept
            # A centred power holds the ones below it, so it cannot stay where one of those is left out.
            is_gapped = self._has_intercept and any(terms[at].power > 1 and at - 1 not in kept for at in kept)
            if is_gapped or kept != self._kept:
                sums = exact_sums(terms, x, y, weights, False) if is_gapped else sums
                self._sweep(sums, lambda step, _: step.position not in kept)
        self.terms = [terms[at] for at in self._kept]
        with localcontext(self.context):
            self._units = [
                exact_power(one.base, one.exponent * power)
                for one, power in zip(self._sums.readings, [term.power for term in terms] + [1])
            ]
            self._shares = [self._shares_of(at) for at in self._kept]
            centred = self._table[:, -1].tolist()
            self.estimates = [
                self._in_own_units(at, sum([share * centred[other] for other, share in shares]))
                for at, shares in zip(self._kept, self._shares)
            ]

    def _sweep(self, sums: ExactSums, repeats: Callable[[Step, list[Step]], bool] | None = None) -> None:
        self._sums = sums
        # With D digits in the sums, rounding leaves under 10^-(D + 60) of a unit, while a figure that is not
        # zero is far above 10^-(D + 45). Whatever lies below that is exactly zero.
        digits = max(sums.sizes) + 1 + self._digits_lost_to_centres()
        self.context, self._floor = decimals(3 * digits + 60), exact_power(10, -digits - 45)
        with localcontext(self.context):
            self._table = to_decimals(sums.table, order="C")
            is_wide = len(self._terms) > _MOST_TERMS_SWEPT_IN_DECIMALS and not repeats
            self._steps = (is_wide and sweep_by_refinement(self._table)) or sweep(
                self._table, repeats or Repeats(self._terms, self._x, self._weights, sums, self._floor)
            )
        self._kept = [step.position for step in self._steps]

    def _digits_lost_to_centres(self) -> int:
        """Taking a centre out of a power magnifies errors by the same power of its distance from zero."""
        if self._highest_power == 1:
            return 0
        return max(
            term.power * self._distance_digits(at - term.power + 1) for at, term in enumerate(self._terms)
        )

    def _distance_digits(self, at: int) -> int:
        """How many digits larger the term's centre is than its spread."""
        if not (origin := self._sums.origins[at]):
            return 0
        spread = WIDE.divide(self._sums.table[at, at], self._sums.table[0, 0]).adjusted() // 2
        return max(0, origin.adjusted() + 2 - spread)

    def _shares_of(self, at: int) -> list[tuple[int, Decimal]]:
        """How the centred estimates add up to this term's as users know it, by the binomial theorem."""
        term = self._terms[at]
        power = 0 if term.column is None else term.power
        shares = [(at, _ONE)]
        for other in self._kept if power < self._highest_power else ():
            higher, origin = self._terms[other], self._sums.origins[other]
            if origin and higher.power > power and term.column in (None, higher.column):
                gap = higher.power - power
                shares.append((other, comb(higher.power, gap) * (-origin) ** gap))
        return shares

    def _in_own_units(self, at: int, in_units: Any) -> Decimal:
        reading = self._sums.readings[at]
        per_unit = exact_power(reading.base, -reading.exponent * self._terms[at].power)
        return in_units * self._units[-1] * per_unit if abs(in_units) > self._floor else _ZERO

    def _squares(self, at: int, in_units: Decimal) -> Decimal:
        """A weighted sum of squares, in the column's own units."""
        return WIDE.multiply(in_units, self._squares_unit[at]) if in_units > self._floor else _ZERO

    @cached_property
    def _squares_unit(self) -> list[Decimal]:
        weight_unit = self._sums.weight_reading.unit
        return [WIDE.multiply(WIDE.multiply(unit, unit), weight_unit) for unit in self._units]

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
        return [self._squares(at, self._sums.spread(at)) for at in self._kept]

    @cached_property
    def ssr(self) -> Decimal:
        return self._squares(-1, self._table[-1, -1])

    @cached_property
    def explained(self) -> Decimal:
        with localcontext(self.context):
            about_mean = (
                self._sums.table[-1, -1]
                - self._has_intercept * Decimal(self._sums.table[0, -1]) ** 2 / self._sums.table[0, 0]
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
            return to_decimals(whitener_of(self._steps)) / (units * WIDE.sqrt(self._sums.weight_reading.unit))

    @cached_property
    def centres(self) -> list[float]:
        return [self._sums.centres[at] for at in self._kept]

    @cached_property
    def typed(self) -> list[bool]:
        return [self._sums.readings[at].is_typed for at in (*self._kept, -1)]

    @property
    def slack(self) -> list[float]:
        return [0.0] * len(self._kept)


def _quadratic_form(table: list[list[Decimal]], shares: list[tuple[int, Decimal]]) -> Decimal:
    """The variance of these shares of the centred estimates. The swept table has minus their covariances."""
    own = shares[0][0]
    total = table[own][own]
    for count, (row, share) in enumerate(shares[1:], 1):
        line = table[row]
        below = sum([factor * line[at] for at, factor in shares[:count]])
        total += share * (below + below + share * line[row])
    return -total
