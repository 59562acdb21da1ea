"""Changing the span scheme of a corpus, and the names of its labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from tagwright.arrays import dictionary_code
from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError, quote
from tagwright.formats.blocks import Block, Inputs
from tagwright.spans import Scheme, Spans, TaggedSpans, TagSet, encode, scheme_named

_OUTSIDE = "O"


def convert(
    corpus: Corpus,
    *,
    scheme: str | None = None,
    rename: Mapping[str, str] | None = None,
    layer: str | None = None,
) -> Corpus:
    """A copy in another span scheme, with labels renamed. Its `notes` say what was repaired or lost.

    scheme: such as IOB2, IOB1, BIOES or BILOU.
    rename: new names for tags, senses or span types. A span type renamed to O is removed.
    layer: the one to change. By default, the usual layer and every other that has span prefixes.

    >>> tagged = Corpus.from_lists([["Ada", "Byron"]], ner=[["B-PER", "I-PER"]])
    >>> convert(tagged, scheme="BILOU", rename={"PER": "PERSON"}).to_lists("ner")
    [['B-PERSON', 'L-PERSON']]
    """
    asked = Conversion.asked(scheme, rename, layer).fitted(corpus)
    asked.check_renames(asked.labels_in(corpus))
    return asked(corpus)


@dataclass(frozen=True)
class Conversion:
    """What `convert` was asked to do; and, once it is fitted, what it found out about the labels.

    spanned: each layer to change, and whether it holds spans.
    schemes: the scheme that each layer of spans is written in, if it has any span to show it.
    """

    scheme: Scheme | None
    rename: Mapping[str, str]
    layer: str | None
    usual: str | None = None
    spanned: Mapping[str, bool] = field(default_factory=dict)
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    is_large = False

    @classmethod
    def asked(cls, scheme: str | None, rename: Mapping[str, str] | None, layer: str | None) -> Self:
        return cls(scheme_named(scheme) if scheme else None, dict(rename or {}), layer)

    def fitted(self, corpus: Corpus) -> Self:
        if not (self.scheme or self.rename or self.layer):
            return self
        usual = corpus.layer_name(self.layer)
        spanned = self._changing(corpus, usual)
        if self.scheme and not any(spanned.values()):
            raise TagwrightError(
                f"the layer {usual} has no spans to put in {self.scheme}. Choose another with --layer."
            )
        found = {name: _decoded(corpus, name)[1] for name, spans in spanned.items() if spans}
        schemes = {name: tagged.scheme() for name, tagged in found.items() if tagged.letters}
        spanned = {name: spans for name, spans in spanned.items() if corpus.tokens[name].count()}
        return replace(self, usual=usual, spanned=spanned, schemes=schemes)

    def prepared(self, inputs: Inputs) -> Self:
        """Fitted to the first block. Later ones are searched only for a label to rename that it lacks."""
        fitted, present = self.fitted(inputs.first.corpus), set[str]()
        if self.rename.keys() - fitted.labels_in(inputs.first.corpus):
            for labels in inputs.map(fitted._labels_in_block):
                if self.rename.keys() <= (present := present | labels):
                    break
            fitted.check_renames(present)
        return fitted

    def fingerprint(self) -> str:
        return repr(self)

    def _changing(self, corpus: Corpus, usual: str | None) -> dict[str, bool]:
        """The layers to change, and which hold spans. A later block may be the first to show prefixes."""
        return {
            name: self.spanned[name] if name in self.spanned else corpus.kind(name) == "spans"
            for name in corpus.layers
            if (self.scheme or self.rename)
            and (name in (usual, *self.spanned) or (self.layer is None and _has_prefixes(corpus, name)))
        }

    def labels_in(self, corpus: Corpus) -> set[str]:
        changing = self._changing(corpus, self.usual) if self.rename else {}
        return {label for name, spans in changing.items() for label in _labels(corpus, name, spans)}

    def _labels_in_block(self, block: Block) -> set[str]:
        return self.labels_in(block.corpus)

    def check_renames(self, present: set[str]) -> None:
        if absent := self.rename.keys() - present:
            choices, names = (
                ", ".join(map(quote, sorted(present)[:40])),
                ", ".join(self.spanned) or self.usual,
            )
            raise TagwrightError(
                f"there is no label {quote(min(absent))} to rename in {names}. It has {choices}."
            )

    def __call__(self, corpus: Corpus) -> Corpus:
        notes, rename = list[str](), self.rename
        usual = self.usual if self.usual in corpus.layers else corpus.usual_layer
        for name, spans in self._changing(corpus, usual).items():
            details = corpus.layers[name]
            if details.table is not None:
                table = details.table.with_columns(pl.col("label").replace(rename))
                details = replace(
                    details, table=table.filter(pl.col("label") != _OUTSIDE) if spans else table
                )
            if not spans:
                labels = corpus.tokens[name].replace(rename)
            elif self.scheme or rename.keys() & _labels(corpus, name, True):
                labels = _respelt(corpus, name, self.schemes.get(name), self.scheme, rename, notes)
            else:
                continue
            corpus = corpus.with_layer(name, labels, details)
        return replace(corpus, usual_layer=usual, notes=tuple(notes))


def _has_prefixes(corpus: Corpus, layer: str) -> bool:
    return corpus.kind(layer) == "spans" and any(
        TagSet.parse(dictionary_code(corpus.tokens[layer])[1]).letters
    )


def _labels(corpus: Corpus, layer: str, spans: bool) -> set[str]:
    in_table = spans or corpus.layers[layer].table is not None
    return set((corpus.table(layer)["label"] if in_table else corpus.tokens[layer]).drop_nulls().unique())


def _decoded(corpus: Corpus, layer: str) -> tuple[TagSet, TaggedSpans]:
    codes, tags = dictionary_code(corpus.tokens[layer])
    tag_set = TagSet.parse(tags)
    return tag_set, TaggedSpans.decode(tag_set, codes, corpus.bounds)


def _respelt(
    corpus: Corpus,
    layer: str,
    written: Scheme | None,
    scheme: Scheme | None,
    rename: Mapping[str, str],
    notes: list[str],
) -> pl.Series:
    """Renaming goes by way of spans too: in IOB1, two neighbours given one type need a B between them."""
    before = corpus.tokens[layer]
    tag_set, found = _decoded(corpus, layer)
    if scheme is None and not found.letters:
        return before.replace(rename)
    type_codes, types = dictionary_code(
        pl.Series([rename.get(name, name) for name in tag_set.types], dtype=pl.String)
    )
    spans = Spans(found.spans.start, found.spans.end, type_codes[found.spans.type], types)
    if _OUTSIDE in types:
        spans = spans.where(spans.type != types.index(_OUTSIDE))
    written = written or found.scheme()
    target = scheme or written
    if found.letters and (repaired := ~found.well_formed(written)).any():
        line = corpus.place(int(found.spans.start[repaired.argmax()]))[1]
        where = f", the first on line {line}" if line else ""
        notes.append(
            f"{layer}: spans that were not valid {written} were repaired: {repaired.sum():,}{where}."
        )
    if target == "IO" and (merged := spans.follows_same_type(corpus.bounds).sum()):
        notes.append(f"{layer}: IO cannot part neighbours of one type, so spans were merged: {merged:,}.")
    codes, tags = encode(spans, corpus.bounds, target, None if scheme else tag_set.spelling)
    return pl.Series(tags).gather(codes).set(before.is_null(), None)
