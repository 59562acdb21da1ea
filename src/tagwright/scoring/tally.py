"""Outcomes summed by some of their columns. Unlike the outcomes, these stay small as blocks are added."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tagwright.scoring.breakdowns import WEIGHT

_SUMS = ("tp", "fp", "fn", "count", "rows")


@dataclass(frozen=True, eq=False)
class Tally:
    """parts: tables of keys and their `tp`, `fp`, `fn`, weighted `count` and number of `rows`."""

    parts: tuple[pl.DataFrame, ...]

    @classmethod
    def of(cls, outcomes: pl.DataFrame, keys: Sequence[str]) -> "Tally":
        """By those of the keys that these outcomes have."""
        present = [key for key in keys if key in outcomes.columns]
        rows = outcomes.select(*present, "tp", "fp", "fn", count=WEIGHT, rows=1)
        return cls((_summed([rows]),))

    def __add__(self, other: "Tally") -> "Tally":
        """Parts are merged once the later ones outgrow the first, which keeps the time linear."""
        first, *later = parts = self.parts + other.parts
        return Tally((_summed(parts),) if sum(map(len, later)) > len(first) else parts)

    @cached_property
    def table(self) -> pl.DataFrame:
        return _summed(self.parts)


def _summed(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    rows = pl.concat(parts).cast({pl.Int32: pl.Int64})
    table = rows.group_by(pl.exclude(_SUMS), maintain_order=True).sum()
    # Words may be views of their block's bytes, which a copy lets go.
    return table.with_columns(pl.col(pl.String) + "")
