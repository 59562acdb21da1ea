"""The quick way from many words to their digits: by hash, with the training words' digits kept."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from tagwright.taggers.crf.hashing import table_of, values_of
from tagwright.taggers.crf.words import EDGE, Words, words_of_column
from tagwright.taggers.rules.contexts import Longs

Digits = Mapping[str, Longs]


class Vocabulary:
    def __init__(self, known: pl.Series, work_out: Callable[[list[str]], Digits]) -> None:
        """work_out: each attribute's digits for some distinct words."""
        words = words_of_column(known)
        self._rows = table_of(words.key, np.arange(len(words.key)))
        self._work_out, self._known = work_out, work_out(words.strings())

    def digits(self, words: Words) -> dict[str, Longs]:
        """Each attribute's digit for each token."""
        rows = values_of(self._rows, words.key)
        new = np.flatnonzero(rows == EDGE)
        digits = {}
        for name, fresh in self._work_out(words.strings(new[1:])).items():
            of_type = self._known[name].take(rows)
            of_type[new] = fresh
            digits[name] = of_type.take(words.type_of)
        return digits
