"""Curves whose least squares or targets are easy to miss. Least squares are checked on a fine grid."""

import numpy as np
import pytest

import xl_lsq
from xl_lsq.errors import NoSolution


def least_on_a_grid(y, x):
    rates = np.geomspace(0.5, 200, 300) / np.ptp(x)
    rates, midpoints = np.meshgrid([*rates, *-rates], np.linspace(x.min(), x.max(), 600))
    shapes = 1 / (1 + np.exp(-rates[..., None] * (x - midpoints[..., None])))
    return (y @ y - (shapes @ y) ** 2 / (shapes**2).sum(axis=-1)).min()


@pytest.mark.parametrize(
    ("y", "x"),
    [
        (
            [99, 37, 98, 98, 28, 98, 101, 12, 93, 104, 98, 97],
            [39.2, 11.4, 39.3, 48.4, 10.9, 53.3, 100, 1.4, 28.6, 87.9, 77, 67],
        ),
        ([108, 12, 1, 10, 8, 84, 101, 38], [94.4, 26.6, 23.5, 29.1, 7.4, 71.3, 100, 66.6]),
        ([103, 83, -5, 2, 100, 68, 68, 95], [90.1, 77, 9.3, 28.9, 92.8, 49.9, 30.7, 100]),
        (
            [98, 2, 99, 102, 93, 97, 96, 99, 99, 94, 101, 10],
            [48.4, 6.5, 48.8, 100, 17.4, 75.3, 57.5, 24, 20, 51.5, 99.1, 8],
        ),
    ],
)
def test_a_steep_logistic_gets_its_lowest_minimum(y, x):
    least = least_on_a_grid(np.array(y, float), np.array(x, float))
    assert 0.9 * least < xl_lsq.fit(y, x, "logistic").ssr <= least * (1 + 1e-9)


@pytest.mark.parametrize(
    ("y", "x"),
    [
        ([-1, 1, 0, 0, 0, 97, 100, 100], [1, 15.1, 29.3, 43.4, 57.6, 71.7, 85.9, 100]),
        ([99, 0, 0, 0, 5, 0, 0, 0], [100, 21.8, 6.5, 6.2, 45.4, 18.5, 14.5, 11.3]),
    ],
)
def test_a_step_has_no_rate_to_report(y, x):
    with pytest.raises(NoSolution):
        xl_lsq.fit(y, x, "logistic")


YEARS, SALES = np.arange(2015.0, 2025), np.array([100, 112, 119, 135, 144, 163, 175, 197, 211, 238.0])


@pytest.mark.parametrize("equation", ["a*exp(b*x)", "a*(1+b)^x"])
@pytest.mark.parametrize("a", [1, 10, 100])
def test_a_start_value_is_never_returned_as_the_answer(equation, a):
    growths = np.exp(np.linspace(0.09, 0.1, 100_001)[:, None] * (YEARS - 2020))
    least = (SALES @ SALES - (growths @ SALES) ** 2 / (growths**2).sum(axis=1)).min()
    for b in np.arange(1, 20) / 100:
        assert xl_lsq.fit(SALES, YEARS, f"{equation}; a={a}; b={b}").ssr == pytest.approx(least, rel=1e-7)


@pytest.mark.parametrize(
    ("equation", "curve", "places"),
    [
        ("d+(a-d)/(1+(x/c)^b)", lambda x: 100 - 95 / (1 + (x / 0.5) ** 1.2), [0.009, 1e-4]),
        ("a+b*ln(x)", lambda x: 5 + 3 * np.log(x), [0.009, 1e-9]),
        ("a+b/x", lambda x: 5 + 3 / x, [0.009, 1e-9]),
        ("a+b*sqrt(x+1)", lambda x: 5 + 3 * np.sqrt(x + 1), [-0.9, -0.9999]),
        ("saturation", lambda x: 9 * (1 - np.exp(-x / 30)), [0.0, -0.001]),
    ],
)
def test_a_target_just_inside_the_domain_is_found(equation, curve, places):
    x = np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300])
    fit = xl_lsq.fit(curve(x), x, equation)
    assert [fit.target(curve(place)) for place in places] == pytest.approx(places, rel=1e-6, abs=1e-14)
