"""A workbook's cell formats: a style from the shared look, with a number format."""

from functools import cache
from html import escape
from typing import Any

from xl_lsq.files import look

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": look.TITLE_SIZE, "font_color": f"#{look.ACCENT}"},
    "heading": {
        "bold": True,
        "font_size": look.HEADING_SIZE,
        "font_color": f"#{look.ACCENT}",
        "valign": "bottom",
    },
    "header": {"bold": True, "font_color": f"#{look.HEADER_TEXT}", "bg_color": f"#{look.HEADER_FILL}"},
    "note": {"font_size": look.NOTE_SIZE, "font_color": f"#{look.MUTED}"},
    "result": {"bg_color": f"#{look.RESULT_FILL}"},
    "input": {"bg_color": f"#{look.INPUT_FILL}", "font_color": f"#{look.INPUT_TEXT}"},
    "caution": {"font_color": f"#{look.CAUTION_TEXT}"},
    "link": {"font_color": f"#{look.POINTS}", "underline": 1},
    "ruled": {"bottom": 1, "bottom_color": f"#{look.RULE}"},
    "bold": {"bold": True},
    "wrapped": {"text_wrap": True},
    "top": {"valign": "top"},
    "left": {"align": "left", "indent": 1},
    "right": {"align": "right"},
}
# Lower numbers are Excel's own formats.
_FIRST_CUSTOM_FORMAT = 164


def properties_of(style: str) -> dict[str, Any]:
    """XlsxWriter's, for names with spaces between."""
    properties = {"font_color": f"#{look.TEXT}", "valign": "vcenter"}
    for name in style.split():
        properties |= _STYLES[name]
    return properties


@cache
def font_size_of(style: str) -> int:
    return max((_STYLES[name].get("font_size", 0) for name in style.split()), default=0) or look.TEXT_SIZE


class Formats(dict[tuple[str, str], str]):
    """A cell's `s` attribute, by its style and number format. Asking for a new pair adds it."""

    def __missing__(self, key: tuple[str, str]) -> str:
        self[key] = f' s="{len(self) + 1}"'
        return self[key]

    def to_xml(self, records: dict[str, str], default_record: str) -> tuple[str, str]:
        """The `numFmts` and `cellXfs` elements, given each style's `xf` with no number format."""
        codes = dict.fromkeys(code for _, code in self if code != "General")
        numbers = {code: number for number, code in enumerate(codes, _FIRST_CUSTOM_FORMAT)}
        listed = "".join(
            f'<numFmt numFmtId="{numbers[code]}" formatCode="{escape(code)}"/>' for code in codes
        )
        formats = "".join(
            records[style].replace('numFmtId="0"', f'numFmtId="{numbers[code]}" applyNumberFormat="1"')
            if code in numbers
            else records[style]
            for style, code in self
        )
        return (
            f'<numFmts count="{len(codes)}">{listed}</numFmts>' if codes else "",
            f'<cellXfs count="{len(self) + 1}">{default_record}{formats}</cellXfs>',
        )
