"""The exact number that each double in a column stands for.

If 15 digits spell every value, the column was typed, and 0.1 means one tenth. Otherwise it was
calculated, and each double means itself. Either way the column is whole numbers times one unit.
"""

import math
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from xl_lsq.core.arrays import Floats, Ints
from xl_lsq.core.solver.pairs import lost_in_product
from xl_lsq.core.solver.sweep import WIDE

_TYPED_DIGITS = 15
_LARGEST_EXACT_POWER_OF_TEN = 22
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_LARGEST_EXACT_POWER_OF_TEN + 1)])
# From each of these up, 15 digits have one decimal place fewer.
_DECADES = np.array([float(f"1e{_TYPED_DIGITS - places}") for places in range(len(_POWERS_OF_TEN), -1, -1)])
# Zero, then what is too small for an exact power of ten to scale, each decade, and what is too large.
_BOUNDS = np.append(5e-324, _DECADES)
_SCALES = np.array([1.0, np.nan, *_POWERS_OF_TEN[::-1], np.nan])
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

    @property
    def unit(self) -> Decimal:
        return exact_power(self.base, self.exponent)

    def whole_numbers(self, values: Floats) -> tuple[Floats, Ints | None]:
        """The values in units: whole doubles and, if those cannot hold them, powers of the base."""
        if self.bits is not None:
            return (np.rint(values * self.scale) if self.exponent else values), None
        parts = _decimal_parts(values) if self.is_typed else _binary_parts(values)
        assert parts is not None
        mantissas, exponents = parts
        return mantissas, np.where(mantissas == 0, 0, exponents - self.exponent)


ZEROS_AND_ONES = Reading(10, 0, 1)


@lru_cache(maxsize=1024)
def exact_power(base: int, exponent: int) -> Decimal:
    """Exactly: 2^-n is 5^n / 10^n."""
    if base == 10:
        return Decimal((0, (1,), exponent))
    if exponent >= 0:
        return Decimal(2**exponent)
    return Decimal((0, Decimal(5**-exponent).as_tuple().digits, exponent))


def to_decimal(value: float, is_typed: bool) -> Decimal:
    return Decimal(repr(value)) if is_typed else Decimal.from_float(value)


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


def _fifteen_digits(values: Floats) -> tuple[Floats, Floats]:
    """The nearest whole numbers of 15 digits, and the exact powers of ten that scaled them, or NaN."""
    scales = _SCALES.take(_BOUNDS.searchsorted(np.abs(values), "right"))
    return np.rint(values * scales), scales


def _decimal_parts(values: Floats) -> tuple[Floats, Ints] | None:
    """Each value as a 15-digit whole number and a power of ten; None if some value has no such form."""
    mantissas, scales = _fifteen_digits(values)
    exponents = -_POWERS_OF_TEN.searchsorted(scales)
    for at in np.flatnonzero(mantissas / scales != values):
        text = f"{values[at]:.14e}"
        if float(text) != values[at]:
            return None
        digits, power = text.split("e")
        mantissas[at], exponents[at] = int(digits.replace(".", "")), int(power) - _TYPED_DIGITS + 1
    return mantissas, exponents


def typed_remainders(table: Floats) -> tuple[Floats, list[bool]]:
    """What each value lacks of the number that it stands for, and whether each line was typed."""
    mantissas, scales = _fifteen_digits(table)
    are_typed = (mantissas / scales == table).all(axis=1)
    typed = are_typed.tolist()
    # Often only the first line is typed, and it is the intercept's.
    if any(typed[1:]) or (typed[0] and not _are_equal(np.rint(table[0]), table[0])):
        scaled = table * scales
        remainders = (
            (mantissas - scaled - lost_in_product(table, scales, scaled)) / scales * are_typed[:, None]
        )
    else:
        remainders = np.zeros(table.shape)
    if math.isnan(np.vdot(scales, scales)):
        for line in np.flatnonzero(np.isnan(scales).any(axis=1)):
            reading, values = read(table[line]), table[line].tolist()
            typed[line] = reading.is_typed
            remainders[line] = (
                [WIDE.subtract(to_decimal(value, True), Decimal.from_float(value)) for value in values]
                if reading.is_typed
                else 0.0
            )
    return remainders, typed


def _binary_parts(values: Floats) -> tuple[Floats, Ints]:
    fractions, exponents = np.frexp(values)
    return fractions * 2.0**MANTISSA_BITS, exponents.astype(np.intp) - MANTISSA_BITS
