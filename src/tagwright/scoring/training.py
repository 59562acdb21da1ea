"""What the training data says of each gold token: how often it was seen, and the baseline's guess."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from tagwright.arrays import Bools, composed, scattered
from tagwright.corpus import Corpus, Kind
from tagwright.errors import TagwrightError
from tagwright.lexicon import Lexicon
from tagwright.scoring.inputs import Labelling, as_labellings
from tagwright.scoring.layers import layer_like
from tagwright.scoring.sense_judging import sense_table
from tagwright.scoring.units import Settings


@dataclass(frozen=True, eq=False)
class Training:
    """A training record set against the gold text."""

    lexicon: Lexicon
    gold: Labelling
    kind: Kind

    @cached_property
    def tokens(self) -> pl.DataFrame:
        """For each gold token, its word's training `count` and the most-frequent-label baseline's `label`."""
        assert self.gold.corpus is not None
        found = self.lexicon.look_up(self.gold.corpus.words)
        if self.kind == "senses":
            return found.with_columns(label=self._commonest_senses(self.gold.corpus))
        return found.with_columns(pl.col("label").fill_null(pl.lit(next(iter(self.labels), None), pl.String)))

    @cached_property
    def known(self) -> Bools:
        return (self.tokens["count"] > 0).to_numpy()

    @cached_property
    def labels(self) -> list[str]:
        """The training labels, commonest first."""
        return self.lexicon.labels["label"].to_list()

    def _commonest_senses(self, corpus: Corpus) -> pl.Series:
        """One sense for all the forms of a target word: the commonest over those forms in training."""
        instances = sense_table(self.gold, Settings()).unique("start")
        instances = instances.with_columns(word=composed(corpus.words.gather(instances["start"])))
        instances = instances.select("start", "word", target=pl.coalesce("target", "word"))
        seen = instances.unique(["target", "word"]).join(self.lexicon.table.drop_nulls("label"), on="word")
        totals = seen.group_by("target", "label").agg(pl.col("count").sum())
        best = totals.sort("count", "label", descending=[True, False]).unique("target", keep="first")
        guesses = instances.join(best, on="target").sort("start")
        return scattered(guesses["label"], guesses["start"], len(corpus))


def lexicon_of(train: Any, gold: Labelling, kind: Kind) -> Lexicon:
    """The record of a model, a corpus, sentences of (word, label) pairs, or sentences of words."""
    if isinstance(train, Lexicon):
        return train
    if hasattr(train, "lexicon"):
        if not isinstance(train.lexicon, Lexicon):
            raise TagwrightError("this tagger was never trained, so no word is known to it. Leave out train.")
        return train.lexicon
    if isinstance(train, Corpus):
        layer = layer_like(train, gold) if train.layers else None
        # Labels of another kind make no baseline, but their words are still known.
        if layer is not None and (layer == gold.layer or train.kind(layer) == kind):
            return Lexicon.count(train.words, train.tokens[layer])
        return Lexicon.count(train.words, train.words.clear(len(train)))
    (side,) = as_labellings([train])
    values = side.labels
    if side.corpus is None:
        return Lexicon.count(values.drop_nulls(), values.clear(values.count()))
    return Lexicon.count(side.corpus.words, values)
