"""Totals that a label gives away. A name that merely contains the word needs the sums to match too."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np

from xl_lsq.core.arrays import Bools, Floats
from xl_lsq.rows.column import Column
from xl_lsq.rows.totals.matching import (
    LEAST_ROWS,
    MOST_BLOCKS_SPANNED,
    MOST_MISS,
    MOST_MISS_WHEN_STALE,
    Figures,
    best_chance,
    match_row,
)
from xl_lsq.rows.totals.statistics import STATISTICS, are_statistics

_TOTAL = (
    r"totals?|sum|totaux|totale|totaal|totalt|summe|gesamt|insgesamt|somme|summa|razem"
    r"|итого|всего|合计|合計|总计"
)
# These can be nothing else, however often they occur.
_SURE_TOTAL = (
    r"(?:sub|grand|sous)[ -]?totals?|total g[ée]n[ée]ral|total geral|zwischensumme|gesamtsumme|gesamtergebnis"
    r"|teilergebnis|subtotaal|eindtotaal|subtotale|totale complessivo|小计|小計"
    r"|(?:balance |total )?(?:(?:carried|brought) forward|[bc]/f)|übertrag"
)
_AVERAGE = r"averages?|avg|mean|overall|mittelwert|durchschnitt|moyenne|promedio|gemiddelde"
_STATISTIC = r"median|count|std?\W* ?dev|standard deviation|variance"
_KINDS = re.compile(
    rf"\W*(?:(?P<sure>{_SURE_TOTAL})|(?P<total>{_TOTAL})"
    rf"|(?P<average>(?:overall |grand )?(?:{_AVERAGE}|{_STATISTIC}))"
    r"|(?P<min>min(?:imum)?|low(?:est)?|smallest)|(?P<max>max(?:imum)?|high(?:est)?|largest)"
    r"|(?P<range>range)|(?P<size>n|rows|obs|observations)"
    r"|(?P<comparison>(?<=%) ?[a-z].*|(?:vs|versus)\b.+|growth|change|share|difference))\W*",
    re.IGNORECASE,
)
_HINT = re.compile(
    rf"\b(?:{_SURE_TOTAL}|{_TOTAL}|{_AVERAGE}|ergebnis|result|all"
    r"|tot|ttl|t o t a l|Σ|[ymq]td|to date|trailer)\b|∑",
    re.IGNORECASE,
)
_ENDS_IN_STATISTIC = re.compile(rf".+ ({'|'.join(STATISTICS)}) *", re.IGNORECASE)
# These are also names and levels, so their figures must match.
_CHECKED: dict[str, Callable[[Floats], float]] = {
    "min": np.min,
    "max": np.max,
    "range": np.ptp,
    "size": len,
    # Such as "% of target". Nothing can match it, so it counts only below a total.
    "comparison": lambda values: math.nan,
}


def labelled_totals(
    figures: Figures, labels: Sequence[Column], is_usable: Bools
) -> tuple[dict[int, str], dict[int, str]]:
    """Why each total is one, and the rows whose label is in doubt, by position."""
    texts: dict[int, str] = {}
    rows_by_kind: dict[str, set[int]] = defaultdict(set)
    for at, text, kind in _telling_labels(labels):
        texts.setdefault(at, text.strip())
        rows_by_kind[kind].add(at)
    if not texts:
        return {}, {}
    found = rows_by_kind["sure"].copy()
    # "Total" is also a brand and a kind of loss, and "Average" a rating. Those recur and add nothing up.
    recurring = sorted(rows_by_kind["total"] - found)
    if len(recurring) <= 1 or _are_roughly_sums(figures.without(found), recurring):
        found.update(recurring)
    found.update(_group_statistics(figures, rows_by_kind, found))
    found.update(_at_either_end(rows_by_kind, figures, is_usable, texts))
    unproven = (rows_by_kind["total"] | rows_by_kind["average"] | rows_by_kind["hint"]) - found
    # A grand total can be checked only once the subtotals, which may face the other way, are known.
    for is_upside_down in (False, True, False):
        matched = _matching(figures, unproven, found, is_upside_down)
        found |= matched
        unproven -= matched
    reasons = {at: f'labelled "{text}"' for at, text in texts.items()}
    return {at: reasons[at] for at in found}, {at: reasons[at] for at in _large(figures, unproven, is_usable)}


def _telling_labels(labels: Sequence[Column]) -> Iterator[tuple[int, str, str]]:
    for column in labels:
        texts = (text for text in set(column.others.values()) if type(text) is str and len(text) < 100)
        if kinds := {text: found for text in texts if (found := _kinds_of(text))}:
            rows = ((at, text) for at, text in column.others.items() if text in kinds)
            yield from ((at, text, kind) for at, text in rows for kind in kinds[text])


def _kinds_of(text: str) -> list[str]:
    """A name can be of two kinds: "Total Product" may be a sum, or a group's product."""
    if whole := _KINDS.fullmatch(text):
        return [str(whole.lastgroup)]
    kinds = ["hint"] if _HINT.search(text) else []
    if last_word := _ENDS_IN_STATISTIC.fullmatch(text):
        kinds.append(f"group {last_word[1].lower()}")
    return kinds


def _group_statistics(figures: Figures, rows_by_kind: dict[str, set[int]], totals: set[int]) -> list[int]:
    """Other labelled rows may be summaries that are still to be proven, or ordinary rows."""
    families = {word: rows for word in STATISTICS if (rows := rows_by_kind[f"group {word}"])}
    labelled = totals.union(*rows_by_kind.values()) if families else totals
    return [
        row
        for word, rows in families.items()
        if any(are_statistics(figures, word, rows, others) for others in (totals, labelled))
        for row in rows
    ]


