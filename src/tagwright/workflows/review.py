"""How good a model's labels are on text that has no gold labels, and which of them a person should check."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from tagwright.corpus import Corpus, Kind
from tagwright.errors import TagwrightError
from tagwright.files import FilePath
from tagwright.formats.reading import is_raw_text, read
from tagwright.spans import NO_SPAN
from tagwright.taggers import Tagger, load
from tagwright.workflows import review_risk
from tagwright.workflows.review_cases import Checklist, as_cases

# On dev splits, 99 % was out of reach beyond about this shift.
_WORRYING_SHIFT = 0.03
_SLIGHT_DOUBT, _LONGEST_STRETCH = 0.9, 20


@dataclass(frozen=True, eq=False, repr=False)
class Review(Checklist):
    """The model's labels, in `corpus`, split into the accepted and the doubtful.

    decisions: a row per token, entity, word outside the entities or sense instance: its tokens `start` and
        `end`, its `label` and `confidence`, and whether it is `accepted`.
    threshold: the least confidence that is accepted; None if none is.
    shift: how unlike the training text this one is, from 0.
    entities: further figures, for spans.
    """

    method: str
    decisions: pl.DataFrame
    precision: float
    estimated_accuracy: float
    unknown_share: float
    shift: float
    threshold: float | None
    entities: dict[str, float | None]

    @property
    def accepted_share(self) -> float:
        """Of the tokens or, for senses, of the instances."""
        sizes = self.decisions.select(pl.col("end") - pl.col("start")).to_series().to_numpy()
        accepted = self.decisions["accepted"].to_numpy()
        return float(np.average(accepted, weights=None if self.kind == "senses" else sizes))

    @cached_property
    def doubts(self) -> pl.DataFrame:
        """The decisions that need a person, the least sure first."""
        doubts = self.decisions.filter(~pl.col("accepted")).drop("accepted")
        if self.kind == "spans":
            doubts = _in_stretches(doubts, self.corpus)
        return doubts.sort("confidence", "start")

    @cached_property
    def cases(self) -> pl.DataFrame:
        """The doubts in context."""
        return as_cases(self.doubts, self.corpus, self.layer)

    @property
    def notes(self) -> list[str]:
        unlike = (
            f"this text is unlike the model's training text (shift {self.shift:.2f}). The figures allow for "
            "that, but check a sample of the accepted labels too."
        )
        rough = "rules take their confidence from training counts, so the estimate may be several points off."
        return [unlike] * (self.shift > _WORRYING_SHIFT) + [rough] * (self.method != "crf")

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        names = "kind layer estimated_accuracy unknown_share shift precision accepted_share threshold"
        figures = {name: getattr(self, name) for name in names.split()}
        entities = {"entities": self.entities} if self.entities else {}
        return {**figures, "tokens": len(self.corpus), "doubtful": len(self.doubts), **entities}

    def render(self, style: str = "text", **options: Any) -> str:
        from tagwright.report.review import render_review

        return render_review(self, style, **options)


def review(
    text: Corpus | FilePath | Sequence[Sequence[str]],
    model: Tagger | FilePath,
    *,
    precision: float = 0.99,
    layer: str | None = None,
) -> Review:
    """Label a corpus, a file, raw text or lists of words, and judge the result. No label in `text` is read.

    precision: the share of accepted labels that must be right. For spans it holds twice: that share of the
        accepted entities is right, and that share of the entities' words is not lost among accepted words.
    layer: where in the corpus the labels go; by default, under the name of the model's layer.
    """
    if not 0 < precision < 1:
        raise TagwrightError(f"the precision must be between 0 and 1, such as 0.99, not {precision:g}.")
    model = load(model)
    if (lexicon := model.lexicon) is None:
        raise TagwrightError(
            "this tagger matches patterns and gives no confidence, so there is nothing to review by. "
            "Use a trained model, such as en-ner."
        )
    layer = layer or model.layer
    if isinstance(text, PathLike) or (isinstance(text, str) and not is_raw_text(text)):
        text = read(text, language=model.language)
    source = text if isinstance(text, Corpus | str) else Corpus.from_lists(text)
    corpus = model.tag(source, layer=layer, evidence=True)
    decisions = _decisions(corpus, layer, model.kind)
    shift = review_risk.shift(lexicon, corpus.words)
    judged = decisions if model.kind == "senses" else corpus.layers[layer].evidence
    assert judged is not None
    decisions, threshold, entities = _split(decisions, model, shift, precision)
    return Review(
        corpus,
        layer,
        model.kind,
        sorted(model.labels),
        model.settings["method"],
        decisions,
        precision,
        estimated_accuracy=1 - float(review_risk.risk(judged["confidence"].to_numpy(), shift).mean()),
        unknown_share=float((lexicon.look_up(corpus.words)["count"].to_numpy() == 0).mean()),
        shift=shift,
        threshold=threshold,
        entities=entities,
    )


def _decisions(corpus: Corpus, layer: str, kind: Kind) -> pl.DataFrame:
    """A sense that the model cannot give counts as a decision with no confidence."""
    evidence = corpus.layers[layer].evidence
    if evidence is None or not len(corpus if kind != "senses" else corpus.table(layer)):
        what = "no word whose senses the model knows" if kind == "senses" else "no words"
        raise TagwrightError(f"there is nothing to review: the text has {what}.", corpus.place()[0])
    token = pl.int_range(pl.len())
    tokens = evidence.select(start=token, end=token + 1, label=corpus.tokens[layer], confidence="confidence")
    if kind == "tags":
        return tokens
    table = corpus.table(layer).select(pl.col("start", "end").cast(pl.Int64), "label")
    if kind == "senses":
        return table.with_columns(evidence["confidence"].gather(table["start"]).fill_null(0))
    found = table.with_columns(confidence=evidence["span_confidence"].gather(table["start"]))
    outside = tokens.filter(evidence["span_confidence"].is_null()).with_columns(label=pl.lit(NO_SPAN))
    return pl.concat([found, outside]).sort("start")


def _split(
    decisions: pl.DataFrame, model: Tagger, shift: float, precision: float
) -> tuple[pl.DataFrame, float | None, dict[str, float | None]]:
    """The decisions with `accepted`, the threshold, and the figures on entities."""
    assert model.lexicon is not None
    kind, method, confidence = model.kind, model.settings["method"], decisions["confidence"].to_numpy()
    risk = review_risk.risk(confidence, shift, review_risk.safety_margin(model.lexicon, method, kind))
    outside = decisions["label"].eq_missing(NO_SPAN).to_numpy() & (kind == "spans")
    labelled = decisions["label"].is_not_null().to_numpy() & ~outside
    threshold = review_risk.lowest_accepted(confidence[labelled], risk[labelled], rate=1 - precision)
    accepted = labelled & (confidence >= (threshold if threshold is not None else np.inf))
    if kind != "spans":
        return decisions.with_columns(accepted=accepted), threshold, {}
    # Words outside are nearly all right, and would pay for any number of missed entities. So their errors are
    # weighed against the entities' words, not against their own number.
    likely = review_risk.risk(confidence, shift)
    sizes = (decisions["end"] - decisions["start"]).to_numpy()
    missed = float(likely[outside].sum())
    budget = (1 - precision) * (sizes[labelled].sum() + missed)
    risk = review_risk.risk(confidence, shift, review_risk.safety_margin(model.lexicon, method))
    outside_threshold = review_risk.lowest_accepted(confidence[outside], risk[outside], budget=budget)
    entities = {
        "found": int(labelled.sum()),
        "accepted": int(accepted.sum()),
        "estimated_precision": 1 - float(likely[labelled].mean()) if labelled.any() else None,
        "estimated_missed_words": missed,
        "outside_threshold": outside_threshold,
    }
    if outside_threshold is not None:
        accepted |= outside & (confidence >= outside_threshold)
    return decisions.with_columns(accepted=accepted), threshold, entities


def _in_stretches(doubts: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Slightly doubtful words outside the entities are many, so neighbours share a row."""
    start, end, confidence = pl.col("start"), pl.col("end"), pl.col("confidence")
    slight = (pl.col("label") == NO_SPAN) & (confidence >= _SLIGHT_DOUBT)
    follows = slight & slight.shift() & (start == end.shift()) & ~start.is_in(corpus.bounds.tolist())
    run = (~follows.fill_null(False)).cum_sum()
    stretches = doubts.with_columns(run=run).with_columns(part=start.rank("ordinal").over("run") - 1)
    grouped = stretches.group_by("run", pl.col("part") // _LONGEST_STRETCH)
    return grouped.agg(start.min(), end.max(), pl.col("label").first(), confidence.min()).drop("run", "part")
