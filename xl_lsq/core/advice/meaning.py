"""What a fit says, in sentences for a reader who is no statistician."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from xl_lsq.core.calendar import DAYS_IN, is_calendar, spacing
from xl_lsq.core.linear import LinearEstimate
from xl_lsq.core.models.shapes import RATE
from xl_lsq.core.prediction import Prediction
from xl_lsq.core.sample import Predictor
from xl_lsq.core.terms import Term
from xl_lsq.core.wording import date_text, marked, rounded

_MOST_LEVELS_DESCRIBED = 5
# Headers such as Calls or Units, whose singular is the word without its s.
_COUNTED_THINGS = re.compile(r"[A-Z]?[a-z]{2,}(?<![siuch])(?<![isxh]e)(?<!new)s")
_PRICE = re.compile(
    r"((unit|list|net|average|avg\.?|selling|retail)[ _]?)?(price|fare|fee)( ?[(\[].*)?", re.I
)


def meanings(prediction: Prediction, coefficients: Sequence[Mapping[str, Any]], level: float) -> list[str]:
    """One sentence for each effect, the numeric predictors first."""
    sample, model, estimate = prediction.sample, prediction.model, prediction.estimate
    speaker = _Speaker(prediction, level)
    if not isinstance(estimate, LinearEstimate):
        if model.shape.has_log_scale:
            return [speaker.effect(sample.x[0], coefficients[1])]
        return [speaker.course(coefficients[0] if model.curve and model.curve.has_ceiling else None)]
    found = [pair for pair in zip(estimate.design.terms, coefficients) if not math.isnan(pair[1]["estimate"])]
    if model.shape.degree > 1:
        sentences = [speaker.course(None)]
    else:
        sentences = [
            speaker.effect(sample.x[term.column or 0], row) for term, row in found if not term.is_indicator
        ]
    # A level that is given by its logarithm has no factor to speak of.
    levels = [(term, row) for term, row in found if term.level is not None and row["term"] == term.name]
    return [*sentences, *speaker.levels(estimate, levels)]


def target_sentence(predictor: Predictor, y: float, x: float, is_outside: bool) -> str:
    amount = rounded(x, like=min(abs(x), np.ptp(predictor.values)))
    if is_calendar(predictor):
        parts = 1440 if spacing(predictor.values) == "hour" else 1
        answer = f"is reached on {date_text(round(x * parts) / parts)}"
    elif _COUNTED_THINGS.fullmatch(predictor.name):
        answer = f"takes {amount} {predictor.name.lower()}"
    else:
        answer = f"is reached where {predictor.name} is {amount}"
    return f"The target of {marked(y)} {answer}{', which is outside the data' * is_outside}."


class _Speaker:
    def __init__(self, prediction: Prediction, level: float) -> None:
        self.prediction, self.sample, self.model, self.level = (
            prediction,
            prediction.sample,
            prediction.model,
            level,
        )
        self.is_relative = self.model.shape.has_log_scale
        is_counted = _COUNTED_THINGS.fullmatch(self.sample.y_name)
        self.y = self.sample.y_name.lower() if is_counted else self.sample.y_name
        self.less = "fewer" if is_counted else "less"
        self.others = ", other things equal" if len(self.sample.x) > 1 else ""

    def amount(self, values: Any, unit: str) -> tuple[str, str]:
        """ "1.18 more sales" and "; 95%: 0.36 to 2.01", from an estimate and its limits."""
        sign = -1 if values[0] < 0 else 1
        size, *limits = (sign * value for value in values)
        figure, span = self._figures(size, limits, unit)
        doubt = ", so it may be nothing" if span and min(limits) < 0 else ""
        return f"{figure} {self.less if sign < 0 else 'more'} {self.y}", span + doubt

    def _figures(self, size: float, limits: Sequence[float], unit: str) -> tuple[str, str]:
        """A tight interval takes more places, so that its ends differ from the estimate."""
        if not all(map(math.isfinite, limits)) or abs(limits[1] - limits[0]) <= 1e-9 * size:
            return rounded(size) + unit, ""
        like = min(size, 50 * abs(limits[1] - limits[0]))
        lower, upper = (rounded(limit, like) + unit for limit in sorted(limits))
        figure = rounded(size, like if like < size else None)
        return figure + unit, f"; {self.level * 100:.10g}%: {lower} to {upper}"

    @np.errstate(over="ignore")
    def effect(self, predictor: Predictor, row: Mapping[str, Any]) -> str:
        values = np.array([row["estimate"], row["lower"], row["upper"]])
        if self.model.shape.takes_log_of_x:
            change, limits = self.amount(values if self.is_relative else values / 100, "%" * self.is_relative)
            elasticity = f" (an elasticity of {rounded(values[0])})" if self.is_relative else ""
            is_price = _PRICE.fullmatch(predictor.name)
            cause = "1% dearer," if is_price else f"A 1% rise in {predictor.name} goes with"
            return f"{cause} {change}{elasticity}{self.others}{limits}."
        step, span, yearly = self._step(predictor)
        if self.is_relative and predictor.name != row["term"] and row["term"].startswith(RATE):
            values, span = np.exp(values * span), 1.0
        change, limits = self.amount(self._over(values, span), "%" * self.is_relative)
        sentence = f"{step} goes with {change}{self.others}{limits}."
        if yearly:
            in_a_year = abs(self._over(values, DAYS_IN["year"])[0])
            sentence += f" That is {rounded(in_a_year)}{'%' * self.is_relative} in a year."
        return sentence

    def _over(self, values: np.ndarray, span: float) -> Any:
        with np.errstate(all="ignore"):
            return 100 * (np.maximum(values, 0) ** span - 1) if self.is_relative else values * span

    def _step(self, predictor: Predictor) -> tuple[str, float, bool]:
        """The step in which to speak of a predictor, its size, and whether a year's worth is of interest."""
        if is_calendar(predictor):
            unit = spacing(predictor.values)
            return f"Each {unit}", DAYS_IN[unit], unit in ("week", "month", "quarter")
        # A step far beyond the data means nothing, as 1 is for a discount of 0.05.
        if 0 < (width := float(np.ptp(predictor.values))) < 1:
            step = 10.0 ** math.floor(math.log10(width))
            return f"A rise of {marked(step)} in {predictor.name}", step, False
        if _COUNTED_THINGS.fullmatch(predictor.name):
            return f"Each extra {predictor.name[:-1].lower()}", 1.0, False
        return f"A rise of 1 in {predictor.name}", 1.0, False

    def levels(
        self, estimate: LinearEstimate, found: Sequence[tuple[Term, Mapping[str, Any]]]
    ) -> Iterator[str]:
        for column, (predictor, seen) in estimate.design.categories.items():
            rows = {int(term.level or 0): row for term, row in found if term.column == column}
            is_season, labels = column == len(self.sample.x), predictor.levels or ()
            if seen[0] in rows or not rows:
                continue
            if len(rows) <= _MOST_LEVELS_DESCRIBED and not is_season:
                yield from (self._against(row, labels[seen[0]]) for row in rows.values())
                continue
            heights = {seen[0]: float(self.is_relative)} | {
                code: row["estimate"] for code, row in rows.items()
            }
            *rest, highest = sorted(heights, key=heights.__getitem__)
            usual = sum(heights[code] for code in rest) / len(rest)
            gap = heights[highest] - usual
            change, _ = self.amount(
                [100 * gap / usual if self.is_relative else gap, 0, 0], "%" * self.is_relative
            )
            yield (
                f"{predictor.name}: {labels[highest]} is highest, with {change} than the average of the "
                f"others. {labels[rest[0]]} is lowest."
            )

    def _against(self, row: Mapping[str, Any], baseline: str) -> str:
        values = np.array([row["estimate"], row["lower"], row["upper"]])
        # Nobody says "1,983% more".
        if self.is_relative and values[0] >= 2:
            factor, limits = self._figures(values[0], list(values[1:]), "")
            change = f"{factor} times the {self.y} of"
        else:
            change, limits = self.amount(self._over(values, 1.0), "%" * self.is_relative)
            change += " than"
        return f"{row['term']} goes with {change} {baseline}{self.others}{limits}."

    def course(self, ceiling: Mapping[str, Any] | None) -> str:
        """For a curve with no single rate: where it starts, turns and ends."""
        if not self.sample.has_sole_number or self.model.seasons is not None:
            return f"The effect of each predictor on {self.sample.y_name} changes along the curve."
        predictor = self.sample.x[0]
        x = np.linspace(*self.prediction.ranges[0], 401)
        y = self.prediction.values([x])
        shift = self.sample.date_shift
        is_dated = is_calendar(predictor)

        def point(at: int) -> str:
            return f"{rounded(y[at])} at {date_text(round(x[at]) + shift) if is_dated else rounded(x[at])}"

        sentence = f"As {predictor.name} rises, {self.sample.y_name} goes from {point(0)} to {point(-1)}"
        for word, at in (("peak", int(np.nan_to_num(y).argmax())), ("low", int(np.nan_to_num(y).argmin()))):
            sentence += f", with a {word} of {point(at)}" if 0 < at < len(x) - 1 else ""
        return sentence + (f"; the curve levels off at {rounded(ceiling['estimate'])}." if ceiling else ".")
