"""Native scatter charts, whose values stand in a table on one sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, Literal

import numpy as np
from xlsxwriter.utility import xl_range_abs

from xl_lsq.files import look
from xl_lsq.report.layout.axes import scale
from xl_lsq.report.layout.book import Book, printable
from xl_lsq.report.layout.cell_xml import series_xml
from xl_lsq.report.layout.columns import Column
from xl_lsq.report.layout.form import Call
from xl_lsq.report.layout.page import Page

_LONGEST_LABEL = 90
_FEW_POINTS = 40


@dataclass(frozen=True)
class Series:
    """Without a name it stays out of the legend. `labels` are written beside the first points."""

    x: Column
    y: Column
    kind: Literal["points", "marked", "curve", "dashes"]
    colour: str
    name: str = ""
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    y_title: str
    series: Sequence[Series]
    x_is_date: bool = False


class Charts:
    """Draws charts, and gathers their values for `end_with` on the sheet that is named."""

    def __init__(self, book: Book, sheet_name: str, first_row: int) -> None:
        self.book, self.sheet_name, self.first_row = book, sheet_name, first_row
        self._blanks: dict[Column, str] = {}

    @property
    def columns(self) -> list[Column]:
        return list(self._blanks)

    def draw(
        self,
        chart: Chart,
        page: Page,
        row: int,
        column: int,
        size: tuple[int, int],
        offset: tuple[int, int] = (0, 0),
    ) -> None:
        series = [one for one in chart.series if np.isfinite(one.x.numbers + one.y.numbers).any()]
        points = sum(len(one.x) for one in series if one.kind == "points")
        if points > _FEW_POINTS:
            series = [*_on_top_in_calc(series), *series]
        x = np.concatenate([one.x.numbers for one in chart.series])
        y = np.concatenate([one.y.numbers for one in chart.series])
        title_font = _font(look.ACCENT, look.CHART_TITLE_SIZE) | {"bold": True}
        unnamed = [at for at, one in enumerate(series) if not one.name]
        legend = {"position": "bottom", "font": _font(look.MUTED), "delete_series": unnamed}
        calls: list[Call] = [
            *(("add_series", self._series(one, points)) for one in series),
            ("set_x_axis", self._axis(chart.x_title, scale(x, chart.x_is_date), has_gridlines=False)),
            ("set_y_axis", self._axis(chart.y_title, scale(y), has_gridlines=True)),
            ("set_title", {"name": self._label(chart.title), "name_font": title_font, "overlay": False}),
            ("set_legend", legend if len(series) - len(unnamed) > 1 else {"none": True}),
            ("set_chartarea", {"border": {"none": True}}),
            ("set_size", {"width": size[0], "height": size[1]}),
        ]
        page.place_chart(calls, chart.title, row, column, size[1], offset)

    def _series(self, series: Series, points: int) -> dict[str, Any]:
        options = _look(series, points) | {"name": self._label(series.name or series.y.heading)}
        for key, column in (("categories", series.x), ("values", series.y)):
            options |= {key: f"={self._values(column)}", f"{key}_data": []}
        if series.labels:
            custom: list[dict[str, Any]] = [{"value": self._text(label)} for label in series.labels]
            custom += [{"delete": True}] * (len(series.x) - len(custom))
            font = _font(series.colour)
            options["data_labels"] = {"value": True, "position": "right", "font": font, "custom": custom}
        return options

    def _values(self, column: Column) -> str:
        if column not in self._blanks:
            at, last = len(self._blanks), self.first_row + len(column) - 1
            reference = f"{self.sheet_name}!{xl_range_abs(self.first_row, at, last, at)}"
            self._blanks[column] = self.book.blank_for(series_xml(reference, column.numbers))
        return self._blanks[column]

    def _axis(self, title: str, ends: dict[str, Any], has_gridlines: bool) -> dict[str, Any]:
        return {key: self._text(str(value)) for key, value in ends.items()} | {
            "name": self._label(title),
            "name_font": _font(look.MUTED),
            "num_font": _font(look.MUTED),
            "line": {"color": f"#{look.RULE}"},
            "crossing": "min",
            "major_gridlines": {"visible": has_gridlines, "line": {"color": f"#{look.GRIDLINE}"}},
        }

    def _label(self, text: str) -> str:
        return self._text(text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…")

    def _text(self, text: str) -> str:
        return self.book.blank_for(escape(printable(text)))


def _on_top_in_calc(series: Sequence[Series]) -> list[Series]:
    """Excel draws the last series on top, and LibreOffice the first, so what points would hide goes twice."""
    return [replace(one, name="", labels=()) for one in series if one.kind == "curve" or one.labels]


def _look(series: Series, points: int) -> dict[str, Any]:
    colour = f"#{series.colour}"
    if series.kind in ("curve", "dashes"):
        is_curve = series.kind == "curve"
        line = {"width": look.CURVE_WIDTH} if is_curve else {"width": look.THIN_WIDTH, "dash_type": "dash"}
        return {"line": {"color": colour, **line}, "marker": {"type": "none"}}
    crowd = points if series.kind == "points" else len(series.x)
    size = look.MARKER_SIZE if crowd <= _FEW_POINTS else 5 if crowd <= 400 else 3 if crowd <= 1000 else 2
    marker = {"type": "circle", "size": size, "border": {"none": True}, "fill": {"color": colour}}
    if series.kind == "marked":
        marker |= {"type": "diamond", "size": max(5, size + 1)}
    return {"marker": marker}


def _font(colour: str, size: int = look.CHART_TEXT_SIZE) -> dict[str, Any]:
    return {"name": look.FONT, "size": size, "color": f"#{colour}", "bold": False}
