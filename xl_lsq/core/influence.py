"""How each row stands against the fit to all the others."""

from typing import NamedTuple

import numpy as np

from xl_lsq.core.arrays import Floats
from xl_lsq.core.estimate import Estimate
from xl_lsq.core.solver.sweep import WIDE

# A row this close to a leverage of 1 settles part of the fit alone, and its residual says nothing.
FULL_LEVERAGE = 1 - 1e-10
# The formulas take a row's share from a whole. Where less than this is left, the others are fitted again.
_LEAST_REMAINDER = 1e-4
_MOST_REFITS, _MOST_TERMS_REFITTED = 8, 25


class Influence(NamedTuple):
    held_out_residuals: Floats
    studentised: Floats
    cooks_distance: Floats


@np.errstate(all="ignore")
def influence(estimate: Estimate, weights: Floats | None, leverage: Floats, std_error: float) -> Influence:
    df, roots = len(leverage) - estimate.rank, np.ones(len(leverage)) if weights is None else np.sqrt(weights)
    freedom = np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
    held_out = estimate.residuals / freedom
    standardised = estimate.residuals * roots / std_error / np.sqrt(freedom)
    others = df - standardised**2
    studentised = standardised * np.sqrt((df - 1) / np.where(others > 1e-13 * df, others, 0.0))

    delicate = np.flatnonzero((leverage > 1 - _LEAST_REMAINDER) | (others < _LEAST_REMAINDER * df))
    can_refit = df > 1 and estimate.ssr and estimate.rank <= _MOST_TERMS_REFITTED
    for index in delicate[:_MOST_REFITS].tolist() if can_refit else ():
        if row := estimate.held_out(index):
            freedom[index], held_out[index] = 1 / (1 + row.variance * roots[index] ** 2), row.miss
            miss = row.miss * roots[index] * np.sqrt(freedom[index])
            standardised[index] = miss / std_error
            studentised[index] = miss / float(WIDE.sqrt(WIDE.divide(row.ssr, df - 1)))
    return Influence(held_out, studentised, standardised**2 * leverage / freedom / estimate.rank)
