"""Reading spans under a scheme, and pairing gold spans with predicted ones."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tagwright.arrays import Bools, Ints, count_within, owners, ranges
from tagwright.errors import TagwrightError, quote
from tagwright.schemes import Scheme, Signs
from tagwright.scoring import units as outcomes
from tagwright.scoring.alignment import Retokenisation
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.units import Settings, Units, scored_names, shared_codes
from tagwright.spans import NO_SPAN, OUTSIDE, SINGLE, UNTYPED, Spans, TaggedSpans, TagSet, encode

# How an untyped span is named in results, and in `labels` and `map`.
UNTYPED_NAME = "(untyped)"


@dataclass(frozen=True, eq=False)
class SpanReading:
    """One side's spans, in order, renamed and narrowed to the wanted types.

    scheme, signs: None if they came as a table.
    repaired: the first token of each ill-formed span.
    """

    side: Labelling
    spans: Spans
    scheme: Scheme | None
    repaired: Ints
    signs: Signs | None


def read_spans(
    side: Labelling, settings: Settings, expected: Scheme | None = None, judged: Bools | None = None
) -> SpanReading:
    """`expected` is gold's scheme. Tags outside `judged` are passed over, as if they were not there."""
    scheme = signs = None
    repaired: Ints = np.zeros(0, np.intp)
    if (table := side.details.table) is not None:
        table = table.drop_nulls("label").sort("start", "end", "label")
        spans = Spans.of(table)
    else:
        tagged, spans = _decode(side, judged)
        signs = tagged.signs
        scheme = settings.scheme or signs.scheme(expected)
        valid = tagged.well_formed(scheme)
        repaired = spans.start[~valid]
        if len(repaired) and settings.repair == "refuse":
            raise _ill_formed(side, spans.where(~valid), scheme)
        if settings.repair == "discard":
            spans = spans.where(valid)
    types = type_names(spans.types, settings)
    wanted = np.array([name != NO_SPAN and settings.wants(name) for name in types], np.bool_)
    spans = Spans(spans.start, spans.end, spans.type, types).where(wanted[spans.type])
    return SpanReading(side, spans, scheme, repaired, signs)


def type_names(types: list[str], settings: Settings) -> list[str]:
    return settings.renamed(UNTYPED_NAME if name == UNTYPED else name for name in types)


def _decode(side: Labelling, judged: Bools | None) -> tuple[TaggedSpans, Spans]:
    if judged is None or judged.all():
        tagged = TaggedSpans.decode(side.tag_set, side.codes, side.bounds)
        return tagged, tagged.spans
    kept = np.flatnonzero(judged)
    tagged = TaggedSpans.decode(side.tag_set, side.codes[kept], np.searchsorted(kept, side.bounds))
    spans = tagged.spans
    return tagged, Spans(kept[spans.start], kept[spans.end - 1] + 1, spans.type, spans.types)


def _ill_formed(side: Labelling, spans: Spans, scheme: Scheme) -> TagwrightError:
    start, end = int(spans.start[0]), int(spans.end[0])
    tags = " ".join(side.tags[code] for code in side.codes[start : min(end, start + 20)] if code >= 0)
    path, line = side.place(start)
    return TagwrightError(
        f"{quote(tags)}{'' if line else f' at {side.position(start)}'} is not a well-formed {scheme} span "
        f"({len(spans):,} in all). Correct the tags, name the scheme with --scheme, or use --repair "
        "conlleval or discard.",
        path,
        line,
    )


