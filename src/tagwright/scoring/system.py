"""One system's figures. Each is worked out when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tagwright.arrays import Bools, Floats, Ints, count_within, dictionary_code
from tagwright.corpus import Kind
from tagwright.errors import TagwrightError, quote
from tagwright.scoring import breakdowns, outcomes
from tagwright.scoring.counts import Accuracy, Average, Counts, TokenCounts, ratio, tidy
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.judging import Judgement
from tagwright.scoring.statistics import RELIABLE_F1, Interval, Spread, f1_interval, proportion_interval
from tagwright.scoring.tally import Tally
from tagwright.scoring.training import Training
from tagwright.scoring.units import (
    CORRECT,
    MISSED,
    OUTCOMES,
    SPURIOUS,
    WRONG_BOTH,
    WRONG_BOUNDARY,
    WRONG_LABEL,
    WRONG_TYPE,
    Units,
)


@dataclass(frozen=True)
class Baseline:
    """The score of giving each word its most frequent training label, and the share of its errors saved."""

    score: float | None
    error_reduction: float | None


def baseline_name(system: str) -> str:
    return f"the baseline of {system}"


@dataclass(frozen=True, eq=False, repr=False)
class SystemScore:
    """How one system did. Ratios run from 0 to 1, and are None where undefined."""

    name: str
    judgement: Judgement
    training: Training | None = None

    def __repr__(self) -> str:
        return f"<SystemScore {self.name}: {self.measure} {self.headline}>"

    @property
    def kind(self) -> Kind:
        return self.judgement.reference.kind

    @property
    def gold(self) -> Labelling:
        return self.judgement.reference.gold

    @property
    def units(self) -> Units:
        return self.judgement.units

    @cached_property
    def labels(self) -> dict[str, Counts]:
        """Counts and ratios per label, most frequent in gold first."""
        return self.units.by_label()

    @cached_property
    def micro(self) -> Counts:
        return sum(self.labels.values(), Counts())

    @property
    def macro(self) -> Average:
        return Average.over(self.labels.values(), weighted=False)

    @property
    def weighted(self) -> Average:
        return Average.over(self.labels.values(), weighted=True)

    @cached_property
    def tokens(self) -> TokenCounts | None:
        """For spans whose sentences' lengths are known: the tags judged token by token."""
        return self.judgement.token_counts() if self.kind == "spans" and self.gold.sized else None

    @property
    def accuracy(self) -> float | None:
        """The share of tokens with the right tag, or of instances with a right sense."""
        if self.kind == "spans":
            return None if self.tokens is None else self.tokens.accuracy
        return self.micro.recall

    @property
    def measure(self) -> str:
        """What `headline` is. For senses that are all answered, F1 is the accuracy too."""
        return "accuracy" if self.kind == "tags" else "f1"

    @property
    def headline(self) -> float | None:
        return self.accuracy if self.kind == "tags" else self.micro.f1

    @cached_property
    def sentence_counts(self) -> Floats:
        """A row per sentence: the headline's numerator and denominator."""
        units, (sentence, sentences) = self.units, self.judgement.clusters
        right, gold = (units.sum_by(sentence, rows, sentences) for rows in (units.correct, units.in_gold))
        if self.kind == "tags":
            return np.column_stack([right, gold]).astype(np.float64)
        return np.column_stack([2.0 * right, gold + units.sum_by(sentence, units.in_predicted, sentences)])

    @cached_property
    def spread(self) -> Spread:
        top, bottom = self.sentence_counts.T
        if self.kind == "spans":
            return Spread.of(top / 2, bottom - top / 2)
        cases = 2 if self.kind == "senses" else 1
        return Spread.of(top / cases, bottom / cases)

    @cached_property
    def label_spreads(self) -> dict[str, Spread]:
        return breakdowns.label_spreads(self.judgement, self.labels)

    @property
    def interval(self) -> Interval | None:
        """The headline's 95 % interval."""
        return (f1_interval if self.kind == "spans" else proportion_interval)(self.spread)

    @property
    def right_units(self) -> Ints:
        """A number for each gold unit that the system gets right, the same for every system."""
        units = self.units
        if self.kind == "spans":
            return np.flatnonzero(units.correct[units.gold >= 0])
        starts = units.start[units.correct]
        return np.asarray(starts[np.diff(starts, prepend=-1) > 0])

    @cached_property
    def notes(self) -> list[str]:
        """On how the system's tokens or instances line up with gold's, and on odd tags."""
        sides = (self.gold, self.judgement.side) if self.kind == "spans" else ()
        renamed = self.judgement.reference.settings.renames
        strays = sorted({tag for side in sides for tag in side.tag_set.strays} - renamed.keys())
        advice = "has no prefix, and was read as a span type. If it marks no span, --map it to O."
        return [*self.judgement.notes, *(f"the tag {quote(tag)} {advice}" for tag in strays)]

    @cached_property
    def left_out(self) -> int:
        """The tokens or instances that have no gold label."""
        return self.judgement.left_out

    @cached_property
    def unlabelled(self) -> int:
        """The tokens that have a gold label and no predicted one."""
        side = self.judgement.side
        if self.kind == "senses" or self.judgement.cuts is not None or side.labelled.all():
            return 0
        return int((self.gold.labelled & ~side.labelled).sum())

    @cached_property
    def known_rows(self) -> Bools | None:
        """Which outcomes concern only words that the training data has."""
        if self.training is None:
            return None
        return np.asarray(count_within(~self.training.known, self.units.start, self.units.end) == 0)

    @cached_property
    def counts_by_known(self) -> dict[bool, Counts]:
        rows = self.known_rows
        return {} if rows is None else {known: self.units.total(rows == known) for known in (True, False)}

    def counts_on(self, *, known: bool) -> Counts | None:
        return self.counts_by_known.get(known)

    def _accuracy_on(self, *, known: bool) -> Accuracy | None:
        if self.training is not None and self.kind == "spans":
            tokens = self.judgement.token_counts(self.training.known == known)
            return Accuracy(tokens.tp + tokens.tn, tokens.tokens)
        counts = self.counts_on(known=known)
        return None if counts is None else Accuracy(counts.tp, counts.support)

    @cached_property
    def known(self) -> Accuracy | None:
        return self._accuracy_on(known=True)

    @cached_property
    def unknown(self) -> Accuracy | None:
        return self._accuracy_on(known=False)

    @cached_property
    def baseline_system(self) -> "SystemScore | None":
        """The most-frequent-label tagger, scored like any other."""
        if self.training is None or not self.training.labels:
            return None
        guesses = Labelling(*dictionary_code(self.training.tokens["label"]), self.gold.bounds)
        judgement = self.judgement.reference.judge(guesses, baseline_name(self.name), lenient=True)
        return SystemScore("baseline", judgement, self.training)

    def require_baseline(self) -> "SystemScore":
        if self.baseline_system is None:
            raise TagwrightError("the baseline needs labelled training data. Give it with --train.")
        return self.baseline_system

    @property
    def baseline(self) -> Baseline | None:
        if self.baseline_system is None:
            return None
        base, own = self.baseline_system.headline, self.headline
        return Baseline(base, None if base is None or own is None else ratio(own - base, 1 - base))

    @cached_property
    def repairs(self) -> dict[str, int] | None:
        """For spans: how many ill-formed ones each side has."""
        if (spans := self.judgement.spans) is None:
            return None
        return {"gold": len(self.judgement.reference.spans.repaired), "predicted": len(spans.repaired)}

    @cached_property
    def outcome_counts(self) -> Ints:
        return np.bincount(self.units.outcome, minlength=len(OUTCOMES))

    @cached_property
    def errors(self) -> dict[str, int]:
        """How many errors there are of each class."""
        counts = self.outcome_counts.tolist()
        shown = range(MISSED, len(OUTCOMES)) if self.kind == "spans" else (WRONG_LABEL, MISSED, SPURIOUS)
        return {OUTCOMES[index]: counts[index] for index in shown}

    @property
    def modes(self) -> dict[str, Counts]:
        """For spans: the four ways of matching of SemEval-2013 task 9.1."""
        if self.kind != "spans":
            raise TagwrightError(f"only spans can match in part, and these labels are {self.kind}.")
        count = self.outcome_counts.tolist()
        same_edges = count[CORRECT] + count[WRONG_TYPE]
        credit = {
            "exact": count[CORRECT],
            "boundary": same_edges,
            "partial": same_edges + (count[WRONG_BOUNDARY] + count[WRONG_BOTH]) / 2,
            "type": count[CORRECT] + count[WRONG_BOUNDARY],
        }
        predicted, gold = self.micro.tp + self.micro.fp, self.micro.support
        return {mode: Counts(*map(tidy, (tp, predicted - tp, gold - tp))) for mode, tp in credit.items()}

    @cached_property
    def outcomes(self) -> pl.DataFrame:
        """A row per judged token, span or sense: where it is, both labels, the outcome and any evidence."""
        return outcomes.outcome_table(self.judgement, self.training)

    @cached_property
    def cells(self) -> Tally:
        """The outcomes summed by their labels, and by whether their words are known."""
        return Tally.of(self.outcomes, ["gold", "predicted", "outcome", "known"])

    @cached_property
    def wrong_words(self) -> Tally:
        wrong = self.outcomes.filter(pl.col("outcome") != "correct")
        return Tally.of(wrong, ["gold", "predicted", "outcome", "text"])

    @cached_property
    def decisions(self) -> Tally:
        """The predictions summed by what decided them."""
        made = self.outcomes.filter(pl.col("predicted").is_not_null())
        return Tally.of(made, ["rule_kind", "strength", "outcome"])

    def mistakes(
        self,
        *,
        gold: str | None = None,
        predicted: str | None = None,
        word: str | None = None,
        limit: int | None = None,
    ) -> pl.DataFrame:
        """The wrong outcomes, in text order, with the words to their `left` and `right`."""
        return outcomes.mistakes(self.outcomes, self.gold, gold, predicted, word, limit)

    def intervals(self, reliable: float = RELIABLE_F1) -> pl.DataFrame:
        """Each label's F1 with its 95 % interval, and a verdict on whether it reaches `reliable`."""
        return breakdowns.label_intervals(self.label_spreads, self.labels, reliable)

    def confusion(self) -> pl.DataFrame:
        """The confusion matrix: a row per gold label, a column per predicted label."""
        return breakdowns.confusion_matrix(self.cells.table, list(self.labels))

    def confusions(self, limit: int | None = 10) -> pl.DataFrame:
        """The commonest errors as gold and predicted label, with the words that most often suffer them."""
        return breakdowns.commonest_confusions(self.wrong_words.table, limit)

    def by_known(self) -> pl.DataFrame:
        """The per-label figures on known words and on unknown ones."""
        if self.training is None:
            raise TagwrightError(
                f"{quote(self.name)} has no known words. Give its training data with --train."
            )
        return breakdowns.labels_by_known(self.cells.table, list(self.labels))

    def slices(self) -> pl.DataFrame:
        """The headline by training frequency, word shape, span length, sentence length and document."""
        return breakdowns.slices(self.outcomes, self.gold, self.kind)

    def targets(self) -> pl.DataFrame:
        """For senses: the figures per target word, beside its baseline."""
        if self.kind != "senses":
            raise TagwrightError(f"only senses have target words, and these labels are {self.kind}.")
        base = self.baseline_system
        return breakdowns.targets(self.outcomes, None if base is None else base.outcomes)

    @property
    def has_evidence(self) -> bool:
        return self.judgement.side.details.evidence is not None

    def _decisions(self) -> pl.DataFrame:
        if not self.has_evidence:
            raise TagwrightError(
                f"{quote(self.name)} gave no evidence. Use -m, or model.tag(gold, evidence=True)."
            )
        return self.decisions.table

    def rules(self) -> pl.DataFrame:
        """How often each kind of rule or evidence decided, and how often it was right."""
        return breakdowns.by_rule_kind(self._decisions())

    def strengths(self) -> pl.DataFrame:
        """The same by strength, rounded down to whole numbers."""
        return breakdowns.by_strength(self._decisions())

    def safe_strength(self) -> breakdowns.SafeStrength:
        """The strength above which no decision was wrong."""
        return breakdowns.safe_strength(self._decisions())

    def to_dict(self) -> dict[str, Any]:
        """The figures that cost little."""
        found: dict[str, Any] = {"name": self.name, "accuracy": self.accuracy}
        for key, part in (("known", self.known), ("unknown", self.unknown)):
            found[key] = part and part.to_dict()
            if self.kind == "spans" and (spans := self.counts_on(known=key == "known")):
                found[key]["spans"] = spans.to_dict()
        found |= {key: getattr(self, key).to_dict() for key in ("micro", "macro", "weighted")}
        found["labels"] = {label: counts.to_dict() for label, counts in self.labels.items()}
        found["left_out"] = self.left_out
        if self.kind == "spans":
            found |= {
                "repairs": self.repairs,
                "errors": self.errors,
                "tokens": self.tokens and self.tokens.to_dict(),
            }
        return found
