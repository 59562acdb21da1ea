"""Scoring and choosing labels. All of it is in whole numbers, so every machine gives the same tags."""

from typing import Any, NamedTuple, Self

import numpy as np

from tagwright.taggers.compiling import inlined, lean_kernel
from tagwright.taggers.crf.hashing import Array, value_of
from tagwright.taggers.crf.simd import LANES, lanes_at_least, larger, largest, load, lowest_bit, spread, store
from tagwright.taggers.crf.templates import REACH, WINDOW, half_key, key_at, pair_key
from tagwright.taggers.crf.words import EDGE

# Scores count in 16ths of a bit. A weight is one byte, so no sum of a word's weights overflows its row.
UNITS_PER_BIT = 16
FORBIDDEN = -(1 << 24)
COUNT_BITS = 12


class Weights(NamedTuple):
    """`table` maps a feature's key to its first block, above COUNT_BITS bits that count its blocks."""

    table: Array
    blocks: Array
    lane_of: Array


@inlined
def add_feature(weights: Weights, key: Any, scores: Array, row: Any) -> None:
    entry = value_of(weights.table, key)
    first = entry >> COUNT_BITS
    for block in range(first, first + (entry & ((1 << COUNT_BITS) - 1))):
        place = row + weights.lane_of[np.uint64(block)]
        store(scores, place, load(scores, place) + load(weights.blocks, block * LANES))


class Types(NamedTuple):
    """All that scoring needs of each word type.

    rows: its scores for a token's labels, from each place that it can take in that token's window.
    halves: its two half keys for each template that looks at two words.
    """

    rows: Array
    halves: Array


@lean_kernel
def fold(
    weights: Weights, templates: Array, singles: Array, pairs: Array, attributes: Array, types: Types
) -> None:
    width = types.rows.shape[2]
    for word in range(len(attributes)):
        for template in singles:
            key = key_at(templates, template, attributes, word, word)
            add_feature(weights, key, types.rows, (word * WINDOW + REACH + templates[template, 1]) * width)
        for pair in range(len(pairs)):
            for side in range(2):
                types.halves[word, pair, side] = half_key(attributes[word, templates[pairs[pair], 2 * side]])


@inlined
def type_at(type_of: Array, token: Any, start: Any, end: Any) -> Any:
    return type_of[np.uint64(token)] if start <= token < end else EDGE


@lean_kernel
def emit(
    weights: Weights,
    templates: Array,
    pairs: Array,
    types: Types,
    type_of: Array,
    bounds: Array,
    scores: Array,
) -> None:
    """Each token's score for each label, from the words around it."""
    width = scores.shape[1]
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        for token in range(start, end):
            for lane in range(0, width, LANES):
                score = spread(0)
                for place in range(WINDOW):
                    word = type_at(type_of, token + place - REACH, start, end)
                    score += load(types.rows, (word * WINDOW + place) * width + lane)
                store(scores, token * width + lane, score)
            for pair in range(len(pairs)):
                template = pairs[pair]
                first = type_at(type_of, token + templates[template, 1], start, end)
                second = type_at(type_of, token + templates[template, 3], start, end)
                key = pair_key(template, types.halves[first, pair, 0], types.halves[second, pair, 1])
                add_feature(weights, key, scores, token * width)


class Transitions(NamedTuple):
    """Scores between labels, with FORBIDDEN for what the span scheme forbids and for padding.

    lead[best, other] is the most that a path through `other` can gain on one through `best` in one step.
    """

    leaving: Array
    entering: Array
    lead: Array
    opening: Array
    closing: Array

    @classmethod
    def of(cls, leaving: Array, opening: Array, closing: Array) -> Self:
        lead = np.stack([(leaving - best).max(axis=1) for best in leaving])
        return cls(leaving, np.ascontiguousarray(leaving.T), lead, opening, closing)

    def backwards(self) -> Self:
        return self.of(self.entering, self.closing, self.opening)


@inlined
def best_label(scores: Array, row: Any, bonus: Array, bonus_row: Any, width: Any) -> Any:
    """The first label with the highest score plus bonus, and that sum."""
    top = load(scores, row) + load(bonus, bonus_row)
    for lane in range(LANES, width, LANES):
        top = larger(top, load(scores, row + lane) + load(bonus, bonus_row + lane))
    best, label = largest(top), 0
    for lane in range(width - LANES, -1, -LANES):
        reached = lanes_at_least(load(scores, row + lane) + load(bonus, bonus_row + lane), best)
        label = lane + lowest_bit(reached) if reached else label
    return label, best


def best_path(transitions: Transitions, scores: Array, bounds: Array) -> Array:
    """The best state for each token.

    Each token's scores are overwritten by those of the best paths that end there, less some constant.
    """
    path = np.empty(len(scores), np.int32)
    _viterbi(transitions, bounds, scores, np.zeros((2, scores.shape[1]), np.int32), path)
    return path


@lean_kernel
def _viterbi(transitions: Transitions, bounds: Array, scores: Array, scratch: Array, path: Array) -> None:
    """Row 0 of `scratch` gathers the best ways into the next token; row 1 stays zero."""
    width, leaving = scores.shape[1], transitions.leaving
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        if start == end:
            continue
        for lane in range(0, width, LANES):
            place = start * width + lane
            store(scores, place, load(scores, place) + load(transitions.opening, lane))
        for token in range(start + 1, end):
            row = (token - 1) * width
            best, top = best_label(scores, row, scratch, width, width)
            for lane in range(0, width, LANES):
                store(scratch, lane, load(leaving, best * width + lane))
            for rival_lane in range(0, width, LANES):
                reach = load(scores, row + rival_lane) + load(transitions.lead, best * width + rival_lane)
                rivals = lanes_at_least(reach, top + 1)
                while rivals:
                    rival = rival_lane + lowest_bit(rivals)
                    behind = scores[np.uint64(token - 1), np.uint64(rival)] - top
                    for lane in range(0, width, LANES):
                        arriving = load(leaving, rival * width + lane) + behind
                        store(scratch, lane, larger(load(scratch, lane), arriving))
                    rivals &= rivals - 1
            for lane in range(0, width, LANES):
                store(scores, row + width + lane, load(scores, row + width + lane) + load(scratch, lane))
        label, _ = best_label(scores, (end - 1) * width, transitions.closing, 0, width)
        path[end - 1] = label
        for token in range(end - 2, start - 1, -1):
            label, _ = best_label(scores, token * width, transitions.entering, label * width, width)
            path[token] = label
