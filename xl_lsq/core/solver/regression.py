"""A solved linear problem, evaluated at any rows without losing the digits that the solve kept.

Each row is worked out in doubles beside a bound on its error. The few rows whose bound is too large
are worked out again in decimals, from the exact solution.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from functools import cached_property, partial
from operator import mul
from typing import Any

import numpy as np

from xl_lsq.core.arrays import EPSILON, Columns, Floats, Numbers, blocks
from xl_lsq.core.solver.exact import ExactSolution
from xl_lsq.core.solver.paired import solve_in_pairs
from xl_lsq.core.solver.paired_solution import PairedSolution
from xl_lsq.core.solver.quick import QuickSolution, attempt
from xl_lsq.core.solver.reading import to_decimal
from xl_lsq.core.solver.solution import Solution
from xl_lsq.core.solver.sweep import WIDE
from xl_lsq.core.terms import Term

# Up to these sizes, a solve in pairs or an exact one costs about what one in doubles does.
_MOST_VALUES_ROUNDED_CORRECTLY = 12_000
_MOST_ROWS_IN_PAIRS, _MOST_TERMS_SOLVED_EXACTLY = 500, 8
# With fewer terms, the exact solve is the quicker.
_LEAST_TERMS_IN_PAIRS = 4
# So few values are all worked out in decimals, and come out correctly rounded.
_MOST_VALUES_IN_DECIMALS = 200


class Regression:
    def __init__(self, terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None) -> None:
        self.terms, self.x, self.y, self.weights = terms, x, y, weights
        self.solution = self._solve()

    def _solve(self) -> Solution:
        problem, size = (self.terms, self.x, self.y, self.weights), len(self.terms)
        is_small = size * len(self.y) <= _MOST_VALUES_ROUNDED_CORRECTLY
        if is_small and size >= _LEAST_TERMS_IN_PAIRS and len(self.y) <= _MOST_ROWS_IN_PAIRS:
            return solve_in_pairs(*problem) or self.exact
        if (is_small and size <= _MOST_TERMS_SOLVED_EXACTLY) or any(term.power > 1 for term in self.terms):
            return self.exact
        quick = attempt(*problem)
        return QuickSolution(self.terms, quick) if quick.is_trusted else self.exact

    @cached_property
    def exact(self) -> ExactSolution:
        return ExactSolution(self.terms, self.x, self.y, self.weights)

    @property
    def precise(self) -> ExactSolution | PairedSolution:
        """A solution with more digits than doubles have."""
        return self.solution if isinstance(self.solution, PairedSolution) else self.exact

    @cached_property
    def whitener(self) -> Floats:
        """The matrix that turns the centred terms into uncorrelated ones of unit length."""
        return self.solution.whitener.astype(float)

    def predict(self, x: Columns) -> Floats:
        return self._combine(x, None)

    def misses(self, x: Columns, y: Floats) -> Floats:
        return self._combine(x, y)

    @cached_property
    def residuals(self) -> Floats:
        return self.misses(self.x, self.y) if self.solution.ssr else np.zeros(len(self.y))

    def variance(self, x: Columns) -> Floats:
        """The variance of the fitted value at each row, were the residual variance 1."""
        lengths = np.abs(self.whitener).sum(axis=0)

        def in_doubles(rows: slice) -> tuple[Floats, Any]:
            columns, blur = self.centred_terms(x, rows)
            variances = ((self.whitener @ columns) ** 2).sum(axis=0)
            return variances, EPSILON * (lengths @ blur) <= 2e-10 * np.sqrt(variances)

        def in_decimals(rows: Any) -> Numbers:
            with localcontext(self.exact.context):
                return ((self.exact.whitener @ np.array(_decimal_terms(self.exact, x, rows))) ** 2).sum(
                    axis=0
                )

        return self._evaluate(len(x[0]), in_doubles, in_decimals)

    def centred_terms(self, x: Columns, rows: Any) -> tuple[Floats, Floats]:
        """The centred terms in doubles, and the sizes to which their errors are relative."""
        solution = self.solution
        columns, blurs, source = [], [], None
        for at, (term, centre) in enumerate(zip(solution.terms, solution.centres)):
            if term.power == 1 or term.column != source:
                values, source, power = term.values(x, rows), term.column, 1
                column = centred = values - centre
                blur = np.abs(centred)
                if not term.is_indicator and (solution.typed is None or solution.typed[at]):
                    blur += _distance_from_typed(values) + _distance_from_typed(np.array(centre))
                first_blur = blur
            # A power below this one may have been left out.
            while power < term.power:
                power += 1
                blur = power * np.abs(column) * first_blur
                column = column * centred
            columns.append(column)
            blurs.append(blur)
        return np.array(columns), np.array(blurs)

    @cached_property
    def _estimates(self) -> Floats:
        return np.array(self.solution.centred_estimates, float)

    def _combine(self, x: Columns, y: Floats | None) -> Floats:
        """Fitted values or, given y, residuals."""
        solution = self.solution
        if solution.typed is not None and len(x[0]) * len(solution.terms) <= _MOST_VALUES_IN_DECIMALS:
            return np.array(self._combine_decimals(x, y, slice(None)), float)
        total_weight = len(self.y) if self.weights is None else self.weights.sum()
        scatter = float(WIDE.sqrt(solution.ssr)) / total_weight**0.5

        def in_doubles(rows: slice) -> tuple[Floats, Any]:
            columns, blur = self.centred_terms(x, rows)
            fitted = self._estimates @ columns
            errors = (EPSILON * np.abs(self._estimates) + solution.slack) @ blur
            if y is None:
                return fitted, errors <= 5e-13 * np.abs(fitted)
            return y[rows] - fitted, errors + EPSILON * np.abs(y[rows]) <= 1e-10 * scatter

        return self._evaluate(len(x[0]), in_doubles, partial(self._combine_decimals, x, y))

    def _combine_decimals(self, x: Columns, y: Floats | None, rows: Any) -> list[Any]:
        totals = _combined(self.precise, x, y, rows)
        if doubtful := [at for at, total in enumerate(totals) if total is None]:
            for at, total in zip(doubtful, _combined(self.exact, x, y, np.arange(len(x[0]))[rows][doubtful])):
                totals[at] = total
        return totals

    def _evaluate(
        self,
        count: int,
        in_doubles: Callable[[slice], tuple[Floats, Any]],
        in_decimals: Callable[[Any], Any],
    ) -> Floats:
        results = np.empty(count)
        for rows in blocks(count, 2 * len(self.terms)):
            with np.errstate(all="ignore"):
                results[rows], is_sure = in_doubles(rows)
            doubtful = rows.start + np.flatnonzero(~(is_sure & np.isfinite(results[rows])))
            if len(doubtful):
                results[doubtful] = in_decimals(doubtful)
        return results


def _distance_from_typed(values: Floats) -> Floats:
    """In units of EPSILON. A whole number of ordinary size is its own double."""
    sizes = np.abs(values) / 2
    return sizes * ((np.rint(values) != values) | (sizes > 2.0**52))


def _combined(solution: ExactSolution | PairedSolution, x: Columns, y: Floats | None, rows: Any) -> list[Any]:
    """None for a row at which the solution has too few digits to round correctly."""
    totals: list[Any] = []
    with localcontext(solution.context):
        estimates: list[Any] = solution.centred_estimates
        slack = list(map(Decimal, solution.slack)) if any(solution.slack) else []
        columns = _decimal_terms(solution, x, rows)
        if y is not None:
            estimates = [*(-estimate for estimate in estimates), 1]
            columns.append([to_decimal(value, solution.typed[-1]) for value in y[rows].tolist()])
        for row in zip(*columns):
            parts = list(map(mul, estimates, row))
            total, largest = sum(parts, Decimal(0)), max(parts)
            if slack:
                error = sum(map(mul, slack, map(abs, row)))
                totals.append(total if float(total - error) == float(total + error) else None)
            else:
                # What is left when all but the last digits cancel is zero.
                cancelled = largest.adjusted() - total.adjusted() if largest > 0 else 0
                totals.append(0 if cancelled > solution.context.prec // 2 else total)
    return totals


def _decimal_terms(solution: ExactSolution | PairedSolution, x: Columns, rows: Any) -> list[list[Decimal]]:
    columns: list[list[Decimal]] = []
    source = None
    for term, centre, is_typed in zip(solution.terms, solution.centres, solution.typed):
        if term.power == 1 or term.column != source:
            origin, source, power = to_decimal(centre, is_typed), term.column, 1
            column = centred = [
                to_decimal(value, is_typed) - origin for value in term.values(x, rows).tolist()
            ]
        while power < term.power:
            column, power = list(map(mul, column, centred)), power + 1
        columns.append(column)
    return columns
