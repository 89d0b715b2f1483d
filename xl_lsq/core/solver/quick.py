"""Least squares in doubles, with an estimate of its own error. For large tables and for many groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from xl_lsq.core.arrays import EPSILON, Bools, Columns, Floats
from xl_lsq.core.solver.fine_sums import fine_sums
from xl_lsq.core.solver.pairs import lost_in_product, sums_of
from xl_lsq.core.solver.rough_sums import RoughSums, diagonal, rough_sums
from xl_lsq.core.solver.rounding import Rounding, fine_rounding, rough_rounding
from xl_lsq.core.solver.solution import Figures, decimals_of, figures_of
from xl_lsq.core.solver.sweep import Step, sweep, whitener_of
from xl_lsq.core.terms import Term

_MOST_ERROR = 5e-13
_MOST_ERROR_IN_VARIANCES = 1e-11
# Between this and its inverse, no product or ratio of two sums of squares leaves the range of doubles.
_MOST_SQUARES = 1e130


@dataclass(frozen=True, eq=False)
class Attempt:
    """Arrays run over terms, then over groups if there are any. See `Solution` for the names."""

    is_trusted: Bools
    estimates: Floats
    variances: Floats
    spreads: Floats
    ssr: Floats
    explained: Floats
    centres: Floats
    centred_estimates: Floats
    slack: Floats
    steps: list[Step]


class QuickSolution:
    """See `Solution`."""

    typed = None

    def __init__(self, terms: Sequence[Term], solved: Attempt) -> None:
        self.terms, self._solved = terms, solved
        self.centred_estimates = decimals_of(solved.centred_estimates)
        self.variances, self.spreads = decimals_of(solved.variances), decimals_of(solved.spreads)
        self.ssr, self.explained = (
            Decimal.from_float(float(solved.ssr)),
            Decimal.from_float(float(solved.explained)),
        )
        self.centres, self.slack = solved.centres.tolist(), solved.slack.tolist()

    def estimate(self, at: int) -> Decimal:
        return Decimal.from_float(self._solved.estimates[at])

    def figures(self, df: int) -> Figures:
        return figures_of(
            self._solved.estimates, np.sqrt(self._solved.variances), float(self._solved.ssr), df
        )

    @property
    def whitener(self) -> Floats:
        return whitener_of(self._solved.steps)


@np.errstate(all="ignore")
def attempt(terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None) -> Attempt:
    """Terms are first powers. With two axes in the data, each row of them is a group of its own."""
    sums = rough_sums(terms, x, y, weights)
    solved = _Solved(terms, sums)
    correction, ssr = sums.table[:-1, -1], sums.table[-1, -1]
    rounding = rough_rounding(sums, correction, solved.norms, solved.inverse, y.shape[-1])
    first = solved.attempt(sums.guess, sums.centres, correction, ssr, rounding)
    if y.ndim == 2 or first.is_trusted or not solved.has_variances(rounding):
        return first

    centres, start = sums.centres, first.centred_estimates.copy()
    start[0] -= centres @ start
    peaks = np.abs(centres) + sums.peaks[:-1] / (1.0 if weights is None else weights.min() ** 0.5)
    if not (fine := fine_sums(terms, x, y, weights, start, peaks)):
        return first
    pulls = fine.products - centres * fine.products[0]
    step = solved.inverse @ pulls
    rounding = fine_rounding(fine, step, solved.norms, centres, rounding)
    return solved.attempt(fine.start, 0 * centres, step, fine.ssr - step @ pulls, rounding)


class _Solved:
    """The rough table, swept."""

    def __init__(self, terms: Sequence[Term], sums: RoughSums) -> None:
        table, self._centres = sums.table, sums.centres
        first = self._first = int(terms[0].column is None)
        self.norms = np.sqrt(diagonal(table))
        self._about_means = table[:-1, :-1] - first * table[0, :-1, None] * table[0, :-1] / table[0, 0]
        self._steps = sweep(table)
        self.inverse = -table[:-1, :-1]
        self._offsets = np.array([term.offset for term in terms]).reshape(-1, *[1] * (table.ndim - 2))

    def has_variances(self, rounding: Rounding) -> Bools:
        """Whether the inverse can be trusted."""
        inflation = (np.abs(self.inverse) * self.norms[:-1]).sum(axis=1) * self.norms[:-1]
        is_in_range = ((self.norms**2 > 1 / _MOST_SQUARES) & (self.norms**2 < _MOST_SQUARES)).all(axis=0)
        return is_in_range & (rounding.of_sums * inflation < _MOST_ERROR_IN_VARIANCES).all(axis=0)

    def attempt(self, start: Floats, origins: Floats, step: Floats, ssr: Any, rounding: Rounding) -> Attempt:
        """`start` is for the terms less `origins`, and `step` for the centred terms."""
        inverse, first = self.inverse, self._first
        estimates, variances = start + step, diagonal(inverse).copy()
        errors = rounding.in_estimates(inverse, variances)
        centred, slack = estimates.copy(), errors.copy()
        if first:
            moves = (self._centres - origins) * start
            centred[0] += moves.sum(axis=0)
            slack[0] += EPSILON * np.abs(moves).sum(axis=0)
            shares = -(self._centres + self._offsets)
            shares[0] = 1.0
            estimates[0], lost = self._intercept(start, origins, shares * step)
            sensitivity = (shares[:, None] * inverse).sum(axis=0)
            variances[0] = (shares * sensitivity).sum(axis=0)
            errors[0] = rounding.in_estimates(sensitivity[None], variances[:1])[0] + lost
        is_trusted = (
            (errors + EPSILON * np.abs(estimates) < _MOST_ERROR * np.abs(estimates)).all(axis=0)
            & (rounding.in_ssr() < _MOST_ERROR * ssr)
            & self.has_variances(rounding)
        )
        slopes, products = centred[first:], self._about_means[first:, first:]
        explained = (slopes[:, None] * products * slopes).sum(axis=(0, 1))
        spreads = diagonal(self._about_means)
        return Attempt(
            is_trusted,
            estimates,
            variances,
            spreads,
            ssr,
            explained,
            self._centres,
            centred,
            slack,
            self._steps,
        )

    def _intercept(self, start: Floats, origins: Floats, steps: Floats) -> tuple[Any, Any]:
        """With a bound on its rounding. It may be all that is left of large parts."""
        if start.ndim > 1:
            parts = -(origins + self._offsets) * start
            parts[0] = start[0]
            return parts.sum(axis=0) + steps.sum(axis=0), EPSILON * (np.abs(parts) / 2 + np.abs(steps)).sum(
                axis=0
            )
        places = -np.array([origins, self._offsets])
        places[0, 0] = 1.0
        parts = places * start
        total = sums_of(np.concatenate((*parts, *lost_in_product(places, start, parts), steps)))
        return total, EPSILON * np.abs(steps).sum()
