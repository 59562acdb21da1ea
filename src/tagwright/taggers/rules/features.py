"""Features: templates filled in with values, each as one integer key.

A key is a number whose digits are the target's index and then the atoms' values. Each template has a range
of keys to itself, so one sorted array holds all of a model's features, and a key can be read back in words.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, count, pairwise
from math import prod
from typing import Any, Self

import numpy as np
import polars as pl

from tagwright.arrays import Ints, dictionary_code
from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError
from tagwright.taggers.base import Arrays, Tagger
from tagwright.taggers.model_file import pack, unpack
from tagwright.taggers.rules.contexts import (
    FIRST_VALUE,
    UNSEEN,
    Coded,
    Contexts,
    Longs,
    Places,
    digits_of,
    spelt,
)
from tagwright.taggers.rules.templates import Template
from tagwright.taggers.senses.targets import Targets

# A template with fewer possible keys than this finds its features in a table, not by binary search.
_DIRECT_KEYS = 1 << 19


@dataclass(frozen=True, eq=False)
class Features:
    """values: each attribute's values in training.

    pos: the tagger, or the name of the layer, that gives parts of speech.
    keys: the features that the model holds, ascending.
    """

    templates: Sequence[Template]
    values: Mapping[str, list[str]]
    targets: Targets | None = None
    pos: Tagger | str | None = None
    keys: Longs = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def learn(
        cls,
        templates: Sequence[Template],
        corpus: Corpus,
        tags: Coded | None = None,
        targets: Targets | None = None,
        places: Places | None = None,
        pos: Tagger | str | None = None,
    ) -> tuple[Self, Contexts]:
        """The values in a training corpus, as yet with no keys; and its contexts, with the gold `tags`."""
        columns = _columns(templates, corpus, pos)
        if tags is not None:
            columns["tag"] = tags
        values = {name: list(dict.fromkeys(column[1])) for name, column in columns.items()}
        features = cls(templates, values, targets, pos)
        return features, features.coded(columns, corpus.bounds, places)

    def contexts(self, corpus: Corpus, places: Places | None) -> Contexts:
        return self.coded(_columns(self.templates, corpus, self.pos), corpus.bounds, places)

    def spelt(self, words: list[str]) -> dict[str, Longs]:
        """Each word's digit for each attribute that its spelling gives."""
        columns = spelt((np.arange(len(words)), words), set(self.values))
        return {name: digits_of(column, self._digit[name]) for name, column in columns.items()}

    def coded(self, columns: Mapping[str, Coded], bounds: Ints, places: Places | None = None) -> Contexts:
        digits = {name: digits_of(column, self._digit[name]) for name, column in columns.items()}
        return Contexts(digits, bounds, places)

    @cached_property
    def _digit(self) -> dict[str, dict[str, int]]:
        return {name: dict(zip(values, count(FIRST_VALUE))) for name, values in self.values.items()}

    def radices(self, template: Template) -> list[int]:
        return [FIRST_VALUE + len(self.values[atom.attribute]) for atom in template.atoms]

    @cached_property
    def bases(self) -> list[int]:
        """Each template's lowest key, then the end of the last one's range."""
        targets = 1 if self.targets is None else len(self.targets.names)
        bases = list(accumulate((targets * prod(self.radices(each)) for each in self.templates), initial=0))
        if bases[-1] >= 1 << 62:
            raise TagwrightError("a template joins too many words for a vocabulary of this size. Shorten it.")
        return bases

    @cached_property
    def edges(self) -> Longs:
        """Each template's first feature, then the number of features."""
        return np.searchsorted(self.keys, self.bases).astype(np.int64)

    def template_of(self, features: Ints) -> Ints:
        return np.searchsorted(self.edges, features, "right") - 1

    def keys_in(self, contexts: Contexts, index: int, *, complete: bool = False) -> tuple[Longs, Longs]:
        """One template's (place, key) pairs, in order of place.

        complete: leave out those with an unseen value, which in training is a missing label.
        """
        template = self.templates[index]
        radices = self.radices(template)
        if template.is_range:
            rows, near = contexts.within(template.atoms[0], radices[0])
            digits = [near]
        else:
            rows, digits = np.arange(len(contexts)), [contexts.at(atom) for atom in template.atoms]
        keys = (
            np.zeros(len(rows), np.int64)
            if contexts.places is None
            else contexts.places.target[rows].astype(np.int64)
        )
        for digit, radix in zip(digits, radices, strict=True):
            keys *= radix
            keys += digit
        keys += self.bases[index]
        if complete and digits and not (seen := np.logical_and.reduce([d != UNSEEN for d in digits])).all():
            return rows[seen], keys[seen]
        return rows, keys

    def find(self, index: int, keys: Longs) -> Ints:
        """The feature with each of a template's keys, or -1."""
        if (table := self._tables[index]) is not None:
            return table.take(keys - self.bases[index])
        low, high = self.edges[index : index + 2]
        if low == high:
            return np.full(len(keys), -1)
        order = np.argsort(keys)  # searches in ascending order stay in the cache
        found = np.empty(len(keys), np.int64)
        found[order] = low + np.searchsorted(self.keys[low : high - 1], keys[order])
        return np.where(self.keys[found] == keys, found, -1)

    @cached_property
    def _tables(self) -> list[Ints | None]:
        tables: list[Ints | None] = []
        for (base, end), (low, high) in zip(pairwise(self.bases), pairwise(self.edges), strict=True):
            table = np.full(end - base, -1, np.int32) if end - base <= _DIRECT_KEYS else None
            if table is not None:
                table[self.keys[low:high] - base] = np.arange(low, high)
            tables.append(table)
        return tables

    def matches(self, contexts: Contexts) -> Iterator[tuple[Ints, Ints]]:
        """Template by template, the (place, feature) pairs that hold."""
        for index in range(len(self.templates)):
            rows, keys = self.keys_in(contexts, index)
            found = self.find(index, keys)
            yield rows[found >= 0], found[found >= 0]

    @cached_property
    def target_of(self) -> Longs:
        """Each feature's target."""
        sizes = np.diff(self.edges)
        per_target = np.repeat([prod(self.radices(template)) for template in self.templates], sizes)
        return np.asarray((self.keys - np.repeat(self.bases[:-1], sizes)) // per_target, np.int64)

    def describe(self, features: Ints) -> pl.DataFrame:
        """Each feature's `rule_kind` and `evidence`. The words are put together once per distinct feature."""
        used = np.zeros(len(self.keys), np.bool_)
        used[features] = True
        distinct = np.flatnonzero(used)
        cuts = np.searchsorted(distinct, self.edges)
        parts = [
            self._sentences(index, self.keys[distinct[low:high]])
            for index, (low, high) in enumerate(pairwise(cuts))
            if low < high
        ]
        sentences = pl.concat(parts).collect().to_series() if parts else pl.Series(dtype=pl.String)
        rows = np.empty(len(used), np.uint32)
        rows[distinct] = np.arange(len(distinct))
        kinds = pl.Series([template.kind for template in self.templates]).gather(self.template_of(distinct))
        return pl.DataFrame({"rule_kind": kinds, "evidence": sentences})[rows[features]]

    def _sentences(self, index: int, keys: Longs) -> pl.LazyFrame:
        template = self.templates[index]
        if not template.atoms:
            commonest = "the commonest label overall" if self.targets is None else "how common each sense is"
            return pl.LazyFrame({"evidence": [commonest] * len(keys)})
        columns, keys = {}, keys - self.bases[index]
        for atom, radix in reversed(list(zip(template.atoms, self.radices(template), strict=True))):
            keys, digits = np.divmod(keys, radix)
            columns[str(atom)] = self._strings[atom.attribute].gather(digits)
        return pl.LazyFrame(columns).select(
            evidence=template.sentence([pl.col(str(atom)) for atom in template.atoms])
        )

    @cached_property
    def _strings(self) -> dict[str, pl.Series]:
        return {
            name: pl.Series([None] * FIRST_VALUE + values, dtype=pl.String)
            for name, values in self.values.items()
        }

    def state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        values = {
            "templates": [template.name for template in self.templates],
            "values": dict(self.values),
            "targets": self.targets and {"names": self.targets.names, "forms": self.targets.forms},
            "pos_layer": self.pos if isinstance(self.pos, str) else None,
        }
        arrays: dict[str, Any] = {"key_steps": np.diff(self.keys, prepend=0)}  # steps compress far better
        if isinstance(self.pos, Tagger):
            arrays["pos_model"] = np.frombuffer(pack(self.pos), np.uint8)
        return values, arrays

    @classmethod
    def restore(cls, values: Mapping[str, Any], arrays: Arrays) -> Self:
        embedded = arrays.get("pos_model")
        features = cls(
            [Template.parse(str(name)) for name in values["templates"]],
            {name: list(map(str, strings)) for name, strings in dict(values["values"]).items()},
            values["targets"] and Targets.restore(values["targets"]),
            values["pos_layer"]
            if embedded is None
            else unpack(embedded.tobytes(), "its part-of-speech tagger"),
            np.cumsum(arrays["key_steps"], dtype=np.int64),
        )
        if (np.diff(features.keys, prepend=-1, append=features.bases[-1]) <= 0).any():
            raise ValueError("its features are out of order or out of range")
        targets = 1 if features.targets is None else len(features.targets.names)
        if features.templates[-1].atoms or np.diff(features.edges)[-1] != targets:
            raise ValueError("it lacks a default")
        return features


def _columns(templates: Sequence[Template], corpus: Corpus, pos: Tagger | str | None) -> dict[str, Coded]:
    attributes = {atom.attribute for template in templates for atom in template.atoms}
    columns = spelt(dictionary_code(corpus.words), attributes)
    if "pos" in attributes and isinstance(pos, Tagger):
        columns["pos"] = dictionary_code(pos.predict(corpus, evidence=False)[0])
    elif "pos" in attributes and isinstance(pos, str) and pos in corpus.layers:
        columns["pos"] = dictionary_code(corpus.tokens[pos])
    return columns
