"""Cross-products without rounding, as Python ints, in the whole-number units of each column."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from xl_lsq.core.arrays import Columns, Floats, Numbers, blocks, middle_value
from xl_lsq.core.solver import ints, limbs
from xl_lsq.core.solver.reading import ZEROS_AND_ONES, Reading, read
from xl_lsq.core.terms import Term

_MOST_ROWS_AS_INTS = 100


class ExactSums(NamedTuple):
    """`readings` run over the terms and then y, as `table` does both ways."""

    table: Numbers
    readings: list[Reading]
    centres: list[float]
    weight_reading: Reading


def exact_sums(terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None) -> ExactSums:
    """The weighted sums of products of the centred terms and y."""
    readings, centres = [], []
    for term in terms:
        if term.is_indicator:
            reading, centre = ZEROS_AND_ONES, 0.0
        elif term.power == 1:
            values = term.values(x)
            # One of the column's own values is a whole number of its units.
            reading, centre = read(values), middle_value(values) if terms[0].column is None else 0.0
        readings.append(reading)
        centres.append(centre)
    readings.append(read(y))
    weight_reading = ZEROS_AND_ONES if weights is None else read(weights)

    whole: Any = ints if len(y) <= _MOST_ROWS_AS_INTS else limbs
    total: Any = None
    for rows in [slice(None)] if whole is ints else blocks(len(y), 4 * len(terms) + 4):
        columns: list[Any] = []
        for term, reading, centre in zip(terms, readings, centres):
            if term.power == 1:
                first_power = whole.convert(term.values(x, rows), reading, centre)
            columns.append(first_power if term.power == 1 else whole.multiply(columns[-1], first_power))
        columns.append(whole.convert(y[rows], readings[-1]))
        weighted = columns
        if weights is not None:
            weight = whole.convert(weights[rows], weight_reading)
            weighted = [whole.multiply(weight, column) for column in columns]
        products = whole.dot_products(weighted, columns)
        total = products if total is None else total + products
    return ExactSums(total, readings, centres, weight_reading)