def _members(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """For every number in every range: the range's index, and the number."""
    lengths = end - start
    return owners(lengths), ranges(start, lengths)


def pair_spans(gold: Spans, predicted: Spans) -> tuple[Ints, Ints, Ints]:
    """Overlapping spans paired one to one, and each pair's outcome. Both sides are sorted by start.

    Exact matches pair first, then equal boundaries, then equal types; then the larger overlap.
    """
    # One of two overlapping spans starts inside the other.
    reach = np.maximum(gold.end, gold.start + 1)
    early = _members(*(np.searchsorted(predicted.start, edge) for edge in (gold.start, reach)))
    first = np.searchsorted(gold.start, predicted.start, "right")
    late = _members(first, np.maximum(first, np.searchsorted(gold.start, predicted.end)))
    ours, theirs = np.concatenate([early[0], late[1]]), np.concatenate([early[1], late[0]])
    a, b = gold.where(ours), predicted.where(theirs)
    rank = 2 * ((a.start != b.start) | (a.end != b.end)) + (a.type != b.type)
    chosen = (np.bincount(ours)[ours] == 1) & (np.bincount(theirs)[theirs] == 1)
    contested = np.flatnonzero(~chosen)
    overlap = np.minimum(a.end, b.end) - np.maximum(a.start, b.start)
    contested = contested[np.lexsort([key[contested] for key in (theirs, ours, -overlap, rank)])]
    taken_gold, taken_predicted = set[int](), set[int]()
    for index, one, other in np.column_stack([contested, ours[contested], theirs[contested]]).tolist():
        if one not in taken_gold and other not in taken_predicted:
            taken_gold.add(one)
            taken_predicted.add(other)
            chosen[index] = True
    by_rank = np.array([outcomes.CORRECT, outcomes.WRONG_TYPE, outcomes.WRONG_BOUNDARY, outcomes.WRONG_BOTH])
    return ours[chosen], theirs[chosen], by_rank[rank[chosen]]


def in_gold_tokens(spans: Spans, cuts: Retokenisation | None) -> Spans:
    if cuts is None:
        return spans
    return Spans(*cuts.in_gold_tokens(spans.start, spans.end), spans.type, spans.types)


def judge_spans(
    gold: SpanReading, side: SpanReading, cuts: Retokenisation | None, settings: Settings
) -> Units:
    """A row per gold span, with the prediction paired to it if any; and a row per other prediction."""
    names, (ours, theirs) = shared_codes(gold.spans.types, side.spans.types)
    truth = Spans(gold.spans.start, gold.spans.end, ours[gold.spans.type], names)
    own = Spans(side.spans.start, side.spans.end, theirs[side.spans.type], names)
    guess = in_gold_tokens(own, cuts)
    if not gold.side.labelled.all():
        judged = count_within(gold.side.labelled, guess.start, guess.end) > 0
        own, guess = own.where(judged), guess.where(judged)
    if cuts is None:
        paired, partners, verdicts = pair_spans(truth, guess)
    else:
        in_characters = [
            Spans(edges[spans.start], edges[spans.end], spans.type, names)
            for spans, edges in ((truth, cuts.gold), (own, cuts.predicted))
        ]
        paired, partners, verdicts = pair_spans(*in_characters)
    spurious = np.delete(np.arange(len(guess)), partners)
    partner = np.append(np.full(len(truth), -1), spurious)
    outcome = np.where(partner < 0, outcomes.MISSED, outcomes.SPURIOUS)
    partner[paired], outcome[paired] = partners, verdicts
    start, end = np.append(truth.start, guess.start[spurious]), np.append(truth.end, guess.end[spurious])
    order = np.argsort(start, kind="stable")
    label, source, *edges = (
        np.append(column, -1)[partner[order]] for column in (guess.type, own.start, guess.start, guess.end)
    )
    return Units(
        names,
        scored_names(names, settings),
        np.append(truth.type, np.full(len(spurious), -1))[order],
        label,
        outcome[order],
        start[order],
        end[order],
        source,
        columns={
            name: pl.Series(edge).scatter(np.flatnonzero(edge < 0), None)
            for name, edge in zip(("predicted_start", "predicted_end"), edges, strict=True)
        },
    )


def token_tags(
    gold: SpanReading, side: SpanReading, cuts: Retokenisation | None, settings: Settings
) -> list[Ints]:
    """Each side's tag on each gold token, coded alike, with 0 for outside.

    Tags count as they are written where the sides share a scheme; otherwise both are rewritten in gold's.
    """
    in_brackets = any(one.side.tag_set.spelling.in_brackets for one in (gold, side))
    if cuts is None and gold.scheme is not None and gold.scheme == side.scheme and not in_brackets:
        columns = [(one.side.codes, one.side.tag_set) for one in (gold, side)]
        types = [type_names(tag_set.types, settings) for _, tag_set in columns]
    else:
        written = [
            encode(spans.without_overlaps(), gold.side.bounds, gold.scheme or "IOB2")
            for spans in (gold.spans, in_gold_tokens(side.spans, cuts))
        ]
        columns = [(codes, TagSet.parse(tags)) for codes, tags in written]
        types = [tag_set.types for _, tag_set in columns]
    names, tables = shared_codes(*types)
    wanted = np.array([*(name != NO_SPAN and settings.wants(name) for name in names), False])
    coded: list[Ints] = []
    for (codes, tag_set), table in zip(columns, tables, strict=True):
        span_type = table[tag_set.type]
        coded.append(
            np.where(wanted[span_type], span_type * SINGLE + tag_set.role, OUTSIDE).astype(np.int32)[codes]
        )
    return coded