def _large(figures: Figures, rows: Collection[int], is_usable: Bools) -> list[int]:
    """Rows large enough to be totals whose sums have gone stale. Dozens of them are a category."""
    if not 0 < len(rows) <= 20 or not is_usable.any():
        return []
    usual = np.median(np.abs(figures.y[is_usable]))
    return [at for at in rows if abs(figures.y[at]) > 2 * usual]


def _are_roughly_sums(figures: Figures, rows: list[int]) -> bool:
    sums, edges = figures.running_sums()[0], [-1, *rows, len(figures.y)]
    counts = np.cumsum(figures.y == figures.y)
    blocks = [
        (
            sums[stop - 1] - (sums[start] if start >= 0 else 0),
            counts[stop - 1] - (counts[start] if start >= 0 else 0),
        )
        if stop
        else (0, 0)
        for start, stop in pairwise(edges)
    ]
    for side in (blocks[:-1], blocks[1:]):
        fitting = sum(
            count > 1 and abs(figures.y[row] - amount) <= MOST_MISS_WHEN_STALE * abs(amount)
            for row, (amount, count) in zip(rows, side)
        )
        if 2 * fitting >= len(rows):
            return True
    return False


def _at_either_end(
    rows_by_kind: dict[str, set[int]], figures: Figures, is_usable: Bools, texts: dict[int, str]
) -> Iterator[int]:
    """Averages and other statistics, above or below all of the ordinary rows."""
    averages = rows_by_kind["average"]
    spellings = Counter(texts[at].casefold() for at in texts)
    # A label that recurs is a level of some category, and its rows are ordinary ones.
    lone = {at for at in texts if spellings[texts[at].casefold()] == 1}
    is_ordinary = is_usable.copy()
    totals = rows_by_kind["sure"] | rows_by_kind["total"]
    is_ordinary[[*lone, *totals]] = False
    ordinary = np.flatnonzero(is_ordinary)
    outside = {at for at in lone if len(ordinary) and not ordinary[0] < at < ordinary[-1]}
    yield from averages & outside
    for kind, statistic in _CHECKED.items():
        for at in rows_by_kind[kind] & outside:
            pairs = ((values[at], statistic(values[ordinary])) for values, *_ in figures.columns)
            is_below_total = any(ordinary[-1] < total < at for total in totals)
            if is_below_total or all(math.isnan(pair[0]) or math.isclose(*pair) for pair in pairs):
                yield at


def _matching(
    figures: Figures, rows: Collection[int], totals: Collection[int], is_upside_down: bool
) -> set[int]:
    """Those of `rows` that sum up, or average, the rows since some earlier total."""
    if not rows:
        return set()
    last = len(figures.y) - 1

    def turned(positions: Collection[int]) -> set[int]:
        return {last - at for at in positions} if is_upside_down else set(positions)

    figures = figures.without(totals)
    figures = figures.upside_down() if is_upside_down else figures
    known, found = turned(totals), set()
    is_detail = np.ones(last + 1, bool)
    sums, counts = figures.running_sums(), np.cumsum(figures.y == figures.y)
    # Sums over the rows that turn out to be totals, which later blocks must not count.
    surplus = np.zeros(len(sums) + 1)
    starts = [(0, surplus.copy())]
    for row in sorted(known | turned(rows)):
        so_far = np.array([running[row - 1] if row else 0 for running in (*sums, counts)]) - surplus
        if row not in known:
            spans = (*starts[::-1][:MOST_BLOCKS_SPANNED], starts[0])
            is_total = any(
                _sums_up(figures, row, start, so_far - before, is_detail) for start, before in spans
            )
            if not is_total and not any(
                _is_stale_sum(figures, row, start, is_detail)
                for start in {starts[-1][0], 0}
                if len(rows) <= MOST_BLOCKS_SPANNED
            ):
                continue
            found.add(row)
            is_detail[row] = False
            surplus += [
                *(np.nan_to_num(values[row]) for values in figures.columns[0]),
                not math.isnan(figures.y[row]),
            ]
        starts.append((row + 1, so_far))
    return turned(found)


def _sums_up(figures: Figures, row: int, start: int, span: np.ndarray, is_detail: Bools) -> bool:
    *amounts, count = span.tolist()
    figure = float(figures.y[row])
    if not count:
        return False
    is_near = any(
        abs(figure - amount) <= MOST_MISS * abs(figure) or abs(figure - amount / count) <= 0.05 * abs(figure)
        for amount in amounts
    )
    if not is_near and not math.isnan(figure):
        return False
    block = start + np.flatnonzero(is_detail[start:row])
    # A price or a rate has a weighted average on such a row, so one telling sum is enough.
    return (
        match_row(figures, row, block, ("sum", "mean")) is not None or best_chance(figures, row, block) < 0.01
    )


def _is_stale_sum(figures: Figures, row: int, start: int, is_detail: Bools) -> bool:
    """An export's totals are fixed numbers, which mending or clearing a cell leaves a little off."""
    block = start + np.flatnonzero(is_detail[start:row])
    if len(block) < LEAST_ROWS:
        return False
    pairs = [
        (values[row], np.nansum(values[block]))
        for values, *_ in figures.columns
        if values[row] == values[row]
    ]
    is_roughly = bool(pairs) and all(
        abs(figure - total) < MOST_MISS_WHEN_STALE * abs(figure) for figure, total in pairs
    )
    return is_roughly or best_chance(figures, row, block) < 1e-3
