"""First-order estimates of what rounding did to a solve in doubles."""

from typing import Any, NamedTuple

import numpy as np

from xl_lsq.core.arrays import EPSILON, Floats
from xl_lsq.core.solver.fine_sums import FineSums
from xl_lsq.core.solver.rough_sums import RoughSums


class Rounding(NamedTuple):
    # In the weighted residuals, as a length.
    of_rows: Any
    # In each normal equation.
    of_equations: Floats
    # In a cross-product, relatively.
    of_sums: Any
    # How far the step moves the fitted values.
    reach: Any
    residual_norm: Any

    def in_estimates(self, sensitivity: Floats, variances: Floats) -> Floats:
        spread = np.sqrt(((sensitivity * self.of_equations) ** 2).sum(axis=1))
        return spread + self.of_rows * np.sqrt(variances)

    def in_ssr(self) -> Floats:
        return 2 * self.of_rows * self.residual_norm + self.of_sums * (self.reach + self.residual_norm) ** 2


def rough_rounding(sums: RoughSums, correction: Floats, norms: Floats, count: int) -> Rounding:
    """This counts a typed decimal's distance from its double."""
    guess, centres, peaks, repetition = sums.guess, sums.centres, sums.peaks, sums.repetition
    sizes = norms[:-1] + np.abs(centres) * norms[0]
    residual_norm = norms[-1]
    reach = np.sqrt(((norms[:-1] * correction) ** 2).sum(axis=0))
    # How much of each column's rounding can line up with any one direction.
    if repetition is None:
        exposures, y_repetition, of_residual_sums = sizes, 0.5, 2 * EPSILON
        of_sums: Any = EPSILON * count**0.5
    else:
        exposures = repetition[:-1] * sizes + 0.6 * (peaks[:-1] + np.abs(centres) * peaks[0])
        y_repetition = repetition[-1]
        of_residual_sums = 8 * EPSILON * (y_repetition + 16 / count**0.5)
        of_sums = EPSILON * (4 + 64 * repetition.min(axis=0) + 32 * repetition[:-1].max(axis=0))
        # Once one wild row is in a sum, all that is added after it is rounded to that row's size.
        of_sums += 20 * EPSILON * ((peaks / norms) ** 2).max()
    y_size = np.sqrt(((guess * sizes) ** 2).sum(axis=0)) + residual_norm
    of_rows = EPSILON * ((np.abs(guess) * exposures).sum(axis=0) + y_repetition * y_size)
    of_equations = (
        norms[:-1] * (of_sums * reach + of_residual_sums * residual_norm)
        + EPSILON * exposures * residual_norm
    )
    return Rounding(of_rows, of_equations, of_sums, reach, residual_norm)


def fine_rounding(sums: FineSums, step: Floats, norms: Floats, centres: Floats, rough: Rounding) -> Rounding:
    """The step still comes from the rough table, in which a typed decimal was its double."""
    of_sums = rough.of_sums + EPSILON * (np.abs(centres) * norms[0] / norms[:-1]).max()
    reach = np.sqrt(((norms[:-1] * step) ** 2).sum())
    errors = sums.errors_in_products + EPSILON * np.abs(sums.products)
    of_equations = errors + np.abs(centres) * errors[0] + norms[:-1] * of_sums * reach
    return Rounding(sums.error_in_rows, of_equations, of_sums, reach, sums.ssr**0.5)
