"""The words whose senses a model knows, and where they are in a text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from tagwright.arrays import Ints, composed, named, scattered
from tagwright.corpus import Corpus, Layer
from tagwright.errors import TagwrightError
from tagwright.taggers.rules.contexts import Places

_WORD_CLASS = re.compile(r".+[-.](n|v|a|j|r|noun|verb|adj|adv)", re.IGNORECASE)
_SAME_CLASS = {"noun": "n", "verb": "v", "adj": "a", "j": "a", "adv": "r"}


@dataclass(frozen=True, eq=False)
class Targets:
    """names: as the training data has them, such as `line-n`.

    forms: each lower-case form seen in training, with the index of the target that it most often was.
    """

    names: list[str]
    forms: dict[str, int]

    @classmethod
    def learn(cls, corpus: Corpus, layer: str) -> tuple[Self, Places, pl.Series]:
        """The targets of a training corpus; and a place and a label for each right sense of each instance."""
        table = _marked(corpus, layer).drop_nulls("label")
        table = table.with_columns(form=_forms(corpus.words.gather(table["start"])))
        table = table.with_columns(target=pl.coalesce("target", "form"))
        names = table["target"].unique().sort()
        table = table.with_columns(pl.col("target").cast(pl.Enum(names)).to_physical().cast(pl.Int64))
        uses = table.filter(pl.col("end") - pl.col("start") == 1).group_by("form", "target").len()
        commonest = uses.sort("form", "len", "target", descending=[False, True, False]).unique(
            "form", keep="first", maintain_order=True
        )
        places = Places(*(table[name].to_numpy() for name in ("start", "end", "target")))
        return (
            cls(names.to_list(), dict(commonest.select("form", "target").iter_rows())),
            places,
            table["label"],
        )

    @classmethod
    def restore(cls, values: Mapping[str, Any]) -> Self:
        names = list(map(str, values["names"]))
        forms = {form: int(index) for form, index in dict(values["forms"]).items()}
        if not all(0 <= index < len(names) for index in forms.values()):
            raise ValueError("a form has no target")
        return cls(names, forms)

    def locate(self, corpus: Corpus, layer: str) -> "Instances":
        """The instances that the corpus marks or, if it marks none, each use of a known form."""
        declared = [name for name, details in corpus.layers.items() if details.kind == "senses"]
        marks = layer if layer in corpus.layers else declared[-1] if declared else None
        if marks and len(table := _marked(corpus, marks).unique("start", keep="first", maintain_order=True)):
            pairs = list(zip(table["target"], _forms(corpus.words.gather(table["start"])), strict=True))
            index = {pair: self._index(*pair) for pair in set(pairs)}
            target = np.array([index[pair] for pair in pairs])
            names = named(self.names, target)
            return Instances(table.with_columns(target=pl.coalesce("target", names)), target, len(corpus))
        distinct = corpus.words.unique()
        known = distinct.filter(_forms(distinct).is_in(list(self.forms)))
        starts = corpus.words.is_in(known.implode()).arg_true().cast(pl.Int64)
        target = np.array([self.forms[form] for form in _forms(corpus.words.gather(starts))], np.int64)
        table = pl.DataFrame(
            {"start": starts, "end": starts + 1, "target": pl.Series(self.names).gather(target)}
        )
        return Instances(table.with_columns(instance=pl.lit(None, pl.String)), target, len(corpus))

    @cached_property
    def _index_of_name(self) -> dict[str | None, int]:
        return {name: index for index, name in enumerate(self.names)}

    def _index(self, name: str | None, form: str) -> int:
        """A marked target by its name or, as formats name targets differently, by its form; else -1."""
        if (index := self._index_of_name.get(name)) is not None:
            return index
        index = self.forms.get(form, -1)
        classes = {_word_class(name), _word_class(self.names[index])} - {None}
        return index if len(classes) < 2 else -1


@dataclass(frozen=True, eq=False)
class Instances:
    """The target words in a text of `size` tokens. `target` is -1 for a word that the model does not know."""

    table: pl.DataFrame
    target: Ints
    size: int

    @cached_property
    def places(self) -> Places:
        """The instances that can be answered."""
        known = self.target >= 0
        return Places(
            self.table["start"].to_numpy()[known], self.table["end"].to_numpy()[known], self.target[known]
        )

    def answered(self, labels: pl.Series, evidence: pl.DataFrame | None) -> tuple[pl.Series, Layer]:
        """What `Tagger.predict` returns, from a label and a row of evidence for each place."""
        starts = self.places.start
        rows = scattered(pl.int_range(len(starts), eager=True), starts, self.size)
        column = labels.gather(rows)
        table = self.table.select(
            "start", "end", column.gather(self.table["start"]).alias("label"), "target", "instance"
        )
        if evidence is not None:
            evidence = pl.DataFrame([part.gather(rows) for part in evidence])
        return column, Layer("senses", table, evidence=evidence)


def _marked(corpus: Corpus, layer: str) -> pl.DataFrame:
    """A layer's table of senses. A plain column marks its labelled tokens, and names no targets."""
    if corpus.source is not None and corpus.source.format == "sense-key":
        message = "a key holds answers but no text. Give the XML file instead, and this one with --key."
        raise TagwrightError(message, corpus.place()[0])
    if corpus.layers[layer].kind == "senses" and (table := corpus.layers[layer].table) is not None:
        return table
    labelled = corpus.tokens.select(start=pl.int_range(pl.len()), label=pl.col(layer)).drop_nulls()
    unnamed = pl.lit(None, pl.String)
    return labelled.with_columns(end=pl.col("start") + 1, target=unnamed, instance=unnamed)


def _forms(words: pl.Series) -> pl.Series:
    return composed(words).str.to_lowercase()


def _word_class(name: str | None) -> str | None:
    match = _WORD_CLASS.fullmatch(name or "")
    return _SAME_CLASS.get(match[1].lower(), match[1].lower()) if match else None
