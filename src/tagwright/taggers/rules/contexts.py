"""The places to label in a corpus, and what surrounds each, as small integers."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from tagwright.arrays import Bools, Ints, owners, ranges
from tagwright.taggers.rules.templates import SPELLINGS, Atom

Longs = NDArray[np.int64]
# A column of strings as a code per token (-1 for null), and the distinct strings that the codes index.
Coded = tuple[Ints, list[str]]

# An attribute's digits: beyond the sentence, never seen in training, then the values that were.
EDGE, UNSEEN, FIRST_VALUE = range(3)


@dataclass(frozen=True)
class Places:
    """The target words of a sense model: token ranges, each with its target's index."""

    start: Ints
    end: Ints
    target: Ints


@dataclass(frozen=True, eq=False)
class Contexts:
    """digits: per attribute, a digit for each token. An attribute that the text lacks is left out.

    places: None where every token is to be labelled.
    """

    digits: dict[str, Longs]
    bounds: Ints
    places: Places | None

    def __len__(self) -> int:
        return int(self.bounds[-1]) if self.places is None else len(self.places.start)

    @cached_property
    def _extents(self) -> tuple[Ints, Ints, Ints, Ints]:
        """For each place: its sentence's start, its own first and last token, and its sentence's end."""
        if self.places is None:
            tokens, lengths = np.arange(len(self)), np.diff(self.bounds)
            return np.repeat(self.bounds[:-1], lengths), tokens, tokens, np.repeat(self.bounds[1:], lengths)
        following = np.searchsorted(self.bounds, self.places.start, "right")
        return self.bounds[following - 1], self.places.start, self.places.end - 1, self.bounds[following]

    def at(self, atom: Atom) -> Longs:
        """Each place's digit for an atom with one offset."""
        if (column := self.digits.get(atom.attribute)) is None:
            return np.broadcast_to(np.int64(UNSEEN), len(self))
        if atom.offset == 0:
            return column if self.places is None else column[self.places.start]
        low, first, last, high = self._extents
        tokens = (first if atom.offset < 0 else last) + atom.offset
        return np.where((low <= tokens) & (tokens < high), column.take(tokens, mode="clip"), EDGE)

    def within(self, atom: Atom, radix: int) -> tuple[Longs, Longs]:
        """The distinct (place, digit) pairs of an atom with a range, without the places' own words."""
        if (column := self.digits.get(atom.attribute)) is None:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        low, first, last, high = self._extents
        starts = np.maximum(low, first + atom.offset)
        lengths = np.maximum(np.minimum(high, last + (atom.last or 0) + 1) - starts, 0)
        rows, tokens = owners(lengths), ranges(starts, lengths)
        shift = radix.bit_length()
        pairs = ((rows << shift) | column[tokens])[(tokens < first[rows]) | (tokens > last[rows])]
        pairs.sort()
        pairs = pairs[run_starts(pairs)]
        return pairs >> shift, pairs & ((1 << shift) - 1)


def spelt(words: Coded, attributes: set[str]) -> dict[str, Coded]:
    """The attributes that the words' spelling gives, each worked out once per distinct word."""
    codes, distinct = words
    if not unicodedata.is_normalized("NFC", " ".join(distinct)):
        distinct = [unicodedata.normalize("NFC", word) for word in distinct]
    return {
        name: (codes, distinct if name == "word" else list(map(spell, distinct)))
        for name, spell in SPELLINGS.items()
        if name in attributes
    }


def digits_of(column: Coded, digit: Mapping[str, int]) -> Longs:
    codes, values = column
    digits = np.fromiter(map(digit.get, values, repeat(UNSEEN)), np.int64, len(values))
    return np.asarray(np.append(digits, UNSEEN)[codes])


def run_starts(values: Ints) -> Bools:
    """Which values differ from the one before."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts
