"""Seasons, as Excel sends them: dates are plain numbers. Each y is an exact trend and season."""

import numpy as np
import pandas as pd
import pytest

from xl_lsq import udfs


def serials(dates):
    return ((pd.DatetimeIndex(dates) - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)).to_numpy()


def assert_predicted(x, cycle, model):
    """From all but the last cycle."""
    y = (x - x[0]) / 10 + 30 * (np.arange(len(x)) % cycle) ** 2
    predicted = udfs.LSQ_PREDICT(x[-cycle:].tolist(), y[:-cycle].tolist(), x[:-cycle].tolist(), model)
    assert np.ravel(predicted).tolist() == pytest.approx(y[-cycle:], abs=1e-6)


@pytest.mark.parametrize(("gap", "cycle"), [("2MS", 6), ("2ME", 6), ("4MS", 3), ("6ME", 2), ("8h", 3)])
@pytest.mark.parametrize("is_counted", [False, True])
def test_dates_some_months_or_hours_apart(gap, cycle, is_counted):
    x = serials(pd.date_range("2018-06-01", periods=6 * cycle, freq=gap))
    assert_predicted(x, cycle, f"seasonal {cycle}" if is_counted else "seasonal")


@pytest.mark.parametrize(("gap", "cycle"), [("28D", 13), ("28D", 12), ("84D", 4), ("2MS", 4), ("12MS", 4)])
def test_a_cycle_that_is_no_year(gap, cycle):
    assert_predicted(
        serials(pd.date_range("2001-06-01", periods=6 * cycle, freq=gap)), cycle, f"seasonal {cycle}"
    )


@pytest.mark.parametrize(("gap", "cycle"), [("QE", 4), ("ME", 12), ("QS", 4)])
@pytest.mark.parametrize("is_counted", [False, True])
def test_the_saturday_nearest_to_the_turn_of_each_period(gap, cycle, is_counted):
    turns = pd.date_range("2016-03-01", periods=7 * cycle, freq=gap)
    x = serials([day + pd.Timedelta(days=(8 - day.weekday()) % 7 - 3) for day in turns])
    assert_predicted(x, cycle, f"seasonal {cycle}" if is_counted else "seasonal")


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize(
    ("periods", "cycle", "others", "model"),
    [
        (44_200 + np.arange(84), 7, (20_000, 60_000), "seasonal"),
        (44_200 + np.arange(84), 7, (1, 10), "seasonal 7"),
        (1 + np.arange(84), 4, (5, 12), "seasonal 4"),
        (1 + np.arange(84), 4, (20_000, 60_000), "seasonal 4"),
        (1 + np.arange(84) // 3, 4, (0, 2), "seasonal 4"),
    ],
)
def test_the_season_comes_from_the_column_that_is_time(periods, cycle, others, model, is_first, is_shuffled):
    rng = np.random.default_rng(0)
    periods, other = rng.permutation(periods) if is_shuffled else periods, rng.integers(*others, 84)
    x = np.column_stack([periods, other] if is_first else [other, periods])
    assert udfs.LSQ_SSR((other + 30 * (periods % cycle == 2)).tolist(), x.tolist(), model) == 0
