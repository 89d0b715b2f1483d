"""Tables that cost a careless solver its digits."""

import numpy as np


def awkward_table(rng, rows, width):
    """Offsets, mixed scales, near collinearity, outliers and few distinct values, typed or calculated."""
    x = rng.normal(size=(rows, width))
    if rng.random() < 0.3:
        x[:, 0] = rng.integers(0, 5, rows) * 0.7
    if width > 1 and rng.random() < 0.3:
        x[:, -1] = x[:, 0] + x[:, -1] * 10.0 ** -rng.integers(1, 6)
    y = x @ rng.normal(size=width) + rng.normal(size=rows) * 10.0 ** -rng.choice([0, 0, 0, 2, 5, 9])
    table = np.column_stack([y, x]) + rng.choice([0, 0, 0, 3, 1e3, 1e6], width + 1)
    if rng.random() < 0.2:
        table[rng.integers(rows), rng.integers(width + 1)] *= 10.0 ** rng.integers(3, 13)
    if rng.random() < 0.3:
        table = np.round(table, 7)
    elif rng.random() < 0.4:
        table *= 10.0 ** rng.choice([-120, -12, 0, 0, 5, 100], width + 1)
    if rng.random() < 0.2:
        table = np.array([[float(f"{value:.15g}") for value in row] for row in table.tolist()])
    weights = rng.lognormal(0, 2, rows).round(rng.choice([9, 20])) if rng.random() < 0.3 else None
    return table[:, 0].copy(), table[:, 1:].copy(), weights
