"""Predictions for new rows, with their intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xl_lsq.core.arrays import Bools, Columns, Floats, magnitude
from xl_lsq.core.design import outside_domain_reason
from xl_lsq.core.estimate import Estimate
from xl_lsq.core.inference import t_multiplier
from xl_lsq.core.linear import LinearEstimate
from xl_lsq.core.models import Model
from xl_lsq.core.sample import Sample
from xl_lsq.errors import BadArgument, LsqError, OutOfDomain, UnseenCategory

KINDS = ("prediction", "mean")


@dataclass(frozen=True, eq=False)
class Prediction:
    """New x comes as the sample's own does. A row with NaN, or one that `refusal` explains, gives NaN."""

    sample: Sample
    model: Model
    estimate: Estimate

    def values(self, x: Columns) -> Floats:
        return self._in_y(self._where_possible(self.estimate.predict, x))

    def intervals(
        self, x: Columns, level: float = 0.95, kind: str = "prediction", weights: Floats | None = None
    ) -> dict[str, Any]:
        """A prediction interval is for a row of average weight, unless `weights` has one for the row."""
        kind = "mean" if kind == "confidence" else kind
        if kind not in KINDS:
            raise BadArgument(f'"{kind}" is no kind of interval. Use "prediction" or "mean".')
        multiplier = t_multiplier(level, len(self.sample.y) - self.estimate.rank)
        centres = self._where_possible(self.estimate.predict, x)
        variances = self._where_possible(self.estimate.variance, x)
        with np.errstate(all="ignore"):
            if kind == "prediction":
                usual = self.average_weight
                variances += 1 / (usual if weights is None else np.where(weights > 0, weights, usual))
            scatter = self.estimate.scatter
            margins = multiplier * scatter.sigma * np.sqrt(variances)
            margins = margins * np.abs(centres) if scatter.is_proportional else margins
            return {
                "predicted": self._in_y(centres),
                "lower": self._in_y(centres - margins),
                "upper": self._in_y(centres + margins),
                "extrapolated": self.is_extrapolated(x),
            }

    @cached_property
    def average_weight(self) -> float:
        if (weights := self.sample.weights) is None:
            return 1.0
        return float((weights / (size := magnitude(weights))).mean()) * size

    @cached_property
    def ranges(self) -> dict[int, tuple[float, float]]:
        """The lowest and highest value of each numeric predictor."""
        numeric = ((at, one.values) for at, one in enumerate(self.sample.x) if one.levels is None)
        return {at: (float(values.min()), float(values.max())) for at, values in numeric}

    def is_extrapolated(self, x: Columns) -> Bools:
        outside = np.zeros(len(x[0]), bool)
        for at, (low, high) in self.ranges.items():
            outside |= (x[at] < low) | (x[at] > high)
        return outside

    def refusal(self, x: Columns, row: int) -> LsqError:
        """Why a complete row has no prediction."""
        for at, is_unseen in self._unseen_levels([column[row : row + 1] for column in x]).items():
            if is_unseen[0]:
                name = self.sample.x[at].name if at < len(x) else "season"
                return UnseenCategory(
                    f"No row of the data has that {name}, so nothing can be predicted for it."
                )
        for at in self.ranges if self.model.shape.takes_log_of_x else ():
            if x[at][row] <= 0:
                return OutOfDomain(
                    outside_domain_reason(self.sample.x[at].name, x[at][row], self.model) + "."
                )
        return OutOfDomain("The equation has no value there, or one too large to hold.")

    def _unseen_levels(self, x: Columns) -> dict[int, Bools]:
        if not isinstance(self.estimate, LinearEstimate) or not self.estimate.seen_levels:
            return {}
        columns = self.estimate.design.columns(x)
        return {at: ~np.isin(columns[at], seen) for at, seen in self.estimate.seen_levels.items()}

    def _where_possible(self, evaluate: Any, x: Columns) -> Floats:
        possible = np.isfinite(x[0])
        for column in x[1:]:
            possible &= np.isfinite(column)
        for at in self.ranges if self.model.shape.takes_log_of_x else ():
            possible &= x[at] > 0
        for is_unseen in self._unseen_levels(x).values():
            possible &= ~is_unseen
        if np.count_nonzero(possible) == len(possible):
            return evaluate(x)
        results = np.full(len(possible), np.nan)
        results[possible] = evaluate([column[possible] for column in x])
        return results

    def _in_y(self, values: Floats) -> Floats:
        if not self.model.log_scale:
            return values
        with np.errstate(over="ignore"):
            return np.exp(values)
