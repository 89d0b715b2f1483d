"""Where reports go. Every name is valid on Windows, and no two are alike in any letter case."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from unicodedata import normalize

from xl_lsq.errors import BadArgument
from xl_lsq.report.batch.inputs import TABLE_SUFFIXES

# Besides what Windows forbids: Excel opens no name with brackets, and # and % would break a link.
_UNSAFE = re.compile(r'[<>:"/\\|?*\[\]#%\x00-\x1f\ud800-\udfff\ufffe\uffff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?= *(\.|$))", re.IGNORECASE)
_MOST_BYTES = 60


def single_place(source: Path, output: Path | None) -> Path:
    if output and _names_workbook(output):
        return output
    return (output or Path()) / f"{safe_name(source.stem)} report.xlsx"


def batch_places(output: Path | None) -> tuple[Path, Path]:
    """The reports' folder, and the summary. Given a workbook's name, the folder goes beside it."""
    if output and _names_workbook(output):
        return output.with_name(re.sub("[#%]", "_", output.stem)), output
    folder = output or Path("xl-lsq-reports")
    return folder, folder / "summary.xlsx"


def _names_workbook(output: Path) -> bool:
    suffix = "" if output.is_dir() else output.suffix.lower()
    if suffix != ".xlsx" and (suffix in (*TABLE_SUFFIXES, ".pdf") or output.is_file()):
        raise BadArgument(f"{output} is neither an .xlsx workbook nor a folder. Name one of those to write.")
    return suffix == ".xlsx"


def safe_name(text: str) -> str:
    name = " ".join(_UNSAFE.sub("_", text).split()).encode()[:_MOST_BYTES].decode(errors="ignore")
    name = name.lstrip(" .~").rstrip(" .") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


class Names:
    """A report is named after its input, with the folder or the extension where that tells two apart."""

    def __init__(self, folder: Path, inputs: Sequence[Path]) -> None:
        self._folder = folder
        self._taken: set[str] = set()
        stems = Counter(_key(path.stem) for path in inputs)
        in_folder = Counter((path.parent, _key(path.stem)) for path in inputs)
        self._stems = {}
        for path in inputs:
            stem, alike = _key(path.stem), in_folder[path.parent, _key(path.stem)]
            parts = [path.absolute().parent.name] * (stems[stem] > alike) + [path.stem]
            parts += [path.suffix[1:]] * (alike > 1)
            self._stems[path] = self._unused(" ".join(map(safe_name, parts)))

    def of(self, source: Path, group: str | None = None) -> Path:
        """Each call for a group takes a new name."""
        stem = self._stems[source]
        if group is not None:
            stem = self._unused(f"{stem} - {safe_name(group)}")
        return self._folder / f"{stem} report.xlsx"

    def _unused(self, stem: str) -> str:
        tries = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
        name = next(name for name in tries if _key(name) not in self._taken)
        self._taken.add(_key(name))
        return name


def _key(name: str) -> str:
    return normalize("NFC", name).casefold()
