"""Finds a curve's least squares: SciPy gets close, and `polish` does the rest."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import least_squares, leastsq

from xl_lsq.core.arrays import Floats, thinned
from xl_lsq.core.curves.polish import Minimum, polish
from xl_lsq.core.curves.problem import Point, Problem
from xl_lsq.core.curves.starts import Start, with_linear_parameters

_ROWS_FOR_A_ROUGH_FIT = 1000
_LEAD_WITHIN_NOISE = 4


def minimise(problem: Problem, starts: Iterable[Start], is_thorough: bool) -> Minimum | None:
    """The lowest proven minimum, and never a last iterate. Unless `is_thorough`, poor starts go untried."""
    some = problem.take(thinned(len(problem.y), _ROWS_FOR_A_ROUGH_FIT))
    methods = [_levenberg_marquardt, _variable_projection, *[_trust_region] * is_thorough]
    best, unsettled = None, []
    for start in starts:
        if best and not is_thorough and not start.may_beat(best.parameters):
            break
        for method in methods:
            found = polish(problem, end := Point(some, method(some, start.parameters)))
            if not found and some is not problem:
                found = polish(problem, end := Point(some, method(problem, start.parameters, 50)))
            if found:
                break
            unsettled.append(end.parameters)
        if found and (best is None or found.ssr < best.ssr * (1 - 1e-9)):
            best = found
        # The slowest method is for the start that the user gave, or the best of ours.
        methods = methods[:2]
    if best and unsettled and not is_thorough:
        # A search that ran off may still have fitted clearly better. This is then not the least squares.
        ssr = Point(problem, best.parameters).ssr
        if any(Point(problem, place).leads(ssr, _LEAD_WITHIN_NOISE) for place in unsettled):
            return None
    return best


def _bounded(misses: Floats) -> Floats:
    """Outside the curve's domain, a huge miss sends the search back."""
    return np.fmax(np.fmin(misses, 1e100), -1e100)


class _Search:
    """What SciPy calls. It asks about each place several times."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._place = problem, b""

    def _visit(self, parameters: Floats) -> None:
        if (place := parameters.tobytes()) != self._place:
            self._place, self._point = place, Point(self._problem, parameters.copy())
            self._misses = _bounded(-self._point.residuals)

    def misses(self, parameters: Floats) -> Floats:
        self._visit(parameters)
        return self._misses.copy()

    def slopes(self, parameters: Floats) -> Floats:
        self._visit(parameters)
        return self._point.slopes.T.copy()


def _levenberg_marquardt(problem: Problem, start: Floats, most_steps: int = 400) -> Floats:
    search = _Search(problem)
    options = {"full_output": True, "ftol": 1e-10, "xtol": 1e-10, "maxfev": most_steps}
    return leastsq(search.misses, start, Dfun=search.slopes, **options)[0]


def _variable_projection(problem: Problem, start: Floats, most_steps: int = 60) -> Floats:
    """Searches only the parameters that bend the curve. With x far from zero, the others swing wildly."""
    linear = problem.expression.linear_parameters
    others = {name: value for name, value in zip(problem.expression.parameters, start) if name not in linear}
    if not linear or not others:
        return start

    def solved(values: Floats) -> tuple[Floats, Floats]:
        return with_linear_parameters(problem, dict(zip(others, values)), linear)

    def misses(values: Floats) -> Floats:
        return _bounded(solved(values)[1][0])

    found = leastsq(
        misses, list(others.values()), full_output=True, ftol=1e-13, xtol=1e-13, maxfev=most_steps
    )
    return solved(found[0])[0][0]


def _trust_region(problem: Problem, start: Floats, most_steps: int = 3000) -> Floats:
    search = _Search(problem)
    try:
        return least_squares(
            search.misses, start, search.slopes, ftol=1e-14, xtol=1e-14, gtol=1e-14, max_nfev=most_steps
        ).x
    except (ValueError, np.linalg.LinAlgError):
        # SciPy refuses slopes that are not finite; polishing will reject the start as well.
        return start
