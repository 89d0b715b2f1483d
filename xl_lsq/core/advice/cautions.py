"""What to distrust about a fit, in an analyst's words.

Each test's threshold is strict enough that, together, they stay quiet on nine clean samples in ten.
"""

from collections.abc import Iterator

import numpy as np

from xl_lsq.core.advice.patterns import FALSE_ALARMS, evened, missed_season, patterns
from xl_lsq.core.arrays import Bools, Ints, magnitude
from xl_lsq.core.inference import Inference, special, t_multiplier
from xl_lsq.core.influence import FULL_LEVERAGE
from xl_lsq.core.linear import LinearEstimate
from xl_lsq.core.models import Model
from xl_lsq.core.sample import Sample
from xl_lsq.core.wording import listed, marked, plural, rounded, rows_named

_MOST_ROWS_NAMED = 5
_HIGH_VIF = 10
_LEAST_DF_FOR_ANY_MISS = 5


def cautions(inference: Inference, model: Model, flagged: Ints) -> list[str]:
    """`flagged` are the fit's `suspects`."""
    found = list(_about_the_terms(inference))
    if verdict := _nothing_to_judge(inference):
        return [*found, verdict]
    found += _about_rows(inference, flagged)
    found += _collinearity(inference)
    is_ordinary = _is_ordinary(inference)
    return found + patterns(inference, model, is_ordinary, missed_season(inference, model, is_ordinary))


def _is_ordinary(inference: Inference) -> Bools:
    """One wild row would look like a bend or a fan, and hide a real one."""
    return ~outliers(inference) & (inference.leverage < FULL_LEVERAGE)


def suspects(inference: Inference, model: Model) -> Ints:
    """Outliers and influential rows, the worst first. A December peak is none, nor a fan's wide end."""
    is_flagged = outliers(inference)
    if is_flagged.any():
        is_flagged &= np.abs(evened(inference, _is_ordinary(inference))) > _outlier_limit(inference)
    is_flagged |= _influential(inference)
    if is_flagged.any() and (season := missed_season(inference, model, _is_ordinary(inference))):
        is_flagged &= ~season.explains
    found = np.flatnonzero(is_flagged)
    return found[np.argsort(-np.abs(inference.studentised[found]), kind="stable")]


def is_perfect(inference: Inference) -> bool:
    """Whether nothing is left of y but rounding."""
    return not inference.estimate.ssr or (
        inference.r2 > 1 - 1e-13
        and np.abs(inference.residuals_in_y).max() <= 1e-14 * np.abs(inference.sample.y).max()
    )


def outliers(inference: Inference) -> Bools:
    """Rows further from the equation than any of this many should be (Bonferroni's test)."""
    if inference.df < 2 or is_perfect(inference):
        return np.zeros(inference.n, bool)
    return (np.abs(inference.studentised) > _outlier_limit(inference)) & _can_be_judged(inference)


def _can_be_judged(inference: Inference) -> Bools | bool:
    """Of a handful of round figures, all but one often lie on a line by accident. Only a gross miss tells."""
    if inference.df >= _LEAST_DF_FOR_ANY_MISS:
        return True
    y = inference.sample.y
    others = np.array([np.ptp(np.delete(y, index)) for index in range(inference.n)])
    is_gross = np.isfinite(inference.studentised) & (np.abs(inference.studentised) > 20)
    return is_gross | (np.abs(inference.in_y(inference.held_out_residuals)) > others / 2)


def _outlier_limit(inference: Inference) -> float:
    return float(-special().stdtrit(inference.df - 1, FALSE_ALARMS / 2 / inference.n))


def _influential(inference: Inference) -> Bools:
    """Rows that move the whole equation by more than its own uncertainty."""
    if inference.df < 3 or is_perfect(inference):
        return np.zeros(inference.n, bool)
    is_off = np.abs(inference.studentised) > t_multiplier(0.95, inference.df - 1)
    return (inference.cooks_distance > 1) & is_off & _can_be_judged(inference)


