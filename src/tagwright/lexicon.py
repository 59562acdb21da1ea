"""What a training set held: the record that defines known words and the baseline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from tagwright.arrays import composed


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A row per `word` and `label` with its `count`, commonest first.

    The label is the token's tag or sense, or null where the training token had none.
    """

    table: pl.DataFrame

    @classmethod
    def count(cls, words: pl.Series, labels: pl.Series) -> Self:
        pairs = pl.DataFrame({"word": composed(words), "label": labels.cast(pl.String)})
        table = pairs.group_by("word", "label").len("count")
        return cls(table.sort("count", "word", "label", descending=[True, False, False]))

    @cached_property
    def words(self) -> pl.DataFrame:
        """A row per `word`, with its `count` and its most frequent `label`."""
        return self.table.group_by("word", maintain_order=True).agg(
            pl.col("count").sum(), pl.col("label").drop_nulls().first()
        )

    def look_up(self, words: pl.Series) -> pl.DataFrame:
        """For each word, its training `count` (0 if unknown) and its most frequent `label`."""
        asked = composed(words).alias("word").to_frame()
        found = asked.join(self.words, on="word", how="left", maintain_order="left")
        return found.select(pl.col("count").fill_null(0), "label")
