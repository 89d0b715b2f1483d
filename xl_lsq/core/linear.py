"""Models that are linear in their parameters: lines, polynomials, logarithms and log scales."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from functools import cached_property, partial

import numpy as np

from xl_lsq.core.arrays import Columns, Floats, middle_value
from xl_lsq.core.design import build_design
from xl_lsq.core.estimate import Draft, Formulas, HeldOut, Parameter, Scatter
from xl_lsq.core.linear_draft import LARGEST_LOGARITHM, about_places, linear_draft
from xl_lsq.core.models import Model
from xl_lsq.core.models.shapes import RATE
from xl_lsq.core.sample import Sample
from xl_lsq.core.solver.reading import to_decimal
from xl_lsq.core.solver.regression import Regression
from xl_lsq.core.solver.solution import figures_of
from xl_lsq.core.solver.sweep import WIDE
from xl_lsq.core.terms import Term
from xl_lsq.core.wording import full_number, plural
from xl_lsq.errors import TooLittleData


def _exp(power: Decimal) -> float:
    return float(WIDE.exp(power))


class LinearEstimate:
    def __init__(self, sample: Sample, model: Model) -> None:
        self.sample, self.model = sample, model
        self.design = build_design(sample, model)
        terms = self.design.terms
        if len(sample.y) < len(terms):
            rows = plural(len(sample.y), "row")
            raise TooLittleData(f"The model has {len(terms)} terms, and only {rows} can be used. Add rows.")
        y = np.log(sample.y) if model.log_scale else sample.y
        self.regression = Regression(terms, self.design.x, y, sample.weights)
        self.solution = self.regression.solution
        self.rank = len(self.solution.terms)
        self.is_centred = model.has_intercept
        if self.rank <= model.has_intercept:
            names = " and ".join(predictor.name for predictor in sample.x)
            raise TooLittleData(f"Every row that is used has the same {names}, so there is no slope to find.")
        if sample.has_sole_number and self.rank < model.shape.degree + model.has_intercept:
            raise TooLittleData(
                f"A {model.shape.name} needs {len(terms)} different values of {sample.x[0].name}. "
                "Add rows, or choose a lower degree."
            )

    @property
    def ssr(self) -> Decimal:
        return self.solution.ssr

    @property
    def explained(self) -> Decimal:
        return self.solution.explained

    @cached_property
    def parameters(self) -> list[Parameter]:
        terms = self.solution.terms
        figures = self.solution.figures(len(self.sample.y) - self.rank)
        parameters = list(map(Parameter, [term.name for term in terms], *figures))
        if self.model.log_scale:
            for at, term in enumerate(terms):
                # Several exponents are given as they are.
                if not term.log_reference or self._has_sole_slope:
                    parameters[at] = self._on_log_scale(at, term, parameters[at])
        for at, term in self.left_out_terms:
            parameters.insert(at, Parameter(term.name, None))
        return parameters

    @property
    def left_out_terms(self) -> list[tuple[int, Term]]:
        """Those that repeat others, each with its place in the design."""
        if self.rank == len(self.design.terms):
            return []
        kept = set(self.solution.terms)
        return [(at, term) for at, term in enumerate(self.design.terms) if term not in kept]

    @cached_property
    def vifs(self) -> list[float]:
        # Powers of one x always move together; their VIF would only alarm.
        solution, has_vifs = self.solution, self.model.shape.degree == 1
        vifs = [
            float(WIDE.multiply(variance, spread)) if has_vifs and term.column is not None else math.nan
            for term, variance, spread in zip(solution.terms, solution.variances, solution.spreads)
        ]
        for at, _ in self.left_out_terms:
            vifs.insert(at, math.nan)
        return vifs

    @cached_property
    def _has_sole_slope(self) -> bool:
        return len(self.design.terms) == 1 + self.model.has_intercept and self.design.terms[-1].level is None

    def _on_log_scale(self, at: int, term: Term, parameter: Parameter) -> Parameter:
        """As a and b of a·bˣ or a·xᵇ, which is how LOGEST and chart trendlines give them."""
        is_sole = self._has_sole_slope
        name = "a" if term.column is None else "b" if is_sole else term.name
        if term.log_reference:
            return parameter._replace(name=name, alias=term.name)
        logarithm = parameter.value or 0.0
        if abs(logarithm) < LARGEST_LOGARITHM:
            # Above 1, the last bit of a logarithm is several of its factor's.
            factor = math.exp(logarithm) if abs(logarithm) < 1 else _exp(self.solution.estimate(at))
            return Parameter(name, factor, parameter.error, parameter.t, True, term.name)
        if term.column is not None:
            return parameter._replace(name=RATE if is_sole else f"{RATE} of {term.name}", alias=term.name)
        places, row = self._typical_x, self._typical_row
        where = ", ".join(
            f"{self.sample.x[one].name} = {full_number(value)}" for one, value in places.items()
        )
        value, length = self.regression.predict(row), np.sqrt(self.regression.variance(row))
        _, (error,), (t,) = figures_of(value, length, float(self.ssr), len(self.sample.y) - self.rank)
        return Parameter(f"a at {where}", _exp(Decimal.from_float(value[0])), error, t, True, "a")

    @property
    def _typical_row(self) -> Columns:
        """The typical x, with every category at its baseline, which no term marks."""
        return [np.array([self._typical_x.get(at, -1.0)]) for at in range(len(self.regression.x))]

    @cached_property
    def _typical_x(self) -> dict[int, float]:
        return {
            term.column: middle_value(self.design.x[term.column])
            for term in self.solution.terms
            if term.column is not None and term.level is None
        }

    @property
    def residuals(self) -> Floats:
        return self.regression.residuals

    @cached_property
    def scatter(self) -> Scatter:
        return Scatter(float(WIDE.sqrt(WIDE.divide(self.ssr, len(self.sample.y) - self.rank))))

    def predict(self, x: Columns) -> Floats:
        return self.regression.predict(self.design.columns(x))

    def _term_values(self, x: Columns) -> Floats:
        return self.regression.centred_terms(self.design.columns(x), slice(None))[0]

    def whitened(self, x: Columns) -> Floats:
        return self.regression.whitener @ self._term_values(x)

    def leverage(self, x: Columns) -> Floats:
        return self.regression.variance(self.design.columns(x))

    variance = leverage

    def held_out(self, index: int) -> HeldOut | None:
        whole, is_other = self.regression, np.arange(len(self.sample.y)) != index
        levels = (whole.x[at] for at in self.design.categories)
        if any(np.count_nonzero(codes == codes[index]) == 1 for codes in levels):
            return None
        weights = None if whole.weights is None else whole.weights[is_other]
        others = Regression(whole.terms, [one[is_other] for one in whole.x], whole.y[is_other], weights)
        if list(others.solution.terms) != list(self.solution.terms):
            return None
        row = [column[index : index + 1] for column in whole.x]
        miss = others.misses(row, whole.y[index : index + 1])[0]
        return HeldOut(float(miss), float(others.variance(row)[0]), others.solution.ssr)

    @property
    def seen_levels(self) -> dict[int, list[int]]:
        return {at: seen for at, (_, seen) in self.design.categories.items()}

    def invert_line(self, y: float) -> float:
        exact = self.regression.exact
        with localcontext(exact.context):
            *intercept, slope = exact.estimates
            remainder = to_decimal(y, exact.typed[-1]) - sum(intercept)
            return float(remainder / slope) if slope else math.nan

    def drafts(self) -> Iterator[Draft]:
        draft = partial(linear_draft, self.sample, self.model.log_scale)
        yield draft(self.solution.terms, list(map(self.solution.estimate, range(self.rank))), {})
        terms, estimates = about_places(self.regression.precise, self._typical_x, self.seen_levels)
        yield draft(terms, estimates, self._typical_x)
        if self.model.log_scale:
            yield draft(terms, estimates, self._typical_x, as_rates=True)

    def formulas(self, cells: Sequence[str]) -> Formulas:
        seasons = self.design.seasons
        cells = [*cells, seasons.formula(cells[seasons.column])] if seasons else cells
        texts = []
        for term, centre in zip(self.solution.terms, self.solution.centres):
            cell = "" if term.column is None else cells[term.column]
            if term.is_indicator:
                texts.append(f"IF({cell}={term.level},1,0)" if cell else "1")
            else:
                value = f"LN({cell}/{term.log_reference!r})" if term.log_reference else cell
                texts.append(f"({value}-({centre!r}))" + (f"^{term.power}" if term.power > 1 else ""))
        estimates = [float(estimate) for estimate in self.solution.centred_estimates]
        return Formulas(texts, estimates, None, self.regression.whitener, self._term_values)
