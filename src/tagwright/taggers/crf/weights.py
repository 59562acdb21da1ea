"""Looking features up by their keys, and adding their weights to scores.

Most of tagging's time goes here, waiting on memory. So the work is done in stages over many keys, each of
which fetches ahead for the next, with few branches for the processor to guess wrong.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from tagwright.arrays import bounds_from
from tagwright.taggers.compiling import inlined, lean_kernel
from tagwright.taggers.crf.hashing import Array, home_row, row_for, table_of
from tagwright.taggers.crf.simd import LANES, load, prefetch, spread, store

_COUNT_BITS = 12
_KEYS_AT_ONCE = 192
_STEPS = np.arange(LANES, dtype=np.int32)


class Weights(NamedTuple):
    """`table` maps a feature's key to its first block and, in the low bits, the number of its blocks."""

    table: Array
    blocks: Array
    lane_of: Array

    @classmethod
    def of(cls, keys: Array, counts: Array, blocks: Array, lane_of: Array, chosen: Array) -> Self:
        """For the `chosen` features alone: a smaller table is a faster one."""
        entries = (bounds_from(counts)[:-1] << _COUNT_BITS) | counts
        return cls(table_of(keys[chosen], entries[chosen]), blocks, lane_of)

    def add(self, keys: Array, places: Array, scores: Array) -> None:
        """Add the weights of `keys[row, column]` to `scores[row]`, from element `places[column]` on."""
        rows = _KEYS_AT_ONCE // (len(places) or 1)
        queue = np.empty((2, rows * len(places) * scores.shape[-1] // LANES + LANES), np.int32)
        _add(
            *self,
            keys,
            places,
            scores.reshape(len(scores), scores.strides[0] // scores.itemsize),
            rows,
            queue,
        )


@inlined
def enqueue(queue: Array, length: Any, first: Any, count: Any, target: Any) -> Any:
    """Append a run of blocks to row 0, and their target to row 1. Writes up to eight places too far."""
    done = 0
    while True:
        store(queue, length + done, load(_STEPS, 0) + (first + done))
        store(queue, queue.shape[1] + length + done, spread(target))
        done += LANES
        if done >= count:
            return length + count


@lean_kernel
def _add(
    table: Array,
    blocks: Array,
    lane_of: Array,
    keys: Array,
    places: Array,
    scores: Array,
    rows: int,
    queue: Array,
) -> None:
    for start in range(0, len(keys), rows):
        end, length = min(start + rows, len(keys)), 0
        for row in range(start, end):
            ahead = np.uint64(min(row + rows, len(keys) - 1))
            for column in range(len(places)):
                prefetch(table, 2 * home_row(table, keys[ahead, column]))
                entry = table[row_for(table, keys[np.uint64(row), column]), 1]
                first, target = entry >> _COUNT_BITS, (row - start) * scores.shape[1] + places[column]
                prefetch(blocks, first * LANES)
                prefetch(lane_of, first)
                length = enqueue(queue, length, first, entry & ((1 << _COUNT_BITS) - 1), target)
        for index in range(length):
            block = np.uint32(queue[0, index])
            place = start * scores.shape[1] + queue[1, index] + lane_of[block]
            store(scores, place, load(scores, place) + load(blocks, np.int64(block) * LANES))
