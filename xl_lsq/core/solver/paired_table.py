"""A short table's centred terms and y as pairs of doubles, with the columns that read off the estimates."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from xl_lsq.core.arrays import Columns, Floats, Ints, middle_places
from xl_lsq.core.solver import pairs
from xl_lsq.core.solver.pairs import Pair
from xl_lsq.core.solver.reading import typed_remainders
from xl_lsq.core.terms import Term, values_of


class PairedTable(NamedTuple):
    """Everything runs over the terms and then y."""

    # A column for each row of the data. Then one for each term: the share of each centred estimate in the
    # estimate that users know.
    values: Pair
    root_weights: Pair | None
    centres: Floats
    # What a first power's rounding is relative to, besides its own size.
    distances: Floats
    typed: list[bool]
    has_powers: bool


class _Plan(NamedTuple):
    """The stack has a line for each first power and for y, and two columns more than the data have rows.

    One lends a 1 and a 0. The other is the place at which the terms that users see are zero.
    """

    # The line of the stack for each term and for y, and whether the term is that line itself.
    sources: Ints
    is_first_power: Floats
    is_centred: Floats
    highest_power: int
    # Where each value of the table is among the powers of the stack, and what each share is multiplied by.
    places: Ints
    factors: Floats


def paired_table(terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None) -> PairedTable:
    _, columns, powers, levels, references = zip(*terms)
    plan = _plan(columns[0] is None, powers, levels, len(y))
    has_powers = plan.highest_power > 1
    firsts = [term for term in terms if term.power == 1] if has_powers else terms
    stack = np.zeros((len(firsts) + 1 + (weights is not None), len(y) + 2))
    stack[:, :-2] = [*values_of(firsts, x), y, *([] if weights is None else [weights])]
    remainders, typed = typed_remainders(stack)
    roots = None
    if weights is not None:
        roots = pairs.square_roots((weights, remainders[-1, :-2]))
        stack, remainders = stack[:-1], remainders[:-1]
    middles = middle_places(stack, len(y))
    centres = stack.take(middles) * plan.is_centred
    distances = np.abs(centres)
    if any(references):
        stack[:-1, -1] = [-term.offset for term in firsts]
        # A logarithm near zero is still rounded as a number near one is.
        distances[:-1, 0] += [bool(term.log_reference) for term in firsts]
    high, low = pairs.subtract((stack, remainders), (centres, remainders.take(middles) * plan.is_centred))
    high[0, -2], low[0, -2], high[1, -2], low[1, -2] = 1.0, 0.0, 0.0, 0.0
    if has_powers:
        high, low = pairs.powers((high, low), plan.highest_power)
    high, low = high.take(plan.places), low.take(plan.places)
    if has_powers:
        heads, tails = pairs.halves(high[:, len(y) :])
        high[:, len(y) :], low[:, len(y) :] = heads * plan.factors, (low[:, len(y) :] + tails) * plan.factors
        typed = [typed[at] for at in plan.sources.tolist()]
    distances = distances.take(plan.sources) * plan.is_first_power
    return PairedTable(
        (high, low), roots, centres.take(plan.sources), distances, typed[: len(high)], has_powers
    )


@lru_cache(maxsize=64)
def _plan(
    has_intercept: bool, term_powers: tuple[int, ...], levels: tuple[float | None, ...], count: int
) -> _Plan:
    powers = np.array([*term_powers, 1])
    is_first_power = powers == 1
    sources = np.cumsum(is_first_power) - 1
    is_number = np.array([level is None for level in (*levels, None)])
    is_centred = is_number[is_first_power] * float(has_intercept)
    is_centred[0] = 0.0
    width = count + 2
    one, zero = count, width + count

    def place(power: Ints, column: Ints | int) -> Ints:
        return ((power - 1) * len(is_centred) + sources[:, None]) * width + column

    # By the binomial theorem, (x - centre)^p holds x^q, C(p, q) (-centre)^(p - q) times.
    degrees = powers.copy()
    degrees[0] -= has_intercept
    gaps = degrees[:, None] - degrees[:-1]
    holds = ((sources[:, None] == sources[:-1]) | (degrees[:-1] == 0)) & (gaps >= 0)
    shares = np.where(holds, np.where(gaps > 0, place(gaps, count + 1), one), zero)
    places = np.hstack((place(powers[:, None], np.arange(count)), shares))
    highest = max(term_powers)
    binomials = np.array([[comb(p, q) for q in range(highest + 1)] for p in range(highest + 1)], float)
    factors = binomials[degrees[:, None], degrees[:-1]]
    return _Plan(sources, is_first_power.astype(float), is_centred[:, None], highest, places, factors)
