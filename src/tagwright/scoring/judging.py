"""One system's output judged against gold, whatever the kind of layer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tagwright.arrays import Bools, Ints, owners
from tagwright.corpus import Kind
from tagwright.schemes import Scheme
from tagwright.scoring.alignment import Retokenisation, align
from tagwright.scoring.counts import TokenCounts
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.sense_judging import judge_senses
from tagwright.scoring.span_judging import SpanReading, judge_spans, read_spans, token_tags
from tagwright.scoring.units import Settings, Units, judge_tags


@dataclass(frozen=True, eq=False)
class Reference:
    """The gold labels and the settings, read once for all systems.

    schemes: if they are a block of a larger input, what the whole is written in: by the name that `judge`
        is given, and gold's under None.
    """

    gold: Labelling
    kind: Kind
    settings: Settings
    schemes: Mapping[str | None, Scheme] | None = None

    @cached_property
    def spans(self) -> SpanReading:
        return read_spans(self.gold, self._settings_of(None), judged=self.gold.labelled)

    def _settings_of(self, name: str | None) -> Settings:
        return replace(self.settings, scheme=self.settings.scheme or (self.schemes or {}).get(name))

    def judge(self, side: Labelling, name: str, *, lenient: bool = False) -> "Judgement":
        """lenient: repair ill-formed spans whatever the settings say, as a word-by-word baseline needs."""
        gold, settings = self.gold, self._settings_of(name)
        settings = replace(settings, repair="conlleval") if lenient else settings
        if self.kind == "senses":
            senses = judge_senses(gold, side, settings)
            return Judgement(self, side, senses.units, senses.left_out, senses.notes)
        cuts, notes = align(gold, side, by_position=settings.by_position)
        left_out = len(gold) - int(np.count_nonzero(gold.labelled))
        if self.kind == "tags":
            return Judgement(self, side, judge_tags(gold, side, cuts, settings), left_out, notes, cuts)
        spans = read_spans(side, settings, self.spans.scheme, gold.labelled if cuts is None else None)
        units = judge_spans(self.spans, spans, cuts, settings)
        return Judgement(self, side, units, left_out, notes, cuts, spans)


@dataclass(frozen=True, eq=False)
class Judgement:
    """left_out: the tokens or instances that have no gold label."""

    reference: Reference
    side: Labelling
    units: Units
    left_out: int
    notes: list[str]
    cuts: Retokenisation | None = None
    spans: SpanReading | None = None

    @cached_property
    def _token_tags(self) -> list[Ints]:
        assert self.spans is not None
        return token_tags(self.reference.spans, self.spans, self.cuts, self.reference.settings)

    def token_counts(self, among: Bools | None = None) -> TokenCounts:
        """For spans: the labelled gold tokens, or some of them, judged one by one."""
        labelled = self.reference.gold.labelled
        judged = labelled if among is None else labelled & among
        truth, guess = self._token_tags
        right, wrong = judged & (truth == guess), judged & (truth != guess)
        inside = truth > 0
        flags = (right & inside, wrong & (guess > 0), wrong & inside, right & ~inside, judged)
        return TokenCounts(*(int(np.count_nonzero(flag)) for flag in flags))

    @cached_property
    def clusters(self) -> tuple[Ints, int]:
        """Each row's sentence, and how many there are. Text with no sentence breaks goes by token."""
        gold = self.reference.gold
        if len(gold.bounds) <= 2 and self.reference.schemes is None:
            return self.units.start, len(gold)
        first_rows = np.searchsorted(self.units.start, gold.bounds)
        return owners(np.diff(first_rows)), len(gold.bounds) - 1
