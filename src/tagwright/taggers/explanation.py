"""Why a tagger chose each label, in one shape for every kind of tagger."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from tagwright.corpus import Corpus, Kind

if TYPE_CHECKING:
    from tagwright.taggers.base import Tagger

# The columns of `Layer.evidence`. `span_confidence` is for spans alone, and null outside them.
EVIDENCE_SCHEMA = pl.Schema(
    {
        "rule_kind": pl.String,
        "evidence": pl.String,
        "strength": pl.Float64,
        "confidence": pl.Float64,
        "span_confidence": pl.Float64,
    }
)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """A tagger's decisions on some text, and the reasons for them.

    decisions: a row per token (for senses, per target word): its `token` and `sentence` indices, `word`,
        `label`, whether it is `known` and how often it was `seen` in training (both null for a tagger that
        needs no training), and the columns of `EVIDENCE_SCHEMA`.
    reasons: a row per piece of evidence: its `token`, `rule_kind`, `evidence` in plain words, the `label`
        that it speaks for, and its `strength` in bits. A rule list adds `support` and `total` (the rule's
        label was right in `support` of `total` training cases), and puts the rule that fired before the
        runners-up. A log-linear model adds `runner_up`: a token's strengths are signed, and sum to the
        margin of its label over that one.
    entities: for spans, a row each with `start`, `end`, `sentence`, `text`, `label` and `confidence`.
    """

    corpus: Corpus
    layer: str
    kind: Kind
    decisions: pl.DataFrame
    reasons: pl.DataFrame
    entities: pl.DataFrame | None

    @classmethod
    def of(cls, tagger: "Tagger", corpus: Corpus) -> Self:
        tagged = tagger.tag(corpus, evidence=True)
        decisions = _decisions(tagger, tagged)
        entities = None
        if tagger.kind == "spans":
            entities = _entities(tagged, tagger.layer, decisions)
        elif tagger.kind == "senses":
            decisions = decisions[tagged.table(tagger.layer)["start"].unique(maintain_order=True)]
        reasons = tagger.reasons(corpus).sort("token", maintain_order=True)
        return cls(tagged, tagger.layer, tagger.kind, decisions, reasons, entities)

    def to_dict(self) -> dict[str, Any]:
        """What `explain --json` prints: each decision with its reasons, and the entities."""
        reasons = self.reasons.rows_by_key("token", named=True)
        decisions = [{**row, "reasons": reasons.get(row["token"], [])} for row in self.decisions.to_dicts()]
        entities = None if self.entities is None else self.entities.to_dicts()
        return {"kind": self.kind, "layer": self.layer, "decisions": decisions, "entities": entities}

    def __repr__(self) -> str:
        from tagwright.report.explanation import explanation_lines

        return "\n".join(explanation_lines(self))

    def _repr_html_(self) -> str:
        from tagwright.report.explanation import explanation_html

        return explanation_html(self)


def _decisions(tagger: "Tagger", tagged: Corpus) -> pl.DataFrame:
    evidence = tagged.layers[tagger.layer].evidence
    assert evidence is not None
    seen = pl.repeat(None, len(tagged), dtype=pl.UInt32, eager=True)
    if tagger.lexicon is not None:
        seen = tagger.lexicon.look_up(tagged.words)["count"]
    tokens = tagged.tokens.select("sentence", "word", label=pl.col(tagger.layer)).with_row_index("token")
    evidence = evidence.select(
        (pl.col(name) if name in evidence.columns else pl.repeat(None, pl.len())).cast(dtype).alias(name)
        for name, dtype in EVIDENCE_SCHEMA.items()
    )
    return tokens.with_columns(known=seen > 0, seen=seen).hstack(evidence)


def _entities(tagged: Corpus, layer: str, decisions: pl.DataFrame) -> pl.DataFrame:
    spans = tagged.table(layer)
    firsts, texts = (
        decisions[spans["start"]],
        tagged.phrases(spans["start"].to_numpy(), spans["end"].to_numpy()),
    )
    return spans.select(
        "start",
        "end",
        firsts["sentence"],
        texts.alias("text"),
        "label",
        firsts["span_confidence"].alias("confidence"),
    )
