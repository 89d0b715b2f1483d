"""A logistic can have several minima, or none. The reference is a search of a fine grid."""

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
