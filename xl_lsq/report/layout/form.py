"""A workbook with its content left blank, as XlsxWriter makes it: sheets, styles, rules and charts.

XlsxWriter takes longer over these than all else in a small report takes. The reports of a batch share a few
forms, so each is made once. No user's text goes into a form, but for a link's address.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from xlsxwriter import Workbook

from xl_lsq.files import look
from xl_lsq.files.output import REPORT_CATEGORY
from xl_lsq.report.layout.styles import properties_of

# One of XlsxWriter's methods, then its arguments. A chart is given as its calls, a format as its properties.
Call = Sequence[Any]

_FIRST_STAND_IN_ROW = 1_000_000
_STRINGS = "xl/sharedStrings.xml"
_BLANK = re.compile("⟦(.*?)⟧")
_SHEET_PART = re.compile(r"xl/worksheets/sheet(\d+)\.xml")
# By the start of a part's name: what is cut out of it, and the blank that takes its place.
_CUTS = {
    "xl/worksheets/sheet": {
        r'(?<=<dimension ref=")[^"]*': "⟦extent {sheet}⟧",
        r"(?<=<cols>).*(?=</cols>)": "⟦columns {sheet}⟧",
        r"(?<=<sheetData>).*(?=</sheetData>)": "⟦rows {sheet}⟧",
        r"<mergeCells .*</mergeCells>": "⟦merges {sheet}⟧",
    },
    "xl/charts/": {r"(?<=<c:numRef>)<c:f>(⟦\d+⟧).*?(?=</c:numRef>)": r"\1"},
    "xl/drawings/": {
        r"<xdr:row>.*?(</xdr:from>.*?)<xdr:row>.*?(</xdr:to>.*?descr=.⟦(\d+)⟧)": r"⟦top \3⟧\1⟦bottom \3⟧\2"
    },
    "xl/styles": {r"(?=<fonts )": "⟦number formats⟧", r"<cellXfs .*</cellXfs>": "⟦cell formats⟧"},
    _STRINGS: {r" count=.*(?=</sst>)": ">⟦strings⟧"},
    "docProps/core": {r'(?<=W3CDTF">)[^<]*': "⟦now⟧"},
}


def blank(name: object) -> str:
    """Stands for a text or a number in a call."""
    return f"⟦{name}⟧"


def last_row_of(sheet: int) -> int:
    """Stands for a sheet's last row in a call, as the blank "last row N". Sheets count from 1."""
    return _FIRST_STAND_IN_ROW + sheet - 1


@dataclass(frozen=True)
class Form:
    # Each part's XML, with the name of a blank at every odd place.
    parts: Mapping[str, Sequence[str]]
    # The `xf` element of each style, and of a cell that has none.
    records: dict[str, str]
    default_record: str

    def filled(self, blanks: Mapping[str, str | Iterable[str]], is_huge: bool) -> bytes:
        """A blank that comes in pieces is never in memory whole. "strings" is read last."""
        result = BytesIO()
        # The quickest level takes a quarter of the usual time, for a file that is a quarter larger.
        with ZipFile(result, "w", ZIP_DEFLATED, compresslevel=1) as package:
            for name, pieces in self.parts.items():
                with package.open(name, "w", force_zip64=is_huge) as stream:
                    ready: list[str] = []
                    for at, piece in enumerate(pieces):
                        content = blanks[piece] if at % 2 else piece
                        if isinstance(content, str):
                            ready.append(content)
                            continue
                        for more in content:
                            stream.write("".join([*ready, more]).encode())
                            ready.clear()
                    stream.write("".join(ready).encode())
        return result.getvalue()


def form_of(sheets: Mapping[str, Sequence[Call]], styles: Iterable[str]) -> Form:
    return _form(json.dumps([sheets, sorted(set(styles))]))


@lru_cache(maxsize=128)
def _form(plan: str) -> Form:
    sheets, styles = json.loads(plan)
    with ZipFile(_workbook(sheets, styles)) as package:
        names = sorted(package.namelist(), key=_STRINGS.__eq__)
        parts = {name: package.read(name).decode() for name in names}
    records = re.findall(r"<xf [^>]*/>|<xf .*?</xf>", parts["xl/styles.xml"].partition("<cellXfs")[2])
    samples = re.findall(r'<c r="[A-Z]+2" s="(\d+)"', parts["xl/worksheets/sheet1.xml"])
    return Form(
        {name: _with_blanks(name, text) for name, text in parts.items()},
        {style: records[int(at)] for style, at in zip(styles, samples, strict=True)},
        records[0],
    )


def _workbook(sheets: Mapping[str, Sequence[Call]], styles: Sequence[str]) -> BytesIO:
    usual = {"font_name": look.FONT, "font_size": look.TEXT_SIZE}
    result = BytesIO()
    with Workbook(result, {"in_memory": True, "default_format_properties": usual}) as workbook:
        workbook.set_properties({"title": blank("title"), "category": REPORT_CATEGORY})
        for name, calls in sheets.items():
            sheet = workbook.add_worksheet(name)
            # So that there is a place for the real columns, merged cells and strings.
            sheet.set_column(0, 0, 1)
            sheet.merge_range(0, 0, 0, 1, "text")
            for method, *arguments in calls:
                if method == "insert_chart":
                    arguments[2] = _chart(workbook, arguments[2])
                elif method == "conditional_format":
                    arguments[-1]["format"] = workbook.add_format(arguments[-1]["format"])
                getattr(sheet, method)(*arguments)
        for column, style in enumerate(styles):
            sample = workbook.add_format(properties_of(style))
            workbook.worksheets()[0].write_blank(1, column, None, sample)
    return result


def _chart(workbook: Workbook, calls: Sequence[Call]) -> Any:
    chart = workbook.add_chart({"type": "scatter"})
    for method, options in calls:
        getattr(chart, method)(options)
    return chart


def _with_blanks(name: str, text: str) -> list[str]:
    if "_rels/" in name:
        return [text]
    sheet = _SHEET_PART.fullmatch(name)
    for start, cuts in _CUTS.items():
        for pattern, replacement in cuts.items() if name.startswith(start) else ():
            text = re.sub(pattern, replacement.format(sheet=sheet and sheet[1]), text)
    if sheet or name == "xl/workbook.xml":
        text = re.sub(r"(?<=[A-Z$])100(\d{4})\b", lambda found: blank(f"last row {int(found[1])}"), text)
    return _BLANK.split(text)
