"""Dates as Excel's serial days, and dates and times as people type them."""

import re
from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from xl_lsq.core.epoch import EPOCH

if TYPE_CHECKING:
    from xl_lsq.core.arrays import Floats

DateOrder: TypeAlias = Literal["day-first", "month-first"]

_DAY = timedelta(days=1)
# Excel counts a 29 February 1900 that never was, so the serials before it are one lower.
_FIRST_OF_MARCH_1900 = 61
_LONGEST = 80

# English, German, French and Spanish. Any beginning of three letters or more stands for the name.
_MONTH_NAMES = (
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?")
_CLOCK = re.compile(
    r"(?:^|,? (?:at )?|(?<=\d)t)(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt|[ecmp][sd]t|ces?t|bst)?(?:[-+]\d\d(?::?\d\d)?)?$"
)
_CLOCK_BEFORE_YEAR = re.compile(r"( \d\d:\d\d:\d\d)(?: [a-z]{3,4})?( \d{4})$")  # as Unix and Java print
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR = r"(?P<year>[12]\d{3})"
_ANY_YEAR = r"['’]?(?P<year>[12]\d{3}|\d\d)"
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY_NUMBER = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_SPELLINGS = [
    re.compile(spelling)
    for spelling in (
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_ANY_YEAR}",
        rf"{_YEAR}(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)\.?",
        rf"{_DAY_NUMBER}(?:[-/ ]| of | de )?{_NAME}(?:[-/ ]|, | de )?{_ANY_YEAR}",
        rf"{_NAME}[-/ ]{_DAY_NUMBER}(?:[-/ ]|, ?){_ANY_YEAR}",
        rf"{_NAME}(?:[-/ ]|, )?{_ANY_YEAR}",
        rf"{_YEAR}[-/ ]?{_NAME}(?:[-/ ](?P<day>\d\d?))?",
        rf"{_YEAR}(?:[-/]| ?m)(?P<month>\d\d?)",
        rf"(?P<month>\d\d?)[-/.]{_YEAR}",
        rf"{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])(?:[-/ ]|(?=\d{{4}})){_ANY_YEAR}",
        rf"(?P<quarter>[1-4])q ?{_ANY_YEAR}",
        rf"{_YEAR}[- ]?w(?P<week>\d\d?)",
        rf"{_YEAR}年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
    )
]
_MONTH_AND_TWO_DIGITS = re.compile(rf"\s*{_NAME}[-/ ]?(?P<number>\d\d)\s*")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)?")
_MONTH_POINT_YEAR = re.compile(r"(?:0[1-9]|1[0-2])\.(?:19|20)\d\d")
_YEAR_AND_TWO_DIGITS = re.compile(r"\s*\d\d(\d\d)[-/](\d\d)\s*")


class DateText(NamedTuple):
    """A text's serial when read each way; None where that way gives no date."""

    day_first: float | None
    month_first: float | None
    customary: DateOrder | None = None


def to_serial(value: date | datetime | time | timedelta) -> float:
    """Days in Excel's 1900 system. An aware datetime counts by its wall clock, as Excel shows it."""
    if isinstance(value, timedelta):
        return value / _DAY
    if isinstance(value, time):
        return (datetime.combine(EPOCH, value, tzinfo=None) - EPOCH) / _DAY
    if isinstance(value, datetime):
        serial = ((value.replace(tzinfo=None) if value.tzinfo else value) - EPOCH) / _DAY
    else:
        serial = float(value.toordinal() - EPOCH.toordinal())
    return serial if serial >= _FIRST_OF_MARCH_1900 else serial - 1


def from_serial(serial: float) -> datetime:
    """To the millisecond, which is as fine as Excel keeps time."""
    days = serial if serial >= _FIRST_OF_MARCH_1900 - 1 else serial + 1
    return EPOCH + timedelta(milliseconds=round(days * 86_400_000))


