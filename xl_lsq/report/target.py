"""The x that a target y takes, as an ordinary formula."""

import math
from dataclasses import dataclass

import numpy as np

from xl_lsq.core.calendar import is_calendar
from xl_lsq.core.curves.estimate import CurveEstimate
from xl_lsq.core.fit import Fit
from xl_lsq.core.linear import LinearEstimate
from xl_lsq.errors import NoSolution
from xl_lsq.report.layout.numbers import as_typed, significant
from xl_lsq.report.layout.page import Cell

WITHIN, EXTRAPOLATED = "Within the data", "Extrapolation"
OUT_OF_REACH, _NO_X = "Out of reach", "No x gives this"
# Each named curve solved for x, in the parameters that the solver finds.
_INVERSES = {
    "exponential": "{x0}+LN({y}/{a})/{k}",
    "power": "{x0}*EXP(LN({y}/{a})/{b})",
    "logistic": "{x0}+({b}-LN({a}/{y}-1))/{c}",
    "saturation": "-LN(1-{y}/{a})/{b}",
}


@dataclass(frozen=True)
class Target:
    y: float
    x: float | None
    # With {y} for the cell that holds the target.
    formula: str
    x_format: str
    # The lowest and highest x of the data.
    ends: tuple[float, float]

    def answer(self, y_cell: str, style: str) -> Cell:
        value = OUT_OF_REACH if self.x is None else self.x
        formula = _guarded(y_cell, self.formula.format(y=y_cell), OUT_OF_REACH)
        return Cell(value, self.x_format, f"{style} right", formula)

    def note(self, y_cell: str, span: int = 1) -> Cell:
        x, (low, high) = self.formula.format(y=y_cell), self.ends
        value = _NO_X if self.x is None else WITHIN if low <= self.x <= high else EXTRAPOLATED
        verdict = f'IF(OR({x}<{_literal(low)},{x}>{_literal(high)}),"{EXTRAPOLATED}","{WITHIN}")'
        return Cell(value, style="left", formula=_guarded(y_cell, verdict, _NO_X), span=span)


def _guarded(y_cell: str, formula: str, otherwise: str) -> str:
    return f'IF(ISNUMBER({y_cell}),IFERROR({formula},"{otherwise}"),"")'


def usual_target(fit: Fit) -> float:
    """A round y that the equation reaches well within the data."""
    fitted = np.sort(fit.fitted)
    high, span = fitted[len(fitted) * 3 // 4], fitted[-1] - fitted[0]
    return round(float(high), 1 - math.floor(math.log10(span))) if 0 < span < math.inf else float(high)


def target_of(fit: Fit, y: float | None = None) -> Target | None:
    """None if the equation cannot be turned round."""
    if not (formula := _inverse(fit)):
        return None
    y = usual_target(fit) if y is None else y
    try:
        x = fit.target(y)
    except NoSolution:
        x = None
    low, high = ends = fit.prediction.ranges[0]
    x_format = (
        as_typed(fit.sample.x[0].values, True) if is_calendar(fit.sample.x[0]) else significant(high - low, 4)
    )
    return Target(y, x, formula, x_format, ends)


def _inverse(fit: Fit) -> str | None:
    estimate, model = fit.estimate, fit.model
    if not fit.sample.has_sole_number or model.seasons is not None or model.shape.degree > 1:
        return None
    if isinstance(estimate, CurveEstimate):
        values = dict(
            zip(estimate.expression.parameters, estimate.minimum.parameters), x0=estimate.problem.x0
        )
        pattern = _INVERSES.get(model.shape.name)
        return pattern and pattern.format(
            y="{y}", **{name: _literal(value) for name, value in values.items()}
        )
    assert isinstance(estimate, LinearEstimate)
    solution = estimate.solution
    *level, slope = map(float, solution.centred_estimates)
    if not math.isfinite(sum(level) + slope):
        return None
    y = "LN({y})" if model.log_scale else "{y}"
    term = f"{_literal(solution.centres[-1])}+({y}-{_literal(sum(level))})/{_literal(slope)}"
    reference = solution.terms[-1].log_reference
    return f"{_literal(reference)}*EXP({term})" if reference else term


def _literal(value: float) -> str:
    return f"({float(value)!r})" if value < 0 else repr(float(value))
