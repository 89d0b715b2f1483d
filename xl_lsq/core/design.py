"""From a sample and a model to the terms that the solver fits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from xl_lsq.core.arrays import Columns, middle_value
from xl_lsq.core.models import Model
from xl_lsq.core.sample import Predictor, Sample, category
from xl_lsq.core.seasons import Seasons, find_seasons
from xl_lsq.core.terms import INTERCEPT, Term
from xl_lsq.errors import TooLarge, TooLittleData
from xl_lsq.limits import MAX_TERMS

# With more levels than this, and nearly as many levels as rows, a column is a list of names or IDs.
_MOST_LEVELS_UNQUESTIONED = 30


@dataclass(frozen=True)
class Design:
    terms: tuple[Term, ...]
    seasons: Seasons | None
    # `columns` at the sample's own rows.
    x: Columns
    # By column: each category or season, and the levels that the sample has, the baseline first.
    categories: Mapping[int, tuple[Predictor, list[int]]]

    def columns(self, x: Columns) -> Columns:
        """What the terms are formed from: x, then its season if there is one."""
        return [*x, self.seasons.codes(x[self.seasons.column])] if self.seasons else x


def with_categories(sample: Sample, model: Model) -> Sample:
    """Turn the number codes that the model names into categories."""
    if not model.categories:
        return sample
    positions = model.category_positions([predictor.name for predictor in sample.x])
    x = (
        category(one.name, one.values.tolist()) if at in positions and one.levels is None else one
        for at, one in enumerate(sample.x)
    )
    return replace(sample, x=tuple(x))


def outside_domain(sample: Sample, model: Model) -> dict[int, str]:
    """The sample's rows that the model cannot take, with the reason for each."""
    if not len(sample.y):
        return {}
    logged = [(sample.y_name, sample.y)] if model.log_scale else []
    if model.shape.takes_log_of_x:
        logged += [(predictor.name, predictor.values) for predictor in sample.x if predictor.levels is None]
    return {
        index: outside_domain_reason(name, values[index], model)
        for name, values in reversed(logged)
        if values[values.argmin()] <= 0
        for index in np.flatnonzero(values <= 0).tolist()
    }


def outside_domain_reason(name: str, value: float, model: Model) -> str:
    scale = "a log scale" if model.log_scale else f"the {model.shape.name} model"
    return f"{name} is {value:.15g}, and {scale} needs values above zero"


def build_design(sample: Sample, model: Model) -> Design:
    predictors = list(sample.x)
    seasons = None if model.seasons is None else find_seasons(sample, model.seasons)
    if seasons:
        if len(seasons.labels) > len(sample.y) and model.seasons:
            raise TooLittleData(
                f"{len(sample.y):,} rows are fewer than one cycle of {model.seasons} seasons."
            )
        codes = seasons.codes(predictors[seasons.column].values)
        predictors.append(Predictor(seasons.name, codes, seasons.labels))
    terms = [INTERCEPT] if model.has_intercept else []
    # Without an intercept, the first category has no baseline: each of its levels gets a term.
    has_baseline = model.has_intercept
    categories = {}
    for column, predictor in enumerate(predictors):
        if predictor.levels is None:
            terms += _number_terms(column, predictor, model)
        else:
            present = np.bincount(predictor.values.astype(np.intp)).nonzero()[0].tolist()
            categories[column] = predictor, present
            terms += _level_terms(column, predictor, present, has_baseline)
            has_baseline = True
    if len(terms) > MAX_TERMS:
        raise TooLarge(f"The model has {len(terms):,} terms; the limit is {MAX_TERMS}. Use fewer predictors.")
    return Design(tuple(terms), seasons, [predictor.values for predictor in predictors], categories)


def _number_terms(column: int, predictor: Predictor, model: Model) -> list[Term]:
    name = predictor.name
    if model.shape.takes_log_of_x:
        reference = middle_value(predictor.values) if model.has_intercept else 1.0
        return [Term(name if model.log_scale else f"ln({name})", column, log_reference=reference)]
    powers = range(1, model.shape.degree + 1)
    return [Term(name if power == 1 else f"{name}^{power}", column, power) for power in powers]


def _level_terms(column: int, predictor: Predictor, present: list[int], has_baseline: bool) -> list[Term]:
    assert predictor.levels is not None
    rows = len(predictor.values)
    if len(present) > MAX_TERMS or len(present) > max(_MOST_LEVELS_UNQUESTIONED, 0.75 * rows):
        raise TooLarge(
            f"{predictor.name} has {len(present):,} different values in {rows:,} rows, like a column of "
            f"names or IDs. A category has at most {MAX_TERMS} levels, and they repeat. Leave the column out."
        )
    # A lone level stays, so that it is named as a constant rather than vanishing.
    levels = present[1:] if has_baseline and len(present) > 1 else present
    return [Term(f"{predictor.name}: {predictor.levels[level]}", column, level=level) for level in levels]
