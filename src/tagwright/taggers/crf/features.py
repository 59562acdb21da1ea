"""The features of a training set, numbered, and the blocks of weights that each one gets."""

from typing import Any, NamedTuple

import numpy as np

from tagwright.arrays import bounds_from, bounds_of
from tagwright.taggers.compiling import lean_kernel
from tagwright.taggers.crf.hashing import Array, empty_table, row_for
from tagwright.taggers.crf.simd import LANES
from tagwright.taggers.crf.templates import REACH, WINDOW, keys_in, sees_one_word
from tagwright.threads import in_parallel

_LEAST_PAIR_USES = 2
_TOKENS_IN_CACHE = 512


class Features(NamedTuple):
    """`of_token` has a feature per token and template. Feature 0 is no feature, and has no key or blocks."""

    of_token: Array
    keys: Array
    first_block: Array
    lane_of: Array


def find_features(templates: Array, attributes: Array, windows: Array, gold: Array, width: int) -> Features:
    """`windows` holds each token's neighbours as rows of `attributes`; `gold` is -1 where unlabelled."""
    blocks = width // LANES
    each_type = np.repeat(np.arange(len(attributes), dtype=np.int32)[:, None], WINDOW, axis=1)
    singles = sees_one_word(templates)
    numbers = np.empty((len(templates), len(gold)), np.int32)

    def survey(template: int) -> tuple[Array, Array, Array]:
        """Fill in the template's own numbers. Returns which are kept, their keys and their blocks."""
        single = singles[template]
        candidates = np.maximum(keys_in(templates, template, attributes, each_type if single else windows), 0)
        found, keys = np.empty(len(candidates), np.int32), np.zeros(len(candidates) + 1, np.int64)
        count = _number(candidates, empty_table(len(candidates)), found, keys)
        numbers[template] = found.take(windows[:, REACH + templates[template, 1]]) if single else found
        uses, seen_with = np.zeros(count, np.int32), np.zeros((count, blocks), np.bool_)
        _tally(numbers[template], gold, uses, seen_with)
        kept = uses >= (1 if single else _LEAST_PAIR_USES)
        kept[0] = False
        # A rare feature gets weights only near the labels that it was seen with, so memory follows the data.
        return kept, keys[:count][kept], seen_with[kept] | (uses[kept, None] >= blocks)

    kept, keys, owned = zip(*in_parallel(survey, range(len(templates))), strict=True)
    every_kept = np.concatenate(kept)
    of_token = np.empty((len(gold), len(templates)), np.int32)
    _renumber(numbers, bounds_of(kept), (np.cumsum(every_kept) * every_kept).astype(np.int32), of_token)
    feature_of, places = np.nonzero(np.concatenate(owned))
    counts = np.bincount(feature_of)
    first_block = np.append(0, bounds_from(counts)).astype(np.int32)
    return Features(of_token, np.concatenate(keys), first_block, (places * LANES).astype(np.int16))


@lean_kernel
def _tally(numbers: Array, gold: Array, uses: Array, seen_with: Array) -> None:
    for token in range(len(gold)):
        if gold[token] >= 0:
            uses[numbers[token]] += 1
            seen_with[numbers[token], gold[token] // LANES] = True


@lean_kernel
def _renumber(numbers: Array, starts: Array, feature_of: Array, of_token: Array) -> None:
    for stretch in range(0, len(of_token), _TOKENS_IN_CACHE):
        for template in range(len(numbers)):
            for token in range(stretch, min(stretch + _TOKENS_IN_CACHE, len(of_token))):
                of_token[token, template] = feature_of[starts[template] + numbers[template, token]]


@lean_kernel
def _number(candidates: Array, table: Array, numbers: Array, keys: Array) -> Any:
    """Number the distinct keys from 1, in order of first use."""
    count = 1
    for index in range(len(candidates)):
        key = candidates[index]
        row = row_for(table, key)
        if table[row, 0] != key:
            table[row, 0], table[row, 1], keys[count] = key, count, key
            count += 1
        numbers[index] = table[row, 1]
    return count