def read_date(text: str) -> DateText | None:
    """None for a text that is no date or time."""
    if len(text := text.strip()) > _LONGEST:
        return None
    if _ISO.fullmatch(text):
        try:
            serial = to_serial(datetime.fromisoformat(text))
        except ValueError:
            return None
        return DateText(serial, serial)
    text = _CLOCK_BEFORE_YEAR.sub(r"\2\1", _WEEKDAY.sub("", " ".join(text.lower().split())))
    clock = _CLOCK.search(text) if ":" in text else None
    if clock is None:
        return _read_day(text, 0.0)
    hour = int(clock["hour"])
    if (clock["half"] and hour > 12) or (clock.start() and hour > 24):
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    seconds = 3600 * hour + 60 * int(clock["minute"]) + float((clock["second"] or "0").replace(",", "."))
    if clock.start():
        return _read_day(text[: clock.start()], seconds)
    return DateText(seconds / 86_400, seconds / 86_400)


def _read_day(text: str, seconds: float) -> DateText | None:
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    part = match.groupdict()
    year = int(part["year"])
    if year < 100:
        year += 2000 if year < 50 else 1900  # the window that Windows gives Excel
    if "first" in part:
        first, second = int(part["first"]), int(part["second"])
        readings = _serial(year, second, first, seconds), _serial(year, first, second, seconds)
        customary: DateOrder | None = "day-first" if part["mark"] == "." else None
        return None if readings == (None, None) else DateText(*readings, customary)
    if "week" in part:
        serial = _monday(year, int(part["week"]))
    else:
        month = 3 * int(part["quarter"]) - 2 if "quarter" in part else int(part.get("month", 0))
        serial = _serial(
            year, month or _MONTHS.get(part.get("name", ""), 0), int(part.get("day") or 1), seconds
        )
    return None if serial is None else DateText(serial, serial)


def _serial(year: int, month: int, day: int, seconds: float) -> float | None:
    try:
        return to_serial(datetime(year, month, day) + timedelta(seconds=seconds))
    except ValueError:
        return None


def _monday(year: int, week: int) -> float | None:
    try:
        return to_serial(date.fromisocalendar(year, week, 1))
    except ValueError:
        return None


def compact_serials(numbers: "Floats") -> "Floats | None":
    """The serials of 20260105, or of the month 202601. None unless all are written in one such way."""
    import numpy as np  # not at the top, where --help would wait for it

    distinct, places = np.unique(numbers, return_inverse=True)
    serials, lengths = [], set()
    for number in distinct[~np.isnan(distinct)].tolist():
        if not (match := _COMPACT.fullmatch(f"{number:.15g}")):
            return None
        serials.append(_serial(int(match[1]), int(match[2]), int(match[3] or 1), 0))
        lengths.add(len(match[0]))
    return np.array([*serials, np.nan])[places] if len(lengths) == 1 and None not in serials else None


def are_days_without_year(texts: Collection[str]) -> bool:
    """Whether distinct texts such as "Jan-05", "Jan-12", "Feb-02" count days, where "Jan-24" gives a year."""
    numbers = []
    for text in texts:
        if not (match := _MONTH_AND_TWO_DIGITS.fullmatch(text)):
            return False
        numbers.append(int(match["number"]))
    distinct = set(numbers)
    if len(distinct) < 4 or not distinct <= set(range(1, 32)):
        return False
    # Years follow one another without gaps, and no table has every year from 2001 to 2030.
    return len(distinct) <= max(distinct) - min(distinct) - 2 or {1, 30} <= distinct


def are_months(numerals: Iterable[str]) -> bool:
    """Whether "01.2025", "02.2025" are months, as German exports write them, and no fractions."""
    seen = set()
    for text in numerals:
        if not _MONTH_POINT_YEAR.fullmatch(text):
            return False
        seen.add(text)
    return len(seen) > 3 or any(text[0] == "0" for text in seen)


def are_fiscal_years(texts: Collection[str]) -> bool:
    """Whether distinct texts such as "2010-11" and "2011-12" each span two years, and so are no months."""
    return len(texts) > 1 and all(
        (match := _YEAR_AND_TWO_DIGITS.fullmatch(text)) and (int(match[1]) + 1) % 100 == int(match[2])
        for text in texts
    )
