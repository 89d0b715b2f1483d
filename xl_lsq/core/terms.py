"""A term is one column of a linear model, described so that it can be formed from any rows of x."""

import math
from collections.abc import Sequence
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

    def values(self, x: Columns, rows: Any = None) -> Floats:
        values = x[self.column or 0] if rows is None else x[self.column or 0][..., rows]
        if self.column is None:
            ones = np.empty(values.shape)
            ones.fill(1.0)
            return ones
        if self.level is not None:
            return (values == self.level).astype(float)
        if self.log_reference:
            return _log_ratio(values, self.log_reference, self.offset)
        return values


INTERCEPT = Term("Intercept", None)


def values_of(terms: Sequence[Term], x: Columns) -> list[Floats]:
    """Each term's `values`. The logarithms are taken together, which a short table gains by."""
    logged = [term for term in terms if term.log_reference]
    if len(logged) < 2:
        return [term.values(x) for term in terms]
    references = np.array([[term.log_reference for term in logged], [term.offset for term in logged]])
    logarithms = iter(_log_ratio(np.array([x[term.column or 0] for term in logged]), *references[..., None]))
    return [next(logarithms) if term.log_reference else term.values(x) for term in terms]


@np.errstate(all="ignore")
def _log_ratio(values: Floats, reference: Any, offset: Any) -> Floats:
    change = (values - reference) / reference
    return np.where(np.abs(change) < 0.5, np.log1p(change), np.log(values) - offset)
