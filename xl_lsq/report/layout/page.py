"""A sheet that is written from top to bottom. A user's text is never taken for a formula."""

import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple
from unicodedata import east_asian_width

from xl_lsq.files import look
from xl_lsq.report.layout.book import Book, Sheet
from xl_lsq.report.layout.columns import Column
from xl_lsq.report.layout.numbers import shown_length
from xl_lsq.report.layout.styles import font_size_of

# A row is at most 409 points high.
_MOST_LINES_IN_A_ROW = 20
_LINE_SPACING = 1.36
_UNFILLED_STYLES = ("", "title", "heading", "note", "caution")


class Cell(NamedTuple):
    """`style` is names from `styles.py`, with spaces between. With a formula, `value` is its result."""

    value: float | str | None = None
    number_format: str = "General"
    style: str = ""
    formula: str = ""
    span: int = 1


class Page(Sheet):
    def __init__(self, book: Book, name: str, widths: Sequence[float], is_wide: bool = True) -> None:
        super().__init__(book, name, widths)
        self.ask("hide_gridlines", 2)
        self.ask("fit_to_pages", 1, 0)
        self.ask("set_margins", 0.5, 0.5, 0.6, 0.6)
        if is_wide:
            self.ask("set_landscape")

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
        column, height = 0, least_height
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
            self.add_cell(column, filled, self.book.formats[names, number_format], value, formula)
            column += span
        self.end_row(min(height, 409))

    def end_with(self, columns: Sequence[Column], has_filter: bool = False) -> None:
        """A table of any length up to the sheet's. Nothing can follow it."""
        aligned = ["left" if column.is_text else "right" for column in columns]
        self.header((Cell(column.heading, style=side) for column, side in zip(columns, aligned)), has_filter)
        formats = self.book.formats
        self._table = [
            (column, formats[side, column.number_format]) for column, side in zip(columns, aligned)
        ]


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
