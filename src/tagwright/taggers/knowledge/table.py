"""A table of word vectors, and the rule that finds a vector for any word."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tagwright.arrays import composed, dictionary_code
from tagwright.errors import TagwrightError

# Rows for endings are named by this mark and then the letters, such as " ing".
ENDING_MARK = " "
LONGEST_ENDING = 5
LONGEST_BEGINNING = 20
# An ending needs this many words for their mean to say something.
_ENDING_WORDS = 5


@dataclass(frozen=True, eq=False)
class WordVectors:
    """A row of `matrix` for each of `words`: whole words first, then endings.

    Columns are centred, with the most telling first. Whole words' rows have a mean squared length of 1.
    """

    words: list[str]
    matrix: NDArray[np.float32]
    description: str

    @classmethod
    def reduce(cls, words: list[str], wide: NDArray[np.float32], width: int, description: str) -> Self:
        """The table for a source's own vectors, which are overwritten."""
        matrix = _principal_components(wide, width)
        if not matrix.shape[1]:
            raise TagwrightError(f"{description} tell no words apart. Give a larger source.")
        endings, means = _endings(words, matrix)
        return cls(words + endings, np.vstack([matrix, means]), description)

    def rows(self, words: pl.Series) -> NDArray[np.int32]:
        """For each word, the two rows whose mean is its vector; or -1 twice if it has none.

        A word that is in the table as it stands, in lower case or capitalised gets that row twice. Any other
        gets the longest word that it begins with and its longest ending, or twice the one that exists.
        """
        codes, distinct = dictionary_code(composed(words))
        return np.array([self._pair(word) for word in distinct], np.int32).reshape(-1, 2)[codes]

    def look_up(self, words: pl.Series) -> NDArray[np.float32]:
        """Each word's vector, or zeros."""
        first, second = self.rows(words).T
        vectors: NDArray[np.float32] = (self.matrix[first] + self.matrix[second]) / 2
        vectors[first < 0] = 0
        return vectors

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def _pair(self, word: str) -> tuple[int, int]:
        index = self._index
        for form in (word, word.lower(), word.capitalize()):
            if form in index:
                return index[form], index[form]
        beginnings = (word[:size] for size in range(min(len(word), LONGEST_BEGINNING), 0, -1))
        endings = (ENDING_MARK + word[-size:] for size in range(min(len(word) - 1, LONGEST_ENDING), 0, -1))
        head = next((index[form] for form in beginnings if form in index), -1)
        tail = next((index[form] for form in endings if form in index), head)
        return (head if head >= 0 else tail), tail


def _principal_components(wide: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    # A vector's length mostly reflects how common its word is.
    lengths = np.sqrt(np.einsum("ij,ij->i", wide, wide, dtype=np.float64))
    wide /= np.where(lengths > 0, lengths, 1)[:, None]
    wide -= wide.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh((wide.T @ wide).astype(np.float64) / len(wide))
    kept = np.flatnonzero(variances > 1e-6)[::-1][:width]
    spreads, axes = np.sqrt(variances[kept]), axes[:, kept]
    # An axis may point either way, and linear algebra libraries differ on which.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))])
    # Halfway to equal spreads: weak axes get a say, without their noise drowning the strong ones.
    return np.asarray(wide @ (axes / np.sqrt(spreads * spreads.sum())).astype(np.float32))


def _endings(words: list[str], matrix: NDArray[np.float32]) -> tuple[list[str], NDArray[np.float32]]:
    """The endings that enough words share, each with the mean of their vectors."""
    word = pl.col("word")
    groups = (
        pl.DataFrame({"word": words})
        .with_row_index("row")
        .join(pl.DataFrame({"size": range(1, LONGEST_ENDING + 1)}), how="cross")
        .filter(word.str.len_chars() > pl.col("size") + 1)
        .group_by(ending=ENDING_MARK + word.str.tail(pl.col("size")))
        .agg(pl.col("row").sort())
        .filter(pl.col("row").list.len() >= _ENDING_WORDS)
        .sort("ending")
    )
    means = np.array([matrix[rows].mean(axis=0) for rows in groups["row"].to_list()], np.float32)
    return groups["ending"].to_list(), means.reshape(-1, matrix.shape[1])
