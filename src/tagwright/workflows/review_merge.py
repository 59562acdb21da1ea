"""Putting a sheet's corrections into a corpus."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from tagwright.arrays import Bools, count_within, ranges
from tagwright.corpus import Corpus, Kind, Layer
from tagwright.errors import TagwrightError, quote
from tagwright.files import FilePath, display_name
from tagwright.spans import NO_SPAN, Spans, as_tags, read_tags
from tagwright.workflows.review_sheet import CORRECTED_WORDS, Row, read_sheet

_SPAN = pl.Schema({"start": pl.Int64, "end": pl.Int64, "label": pl.String})


def merge(
    corpus: Corpus, layer: str, kind: Kind, labels: Sequence[str], sheet: FilePath, encoding: str | None
) -> Corpus:
    """Rows that agree with the corpus, and rows that were deleted, change nothing."""
    rows = read_sheet(sheet, corpus, kind, labels, encoding)
    try:
        merged, changes = (_merge_spans if kind == "spans" else _merge_labels)(corpus, layer, kind, rows)
    except TagwrightError as error:
        raise TagwrightError(str(error), display_name(sheet)) from None
    note = f"{display_name(sheet)}: rows read: {len(rows):,}; corrections to the layer {layer}: {changes:,}."
    return replace(merged, notes=(note,))


def _clash(one: Row, other: Row) -> TagwrightError:
    first, second = sorted((one.number, other.number))
    return TagwrightError(f"rows {first} and {second} correct the same words in different ways. Keep one.")


def _merge_labels(corpus: Corpus, layer: str, kind: Kind, rows: list[Row]) -> tuple[Corpus, int]:
    before, table = corpus.tokens[layer], corpus.layers[layer].table
    changed: dict[int, Row] = {}
    for row, old in zip(rows, before.gather([row.start for row in rows]), strict=True):
        if row.label != old and (earlier := changed.setdefault(row.start, row)).label != row.label:
            raise _clash(earlier, row)
    new = {start: row.label for start, row in changed.items()}
    if table is not None:
        label = pl.col("start").replace_strict(new, default=pl.col("label"), return_dtype=pl.String)
        table = table.with_columns(label=label).unique(["start", "end", "label"], maintain_order=True)
    labels = before.clone().scatter(list(new), pl.Series(new.values(), dtype=pl.String)) if new else before
    return corpus.with_layer(layer, labels, Layer(kind, table)), len(new)


def _merge_spans(corpus: Corpus, layer: str, kind: Kind, rows: list[Row]) -> tuple[Corpus, int]:
    """A corrected span replaces its row's own and, unless spans nest in this layer, any that it overlaps."""
    table = corpus.table(layer).cast(_SPAN).sort("start", maintain_order=True)
    present = set(table.select(_SPAN.names()).rows())
    extents = {(start, end) for start, end, _ in present}

    def changes(row: Row) -> bool:
        return (row.start, row.end) in extents if row.label == NO_SPAN else _extent(row) not in present

    edits = [row for row in rows if row.words or changes(row)]
    added = sorted((_placed(row, corpus) for row in edits if row.label != NO_SPAN or row.words), key=_extent)
    for one, other in pairwise(added):
        if other.start < one.end and _extent(one) != _extent(other):
            raise _clash(one, other)
    start, end = table["start"].to_numpy(), table["end"].to_numpy()
    replaced = {(row.start, row.end) for row in edits}
    kept = np.array([extent not in replaced for extent in zip(start, end, strict=True)], np.bool_)
    new = pl.DataFrame(list(dict.fromkeys(map(_extent, added))), _SPAN, orient="row")
    if not (start[1:] < np.maximum.accumulate(end)[:-1]).any():
        kept &= count_within(_covered(new, len(corpus)), start, end) == 0
    loose = [row for row in added if not row.words and (row.start, row.end) not in extents]
    merged = _joined(pl.concat([table.filter(kept), new], how="diagonal_relaxed"), loose, added, corpus)
    if corpus.layers[layer].table is not None:
        return corpus.with_table(layer, merged, kind), len(edits)
    return corpus.with_layer(layer, _as_tags(merged, corpus, layer), Layer(kind)), len(edits)


def _extent(row: Row) -> tuple[int, int, str]:
    return row.start, row.end, row.label


def _covered(table: pl.DataFrame, size: int) -> Bools:
    covered = np.zeros(size, np.bool_)
    covered[ranges(table["start"].to_numpy(), (table["end"] - table["start"]).to_numpy())] = True
    return covered


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).casefold().split())


def _placed(row: Row, corpus: Corpus) -> Row:
    """The row, moved to its corrected words: those of its sentence that overlap its own, however spaced."""
    if not row.words:
        return row
    if row.label == NO_SPAN:
        raise TagwrightError(
            f"row {row.number} has {CORRECTED_WORDS} and no type. Give one as the correction."
        )
    sentence, wanted = corpus.tokens["sentence"][row.start], _squeezed(row.words)
    first = max(int(corpus.bounds[sentence]), row.start - len(wanted))
    last = min(int(corpus.bounds[sentence + 1]), row.end + len(wanted))
    words = [_squeezed(word) for word in corpus.words[first:last]]
    text, offsets = "".join(words), np.cumsum([0, *map(len, words)]).tolist()
    token_at = {offset: token for token, offset in enumerate(offsets, first)}
    places = [
        (token, token_at[offset + len(wanted)])
        for offset, token in token_at.items()
        if token < row.end and text.startswith(wanted, offset)
        if token_at.get(offset + len(wanted), 0) > row.start
    ]
    if len(places) != 1:
        own = " ".join(corpus.words[row.start : row.end])
        problem = "fit in more than one place" if places else f"are not whole words that overlap {quote(own)}"
        raise TagwrightError(
            f"row {row.number}: the {CORRECTED_WORDS} {quote(row.words)} {problem}. Copy them from the row."
        )
    return row._replace(start=places[0][0], end=places[0][1])


def _joined(table: pl.DataFrame, loose: list[Row], added: list[Row], corpus: Corpus) -> pl.DataFrame:
    """Words that were outside and were given just a type join a span of that type that they touch."""
    seams = {row.start for row in loose} | {row.end for row in loose}
    seams -= {row.start for row in added if row.opens} | set(corpus.bounds.tolist())
    start, end, label = pl.col("start"), pl.col("end"), pl.col("label")
    continues = start.is_in(list(seams)) & (start == end.shift()) & (label == label.shift())
    grouped = table.sort("start").group_by((~continues.fill_null(False)).cum_sum().alias("run"))
    return grouped.agg(pl.exclude("end").first(), end.last()).select(table.columns).sort("start")


def _as_tags(table: pl.DataFrame, corpus: Corpus, layer: str) -> pl.Series:
    """Spans in the layer's own scheme and spelling. Tokens that had no label get none, unless in a span."""
    before = corpus.tokens[layer]
    tag_set, found = read_tags(before, corpus.bounds)
    scheme = found.signs.scheme()
    # IOB1 looks like IO until two spans of one type touch.
    tags = as_tags(Spans.of(table), corpus.bounds, "IOB1" if scheme == "IO" else scheme, tag_set.spelling)
    return tags.set(before.is_null() & (tags == tag_set.spelling.outside), None)
