"""The CRF as a tagger: batches, threads, and what its model file holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import polars as pl

from tagwright.arrays import named_lists
from tagwright.corpus import Corpus, Layer, sentence_bounds
from tagwright.schemes import scheme_named
from tagwright.spans import Spelling
from tagwright.taggers.base import Arrays, Profile, Tagger
from tagwright.taggers.crf.confidence import Calibration
from tagwright.taggers.crf.decoding import UNITS_PER_BIT, best_path
from tagwright.taggers.crf.hashing import Array
from tagwright.taggers.crf.network import Network
from tagwright.taggers.crf.states import MAX_STATES, States
from tagwright.taggers.crf.words import Words, words_of_column, words_of_lists
from tagwright.threads import in_batches

if TYPE_CHECKING:
    from tagwright.taggers.crf.witness import Witness
    from tagwright.taggers.knowledge.head import Head

Result = TypeVar("Result")

# A batch's scores should stay in the processor's cache.
_SCORES_PER_BATCH = 400_000
# Past this many tokens, working out the vocabulary's rows once costs less than doing so in each batch.
_TOKENS_BEFORE_REMEMBERING = 60_000
# How much an encoder's log probabilities count. Saved models depend on it.
ADVICE_WEIGHT = 2.0


class CrfTagger(Tagger):
    engine = "crf"

    def __init__(
        self, profile: Profile, network: Network, calibration: Calibration, head: "Head | None"
    ) -> None:
        super().__init__(profile)
        self.network = network
        self.calibration = calibration
        self.head = head
        self._tokens_tagged = 0

    def tag_lists(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        if self.head:
            return super().tag_lists(sentences)
        bounds = sentence_bounds(sentences)

        def tag_batch(first: int, last: int, own_bounds: Array) -> list[list[str]]:
            path = self._path(words_of_lists(sentences[first:last], own_bounds[-1]), own_bounds, None)
            codes, tags = self.network.states.write(path, own_bounds)
            return named_lists(tags, codes, own_bounds)

        return list(chain.from_iterable(self._in_batches(bounds, tag_batch)))

    def predict(self, corpus: Corpus, *, evidence: bool) -> tuple[pl.Series, Layer]:
        column, bounds = corpus.words, corpus.bounds

        def tag_batch(first: int, last: int, own_bounds: Array) -> tuple[pl.Series, pl.DataFrame | None]:
            batch = column.slice(bounds[first], own_bounds[-1])
            words, advice, table = words_of_column(batch), advice_of(self.head, batch, own_bounds), None
            if evidence:
                path, table = self._witness.summarise(batch, words, own_bounds, advice)
            else:
                path = self._path(words, own_bounds, advice)
            codes, tags = self.network.states.write(path, own_bounds)
            return pl.Series(tags, dtype=pl.String).gather(codes), table

        labels, tables = zip(*self._in_batches(bounds, tag_batch), strict=True)
        return pl.concat(labels), Layer(self.kind, evidence=pl.concat(tables) if evidence else None)

    def reasons(self, corpus: Corpus) -> pl.DataFrame:
        return self._witness.itemise(
            corpus.words, corpus.bounds, advice_of(self.head, corpus.words, corpus.bounds)
        )

    def rules(self) -> pl.DataFrame:
        return self._witness.strongest(self._vocabulary)

    @cached_property
    def _witness(self) -> "Witness":
        from tagwright.taggers.crf.witness import Witness

        return Witness(self.network, self.calibration)

    @property
    def _vocabulary(self) -> pl.Series:
        return self.lexicon.words["word"] if self.lexicon else pl.Series([], dtype=pl.String)

    def _path(self, words: Words, bounds: Array, advice: Array | None) -> Array:
        network = self.network
        return best_path(
            network.transitions, network.scores(network.types(words), words.type_of, bounds, advice), bounds
        )

    def _in_batches(self, bounds: Array, job: Callable[[int, int, Array], Result]) -> list[Result]:
        tokens, size = int(bounds[-1]), max(_SCORES_PER_BATCH // self.network.width, 2000)
        before, self._tokens_tagged = self._tokens_tagged, self._tokens_tagged + tokens
        if before < _TOKENS_BEFORE_REMEMBERING <= before + tokens:
            self.network.remember(self._vocabulary)
        # An encoder keeps every core busy by itself.
        return in_batches(bounds, size, job, threads=not self.head)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        network = self.network
        encoder, head_arrays = self.head.state() if self.head else (None, {})
        values = {
            "states": asdict(network.states),
            "calibration": self.calibration._asdict(),
            "encoder": encoder,
        }
        return values, {**network.state(), **head_arrays}

    @classmethod
    def restore(cls, profile: Profile, values: Mapping[str, Any], arrays: Arrays) -> Self:
        names, scheme, spelling = (values["states"][part] for part in ("names", "scheme", "spelling"))
        if len(names) > MAX_STATES or not all(isinstance(name, str) for name in names):
            raise ValueError("its states are too many, or are not names")
        states = States(names, scheme_named(str(scheme)), Spelling(**spelling)) if scheme else States(names)
        calibration = Calibration(**{name: float(value) for name, value in values["calibration"].items()})
        if not (0 < calibration.sharpness <= 4 and abs(calibration.outside_bonus) <= 30):
            raise ValueError("its calibration is out of range")
        network = Network.restore(states, arrays)
        if values["encoder"] is None:
            return cls(profile, network, calibration, None)
        from tagwright.taggers.knowledge.head import Head

        return cls(profile, network, calibration, Head.restore(values["encoder"], arrays, len(names)))


def advice_of(head: "Head | None", words: pl.Series, bounds: Array) -> Array | None:
    """An encoder's score for each token and state, in whole units."""
    if head is None:
        return None
    return np.rint(head.scores(words, bounds) * ADVICE_WEIGHT * UNITS_PER_BIT).astype(np.int32)
