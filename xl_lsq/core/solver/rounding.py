"""First-order estimates of what rounding did to a solve in doubles."""

from typing import Any, NamedTuple

import numpy as np

from xl_lsq.core.arrays import EPSILON, ROWS_IN_A_RUN, Floats
from xl_lsq.core.solver.fine_sums import FineSums
from xl_lsq.core.solver.rough_sums import RoughSums, Runs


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


def rough_rounding(
    sums: RoughSums, correction: Floats, norms: Floats, inverse: Floats, count: int
) -> Rounding:
    """This counts a typed decimal's distance from its double."""
    runs, residual_norm = sums.runs, norms[-1]
    # Arithmetic rounds in proportion to the guess, and typed data in proportion to the answer.
    slopes = np.maximum(np.abs(sums.guess), np.abs(sums.guess + correction))
    sizes = norms[:-1] + np.abs(sums.centres) * norms[0]
    y_size = np.sqrt(((slopes * sizes) ** 2).sum(axis=0)) + residual_norm
    moves = (norms[:-1] * correction) ** 2
    reach = np.sqrt(moves.sum(axis=0))
    if runs is None:
        # In a short table, all of a column's rounding may line up with one direction.
        of_sums: Any = EPSILON * count**0.5
        of_rows = EPSILON * ((slopes * sizes).sum(axis=0) + y_size / 2)
        of_equations = norms[:-1] * of_sums * reach + EPSILON * (2 * norms[:-1] + sizes) * residual_norm
        return Rounding(of_rows, of_equations, of_sums, reach, residual_norm)

    # In a long one it averages out, but for that of repeated values and of wild rows. For what averages out,
    # the factors below allow about seven standard deviations.
    repetition, by_chance = runs.repetition, count**-0.5
    wildness = np.sqrt(np.maximum(0.0, sums.peaks**2 - 1.5 * ROWS_IN_A_RUN / count * norms**2))
    exposures = repetition[:-1] * sizes + wildness[:-1] + np.abs(sums.centres) * wildness[0]
    fitted_norm = np.sqrt(((slopes * norms[:-1]) ** 2).sum())
    of_rows = EPSILON * (
        slopes @ exposures
        + (repetition[-1] + 3 * by_chance) * y_size
        + (2 * len(slopes)) ** 0.5 * by_chance * fitted_norm
        + wildness[-1]
    )
    of_sums = EPSILON * (7 + len(slopes) ** 0.5 / 2 + 64 * repetition.min() + 32 * repetition[:-1].max())
    # Once one wild row is in a sum, all that is added after it is rounded to that row's size.
    of_sums += 20 * EPSILON * ((sums.peaks / norms) ** 2).max()
    # Equal weights round alike, too.
    of_products = 8 * repetition[-1] + 12 * by_chance + runs.is_weighted / 2
    of_equations = norms[:-1] * of_sums * np.sqrt(_overlaps(runs, norms[:-1], inverse) @ moves) + EPSILON * (
        12 * runs.sizes[-1, :-1]
        + (of_products * norms[:-1] + exposures + 3 * by_chance * sizes) * residual_norm
    )
    return Rounding(of_rows, of_equations, of_sums, reach, residual_norm)


def _overlaps(runs: Runs, norms: Floats, inverse: Floats) -> Floats:
    """The square of how large each cross-product gets as it is summed or swept, for terms of unit length."""
    summed = runs.number * (runs.sizes[:-1, :-1] / norms[:, None] / norms) ** 2
    explained = np.abs(1 - 1 / (inverse.diagonal() * norms**2))
    return np.clip(summed + explained[:, None] * explained, 1 / ROWS_IN_A_RUN, 1.0)


def fine_rounding(sums: FineSums, step: Floats, norms: Floats, centres: Floats, rough: Rounding) -> Rounding:
    """The step still comes from the rough table, in which a typed decimal was its double."""
    of_sums = rough.of_sums + EPSILON * (np.abs(centres) * norms[0] / norms[:-1]).max()
    reach = np.sqrt(((norms[:-1] * step) ** 2).sum())
    errors = sums.errors_in_products + EPSILON * np.abs(sums.products)
    of_equations = errors + np.abs(centres) * errors[0] + norms[:-1] * of_sums * reach
    return Rounding(sums.error_in_rows, of_equations, of_sums, reach, sums.ssr**0.5)
