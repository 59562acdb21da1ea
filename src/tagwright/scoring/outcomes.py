"""The table of outcomes as a data frame, and its rows in context."""

import unicodedata

import numpy as np
import polars as pl

from tagwright.arrays import Ints, bounds_from, composed, named, ranges
from tagwright.errors import TagwrightError, quote
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.judging import Judgement
from tagwright.scoring.training import Training
from tagwright.scoring.units import OUTCOMES

# Stands for the missing side of a missed or spurious unit, in tables and in filters.
NOTHING = "(none)"
CONTEXT_WORDS = 5


def outcome_table(judgement: Judgement, training: Training | None) -> pl.DataFrame:
    """`start` and `end` index the gold tokens. `tp`, `fp` and `fn` sum to the micro counts."""
    units, gold = judgement.units, judgement.reference.gold
    weight = np.ones(len(units.start), np.int32) if units.weight is None else units.weight
    table = pl.DataFrame(
        {
            **locate(gold, units.start, units.end),
            "gold": named(units.names, units.gold),
            "predicted": named(units.names, units.predicted),
            "outcome": named(OUTCOMES, units.outcome),
            **units.columns,
            "tp": weight * units.correct,
            "fp": weight * (units.in_predicted & ~units.correct),
            "fn": weight * (units.in_gold & ~units.correct),
        }
    )
    if training is not None:
        lengths = units.end - units.start
        tokens = ranges(units.start, lengths)
        rarest = np.minimum.reduceat(training.tokens["count"].to_numpy()[tokens], bounds_from(lengths)[:-1])
        table = table.with_columns(known=rarest > 0, frequency=rarest)
    if (evidence := judgement.side.details.evidence) is not None:
        if judgement.spans is not None and "span_confidence" in evidence.columns:
            evidence = evidence.with_columns(confidence=pl.coalesce("span_confidence", "confidence"))
        # The tagger also decided something on a span that it missed: to leave its first token outside.
        source = (
            np.where(units.source < 0, units.start, units.source)
            if judgement.spans and not judgement.cuts
            else units.source
        )
        rows = pl.Series(source).scatter(np.flatnonzero(source < 0), None)
        table = table.hstack(
            evidence.select(pl.col("rule_kind", "evidence", "strength", "confidence").gather(rows))
        )
    return table


def locate(side: Labelling, start: Ints, end: Ints) -> dict[str, pl.Series]:
    """The columns that say where ranges of tokens are, and their `text` if the words are known."""
    places = {"sentence": side.sentence_of[start], "start": start, "end": end}
    columns = {name: pl.Series(values, dtype=pl.Int64) for name, values in places.items()}
    if (corpus := side.corpus) is None:
        return columns
    documents = corpus.documents.select(
        pl.coalesce("name", pl.format("document {}", pl.int_range(1, pl.len() + 1)))
    ).to_series()
    columns = {"document": documents.gather(corpus.tokens["document"].gather(start)), **columns}
    if "line" in corpus.tokens.columns:
        columns["line"] = corpus.tokens["line"].gather(start)
    return {**columns, "text": corpus.phrases(start, end)}


def in_context(rows: pl.DataFrame, side: Labelling, words: int = CONTEXT_WORDS) -> pl.DataFrame:
    """Rows with `start`, `end` and `sentence`, with the words to their `left` and `right` in the sentence."""
    if side.corpus is None:
        return rows
    start, end, sentence = (rows[name].to_numpy() for name in ("start", "end", "sentence"))
    first = np.maximum(start - words, side.bounds[sentence])
    last = np.maximum(np.minimum(end + words, side.bounds[sentence + 1]), end)
    return rows.with_columns(left=side.corpus.phrases(first, start), right=side.corpus.phrases(end, last))


def _label_meant(label: str, outcomes: pl.DataFrame) -> str:
    """A slip in a label's name must not read as there being no mistakes on it."""
    present = (
        pl.concat([outcomes["gold"], outcomes["predicted"]]).unique().fill_null(NOTHING).sort().to_list()
    )
    alike = [name for name in present if name.lower() == label.lower()]
    if label in (*present, NOTHING) or len(alike) == 1:
        return label if label in (*present, NOTHING) else alike[0]
    raise TagwrightError(f"there is no label {quote(label)}. Choose from: {', '.join(present[:40])}.")


def mistakes(
    outcomes: pl.DataFrame,
    side: Labelling,
    gold: str | None,
    predicted: str | None,
    word: str | None,
    limit: int | None,
) -> pl.DataFrame:
    rows = outcomes.filter(pl.col("outcome") != "correct")
    for column, label in (("gold", gold), ("predicted", predicted)):
        if label is not None:
            rows = rows.filter(pl.col(column).fill_null(NOTHING) == _label_meant(label, outcomes))
    if word is not None:
        if side.corpus is None:
            raise TagwrightError("these labels came without their words. Give them with words=.")
        wanted = f" {unicodedata.normalize('NFC', word).lower()} "
        rows = rows.filter(
            (" " + composed(rows["text"]).str.to_lowercase() + " ").str.contains(wanted, literal=True)
        )
    rows = in_context(rows[:limit], side)
    if "predicted_start" in rows.columns and side.corpus is not None:
        start, end = (rows[name].fill_null(0).to_numpy() for name in ("predicted_start", "predicted_end"))
        rows = rows.with_columns(predicted_text=side.corpus.phrases(start, end))
    return rows
