"""Scoring block by block: each block is judged as usual, and only figures that add up are kept."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from tagwright.arrays import Floats
from tagwright.corpus import Corpus, Kind, Layer
from tagwright.errors import TagwrightError
from tagwright.lexicon import Lexicon
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.judging import Reference
from tagwright.scoring.notes import absent_labels, notes_on
from tagwright.scoring.result import Pair, Scores
from tagwright.scoring.system import SystemScore
from tagwright.scoring.training import Training
from tagwright.scoring.units import Settings, by_support, respelt

# The parts of a result that sums can give. The others need every outcome.
SUMMED_PARTS = frozenset({"labels", "intervals", "baseline", "modes"})
# The cached properties of a SystemScore from which all those parts, and the usual figures, follow.
_SUMS = (
    "labels",
    "tokens",
    "outcome_counts",
    "repairs",
    "known",
    "unknown",
    "counts_by_known",
    "spread",
    "left_out",
    "unlabelled",
)


class Indivisible(Exception):
    """These inputs can be scored rightly only as a whole."""


class Sums(NamedTuple):
    """What is kept of one block.

    contested: `sentence_counts` by sentence and system, with the sentences that no swap changes as one.
    fixes: for two systems' names, the gold units that only the first gets right.
    written: the labels on any side, before renaming.
    """

    figures: dict[str, Any]
    contested: Floats
    fixes: Counter[tuple[str, str]]
    written: set[str]


@dataclass(frozen=True)
class Plan:
    """What the first block's score decided, for all the blocks.

    layers, schemes: gold's, and then each system's.
    """

    kind: Kind
    settings: Settings
    layers: Sequence[str]
    schemes: Sequence[str | None]
    lexicons: dict[str, Lexicon | None]
    intervals: bool

    @classmethod
    def of(cls, first: Scores, *, intervals: bool) -> Self:
        reference = first[0].judgement.reference
        sides = [reference.gold, *(system.judgement.side for system in first.systems)]
        lexicons = {one.name: one.training.lexicon if one.training else None for one in first.systems}
        layers = [str(side.layer) for side in sides]
        return cls(first.kind, reference.settings, layers, _schemes(first.systems), lexicons, intervals)

    def sums(self, gold: Corpus, predicted: Sequence[Corpus]) -> Sums:
        corpora = list(zip([gold, *(predicted or [gold])], self.layers, strict=True))
        if any(layer not in corpus.layers for corpus, layer in corpora):
            raise Indivisible
        given = [Labelling.of_layer(corpus, layer) for corpus, layer in corpora]
        truth, *sides = (respelt(side, self.settings) for side in given)
        reference = Reference(truth, self.kind, self.settings, is_block=True)
        trainings = {one: Training(one, truth, self.kind) for one in self.lexicons.values() if one}
        systems = [
            SystemScore(name, reference.judge(side), trainings[lexicon] if lexicon else None)
            for (name, lexicon), side in zip(self.lexicons.items(), sides, strict=True)
        ]
        schemes = zip(_schemes(systems), self.schemes, given, strict=True)
        if any(system.judgement.notes for system in systems) or any(
            own != planned and any(side.tag_set.types) for own, planned, side in schemes
        ):
            raise Indivisible
        figures = {system.name: self._figures(system) for system in systems}
        written = {tag for side in given for tag in side.tags}
        for side in given:
            written.update(() if side.details.table is None else side.details.table["label"].unique())
        return Sums(figures, _contested(systems), _fixes(systems), written)

    def _figures(self, system: SystemScore, *, with_baseline: bool = True) -> dict[str, Any]:
        figures = {name: getattr(system, name) for name in (*_SUMS, *["label_spreads"] * self.intervals)}
        base = system.baseline_system if with_baseline else None
        return {**figures, "baseline_system": base and self._figures(base, with_baseline=False)}


def _schemes(systems: Sequence[SystemScore]) -> list[str | None]:
    if systems[0].kind != "spans":
        return [None] * (len(systems) + 1)
    readings = [systems[0].judgement.reference.spans, *(system.judgement.spans for system in systems)]
    return [reading.scheme if reading else None for reading in readings]


def _contested(systems: Sequence[SystemScore]) -> Floats:
    counts = np.stack([system.sentence_counts for system in systems], axis=1)
    differs = (counts != counts[:, :1]).any(axis=(1, 2))
    return np.concatenate([counts[differs], counts[~differs].sum(axis=0, keepdims=True)])


def _fixes(systems: Sequence[SystemScore]) -> Counter[tuple[str, str]]:
    right = {system.name: system.right_units for system in systems if len(systems) > 1}
    pairs = permutations(right, 2)
    return Counter({(a, b): len(np.setdiff1d(right[a], right[b], assume_unique=True)) for a, b in pairs})


def _added(one: Any, other: Any) -> Any:
    if one is None or other is None:
        return other if one is None else one
    if isinstance(one, dict):
        return {key: _added(one.get(key), other.get(key)) for key in one | other}
    return one + other


class SummedScore(SystemScore):
    """A system whose cached figures are the sums over all blocks. Its judgement is only the first block's."""

    @classmethod
    def of(cls, first: SystemScore, figures: dict[str, Any]) -> "SummedScore":
        system, base = cls(first.name, first.judgement, first.training), figures["baseline_system"]
        vars(system).update(
            figures,
            labels=by_support(figures["labels"].items()),
            baseline_system=base and cls.of(first.require_baseline(), base),
        )
        return system

    @cached_property
    def outcomes(self) -> pl.DataFrame:
        raise _not_kept()

    @cached_property
    def label_spreads(self) -> Any:
        raise _not_kept()


def _not_kept() -> TagwrightError:
    return TagwrightError("only sums were kept of these large files. Name the parts that you need in `show`.")


@dataclass(frozen=True, eq=False, repr=False)
class SummedScores(Scores):
    fixes: Counter[tuple[str, str]]

    @cached_property
    def pairs(self) -> list[Pair]:
        return [
            replace(
                pair, fixes=self.fixes[pair.better, pair.worse], breaks=self.fixes[pair.worse, pair.better]
            )
            for pair in super().pairs
        ]


def summed(first: Scores, blocks: Iterable[Sums]) -> Scores:
    """The score of all the blocks, given that of the first and the sums of every one."""
    figures: dict[str, Any] = {}
    contested, fixes, written = [], Counter[tuple[str, str]](), set[str]()
    for block in blocks:
        figures = _added(figures, block.figures)
        contested.append(block.contested)
        fixes += block.fixes
        written |= block.written
    systems: list[SystemScore] = [SummedScore.of(system, figures[system.name]) for system in first.systems]
    for system, counts in zip(systems, np.concatenate(contested).swapaxes(0, 1), strict=True):
        vars(system)["sentence_counts"] = counts
    every_label = replace(first[0].gold, codes=np.zeros(0, np.int32), tags=sorted(written), details=Layer())
    settings = first[0].judgement.reference.settings
    notes = [*absent_labels(settings, [every_label], first.kind), *notes_on(systems)]
    return SummedScores(
        first.kind, first.layer, first.signature, systems, notes, first.resamples, first.seed, fixes
    )
