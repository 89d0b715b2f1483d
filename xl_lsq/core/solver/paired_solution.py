"""What a solve in pairs of doubles yields. Decimals are made only when they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from xl_lsq.core.arrays import Floats
from xl_lsq.core.solver import pairs
from xl_lsq.core.solver.paired_table import PairedTable
from xl_lsq.core.solver.pairs import Pair
from xl_lsq.core.solver.reading import to_decimal
from xl_lsq.core.solver.solution import Figures, decimals_of, figures_of
from xl_lsq.core.solver.sweep import decimals
from xl_lsq.core.terms import Term

_CONTEXT = decimals(34)


@dataclass(eq=False)
class PairedSolution:
    """See `Solution`. Arrays run over the terms and then y."""

    terms: Sequence[Term]
    table: PairedTable
    paired_estimates: Pair
    paired_ssr: tuple[float, float]
    rough_variances: Floats
    # Makes the table nearly orthonormal. Its last row gives the residuals, in units of `residual_unit`.
    rough_whitener: Floats
    residual_unit: float
    # How far the whitened terms' cross-products are from the identity.
    excess: Floats
    # From that last row to the least squares, in whitened terms.
    step: Floats
    error_in_step: float
    context = _CONTEXT

    def estimate(self, at: int) -> Decimal:
        return _CONTEXT.add(*[Decimal.from_float(part[at]) for part in self.paired_estimates])

    def figures(self, df: int) -> Figures:
        return figures_of(
            np.add(*self.paired_estimates), np.sqrt(self.rough_variances), sum(self.paired_ssr), df
        )

    @cached_property
    def variances(self) -> list[Decimal]:
        return decimals_of(self.rough_variances)

    @cached_property
    def ssr(self) -> Decimal:
        return _CONTEXT.add(*map(Decimal.from_float, self.paired_ssr))

    @property
    def typed(self) -> list[bool]:
        return self.table.typed

    @cached_property
    def centres(self) -> list[float]:
        return self.table.centres[:-1].tolist()

    @cached_property
    def centred_estimates(self) -> list[Decimal]:
        whitener, unit = self.rough_whitener[:, :-1], self.residual_unit
        estimates = _to_decimals((whitener[-1] * -unit, self.step.dot(whitener[:-1]) * unit))
        centre = to_decimal(float(self.table.centres[-1]), self.typed[-1])
        return [_CONTEXT.add(estimates[0], centre), *estimates[1:]]

    @cached_property
    def slack(self) -> list[float]:
        lengths = np.abs(self.rough_whitener[:-1, :-1]).sum(axis=0)
        return (lengths * (self.error_in_step * self.residual_unit)).tolist()

    @cached_property
    def whitener(self) -> Floats:
        triangle = np.linalg.cholesky(np.eye(len(self.terms)) + self.excess)
        whitener = np.linalg.solve(triangle, self.rough_whitener[:-1, :-1])
        return whitener * np.sign(whitener.diagonal())[:, None]

    @property
    def spreads(self) -> list[Decimal]:
        return self._squares[:-1]

    @property
    def explained(self) -> Decimal:
        return _CONTEXT.subtract(self._squares[-1], self.ssr)

    @cached_property
    def _squares(self) -> list[Decimal]:
        """About the means or, without an intercept, about zero."""
        table = self.table
        high, low = (part[:, : -len(self.terms)] for part in table.values)
        weights = np.add(*table.root_weights) ** 2 if table.root_weights else np.ones(high.shape[1])
        if self.terms[0].column is None:
            means = (high.dot(weights) / weights.sum())[:, None]
            high, low = pairs.subtract((high, low), (means, 0 * means))
        units = np.ldexp(1.0, np.frexp(np.sqrt((high * high).dot(weights)))[1])[:, None]
        sums, rest = pairs.cross_products((high / units, low / units), table.root_weights)
        return _to_decimals((sums.diagonal() * units[:, 0] ** 2, rest.diagonal() * units[:, 0] ** 2))


def _to_decimals(values: Pair) -> list[Decimal]:
    return list(map(_CONTEXT.add, *map(decimals_of, values)))
