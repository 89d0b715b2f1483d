"""Arithmetic on pairs of doubles, whose sum holds about twice the digits of one.

Whatever is subtracted or multiplied here without a correction is exact, so the order of operations matters.
"""

import numpy as np

from xl_lsq.core.arrays import Floats

# A double, and what must be added to it.
Pair = tuple[Floats, Floats]


def halves(values: Floats) -> Pair:
    """Each has 26 bits, so that products of halves are exact (Veltkamp)."""
    large = values * (2.0**27 + 1)
    head = large - (large - values)
    return head, values - head


def lost_in_product(left: Floats, right: Floats, product: Floats) -> Floats:
    """What rounding took from left × right (Dekker)."""
    (left_head, left_tail), (right_head, right_tail) = halves(left), halves(right)
    lost = left_head * right_head - product
    lost += left_head * right_tail
    lost += left_tail * right_head
    lost += left_tail * right_tail
    return lost


def subtract(left: Pair, right: Pair) -> Pair:
    """The second double of the result is below the last bit of the first (Knuth)."""
    rough = left[0] - right[0]
    taken = left[0] - rough
    lost = (left[0] - (rough + taken)) + (taken - right[0]) + (left[1] - right[1])
    high = rough + lost
    return high, lost - (high - rough)


def powers(base: Pair, highest: int) -> Pair:
    """Along a new first axis, from the first power up. The relative errors of the products add up."""
    high, low = base
    highs = np.multiply.accumulate(high[None].repeat(highest, axis=0))
    lost = low[None].repeat(highest, axis=0)
    lost[1:] *= highs[:-1]
    lost[1:] += lost_in_product(highs[:-1], high, highs[1:])
    return highs, np.add.accumulate(lost / (highs + (highs == 0))) * highs


def cut(values: Floats, anchor: Floats | float) -> Pair:
    """The values rounded to the last bit of a far larger number, and the rest."""
    head = (values + anchor) - anchor
    return head, values - head


def matrix_product(left: Floats, row_sums: Floats, right: Pair, column_peaks: Floats) -> Pair:
    """With k columns on the left, up to 120: to (k + 8) 2^-99 of a row's sum of sizes times a column's peak.

    Both are cut into slices so short that BLAS multiplies the leading ones without rounding (Ozaki).
    """
    left_anchor, right_anchor = row_sums[:, None] * 2.0**29, column_peaks * 2.0**30
    left_1, left_rest = cut(left, left_anchor)
    left_2, left_3 = cut(left_rest, left_anchor * 2.0**-23)
    right_1, right_rest = cut(right[0], right_anchor)
    right_2, right_3 = cut(right_rest, right_anchor * 2.0**-23)
    first, second = left_1.dot(right_1), left_1.dot(right_2) + left_2.dot(right_1)
    third = left.dot(right_3 + right[1]) + left_rest.dot(right_2) + left_3.dot(right_1)
    high = first + second
    return high, (first - high) + second + third


def square_roots(values: Pair) -> Pair:
    """As 26 bits and the rest, which together hold 79."""
    roots = np.sqrt(values[0])
    head = halves(roots)[0]
    return head, (values[0] - head * head + values[1]) / (roots + head)


def cross_products(rows: Pair, factors: Pair | None) -> Pair:
    """To about 2^-79, of rows that are no longer than 1 once each column has its factor, from `square_roots`.

    The products of their first 26 bits then add up without rounding.
    """
    high, low = rows
    if factors:
        head, tail = halves(high)
        high, low = head * factors[0], (tail + low) * np.add(*factors) + head * factors[1]
    head, tail = cut(high, 1.5 * 2.0**26)
    tail += low
    mixed = (head + tail / 2).dot(tail.T)
    return head.dot(head.T), mixed + mixed.T


def sums_of(values: Floats) -> Floats:
    """Down each column, with one rounding however the values cancel."""
    heads, tails = cut(values, 4 * np.abs(values).sum(axis=0))
    return heads.sum(axis=0) + tails.sum(axis=0)
