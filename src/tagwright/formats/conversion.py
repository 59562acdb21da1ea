"""Changing the span scheme of a corpus, and the names of its labels."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from tagwright.arrays import dictionary_code
from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError, quote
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
    wanted, rename = scheme_named(scheme) if scheme else None, rename or {}
    usual = corpus.layer_name(layer)
    names = [
        name for name in corpus.layers if name == usual or (layer is None and _has_prefixes(corpus, name))
    ]
    spanned = [name for name in names if corpus.kind(name) == "spans"]
    if wanted and not spanned:
        raise TagwrightError(
            f"the layer {usual} has no spans to put in {wanted}. Choose another with --layer."
        )
    present = {label for name in names for label in _labels(corpus, name, name in spanned)}
    if absent := rename.keys() - present:
        choices = quote(", ".join(sorted(present)), 300)
        raise TagwrightError(
            f"there is no label {quote(min(absent))} to rename in {', '.join(names)}. It has {choices}."
        )
    notes = list[str]()
    for name in names:
        details = corpus.layers[name]
        if details.table is not None:
            table = details.table.with_columns(pl.col("label").replace(rename))
            details = replace(
                details, table=table.filter(pl.col("label") != _OUTSIDE) if name in spanned else table
            )
        if name not in spanned:
            labels = corpus.tokens[name].replace(rename)
        elif wanted or rename.keys() & _labels(corpus, name, True):
            labels = _respelt(corpus, name, wanted, rename, notes)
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


def _respelt(
    corpus: Corpus, layer: str, scheme: Scheme | None, rename: Mapping[str, str], notes: list[str]
) -> pl.Series:
    """Renaming goes by way of spans too: in IOB1, two neighbours given one type need a B between them."""
    before = corpus.tokens[layer]
    codes, tags = dictionary_code(before)
    tag_set = TagSet.parse(tags)
    found = TaggedSpans.decode(tag_set, codes, corpus.bounds)
    if scheme is None and not found.letters:
        return before.replace(rename)
    type_codes, types = dictionary_code(
        pl.Series([rename.get(name, name) for name in tag_set.types], dtype=pl.String)
    )
    spans = Spans(found.spans.start, found.spans.end, type_codes[found.spans.type], types)
    if _OUTSIDE in types:
        spans = spans.where(spans.type != types.index(_OUTSIDE))
    target = scheme or found.scheme()
    if found.letters and (repaired := ~found.well_formed(found.scheme())).any():
        line = corpus.place(int(found.spans.start[repaired.argmax()]))[1]
        where = f", the first on line {line}" if line else ""
        notes.append(
            f"{layer}: spans that were not valid {found.scheme()} were repaired: {repaired.sum():,}{where}."
        )
    if target == "IO" and (merged := spans.follows_same_type(corpus.bounds).sum()):
        notes.append(f"{layer}: IO cannot part neighbours of one type, so spans were merged: {merged:,}.")
    codes, tags = encode(spans, corpus.bounds, target, None if scheme else tag_set.spelling)
    return pl.Series(tags).gather(codes).set(before.is_null(), None)
