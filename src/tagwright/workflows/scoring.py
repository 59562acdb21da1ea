"""Scoring files of any size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError
from tagwright.files import FilePath
from tagwright.formats.blocks import Block, Inputs
from tagwright.formats.reading import reading_options
from tagwright.scoring import Scores, score
from tagwright.scoring.alignment import same_words
from tagwright.scoring.summed import SUMMED_PARTS, Indivisible, Plan, Sums, summed
from tagwright.threads import in_order
from tagwright.workflows.cluster import cluster_at

if TYPE_CHECKING:
    from tagwright.taggers import Tagger
    from tagwright.workflows.tagging import Model, Tagging


def score_files(
    gold: FilePath,
    *predicted: FilePath,
    models: "Model | Sequence[Model]" = (),
    show: Iterable[str] = (),
    reading: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    **keywords: Any,
) -> Scores:
    """`score` for files of any size, with its keywords.

    models: taggers, or their names or files, to run on the gold file's words.
    show: the parts of the result that will be asked for. `all` keeps every outcome, in memory.
    reading: the keywords of `read`.
    scheduler: the address of a Dask scheduler whose workers are to do the work.
    """
    from tagwright.taggers import load

    layers = [name for key in ("layer", "predicted_layer") if isinstance(name := keywords.get(key), str)]
    options = reading_options(**{"layers": layers, **(reading or {})})
    outputs = [Inputs(path, replace(options, key=None)) for path in predicted]
    given: list[Any] = list(models) if isinstance(models, list | tuple) else [models]
    with cluster_at(scheduler) as cluster:
        return score_inputs(
            Inputs(gold, options, cluster=cluster), outputs, list(map(load, given)), show=show, **keywords
        )


def score_inputs(
    gold: Inputs,
    predicted: Sequence[Inputs],
    taggers: Sequence["Tagger"],
    *,
    show: Iterable[str] = (),
    evidence: Sequence[bool] = (),
    **keywords: Any,
) -> Scores:
    """`score` on files and models' output. Large files are judged in blocks wherever sums will do.

    show: the parts of the result that will be asked for.
    evidence: for each tagger, whether to keep its evidence.
    """
    parts, inputs = {show} if isinstance(show, str) else set(show), [gold, *predicted]
    taggings = [_tagging(tagger, gold) for tagger in taggers]
    if not gold.is_small and parts <= SUMMED_PARTS and not any(evidence):
        with suppress(Indivisible):
            return _in_blocks(gold, predicted, taggings, "intervals" in parts, keywords)
    for each in inputs:
        each.hold_whole()
    truth, *outputs = (each.first.corpus for each in inputs)
    wanted = evidence or [False] * len(taggers)
    outputs += [tagger.tag(truth, evidence=keep) for tagger, keep in zip(taggers, wanted, strict=True)]
    return score(truth, *outputs, **keywords)


def _tagging(tagger: "Tagger", gold: Inputs) -> "Tagging":
    from tagwright.workflows.tagging import Tagging

    return Tagging([tagger], [tagger.layer]).prepared(gold)


def _in_blocks(
    gold: Inputs, predicted: Sequence[Inputs], taggings: Sequence["Tagging"], intervals: bool, keywords: Any
) -> Scores:
    truth = gold.first.corpus
    by_position = keywords.get("by_position", False)
    rows = _in_step(gold, predicted, by_position) if predicted else iter([(truth, [])])
    opening = next(rows)
    try:
        first = score(truth, *opening[1], *(tagging(truth) for tagging in taggings), **keywords)
    except TagwrightError:
        if keywords.get("labels"):
            raise Indivisible from None  # The chosen labels may all come later.
        raise
    if first.kind == "senses":
        raise Indivisible
    plan = Plan.of(first, intervals=intervals)
    if predicted:
        return summed(
            first, (gold.cluster or in_order)(partial(_row_sums, plan, taggings), chain([opening], rows))
        )
    return summed(first, gold.map(partial(_block_sums, plan, taggings)))


def _row_sums(plan: Plan, taggings: Sequence["Tagging"], row: tuple[Corpus, list[Corpus]]) -> Sums:
    return plan.sums(row[0], [*row[1], *(tagging(row[0]) for tagging in taggings)])


def _block_sums(plan: Plan, taggings: Sequence["Tagging"], block: Block) -> Sums:
    return _row_sums(plan, taggings, (block.corpus, []))


def _parsed(block: Block) -> Corpus:
    return replace(block.corpus, source=None)


def _in_step(
    gold: Inputs, predicted: Sequence[Inputs], by_position: bool
) -> Iterator[tuple[Corpus, list[Corpus]]]:
    """Each block of gold, with the same sentences from each file of predictions."""
    queues = [_Queue(each.map(_parsed, here=True), by_position) for each in predicted]
    for truth, is_last in _marking_last(gold.map(_parsed, here=True)):
        yield truth, [queue.take(truth, is_last) for queue in queues]


def _marking_last(corpora: Iterator[Corpus]) -> Iterator[tuple[Corpus, bool]]:
    held = next(corpora)
    for following in corpora:
        yield held, False
        held = following
    yield held, True


class _Queue:
    """Blocks of predictions, cut anew where gold's blocks end."""

    def __init__(self, blocks: Iterator[Corpus], by_position: bool) -> None:
        self._blocks, self._by_position = blocks, by_position
        self._held = next(blocks)

    def take(self, truth: Corpus, is_last: bool) -> Corpus:
        held = latest = self._held
        while len(held) <= len(truth) and (block := next(self._blocks, None)) is not None:
            both, latest = Corpus.concat([held, block]), block
            columns = {name: layer.column for name, layer in {**block.layers, **held.layers}.items()}
            held = replace(
                both, layers={name: replace(one, column=columns[name]) for name, one in both.layers.items()}
            )
        count = truth.sentence_count
        aligned = same_words(truth, held, lenient=self._by_position, ends=is_last)
        if not aligned or not np.array_equal(held.bounds[: count + 1], truth.bounds):
            raise Indivisible
        # The rest is taken from the latest block alone, or it would keep the text of all the others alive.
        rest = held.sentence_count - count
        self._held = latest.take(np.arange(latest.sentence_count - rest, latest.sentence_count))
        return held.take(np.arange(count))
