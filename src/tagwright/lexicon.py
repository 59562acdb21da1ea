"""What a training set held: the record that defines known words and the baseline."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tagwright.arrays import composed, dictionary_code, named


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A row per `word` and `label` with its `count`, commonest first.

    The label is the token's tag or sense, or null where the training token had none.
    """

    table: pl.DataFrame

    @classmethod
    def count(cls, words: pl.Series, labels: pl.Series) -> Self:
        pairs = pl.DataFrame({"word": _spelt(words), "label": labels.cast(pl.String)})
        table = pairs.group_by("word", "label").len("count")
        return cls(table.sort("count", "word", "label", descending=[True, False, False]))

    @cached_property
    def words(self) -> pl.DataFrame:
        """A row per `word`, with its `count` and its most frequent `label`."""
        return self.table.group_by("word", maintain_order=True).agg(
            pl.col("count").sum(), pl.col("label").drop_nulls().first()
        )

    @cached_property
    def labels(self) -> pl.DataFrame:
        """A row per `label` with its `count`, commonest first."""
        totals = self.table.drop_nulls("label").group_by("label").agg(pl.col("count").sum())
        return totals.sort("count", "label", descending=[True, False])

    def look_up(self, words: pl.Series) -> pl.DataFrame:
        """For each word, its training `count` (0 if unknown) and its most frequent `label`."""
        asked = _spelt(words).alias("word").to_frame()
        found = asked.join(self.words, on="word", how="left", maintain_order="left")
        return found.select(pl.col("count").fill_null(0), "label")

    def state(self) -> tuple[list[str], dict[str, NDArray[Any]]]:
        """For a model file: the distinct labels, and the table as arrays."""
        codes, labels = dictionary_code(self.table["label"])
        text = np.frombuffer(self.table["word"].str.join("\0").item().encode(), np.uint8)
        return labels, {
            "lexicon_words": text,
            "lexicon_labels": codes,
            "lexicon_counts": self.table["count"].to_numpy(),
        }

    @classmethod
    def restore(cls, labels: list[str], arrays: Mapping[str, NDArray[Any]]) -> Self:
        table = {
            "word": pl.Series([arrays["lexicon_words"].tobytes().decode()]).str.split("\0")[0],
            "label": named(labels, arrays["lexicon_labels"].astype(np.int64).ravel()),
            "count": pl.Series(arrays["lexicon_counts"].astype(np.uint32).ravel()),
        }
        return cls(pl.DataFrame(table))


def _spelt(words: pl.Series) -> pl.Series:
    # A zero byte parts the words in a model file.
    return composed(words).str.replace_all("\0", "\ufffd", literal=True)
