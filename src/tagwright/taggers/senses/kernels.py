"""The sense classifier's inner loops. A feature has a weight for each sense of its own target alone."""

import numpy as np

from tagwright.arrays import Floats, Ints
from tagwright.taggers.compiling import lean_kernel

_RATE = 0.1
_SETTLED = 1e-3  # an error too small to be worth a step


@lean_kernel
def descend(
    order: Ints,
    bounds: Ints,
    slots: Ints,
    widths: Ints,
    gold: Ints,
    weights: Floats,
    squares: Floats,
    odds: Floats,
) -> None:
    """One AdaGrad step on the log loss for each instance in `order`.

    An instance's features are `slots[bounds[i] : bounds[i + 1]]`. Each is where the feature's `widths[i]`
    weights start, one for each sense of the instance's target. `odds` is scratch space, one for each sense.
    """
    for instance in order:
        first, end, width = bounds[instance], bounds[instance + 1], widths[instance]
        highest, total = -np.inf, 0.0
        for sense in range(width):
            score = 0.0
            for entry in range(first, end):
                score += weights[slots[entry] + sense]
            odds[sense], highest = score, max(highest, score)
        for sense in range(width):
            odds[sense] = np.exp(odds[sense] - highest)
            total += odds[sense]
        for sense in range(width):
            error = np.float32(odds[sense] / total - (sense == gold[instance]))
            if abs(error) > _SETTLED:
                for entry in range(first, end):
                    slot = slots[entry] + sense
                    squares[slot] += error * error
                    weights[slot] -= np.float32(_RATE) * error / np.sqrt(squares[slot])


@lean_kernel
def add_scores(rows: Ints, slots: Ints, widths: Ints, weights: Floats, scores: Floats) -> None:
    """Add each feature's weights, which start at its slot, to the scores of its row."""
    for entry in range(len(rows)):
        row = rows[entry]
        for sense in range(widths[row]):
            scores[row, sense] += weights[slots[entry] + sense]