def _about_the_terms(inference: Inference) -> Iterator[str]:
    estimate, sample = inference.estimate, inference.sample
    if not isinstance(estimate, LinearEstimate):
        return
    for _, term in estimate.left_out_terms:
        is_constant = not np.ptp(term.values(estimate.regression.x))
        cause = "is the same in every row" if is_constant else "repeats what the other predictors say"
        yield f"{term.name} {cause}, so it is left out."
    in_lone_level = np.zeros(inference.n, bool)
    for predictor, _ in estimate.design.categories.values():
        codes, levels = predictor.values.astype(np.intp), predictor.levels or ()
        lone = np.flatnonzero(np.bincount(codes)[codes] == 1).tolist()
        in_lone_level[lone] = True
        if lone:
            which = listed([f"{levels[codes[index]]} (row {sample.row_number(index)})" for index in lone])
            yield f"{predictor.name} has only one row for {which}, so that level's estimate cannot be tested."
    decisive = np.flatnonzero(
        (inference.leverage >= FULL_LEVERAGE) & ~in_lone_level & ~outliers(inference)
    ).tolist()
    if inference.df and decisive:
        yield (
            f"{rows_named([sample.row_number(index) for index in decisive])}: no other row is like it in x, "
            "so the equation passes through it, right or wrong. Check it."
        )


def _nothing_to_judge(inference: Inference) -> str | None:
    sample = inference.sample
    if not np.ptp(sample.y):
        return (
            f"{sample.y_name} is the same in every row, so there is nothing to explain and R² has no value."
        )
    if not inference.df:
        return (
            f"There are only as many rows as terms ({inference.n}), so the equation passes through them all "
            "and its error cannot be judged. Add rows."
        )
    if is_perfect(inference):
        return (
            f"The fit is perfect: every row lies on the equation, as when {sample.y_name} is calculated "
            f"from x. Standard errors are {'mere rounding' if inference.estimate.ssr else 'zero'}, "
            "and t and F have no value."
        )
    return None


def _about_rows(inference: Inference, flagged: Ints) -> Iterator[str]:
    sample = inference.sample
    is_outlier = outliers(inference)
    expected = sample.y - inference.in_y(inference.held_out_residuals)
    expected[np.abs(expected) < 1e-12 * np.abs(sample.y)] = 0.0
    for index in flagged[:_MOST_ROWS_NAMED].tolist():
        row, y = sample.row_number(index), sample.y[index]
        comparison = f"{sample.y_name} is {marked(y)} where the other rows suggest {rounded(expected[index])}"
        if not np.isfinite(expected[index]):
            comparison = f"at its x, the other rows suggest a {sample.y_name} too large to write"
        if is_outlier[index]:
            pull = " It pulls the whole equation." if inference.cooks_distance[index] > 0.5 else ""
            yield f"Row {row} is an outlier: {comparison}.{pull} Check it for a typing slip."
        else:
            yield f"Row {row} is influential: {comparison}, and it pulls the whole equation. Check it."
    if len(others := flagged[_MOST_ROWS_NAMED:]):
        yield f"{rows_named([sample.row_number(index) for index in others])}: also far from the equation."
    if inference.df < 3:
        yield f"{plural(inference.n, 'row')} hardly test {inference.estimate.rank} terms. Add rows."


def _collinearity(inference: Inference) -> Iterator[str]:
    estimate = inference.estimate
    if not isinstance(estimate, LinearEstimate) or not estimate.is_centred:
        return
    # A category's levels always overlap, most of all when its baseline is rare.
    inflated = {
        parameter.name: (term.column or 0, vif)
        for term, parameter, vif in zip(estimate.design.terms, estimate.parameters, estimate.vifs)
        if term.level is None and vif > _HIGH_VIF
    }
    categories = [predictor.name for predictor, _ in estimate.design.categories.values()]
    # A number that goes with a category is the very reason to keep the category in.
    for name, (column, _) in list(inflated.items()) if categories else ():
        if not _follows_other_numbers(inference.sample, column):
            del inflated[name]
            if next(row["p"] for row in inference.coefficients(0.95) if row["term"] == name) > 0.05:
                yield f"{name} hardly varies within each {listed(categories)}, so its effect is hard to tell."
    if inflated:
        worst = rounded(max(vif for _, vif in inflated.values()))
        yield (
            f"{listed(list(inflated))}: collinear with other predictors (VIF up to {worst}). Predictions "
            "hold, but the separate effects are hard to tell; try dropping one."
        )


def _follows_other_numbers(sample: Sample, column: int) -> bool:
    """Whether the other numeric predictors would make it collinear with little help from a category."""
    numeric = [at for at, one in enumerate(sample.x) if one.levels is None and np.ptp(one.values)]
    if len(numeric) < 2 or column not in numeric:
        return False
    values = [sample.x[at].values - sample.x[at].values.mean() for at in numeric]
    correlations = np.corrcoef([one / magnitude(one) for one in values])
    vifs = np.diag(np.linalg.inv(correlations + 1e-9 * np.eye(len(numeric))))
    return bool(vifs[numeric.index(column)] > _HIGH_VIF / 2)
