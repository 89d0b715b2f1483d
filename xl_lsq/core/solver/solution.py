"""What a linear solve yields, whichever way it went."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple, Protocol

import numpy as np

from xl_lsq.core.arrays import Floats, Numbers
from xl_lsq.core.terms import Term


class Figures(NamedTuple):
    estimates: list[float]
    std_errors: list[float]
    t: list[float]


@np.errstate(all="ignore")
def figures_of(estimates: Floats, lengths: Floats, ssr: float, df: int) -> Figures:
    """`lengths` are the standard errors, were the residual variance 1."""
    std_errors = lengths * ((ssr / df) ** 0.5 if df else np.nan)
    return Figures(estimates.tolist(), std_errors.tolist(), (estimates / std_errors).tolist())


def decimals_of(values: Floats) -> list[Decimal]:
    return list(map(Decimal.from_float, values.tolist()))


class Solution(Protocol):
    """Lists run over `terms`: those that were kept. A centred term is (values - centre) ^ power."""

    @property
    def terms(self) -> Sequence[Term]: ...

    def estimate(self, at: int) -> Decimal:
        """With every digit that is known."""

    def figures(self, df: int) -> Figures: ...

    @property
    def variances(self) -> Sequence[Decimal]:
        """Each estimate's, were the residual variance 1."""

    @property
    def spreads(self) -> Sequence[Decimal]:
        """Each term's sum of squares about its mean (about zero without an intercept)."""

    @property
    def ssr(self) -> Decimal: ...

    @property
    def explained(self) -> Decimal: ...

    @property
    def centres(self) -> Sequence[float]: ...

    @property
    def centred_estimates(self) -> Sequence[Decimal]: ...

    @property
    def slack(self) -> Sequence[float]:
        """How far each centred estimate may be from the exact one."""

    @property
    def whitener(self) -> Numbers: ...

    @property
    def typed(self) -> Sequence[bool] | None:
        """Whether each term, then y, was read as typed decimals. None marks a solution in doubles."""
