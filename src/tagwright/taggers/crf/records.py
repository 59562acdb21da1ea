"""Training records: the labels that each form, word and root had, and how it was capitalised.

A record is strong evidence, but a word seen once always matches its own. So in training each part of the
corpus sees the records of the other parts alone, and meets unknown words as often as new text does.
"""

import numpy as np

from tagwright.taggers.crf.attributes import (
    CAPITAL,
    FIELD,
    FIELD_BITS,
    FORM,
    RECORD_KEY,
    ROOT_1,
    ROOT_2,
    ROOT_3,
    WORD,
)
from tagwright.taggers.crf.hashing import Array

ALWAYS_LOWER, MOSTLY_LOWER, MOSTLY_CAPITAL, ALWAYS_CAPITAL, ONLY_AT_STARTS = range(1, 6)
_OWNERS = [WORD, FORM, ROOT_1, ROOT_2, ROOT_3]
# A word's second and third labels count from this share of its uses.
_LEAST_SHARE = 0.05


class Tally:
    """Counts of labelled tokens by owner (a form, word or root) and label."""

    def __init__(self, attributes: Array, type_of: Array, gold: Array, bounds: Array) -> None:
        """`attributes` has a row per type. `gold` is -1 for a token with no label."""
        self._labelled = gold >= 0
        self._case = (attributes[:, CAPITAL] > 1).astype(np.int64)[type_of]
        self._case[bounds[bounds < len(gold)]] = 2
        # A use is a type with a label. Labels are stored reversed, so that the first one wins a tie.
        coded = (type_of.astype(np.int64) << FIELD_BITS) | (FIELD - 1 - np.maximum(gold, 0))
        uses, self._use_of = np.unique(coded, return_inverse=True)
        self.keys, owners = np.unique(
            attributes[uses >> FIELD_BITS][:, _OWNERS] & RECORD_KEY, return_inverse=True
        )
        owners = owners.reshape(-1, len(_OWNERS))
        self._word_of_use = owners[:, 0]
        pairs, pair_of = np.unique((owners << FIELD_BITS) | (uses[:, None] & FIELD), return_inverse=True)
        self._pair_of = pair_of.ravel()
        self._owner, self._rank = pairs >> FIELD_BITS, pairs & FIELD
        self._starts = np.flatnonzero(np.diff(self._owner, prepend=-1))

    def records(self, counted: Array | bool = True) -> tuple[Array, Array]:
        """The owners' keys and records, from the tokens marked as `counted`."""
        tokens = self._labelled & counted
        use_of = self._use_of[tokens]
        uses = np.bincount(use_of, minlength=len(self._word_of_use))
        counts = np.bincount(self._pair_of, np.repeat(uses, len(_OWNERS))).astype(np.int64)
        least = _LEAST_SHARE * np.add.reduceat(counts, self._starts)
        ranked = (counts << FIELD_BITS) | self._rank
        records = np.zeros(len(self.keys), np.int64)
        for place in range(3):
            top = np.maximum.reduceat(ranked, self._starts)
            label = np.where(top >> FIELD_BITS > (least if place else 0), FIELD - (top & FIELD), 0)
            records |= label << (place * FIELD_BITS)
            ranked[ranked == top[self._owner]] = 0
        cases = np.bincount(self._word_of_use[use_of] * 3 + self._case[tokens], minlength=3 * len(self.keys))
        records |= _habits(*cases.reshape(-1, 3).T) << (3 * FIELD_BITS)
        held = (records != 0) & (self.keys != 0)
        return self.keys[held], records[held]


def _habits(lower: Array, capital: Array, at_start: Array) -> Array:
    within = lower + capital
    return np.select(
        [within + at_start == 0, within == 0, capital == 0, lower == 0, lower >= capital],
        [0, ONLY_AT_STARTS, ALWAYS_LOWER, ALWAYS_CAPITAL, MOSTLY_LOWER],
        MOSTLY_CAPITAL,
    )
