"""Least squares of a short table in pairs of doubles, kept only if its estimates are correctly rounded.

A QR factorisation in doubles gives a matrix that makes the terms and y nearly orthonormal. Applied in pairs,
it leaves normal equations within a hair of the identity, which a short series solves. The number of numpy
calls does not depend on the number of terms.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from xl_lsq.core.arrays import EPSILON, Columns, Floats, largest
from xl_lsq.core.solver import pairs
from xl_lsq.core.solver.paired_solution import PairedSolution
from xl_lsq.core.solver.paired_table import paired_table
from xl_lsq.core.terms import Term

# Between this and its inverse, no product that matters leaves the range of doubles.
_LARGEST = 1e90
# Relative errors: of the table and its whitening, of a share with its binomial factor, and of the whitened
# cross-products for each row. Against exact solves, no estimate's error reached a fifth of their bound.
_IN_VALUES, _IN_SHARES, _IN_SUMS = 2.0**-99, 2.0**-76, 2.0**-77
_MOST_EXCESS = 2.0**-20
# Past this, what sets a term apart may be the data's own rounding, which `exact` judges.
_MOST_MAGNIFICATION = 2.0**38


@np.errstate(all="ignore")
def solve_in_pairs(
    terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None
) -> PairedSolution | None:
    """None if a figure is too near zero, or a term too like the others, for pairs to vouch for it."""
    count, size = len(y), len(terms)
    if count <= size:
        return None
    table = paired_table(terms, x, y, weights)
    (high, low), roots = table.values, table.root_weights
    peaks = np.abs(high[:, :count]).max(axis=1)
    total_weight = count if weights is None else float(weights.sum())
    if not (min(sizes := [*peaks.tolist(), total_weight]) > 1 / _LARGEST and sum(sizes) < _LARGEST):
        return None
    # Powers of two, which round nothing.
    scales = np.frexp(peaks)[0] / peaks
    high, low = high * scales[:, None], low * scales[:, None]
    whitener = _rough_whitener(high[:, :count] * np.add(*roots) if roots else high[:, :count])
    if whitener is None:
        return None

    row_sums, column_peaks = np.abs(whitener).sum(axis=1), np.abs(high).max(axis=0)
    whitened, rest = pairs.matrix_product(whitener, row_sums, (high, low), column_peaks)
    products, excess = pairs.cross_products((whitened[:, :count], rest[:, :count]), roots)
    squares, rest_of_squares = float(products[-1, -1]), float(excess[-1, -1])
    excess += products - _identity(size + 1)
    pull, excess = excess[-1, :-1], excess[:-1, :-1]
    # The inverse of the normal equations, less the identity.
    series = excess.dot(excess) - excess
    step = pull + series.dot(pull)

    directions = whitened[:-1, count:] + rest[:-1, count:]
    variances = np.vecdot(directions.T, (directions + series.dot(directions)).T)
    estimates, corrections = -whitened[-1, count:], step.dot(directions) - rest[-1, count:]

    distance = math.sqrt(np.vdot(excess, excess) + pull.dot(pull))
    remoteness, most_row_sum = 1 + largest(table.distances * scales), largest(row_sums)
    in_values = _IN_VALUES * (8 + size + remoteness) * most_row_sum
    in_step = in_values * total_weight**0.5 + _IN_SUMS * count**0.5 + distance * (4 * EPSILON + distance**2)
    errors = np.sqrt(variances) * (in_step * size**0.5) + column_peaks[count:] * in_values
    if table.has_powers:
        errors += _IN_SHARES * np.abs(whitener[-1]).dot(np.abs(high[:, count:]))
    is_sound = distance < _MOST_EXCESS and most_row_sum * total_weight**0.5 * remoteness < _MOST_MAGNIFICATION
    if not is_sound or np.count_nonzero(
        estimates + (corrections - errors) != estimates + (corrections + errors)
    ):
        return None

    unit = 1 / float(whitener[-1, -1] * scales[-1])
    ssr = squares * unit * unit, (rest_of_squares - float(step.dot(pull))) * unit * unit
    in_units = estimates * unit, corrections * unit
    return PairedSolution(
        terms, table, in_units, ssr, variances, whitener * scales, unit, excess, step, in_step
    )


def _rough_whitener(rows: Floats) -> Floats | None:
    """Lower triangular, with a power of two in its last place."""
    size = len(rows)
    triangle = np.linalg.qr(rows.T, "raw")[0][:, :size].T * _upper(size)
    triangle[-1, -1] = 2.0 ** math.frexp(triangle[-1, -1])[1]
    try:
        return np.linalg.inv(triangle).T
    except np.linalg.LinAlgError:
        return None


@lru_cache(maxsize=64)
def _identity(size: int) -> Floats:
    return np.eye(size)


@lru_cache(maxsize=64)
def _upper(size: int) -> Floats:
    return np.tri(size).T
