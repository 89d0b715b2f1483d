"""Number formats that show enough digits, and no more. The cells keep them all."""

import math

import numpy as np

from xl_lsq.core.arrays import Floats, thinned
from xl_lsq.files import look

_MOST_PLACES = 10
_LARGEST_IN_FULL = 1e13
_FIRST_YEAR, _LAST_YEAR = 1800, 2200


def significant(size: float, digits: int = 6) -> str:
    """For figures about this large."""
    size = abs(size)
    if not (size and math.isfinite(size)):
        return "0"
    places = max(0, digits - 1 - math.floor(math.log10(size)))
    return look.SCIENTIFIC if places > _MOST_PLACES or size >= _LARGEST_IN_FULL else _fixed(places)


def as_typed(values: Floats, is_date: bool = False) -> str:
    """With the places that the values were given, up to six digits."""
    values = values[np.isfinite(values)]
    values = values[thinned(len(values), 1000)]
    # Excel shows a day before 1900 as ####.
    if is_date and not (values < 0).any():
        return f"{look.DATE} hh:mm" if (values % 1).any() else look.DATE
    if not values.any():
        return "General"
    sizes = np.sort(np.abs(values[values != 0]))
    if sizes[-1] >= _LARGEST_IN_FULL:
        return look.SCIENTIFIC
    usual = significant(sizes[len(sizes) // 2])
    for places in range(max(2, len(usual.partition(".")[2])) + 1):
        if (np.abs(np.round(sizes, places) - sizes) <= 1e-14 * sizes).all():
            return "0" if not places and could_be_years(values.min(), values.max()) else _fixed(places)
    return usual


def could_be_years(low: float, high: float) -> bool:
    """Years take no thousands mark."""
    return _FIRST_YEAR <= low <= high <= _LAST_YEAR


def shown_length(value: float, number_format: str) -> int:
    """How many characters the value takes."""
    if "yyyy" in number_format:
        return len(number_format)
    if number_format in ("General", look.SCIENTIFIC):
        return 12
    return len(f"{-abs(value):,.{len(number_format.partition('.')[2])}f}")


def _fixed(places: int) -> str:
    return f"{look.WHOLE}.{'0' * places}" if places else look.WHOLE
