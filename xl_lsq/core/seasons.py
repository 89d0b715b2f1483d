"""The calendar behind serial dates: how far apart rows are, and which season each falls in."""

from dataclasses import dataclass

import numpy as np

from xl_lsq.core.arrays import Floats, largest
from xl_lsq.core.epoch import EPOCH
from xl_lsq.core.sample import Predictor, Sample
from xl_lsq.errors import BadArgument

SERIAL_ZERO = np.datetime64(EPOCH.date())
_LAST_SERIAL = 2_958_465
DAYS_IN = {
    "hour": 1 / 24,
    "day": 1.0,
    "week": 7.0,
    "month": 365.25 / 12,
    "quarter": 365.25 / 4,
    "year": 365.25,
}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# Serial 2 was a Monday.
_A_MONDAY = 2.0


def usual_gap(values: Floats) -> float:
    return _middle_gap(np.diff(np.unique(values)))


def _middle_gap(gaps: Floats) -> float:
    return float(np.sort(gaps)[(len(gaps) - 1) // 2]) if len(gaps) else 0.0


def spacing(dates: Floats) -> str:
    """The key of `DAYS_IN` that is nearest to the usual gap between the dates."""
    gap = usual_gap(dates) or 1.0
    return min(DAYS_IN, key=lambda unit: abs(np.log(DAYS_IN[unit] / gap)))


def could_be_dates(predictor: Predictor) -> bool:
    """Excel sends dates as plain numbers, so go by their size: about 1927 to 2173."""
    values = predictor.values
    return predictor.levels is None and (predictor.is_date or 10_000 < values.min() <= values.max() < 100_000)


def is_calendar(predictor: Predictor) -> bool:
    """Whether these are surely dates: marked so, or whole days that are months apart with none skipped."""
    if predictor.is_date or not could_be_dates(predictor):
        return predictor.is_date
    days = np.unique(predictor.values)
    gaps = np.diff(days)
    months = np.rint(gaps / DAYS_IN["month"])
    is_monthly = (months >= 1) & (months <= 12) & (np.abs(gaps - months * DAYS_IN["month"]) <= 3)
    # Months differ in length; a plain number in even steps of 30 does not.
    return len(set(gaps.tolist())) > 1 and len(days) > 5 and bool(is_monthly.all() and (days % 1 == 0).all())


@dataclass(frozen=True)
class Seasons:
    """Season = floor((count - origin) / step) modulo their number. The count is x, or x's calendar month."""

    name: str
    labels: tuple[str, ...]
    column: int
    counts_months: bool
    origin: float
    step: float
    date_shift: int = 0

    @np.errstate(invalid="ignore")
    def codes(self, values: Floats) -> Floats:
        counts = values + self.date_shift
        if self.counts_months:
            days = np.floor(np.clip(np.nan_to_num(counts), 0, _LAST_SERIAL)).astype("timedelta64[D]")
            counts = (SERIAL_ZERO + days).astype("datetime64[M]").astype(float) + 1970 * 12
        return np.floor((counts - self.origin) / self.step) % len(self.labels)

    def formula(self, cell: str) -> str:
        count = f"YEAR({cell})*12+MONTH({cell})-1" if self.counts_months else cell
        return f"MOD(INT(({count}-({self.origin!r}))/{self.step!r}),{len(self.labels)})"


def find_seasons(sample: Sample, count: int) -> Seasons:
    """The seasons of the sample's dates or, given their number, of its evenly spaced periods."""
    numeric = [at for at, predictor in enumerate(sample.x) if predictor.levels is None]
    dated = [at for at in numeric if could_be_dates(sample.x[at])]
    column = min(dated, key=lambda at: not is_calendar(sample.x[at])) if dated else next(iter(numeric), None)
    if column is None or not (dated or count):
        raise BadArgument('"seasonal" needs dates in x. For numbered periods, give the cycle: "seasonal 12".')
    values, shift = sample.x[column].values, sample.date_shift
    unit = spacing(values) if dated else None
    by_calendar = _calendar_seasons(unit, column, shift) if unit else None
    if not sample.x[column].is_date and _are_period_codes(values):
        raise BadArgument(
            f"{sample.x[column].name} has codes such as 202401, which jump at New Year. Use real dates."
        )
    # A working week is the weekdays that the data have.
    if by_calendar and count in (
        0,
        len(by_calendar.labels),
        len(np.unique(by_calendar.codes(values))) * (unit in ("day", "hour")),
    ):
        return by_calendar
    if not count:
        raise BadArgument(
            f'{sample.x[column].name} has one date a year, which shows no season. Drop "seasonal".'
        )
    labels = tuple(map(str, range(1, count + 1)))
    if unit in _MONTHS_IN and is_calendar(sample.x[column]):
        return Seasons("Season", labels, column, True, 0.0, _MONTHS_IN[unit], shift)
    ordered = np.sort(values)
    gaps = ordered[1:] - ordered[:-1]
    gaps = gaps[gaps > 0]
    step = _middle_gap(gaps) or 1.0
    # Rounded periods, such as 2020.08 and 2020.17, show their true step only over the whole span.
    steps = float(np.rint(gaps / step).sum())
    step = float(ordered[-1] - ordered[0]) / steps if steps else step
    first = 1.0 if step == 1 and values[0] % 1 == 0 and not dated else float(ordered[0])
    periods = (values - first) / step
    is_sparse = 4 * (len(gaps) + 1) < steps
    if is_sparse or step > 1e300 or not largest(np.abs(periods - np.rint(periods))) <= 0.25:
        raise BadArgument(
            f'"seasonal {count}" needs evenly spaced periods, and {sample.x[column].name} has none. '
            "Use real dates, or 1, 2, 3, …"
        )
    return Seasons("Season", labels, column, False, first - step / 2, step)


def _calendar_seasons(unit: str, column: int, shift: int) -> Seasons | None:
    """The cycle that rows so far apart can show."""
    match unit:
        case "hour":
            return Seasons("Hour", tuple(map(str, range(24))), column, False, -1e-6, 1 / 24, shift)
        case "day":
            return Seasons("Weekday", _DAY_NAMES, column, False, _A_MONDAY, 1.0, shift)
        case "week" | "month":
            return Seasons("Month", _MONTH_NAMES, column, True, 0.0, 1.0, shift)
        case "quarter":
            return Seasons("Quarter", ("Q1", "Q2", "Q3", "Q4"), column, True, 0.0, 3.0, shift)
    return None


def _are_period_codes(values: Floats) -> bool:
    """Such as 202412 then 202501, or 20244 then 20251, which jump at each new year."""
    for base, last in ((100, 53), (10, 4)) if values[0] > 19_000 else ():
        years, periods = np.divmod(values, base)
        if 1900 <= years.min() < years.max() <= 2200 and 1 <= periods.min() <= periods.max() <= last:
            return True
    return False
