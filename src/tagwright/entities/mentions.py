"""The labelled stretches of a corpus, with their words as they were written."""

import polars as pl

from tagwright.arrays import composed
from tagwright.corpus import Corpus


def find_mentions(corpus: Corpus, layer: str) -> pl.DataFrame:
    """A row per entity, tag or sense: its tokens `start` and `end`, `type`, `form` and `document`."""
    kind = corpus.kind(layer)
    if kind == "tags":
        found = corpus.tokens.select(
            start=pl.int_range(pl.len()), end=pl.int_range(1, pl.len() + 1), type=layer, form="word"
        )
    else:
        found = corpus.table(layer).select(pl.col("start", "end").cast(pl.Int64), type="label")
        if kind == "senses":
            # A word that has several right senses is still one mention: the layer's column shows the first.
            found = found.unique("start", keep="first", maintain_order=True)
        edges = found["start"].to_numpy(), found["end"].to_numpy()
        found = found.with_columns(form=corpus.phrases(*edges, as_written=True))
    found = found.drop_nulls("type")
    return found.with_columns(composed(found["form"]), corpus.tokens["document"].gather(found["start"]))


def tally(corpus: Corpus, layer: str) -> pl.DataFrame:
    """The `count` of each `form` and `type` in each `document`."""
    return find_mentions(corpus, layer).group_by("document", "form", "type").len("count")
