"""The residuals of a near solution and their products with the terms, with five digits more than doubles.

A term that does nothing has an estimate near zero, and its twelve digits lie below the rounding of
`rough_sums`. Here each value is cut into a whole number of 19 bits, whose sums of products are exact, and a
remainder, which alone is rounded. The cost grows with the terms; the exact table's, with their square.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xl_lsq.core.arrays import EPSILON, Columns, Floats, aligned_zeros, blocks, magnitude, thinned
from xl_lsq.core.solver.reading import could_be_typed, most_places
from xl_lsq.core.terms import Term

# Two such numbers and the 2^15 rows of a block fill a double.
_BITS = 19
_WHOLE = 2.0**_BITS
# A calculated column is whole numbers of a unit this many bits below its peak, but for freak values.
_BITS_OF_CALCULATED = 200


@dataclass(frozen=True, eq=False)
class FineSums:
    """Arrays run over the terms, which are not centred."""

    # The estimates whose residuals these are: those that were given, shortened.
    start: Floats
    products: Floats
    errors_in_products: Floats
    ssr: float
    # Bounds the length of the weighted residuals' errors.
    error_in_rows: float


class _Cutter:
    """Brings some columns to 19 bits before the point. Typed values mean their decimals, as in `reading`."""

    def __init__(self, samples: Sequence[Floats], peaks: Floats) -> None:
        """`samples` are a few values of each column, and `peaks` bound all of them."""
        are_typed = [all(map(could_be_typed, sample.tolist())) for sample in samples]
        self._has_typed = any(are_typed)
        to_whole = np.ldexp(1.0, _BITS_OF_CALCULATED - np.frexp(peaks)[1])
        for at in np.flatnonzero(are_typed):
            to_whole[at] = float(10 ** most_places(peaks[at])) if peaks[at] < 1e15 else np.nan
        shortening = np.ldexp(1.0, _BITS - np.frexp(peaks * to_whole)[1])
        self._to_whole, self._shortening = to_whole[:, None], shortening[:, None]
        self.scales = to_whole * shortening

    def cut(self, values: Floats, wholes: Floats) -> bool:
        """Fills `wholes`, and leaves the remainders in `values`. False if a column is not as it seemed."""
        if self._has_typed:
            np.rint(np.multiply(values, self._to_whole, out=wholes), out=wholes)
            if not np.array_equal(wholes / self._to_whole, values):
                return False
            np.multiply(wholes, self._shortening, out=values)
        else:
            values *= self.scales[:, None]
        values -= np.rint(values, out=wholes)
        return True


def fine_sums(
    terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None, start: Floats, peaks: Floats
) -> FineSums | None:
    """`peaks` bound the terms' values. None if the data cannot be cut this way."""
    size, few = len(terms), thinned(len(y), 16)
    others = [y] if weights is None else [y, weights]
    # An indicator's values are the same, typed or calculated.
    samples = [np.array([math.pi]) if term.is_indicator else term.values(x, few) for term in terms]
    highest = [1.0 if term.is_indicator else peak * (1 + 1e-9) for term, peak in zip(terms, peaks)]
    highest += [np.abs(one).max() for one in others]
    cutter = _Cutter([*samples, *(one[few] for one in others)], np.array(highest))
    scales, y_scale = cutter.scales[:size], cutter.scales[size]
    weight_unit = 1.0 if weights is None else _WHOLE / cutter.scales[-1]

    # The residual is these shares of the terms and y. On this grid, no sum of their wholes is rounded.
    shares = np.append(-start * y_scale / scales, 1.0)
    reach = np.abs(shares).sum()
    grid = np.ldexp(1.0, np.frexp(reach * _WHOLE)[1] - 52)
    if not (grid <= 1 and np.isfinite(reach) and np.isfinite(cutter.scales).all()):
        return None
    shares = np.rint(shares / grid) * grid

    parts, squares, roughness, last_count = [], [], 0.0, 0
    for rows in blocks(len(y), 2 * size + 4):
        if (count := rows.stop - rows.start) != last_count:
            rests, wholes = (aligned_zeros(size + len(others), count) for _ in range(2))
            last_count = count
        for row, term in zip(rests, terms):
            row[:] = term.values(x, rows)
        rests[size:] = [one[rows] for one in others]
        if not cutter.cut(rests, wholes):
            return None
        exact, rounded = shares @ wholes[: size + 1], shares @ rests[: size + 1]
        residuals = exact + rounded
        unit = 2 * magnitude(residuals) / _WHOLE
        whole = np.rint(residuals / unit)
        rest = (exact - whole * unit + rounded) / unit
        if weights is not None:
            rest = (rest * (wholes[-1] + rests[-1]) + whole * rests[-1]) / _WHOLE
            product = whole * wholes[-1] / _WHOLE
            whole = np.rint(product)
            rest += product - whole
        parts += [*np.array([whole, rest]) @ wholes[:size].T * unit, rests[:size] @ (whole + rest) * unit]
        squares.append(float(np.sum(residuals**2 if weights is None else residuals**2 * weights[rows])))
        roughness += count * unit
    in_products = weight_unit / y_scale / scales
    total_weight = len(y) if weights is None else weights.sum()
    return FineSums(
        -shares[:-1] * scales / y_scale,
        np.array([math.fsum(column) for column in np.array(parts).T.tolist()]) * in_products,
        16 * EPSILON * _WHOLE * roughness * in_products,
        sum(squares) / y_scale / y_scale,
        2 * EPSILON * reach / y_scale * total_weight**0.5,
    )
