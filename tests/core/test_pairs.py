"""Short tables of several terms, which are solved in pairs of doubles, against rational arithmetic."""

from fractions import Fraction
from math import prod
from operator import mul

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.awkward import awkward_table
from support.rational import exact_column, least_squares

import xl_lsq
from xl_lsq.core.solver import pairs
from xl_lsq.core.solver.paired_solution import PairedSolution
from xl_lsq.core.solver.reading import typed_remainders

fractions = np.frompyfunc(Fraction, 1, 1)


def is_paired(fit):
    return isinstance(fit.estimate.solution, PairedSolution)


def assert_last_digit(y, x, weights=None, degree=1, has_intercept=True):
    """Gives the fit."""
    columns = [[value**power for value in exact_column(one)] for one in x.T for power in range(1, degree + 1)]
    ones = [[Fraction(1)] * len(y)] * has_intercept
    columns, exact_y, exact_weights = ones + columns, exact_column(y), None
    if weights is not None:
        exact_weights = exact_column(weights)
    model = ("linear" if degree == 1 else f"poly{degree}") + ("" if has_intercept else ", no intercept")
    fit = xl_lsq.fit(y, x, model, weights)
    if not is_paired(fit):
        return fit
    estimates, ssr = least_squares(exact_y, columns, exact_weights)
    assert list(fit.estimates().values()) == list(map(float, estimates))
    total = least_squares(exact_y, ones, exact_weights)[1]
    assert (fit.ssr, fit.statistics()["r2"]) == pytest.approx((ssr, 1 - ssr / total), rel=3e-16, abs=0)
    for at in (0, len(columns) - 1):
        # A term's variance is one over what the other terms leave of it.
        left = least_squares(columns[at], columns[:at] + columns[at + 1 :], exact_weights)[1]
        variance = ssr / (len(y) - len(columns)) / left
        assert abs(Fraction(fit.coefficients()[at]["std_error"]) ** 2 / variance - 1) < 2e-15
    if len(y) * len(columns) <= 200:
        fitted = [sum(map(mul, estimates, row)) for row in zip(*columns)]
        assert fit.fitted.tolist() == list(map(float, fitted))
        assert fit.observations()["residual"].tolist() == [float(a - b) for a, b in zip(exact_y, fitted)]
    return fit


@settings(max_examples=80)
@given(st.integers(0, 2**32), st.integers(12, 40), st.integers(4, 8), st.booleans())
def test_awkward_predictors(seed, rows, width, has_intercept):
    y, x, weights = awkward_table(np.random.default_rng(seed), rows, width)
    assume(is_paired(assert_last_digit(y, x, weights, has_intercept=has_intercept)))


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([(1, 4), (1, 6), (2, 2), (2, 3)]), st.booleans())
def test_awkward_polynomials(seed, shape, has_intercept):
    width, degree = shape
    y, x, weights = awkward_table(np.random.default_rng(seed), 20, width)
    assume(len(set(x[:, 0])) > degree + 1)
    assume(is_paired(assert_last_digit(y, x, weights, degree, has_intercept)))


@pytest.mark.parametrize(("width", "degree"), [(3, 1), (12, 1), (1, 3), (1, 10), (3, 2)])
@pytest.mark.parametrize(("offset", "places", "unit"), [(0, 20, 1), (50, 2, 1), (46_000, 1, 1), (3, 3, 1e-8)])
def test_ordinary_tables_need_no_exact_solve(width, degree, offset, places, unit):
    rng = np.random.default_rng(width)
    x = rng.uniform(-9, 9, (30, width))
    y, weights = (x.sum(axis=1) + rng.normal(size=30)).round(places), rng.uniform(1, 5, 30).round(places)
    x = (x + offset).round(places) if unit == 1 else np.char.mod("%.4g", (x + offset) * unit).astype(float)
    assert is_paired(assert_last_digit(y, x, None, degree))
    assert is_paired(assert_last_digit(y, x, weights, degree))


def test_a_predictor_that_repeats_others_but_for_rounding_is_left_out():
    rng = np.random.default_rng(0)
    for offset in (0, 1e3, 1e6, 1e9):
        x = rng.normal(size=(30, 4)) + offset
        x[:, 3] = x[:, 0] / 3 + x[:, 1] / 7
        assert np.isnan(xl_lsq.fit(rng.normal(size=30), x).estimates()["x4"])


def test_remainders_make_up_the_typed_decimals():
    lines = [
        [1.0, 1.0, 1.0],
        [0.1, -999999.999999999, 0.0],
        [1.1e-30, 2.5, 7e22],
        [0.1, 1 / 3, 0.2],
        [0.1, 1e-30 / 3, 1e20],
        [2.0**53 - 1, 5.0, 1e15],
    ]
    remainders, typed = typed_remainders(np.array(lines))
    assert typed == [True, True, True, False, False, True]
    for line, rest in zip(lines, remainders):
        expected = [float(exact - Fraction(value)) for exact, value in zip(exact_column(line), line)]
        assert rest.tolist() == pytest.approx(expected, rel=1e-15, abs=0)
    assert typed_remainders(np.array([[0.1], [1 / 3]]))[0][0, 0] == pytest.approx(
        -5.551115123125783e-18, abs=0
    )


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([2, 11, 120]), st.booleans())
def test_a_product_of_matrices_keeps_its_bound(seed, inner, are_signs_alike):
    rng = np.random.default_rng(seed)
    left = rng.normal(size=(3, inner)) * 10.0 ** rng.integers(-9, 9, (3, inner))
    right = rng.uniform(0.9 if are_signs_alike else -1, 1, (inner, 4))
    left, low = np.abs(left) if are_signs_alike else left, right * rng.uniform(-1e-16, 1e-16, right.shape)
    row_sums, peaks = np.abs(left).sum(axis=1), np.abs(right).max(axis=0)
    found = sum(map(fractions, pairs.matrix_product(left, row_sums, (right, low), peaks)))
    misses = found - fractions(left) @ (fractions(right) + fractions(low))
    assert (abs(misses) < (inner + 8) * 2.0**-99 * np.outer(row_sums, peaks)).all()


def test_powers_keep_about_twice_the_digits():
    high = np.append(np.random.default_rng(0).normal(size=50), 0.0)
    base = fractions(high) + fractions(high * 1e-16)
    found = sum(map(fractions, pairs.powers((high, high * 1e-16), 10)))
    for power, values in enumerate(found, 1):
        expected = prod([base] * power)
        assert (abs(values - expected) <= 2.0**-97 * abs(expected)).all()
