"""Axes that end and tick at round values. Left alone, Excel starts most at zero, and dates in 1900."""

import math
from typing import Any

import numpy as np

from xl_lsq.core.arrays import Floats
from xl_lsq.core.calendar import DAYS_IN, SERIAL_ZERO
from xl_lsq.files import look
from xl_lsq.report.layout.numbers import could_be_years, significant

_MOST_STEPS = 8
# Months in a step, and the most days that they can have: a tick then never falls in the month before.
_MONTH_STEPS = {1: 31, 2: 62, 3: 92, 6: 184, **{12 * years: 366 * years for years in (1, 2, 5, 10, 20, 50)}}


def scale(values: Floats, is_date: bool = False) -> dict[str, Any]:
    """XlsxWriter's options for an axis that holds these values."""
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if not 1e-13 * max(abs(low), abs(high), 1e-280) < high - low < 1e300:
        return {"num_format": look.DATE if is_date else "General"}
    return _dates(low, high) if is_date and low > 366 else _numbers(low, high)


def _numbers(low: float, high: float) -> dict[str, Any]:
    least = (high - low) / (_MOST_STEPS - 1)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    start, end = min(low, step * math.floor(low / step)), max(high, step * math.ceil(high / step))
    return {"min": start, "max": end, "major_unit": step, "num_format": _label_format(start, end, step)}


def _label_format(start: float, end: float, step: float) -> str:
    """Short enough that the labels do not touch."""
    size = max(abs(start), abs(end))
    if size < 1e-3 or size >= 1e13:
        places = math.floor(math.log10(size) + 0.001) - math.floor(math.log10(step) + 0.001)
        return f"0.{'0' * max(1, places)}E+00"
    # Each comma at a format's end divides by a thousand.
    for unit, ending in ((1e9, ',,,"bn"'), (1e6, ',,"M"')):
        if step >= unit:
            return f"{look.WHOLE}{ending};-{look.WHOLE}{ending};0"
    return "0" if step >= 1 and could_be_years(start, end) else significant(step * 1.001, 1)


def _dates(low: float, high: float) -> dict[str, Any]:
    least = (high - low) / (_MOST_STEPS - 1)
    if least <= 14:
        step = next(days for days in (1 / 24, 1 / 8, 1 / 4, 1 / 2, 1, 2, 7, 14) if days >= least)
        start = math.floor(low / min(step, 1)) * min(step, 1)
        number_format = "d mmm yyyy" if step >= 1 else "d mmm hh:mm"
    else:
        months = next((count for count in _MONTH_STEPS if count * DAYS_IN["month"] >= least), None)
        if months is None:
            return {"min": low, "max": high, "num_format": "yyyy"}
        month = (SERIAL_ZERO + np.timedelta64(int(low), "D")).astype("datetime64[M]")
        month -= np.timedelta64(month.astype(int) % min(months, 12), "M")
        start = int((month.astype("datetime64[D]") - SERIAL_ZERO).astype(int))
        step, number_format = _MONTH_STEPS[months], "mmm yyyy" if months < 12 else "yyyy"
    end = start + step * math.ceil((high - start) / step)
    return {"min": start, "max": end, "major_unit": step, "num_format": number_format}
