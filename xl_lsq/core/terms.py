"""A term is one column of a linear model, described so that it can be formed from any rows of x."""

import math
from typing import Any, NamedTuple

import numpy as np

from xl_lsq.core.arrays import Columns, Floats


class Term(NamedTuple):
    """The solver takes `values`, centres them and raises them to `power`, so no power is rounded first."""

    name: str
    # A position among the columns of x; None for the intercept.
    column: int | None
    power: int = 1
    # For a category's indicator, the value that it marks.
    level: float | None = None
    # A logarithm is of x over this typical x, which keeps the digits in which close values differ.
    log_reference: float | None = None

    @property
    def is_indicator(self) -> bool:
        return self.column is None or self.level is not None

    @property
    def offset(self) -> float:
        """What the term that users see adds to `values`."""
        return math.log(self.log_reference) if self.log_reference else 0.0

    def values(self, x: Columns, rows: Any = slice(None)) -> Floats:
        values = x[self.column or 0][..., rows]
        if self.column is None:
            ones = np.empty(values.shape)
            ones.fill(1.0)
            return ones
        if self.level is not None:
            return (values == self.level).astype(float)
        if self.log_reference:
            return _log_ratio(values, self.log_reference)
        return values


INTERCEPT = Term("Intercept", None)


def _log_ratio(values: Floats, reference: float) -> Floats:
    with np.errstate(all="ignore"):
        change = (values - reference) / reference
        return np.where(np.abs(change) < 0.5, np.log1p(change), np.log(values) - math.log(reference))
