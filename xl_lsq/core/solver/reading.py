"""The exact number that each double in a column stands for.

If 15 digits spell every value, the column was typed, and 0.1 means one tenth. Otherwise it was
calculated, and each double means itself. Either way the column is whole numbers times one unit.
"""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from xl_lsq.core.arrays import Floats, Ints

_TYPED_DIGITS = 15
_LARGEST_EXACT_POWER_OF_TEN = 22
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_LARGEST_EXACT_POWER_OF_TEN + 1)])
MANTISSA_BITS = 53
MOST_BITS_IN_A_DOUBLE = 990


class Reading(NamedTuple):
    """The unit is base ^ exponent. `bits` is the whole numbers' size, or None if doubles cannot hold them."""

    base: int
    exponent: int
    bits: int | None

    @property
    def is_typed(self) -> bool:
        return self.base == 10

    @property
    def rounding(self) -> float:
        """The relative error that a calculated column may carry when it is written this way."""
        if self.is_typed:
            return 0.0 if self.exponent == 0 and self.bits else 3e-15
        return 3e-16

    @property
    def scale(self) -> float:
        """How many units make 1, if there are `bits`."""
        return float(10**-self.exponent) if self.base == 10 else 2.0**-self.exponent

    def whole_numbers(self, values: Floats) -> tuple[Floats, Ints | None]:
        """The values in units: whole doubles and, if those cannot hold them, powers of the base."""
        if self.bits is not None:
            return (np.rint(values * self.scale) if self.exponent else values), None
        parts = _decimal_parts(values) if self.is_typed else _binary_parts(values)
        assert parts is not None
        mantissas, exponents = parts
        return mantissas, np.where(mantissas == 0, 0, exponents - self.exponent)


ZEROS_AND_ONES = Reading(10, 0, 1)


def to_decimal(value: float, is_typed: bool) -> Decimal:
    return Decimal(repr(value) if is_typed else value)


def read(values: Floats) -> Reading:
    sizes = np.abs(values)
    largest = float(sizes[sizes.argmax()])
    first = float(values[0])
    if largest < 2**MANTISSA_BITS and first.is_integer() and _are_equal(np.rint(values), values):
        return Reading(10, 0, int(largest).bit_length())
    if (
        could_be_typed(first)
        and could_be_typed(float(values[-1]))
        and (typed := _read_typed(values, largest))
    ):
        return typed
    smallest = float(sizes[sizes.argmin()]) or float(sizes[sizes > 0].min())
    last_place = math.frexp(smallest)[1] - MANTISSA_BITS
    exponent = min(0, last_place)
    bits = math.frexp(largest)[1] - exponent
    if max(bits, -exponent) > MOST_BITS_IN_A_DOUBLE or smallest > 2.0**MANTISSA_BITS:
        return Reading(2, last_place, None)
    return Reading(2, exponent, bits)


def _are_equal(left: Floats, right: Floats) -> bool:
    return not np.count_nonzero(left != right)


def could_be_typed(value: float) -> bool:
    return float(f"{value:.15g}") == value


def most_places(largest: float) -> int:
    """How many decimal places fit in 15 digits beside a value this large, and in an exact power of ten."""
    return min(_TYPED_DIGITS - 1 - math.floor(math.log10(largest)), _LARGEST_EXACT_POWER_OF_TEN)


def _read_typed(values: Floats, largest: float) -> Reading | None:
    if (most := most_places(largest)) > 0:
        # Money needs fewer limbs, so try a few places before all that fit.
        for places in (3, most) if most > 3 else (most,):
            scale = float(10**places)
            # Division rounds correctly, so equality proves that this decimal is the double's.
            if _are_equal(np.rint(values * scale) / scale, values):
                return Reading(10, -places, round(largest * scale).bit_length())
    parts = _decimal_parts(values)
    return Reading(10, int(parts[1][values != 0].min()), None) if parts else None


def _decimal_parts(values: Floats) -> tuple[Floats, Ints] | None:
    """Each value as a 15-digit whole number and a power of ten; None if some value has no such form."""
    with np.errstate(all="ignore"):
        places = _TYPED_DIGITS - 1 - np.floor(np.log10(np.abs(values)))
        places = np.clip(places, 0, _LARGEST_EXACT_POWER_OF_TEN).astype(np.intp)
        scales = _POWERS_OF_TEN[places]
        mantissas = np.rint(values * scales)
        unproven = (mantissas / scales != values) | (np.abs(mantissas) >= 1e15)
    exponents = -places
    for at in np.flatnonzero(unproven):
        text = f"{values[at]:.14e}"
        if float(text) != values[at]:
            return None
        digits, power = text.split("e")
        mantissas[at], exponents[at] = int(digits.replace(".", "")), int(power) - _TYPED_DIGITS + 1
    return mantissas, exponents


def _binary_parts(values: Floats) -> tuple[Floats, Ints]:
    fractions, exponents = np.frexp(values)
    return fractions * 2.0**MANTISSA_BITS, exponents.astype(np.intp) - MANTISSA_BITS
