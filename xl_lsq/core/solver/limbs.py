"""Whole numbers of any size as rows of 18-bit limbs, so that BLAS multiplies them without rounding.

An array of limbs has one column for each number, lowest limb first. Every limb stays below 2^19 in
size, so 2^15 products add up exactly in a double.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from xl_lsq.core.arrays import Floats, Ints, Numbers, runs_of
from xl_lsq.core.solver.reading import MANTISSA_BITS, MOST_BITS_IN_A_DOUBLE, Reading

_BITS = 18
_BASE = 2.0**_BITS
_SHIFTS = (2.0 ** (-_BITS * np.arange(MOST_BITS_IN_A_DOUBLE // _BITS + 1)))[:, None]


def convert(values: Floats, reading: Reading, centre: float = 0.0) -> Floats:
    """The values less the centre, in the reading's units."""
    whole_numbers, places = reading.whole_numbers(np.concatenate((values, (centre,))) if centre else values)
    limbs = _split(whole_numbers, MANTISSA_BITS if reading.bits is None else reading.bits)
    if places is not None:
        limbs = multiply(
            limbs, _from_ints([reading.base**place for place in range(places.max() + 1)])[:, places]
        )
    return limbs[:, :-1] - limbs[:, -1:] if centre else limbs


def _count(bits: int) -> int:
    return max(1, -(-bits // _BITS))


def _split(whole_numbers: Floats, bits: int) -> Floats:
    if bits <= _BITS:
        return whole_numbers[None]
    limbs = np.trunc(whole_numbers * _SHIFTS[: _count(bits)])
    limbs[:-1] -= limbs[1:] * _BASE
    return limbs


def _from_ints(numbers: Sequence[int]) -> Floats:
    shifts = range(0, _BITS * _count(max(numbers).bit_length()), _BITS)
    return np.array([[number >> shift & (2**_BITS - 1) for number in numbers] for shift in shifts], float)


def multiply(left: Floats, right: Floats) -> Floats:
    if len(left) > len(right):
        left, right = right, left
    product = np.zeros((len(left) + len(right) + 1, left.shape[1]))
    for place, limb in enumerate(left):
        product[place : place + len(right)] += limb * right
    for _ in range(2):
        carry = np.rint(product[:-1] / _BASE)
        product[:-1] -= carry * _BASE
        product[1:] += carry
    while len(product) > 1 and not product[-1].any():
        product = product[:-1]
    return product


def dot_products(left: Sequence[Floats], right: Sequence[Floats]) -> Numbers:
    """The sum of products for each pair of one from `left` and one from `right`, as Python ints."""
    one, other = np.concatenate(left), np.concatenate(right)
    one_runs, other_runs = runs_of(one), runs_of(other)
    sums = (one_runs @ other_runs.mT).sum(axis=0) if len(one_runs) == len(other_runs) > 1 else one @ other.T
    return _join(_join(sums.astype(np.int64).astype(object), right).T, left).T


def _join(sums: Numbers, parts: Sequence[Floats]) -> Numbers:
    if sums.shape[1] == len(parts):
        return sums
    shifts, starts = _layout(tuple(map(len, parts)))
    return np.add.reduceat(sums << shifts, starts, axis=1)


@lru_cache(maxsize=64)
def _layout(sizes: tuple[int, ...]) -> tuple[Numbers, Ints]:
    """Each limb's place in bits, and where each number's limbs start."""
    shifts = np.array([_BITS * place for size in sizes for place in range(size)], object)
    return shifts, np.array([0, *accumulate(sizes[:-1])])
