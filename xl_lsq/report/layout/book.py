"""A workbook as pages that are written from top to bottom. A user's text is never taken for a formula."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from html import escape
from typing import Any, NamedTuple
from unicodedata import east_asian_width
from zipfile import ZIP64_LIMIT

from xl_lsq.files import look
from xl_lsq.files.stored_values.areas import column_letters
from xl_lsq.report.layout.cell_xml import Strings, cell_xml, table_xml
from xl_lsq.report.layout.columns import Column
from xl_lsq.report.layout.form import Call, blank, form_of, last_row_of
from xl_lsq.report.layout.numbers import shown_length
from xl_lsq.report.layout.styles import Formats, font_size_of

SHEET_ROWS = 1_048_576
# A row is at most 409 points high.
_MOST_LINES_IN_A_ROW = 20
_LINE_SPACING = 1.36
_POINTS_IN_A_PIXEL = 0.75
_MOST_BYTES_IN_A_CELL = 200
_UNFILLED_STYLES = ("", "title", "heading", "note", "caution")


class Cell(NamedTuple):
    """`style` is names from `styles.py`, with spaces between. With a formula, `value` is its result."""

    value: float | str | None = None
    number_format: str = "General"
    style: str = ""
    formula: str = ""
    span: int = 1


class Book:
    def __init__(self, title: str) -> None:
        self.pages: list[Page] = []
        self.formats, self.strings = Formats(), Strings()
        self._blanks: dict[str, str | Iterable[str]] = {"title": escape(printable(title))}

    def blank_for(self, xml: str) -> str:
        """What to pass in a call where the workbook is to have this."""
        name = str(len(self._blanks))
        self._blanks[name] = xml
        return blank(name)

    def to_bytes(self) -> bytes:
        form = form_of({page.name: page.calls() for page in self.pages}, (style for style, _ in self.formats))
        blanks = self._blanks | {
            "strings": self.strings.to_xml(),
            "now": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        blanks["number formats"], blanks["cell formats"] = self.formats.to_xml(
            form.records, form.default_record
        )
        for page in self.pages:
            blanks |= page.blanks()
        cells = max(page.height * len(page.widths) for page in self.pages)
        return form.filled(blanks, is_huge=cells * _MOST_BYTES_IN_A_CELL > 4 * ZIP64_LIMIT)


class Page:
    """Widths are in characters. `row` is the next one to be written, from 0."""

    def __init__(self, book: Book, name: str, widths: Sequence[float], is_wide: bool = True) -> None:
        book.pages.append(self)
        self.book, self.name, self.widths, self.row = book, name, widths, 0
        self._number = len(book.pages)
        # For `ask`: the last row, however many there will be.
        self.last_row = last_row_of(self._number)
        self._calls: list[Call] = [("set_column", at, at, width) for at, width in enumerate(widths)]
        self._heights: dict[int, float] = {}
        self._lines: list[str] = []
        self._merges: list[str] = []
        self._width = 1
        self._table: list[tuple[Column, str]] = []
        self.ask("hide_gridlines", 2)
        self.ask("fit_to_pages", 1, 0)
        self.ask("set_margins", 0.5, 0.5, 0.6, 0.6)
        if is_wide:
            self.ask("set_landscape")

    def ask(self, method: str, *arguments: Any) -> None:
        """Have one of the methods of XlsxWriter's worksheet called."""
        self._calls.append((method, *arguments))

    def title(self, text: str, *notes: str) -> None:
        self.paragraph(text, "title")
        for note in notes:
            self.paragraph(note, "note")

    def heading(self, text: str) -> None:
        self.line([Cell(text, style="heading", span=len(self.widths))], least_height=30)

    def paragraph(self, text: str, style: str = "") -> None:
        room = int(sum(self.widths)) * _MOST_LINES_IN_A_ROW // 2
        for piece in textwrap.wrap(text, room) if len(text) > room else [text]:
            self.line([Cell(piece, style=style, span=len(self.widths))])

    def header(self, cells: Iterable[Cell], has_filter: bool = False) -> None:
        """A filter's buttons sit in the bottom corners, so the headings then stand above them."""
        self.line(cells, "header top" if has_filter else "header", 34 if has_filter else 18)

    def line(self, cells: Iterable[Cell], style: str = "", least_height: float = 18) -> None:
        """Texts wrap, and the row is as high as they need: no program does that for merged cells."""
        column, height, row, written = 0, least_height, self.row + 1, []
        formats, strings = self.book.formats, self.book.strings
        for value, number_format, own_style, formula, span in cells:
            names, filled = f"{style} {own_style}".strip(), span
            width = sum(self.widths[column : column + span]) - 2 * ("left" in names)
            if isinstance(value, str) and not formula:
                font_size = font_size_of(names)
                lines = _count_lines(value, font_size, width)
                height = max(height, lines * font_size * _LINE_SPACING + 4)
                if lines == 1 and names in _UNFILLED_STYLES:
                    filled = 1  # It runs on over its empty neighbours.
                else:
                    names += " wrapped"
            elif isinstance(value, float) and _is_too_wide(value, number_format, width):
                number_format = look.SCIENTIFIC
            attribute, address = formats[names, number_format], f"{column_letters(column + 1)}{row}"
            written.append(cell_xml(address, attribute, value, formula, strings))
            if filled > 1:
                covered = [self.address(at) for at in range(column + 1, column + span)]
                written += [cell_xml(other, attribute, None, "", strings) for other in covered]
                self._merges.append(f'<mergeCell ref="{address}:{covered[-1]}"/>')
            self._width = max(self._width, column + filled)
            column += span
        height = self._heights[self.row] = round(min(height, 409) / _POINTS_IN_A_PIXEL) * _POINTS_IN_A_PIXEL
        self._lines.append(f'<row r="{row}" ht="{height:g}" customHeight="1">{"".join(written)}</row>')
        self.row += 1

    def address(self, column: int, row: int | None = None) -> str:
        """Of a cell in the next row to be written, or in another."""
        return f"{column_letters(column + 1)}{1 + (self.row if row is None else row)}"

    def end_with(self, columns: Sequence[Column], has_filter: bool = False) -> None:
        """A table of any length up to the sheet's. Nothing can follow it."""
        aligned = ["left" if column.is_text else "right" for column in columns]
        self.header((Cell(column.heading, style=side) for column, side in zip(columns, aligned)), has_filter)
        formats = self.book.formats
        self._table = [
            (column, formats[side, column.number_format]) for column, side in zip(columns, aligned)
        ]

    @property
    def height(self) -> int:
        return self.row + max((len(column) for column, _ in self._table), default=0)

    def calls(self) -> list[Call]:
        # A chart's corners are given by the rows that they lie in.
        has_chart = any(call[0] == "insert_chart" for call in self._calls)
        return self._calls + [("set_row", *row) for row in self._heights.items() if has_chart]

    def blanks(self) -> dict[str, str | Iterable[str]]:
        merges = f'<mergeCells count="{len(self._merges)}">{"".join(self._merges)}</mergeCells>'
        return {
            f"rows {self._number}": self._rows() if self._table else "".join(self._lines),
            f"merges {self._number}": merges if self._merges else "",
            f"extent {self._number}": f"A1:{self.address(self._width - 1, self.height - 1)}",
            f"last row {self._number}": str(self.height),
        }

    def _rows(self) -> Iterator[str]:
        yield "".join(self._lines)
        yield from table_xml(self._table, self.row + 1, self.book.strings)


def printable(text: str) -> str:
    """For titles, where a control character would damage the file."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def _is_too_wide(value: float, number_format: str, width: float) -> bool:
    """It would show as ####."""
    return number_format.startswith(look.WHOLE) and shown_length(value, number_format) > width


@lru_cache(maxsize=1024)
def _count_lines(text: str, font_size: int, width: float) -> int:
    # A column's width counts digits, which are a little wider than the letters of a sentence.
    room = max(1, int(width * look.TEXT_SIZE / font_size * 1.08))
    if not text.isascii():
        text = "".join("MM" if east_asian_width(letter) in "WF" else letter for letter in text)
    return text.count("\n") + (1 if len(text) <= room else len(textwrap.wrap(text, room)))
