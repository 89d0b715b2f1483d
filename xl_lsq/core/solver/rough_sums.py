"""Cross-products in doubles, arranged so that their rounding does little harm.

A first fit to a few rows gives a guess. The cross-products are those of the centred terms with the
guess's residuals, so their rounding touches only a small correction.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xl_lsq.core.arrays import (
    ROWS_IN_A_RUN,
    Columns,
    Floats,
    aligned_zeros,
    blocks,
    rows_of,
    runs_of,
    thinned,
)
from xl_lsq.core.solver.pairs import cut, sums_of
from xl_lsq.core.solver.sweep import sweep
from xl_lsq.core.terms import Term


class Runs(NamedTuple):
    """What the runs of a long table show of it. Arrays run over the terms and then y."""

    number: int
    # For each cross-product, the root of the sum of its squares in each run.
    sizes: Floats
    # The share of the column's values that repeat.
    repetition: Floats
    is_weighted: bool


@dataclass(frozen=True, eq=False)
class RoughSums:
    """Arrays run over the terms (then y, if it has one too), and over groups if there are any."""

    table: Floats
    centres: Floats
    # For the centred terms.
    guess: Floats
    # The length of the column's longest run, which no value exceeds.
    peaks: Floats
    runs: Runs | None


def diagonal(table: Floats) -> Floats:
    return np.einsum("tt...->t...", table)


def rough_sums(terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None) -> RoughSums:
    first = int(terms[0].column is None)
    few = slice(None) if y.ndim == 2 else thinned(len(y), max(512, 8 * len(terms)))
    is_long = not isinstance(few, slice)
    matrix = _matrix_of(terms, x) if is_long else None
    stack = np.empty((len(terms) + 1, *y[..., few].shape))
    stack[:first], stack[-1] = 1.0, y[..., few]
    stack[first:-1] = [term.values(x, few) for term in terms[first:]] if matrix is None else matrix[few].T
    repetition = _repetition(stack, terms, weights is None) if is_long else None
    centres = np.einsum("...r->...", stack[:-1]) / stack.shape[-1]
    if is_long:
        # A centre with fine bits of its own would round every row the same way.
        widths = np.ptp(stack[:-1], axis=-1)
        centres = cut(centres, widths * 2.0**36)[0]
        # A matrix that is centred already, as standardised data are, is read where it lies.
        if matrix is not None and (np.abs(centres) < widths / 16)[1:].all():
            centres[:] = 0.0
    centres[[term.is_indicator or not first for term in terms]] = 0.0
    stack[:-1] -= centres[..., None]

    def table_of_stack() -> Floats:
        tables = _cross_products(stack if weights is None else stack * np.sqrt(weights[..., few]))
        return np.ascontiguousarray(tables.transpose(1, 2, 0)) if y.ndim == 2 else tables.sum(axis=0)

    guess = _guess(pilot := table_of_stack())
    if repetition is None:
        _put_residuals(stack[first:-1], y, guess, stack[-1])
        table = table_of_stack()
        return RoughSums(table, centres, guess, np.sqrt(diagonal(table)), None)
    guess = _without_idle_terms(guess, pilot, first, stack.shape[-1])
    # A level with finer bits than y would round every row the same way, too.
    guess[:first] = cut(guess[:first], 4 * np.abs(stack[-1]).max())[0]
    table, squares = np.zeros((2, len(stack), len(stack)))
    diagonals, pulls = [], []
    for tables in (
        _tables_from_columns(terms, x, y, weights, centres, guess)
        if matrix is None
        else _tables_from_rows(matrix, y, weights, centres, guess)
    ):
        flat, ones = tables.reshape(len(tables), -1), np.ones(len(tables))
        table += ones.dot(flat).reshape(table.shape)
        squares += ones.dot(flat * flat).reshape(table.shape)
        diagonals.append(tables.diagonal(0, 1, 2).copy())
        pulls.append(tables[:, -1].copy())
    # In sorted rows the residuals drift, and these sums grow large before they cancel.
    table[-1] = table[:, -1] = sums_of(np.concatenate(pulls))
    runs = Runs(sum(map(len, pulls)), np.sqrt(squares), repetition, weights is not None)
    return RoughSums(table, centres, guess, np.sqrt(np.concatenate(diagonals).max(axis=0)), runs)


def _matrix_of(terms: Sequence[Term], x: Columns) -> Floats | None:
    """The terms after the intercept, if they are the columns of one table that lies row by row."""
    is_plain = terms[0].column is None and all(one.level is None and not one.log_reference for one in terms)
    return rows_of([term.values(x) for term in terms[1:]]) if is_plain else None


def _tables_from_columns(
    terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None, centres: Floats, guess: Floats
) -> Iterator[Floats]:
    """For each block, a table for each of its runs. Zeros, which add nothing, fill the last run up."""
    first, last_size = int(terms[0].column is None), 0
    for rows in blocks(len(y), len(terms) + 2):
        size = rows.stop - rows.start
        if size != last_size:
            block, last_size = aligned_zeros(len(terms) + 1, size + -size % ROWS_IN_A_RUN), size
            filled = block[:, :size]
            filled[:first] = 1.0
        for at in range(first, len(terms)):
            np.subtract(terms[at].values(x, rows), centres[at], out=filled[at])
        _put_residuals(filled[first:-1], y[rows], guess, filled[-1])
        if weights is not None:
            filled[:first] = roots = np.sqrt(weights[rows])
            filled[first:] *= roots
        yield _cross_products(block)


def _tables_from_rows(
    matrix: Floats, y: Floats, weights: Floats | None, centres: Floats, guess: Floats
) -> Iterator[Floats]:
    """The same tables without turning the matrix round. The intercept and the residuals stand apart."""
    width, last_size = matrix.shape[1], 0
    is_ready = weights is None and not centres.any() and matrix.flags.c_contiguous
    # Numpy is slow to repeat a short row by itself.
    run_of_centres = np.tile(centres[1:], (ROWS_IN_A_RUN, 1))
    for rows in blocks(len(y), width + 2):
        size, some = rows.stop - rows.start, matrix[rows]
        whole, padded = size - size % ROWS_IN_A_RUN, size + -size % ROWS_IN_A_RUN
        is_used_as_it_lies = is_ready and size == whole
        if size != last_size:
            room, last_size = aligned_zeros(0 if is_used_as_it_lies else padded, width), size
            edges = aligned_zeros(2, padded)
            edges[0, :size] = 1.0
            runs_of_edges = runs_of(edges)
            tables = np.empty((padded // ROWS_IN_A_RUN, width + 2, width + 2))
        block = some if is_used_as_it_lies else room
        runs = block.reshape(-1, ROWS_IN_A_RUN, width)
        if not is_used_as_it_lies:
            np.subtract(
                some[:whole].reshape(-1, *runs.shape[1:]), run_of_centres, out=runs[: whole // ROWS_IN_A_RUN]
            )
            block[whole:size] = some[whole:] - centres[1:]
        _put_residuals(block[:size].T, y[rows], guess, edges[1, :size])
        if weights is not None:
            edges[0, :size] = roots = np.sqrt(weights[rows])
            edges[1, :size] *= roots
            block[:size] *= roots[:, None]
        ends = slice(None, None, width + 1)
        _put_cross_products(runs.mT, tables[:, 1:-1, 1:-1])
        np.vecdot(runs_of_edges[:, None], runs_of_edges[:, :, None], out=tables[:, ends, ends])
        tables[:, 1:-1, ends] = np.matmul(runs_of_edges, runs, out=tables[:, ends, 1:-1]).mT
        yield tables


def _put_residuals(columns: Floats, y: Floats, guess: Floats, residuals: Floats) -> None:
    slopes = guess[-len(columns) :]
    if len(slopes) == 1:
        np.multiply(slopes[0, ..., None], columns[0], out=residuals)
    elif y.ndim == 1:
        np.matmul(slopes, columns, out=residuals)
    else:
        np.einsum("tg,tgr->gr", slopes, columns, out=residuals)
    # The level comes off first. Taken from a large y, a repeated value would round the same way each time.
    np.subtract(y - guess[0, ..., None] if len(guess) > len(slopes) else y, residuals, out=residuals)


def _cross_products(stack: Floats) -> Floats:
    """A table for each group or, without groups, for each run of rows."""
    runs = runs_of(stack) if stack.ndim == 2 else stack.transpose(1, 0, 2)
    tables = np.empty((len(runs), len(stack), len(stack)))
    _put_cross_products(runs, tables)
    return tables


def _put_cross_products(runs: Floats, tables: Floats) -> None:
    # With like shapes, numpy would take a slower route.
    np.matmul(runs[:, :-1], runs.mT, out=tables[:, :-1])
    tables[:, -1, :-1] = tables[:, :-1, -1]
    np.vecdot(runs[:, -1], runs[:, -1], out=tables[:, -1, -1])


def _guess(table: Floats) -> Floats:
    # A slight ridge gives a rare category, which the few rows may lack, a guess of zero.
    squares = diagonal(table)
    squares[...] = np.where(squares > 0, squares * (1 + 1e-13), 1.0)
    sweep(table)
    return table[:-1, -1].copy()


def _without_idle_terms(guess: Floats, swept: Floats, first: int, count: int) -> Floats:
    """For a term whose effect the few rows cannot see, zero is likely a far better guess."""
    inverse, variance = -swept[:-1, :-1], swept[-1, -1] / count
    idle = first + np.flatnonzero((guess**2 < 9 * variance * inverse.diagonal())[first:])
    if not len(idle):
        return guess
    with suppress(np.linalg.LinAlgError):
        pull = np.linalg.solve(inverse[idle][:, idle], guess[idle])
        # Terms that move together may matter together.
        if guess[idle] @ pull < (2 * len(idle) + 9) * variance:
            return guess - inverse[:, idle] @ pull
    return guess


def _repetition(stack: Floats, terms: Sequence[Term], is_unweighted: bool) -> Floats:
    """Equal values round alike, so their errors do not average out. An indicator has none to begin with."""
    ordered = np.sort(stack, axis=-1)
    shares = np.count_nonzero(ordered[:, 1:] == ordered[:, :-1], axis=-1) / stack.shape[-1]
    shares[:-1][[term.column is None or (term.is_indicator and is_unweighted) for term in terms]] = 0.0
    return shares
