"""Cross-products without rounding, as Python ints, in the whole-number units of each column."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from xl_lsq.core.arrays import Columns, Floats, Numbers, blocks, middle_value
from xl_lsq.core.solver import ints, limbs
from xl_lsq.core.solver.reading import ZEROS_AND_ONES, Reading, exact_power, read, to_decimal
from xl_lsq.core.solver.sweep import WIDE, decimals
from xl_lsq.core.terms import Term

_MOST_ROWS_AS_INTS = 100
# Sums and products of doubles never have so many digits.
_EXACT = decimals(5000)


class ExactSums(NamedTuple):
    """`readings` and `sizes` run over the terms and then y, as `table` does both ways."""

    table: Numbers
    readings: list[Reading]
    # Each sum of squares' power of ten.
    sizes: list[int]
    centres: list[float]
    # What the term that users see adds to the centred one, in units of its first power.
    origins: list[Decimal]
    weight_reading: Reading
    has_intercept: bool

    def spread(self, at: int) -> Decimal:
        """The sum of squares about the mean or, without an intercept, about zero."""
        own, total, count = self.table[at, at], self.table[0, at], self.table[0, 0]
        return WIDE.divide(own * count - total * total, count) if self.has_intercept else Decimal(own)


def exact_sums(
    terms: Sequence[Term], x: Columns, y: Floats, weights: Floats | None, is_centred: bool
) -> ExactSums:
    """The weighted sums of products of the terms and y."""
    readings, centres = [], []
    for term in terms:
        if term.is_indicator:
            reading, centre = ZEROS_AND_ONES, 0.0
        elif term.power == 1:
            values = term.values(x)
            # One of the column's own values is a whole number of its units.
            reading, centre = read(values), middle_value(values) if is_centred else 0.0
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
    sizes = [Decimal(squares).adjusted() for squares in total.diagonal().tolist()]
    origins = list(map(_origin, terms, centres, readings))
    return ExactSums(total, readings, sizes, centres, origins, weight_reading, terms[0].column is None)


def _origin(term: Term, centre: float, reading: Reading) -> Decimal:
    if reading.bits is not None and not term.log_reference:
        return Decimal(round(centre * reading.scale))
    origin = _EXACT.add(to_decimal(centre, reading.is_typed), Decimal.from_float(term.offset))
    return _EXACT.multiply(origin, exact_power(reading.base, -reading.exponent))
