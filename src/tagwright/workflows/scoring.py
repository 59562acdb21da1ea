"""Scoring files of any size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tagwright.arrays import one_or_more
from tagwright.corpus import Corpus
from tagwright.errors import NoLabels, TagwrightError
from tagwright.files import FilePath
from tagwright.formats.blocks import Block, Inputs
from tagwright.formats.reading import reading_options
from tagwright.scoring import Scores, score
from tagwright.scoring.alignment import same_words
from tagwright.scoring.summed import SUMMED_PARTS, Indivisible, Plan, Row, Sums, summed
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
    with cluster_at(scheduler) as cluster:
        return score_inputs(
            Inputs(gold, options, cluster=cluster),
            outputs,
            list(map(load, one_or_more(models))),
            show=show,
            **keywords,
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
    evidence: for each tagger, whether to keep its evidence; by default, if a part needs it.
    """
    parts, inputs = {show} if isinstance(show, str) else set(show), [gold, *predicted]
    wanted = evidence or [bool(parts & {"evidence", "mistakes", "all"})] * len(taggers)
    taggings = [_tagging(tagger, keep, gold) for tagger, keep in zip(taggers, wanted, strict=True)]
    if not gold.is_small and parts <= SUMMED_PARTS.keys():
        with suppress(Indivisible):
            return _in_blocks(
                gold, predicted, taggings, parts | {"evidence" for keep in wanted if keep}, keywords
            )
    for each in inputs:
        each.hold_whole()
    truth, outputs = _tagged(taggings, (gold.first.corpus, [each.first.corpus for each in predicted]))
    return score(truth, *outputs, **keywords)


def _tagging(tagger: "Tagger", evidence: bool, gold: Inputs) -> "Tagging":
    from tagwright.workflows.tagging import Tagging

    return Tagging([tagger], [tagger.layer], evidence=evidence).prepared(gold)


def _tagged(taggings: Sequence["Tagging"], row: Row) -> Row:
    truth, outputs = row
    return truth, [*outputs, *(tagging(truth) for tagging in taggings)]


def _in_blocks(
    gold: Inputs, predicted: Sequence[Inputs], taggings: Sequence["Tagging"], parts: set[str], keywords: Any
) -> Scores:
    rows = partial(_in_step, gold, predicted, keywords.get("by_position", False))
    try:
        first, row = _first_score((_tagged(taggings, row) for row in rows(None)), keywords)
    except TagwrightError:
        if any(each.layers_change(between_files=True) for each in (gold, *predicted)):
            raise Indivisible from None
        raise
    if first.kind == "senses":
        raise Indivisible

    def sums_of(plan: Plan) -> Iterator[Sums]:
        if not predicted:
            return gold.map(partial(_block_sums, plan, taggings))
        span_layers = plan.layers[1:] if plan.kind == "spans" else None
        return (gold.cluster or in_order)(partial(_row_sums, plan, taggings), rows(span_layers))

    return summed(first, row, parts, sums_of)


def _first_score(rows: Iterable[Row], keywords: Any) -> tuple[Scores, Row]:
    """The first block that has anything to judge decides the layers, and what kind they are."""
    refusals = list[NoLabels]()
    for truth, outputs in rows:
        try:
            return score(truth, *outputs, **keywords), (truth, outputs)
        except NoLabels as refusal:
            refusals = refusals or [refusal]
    raise refusals[0]


def _row_sums(plan: Plan, taggings: Sequence["Tagging"], row: Row) -> Sums:
    return plan(_tagged(taggings, row))


def _block_sums(plan: Plan, taggings: Sequence["Tagging"], block: Block) -> Sums:
    return _row_sums(plan, taggings, (block.corpus, []))


def _in_step(
    gold: Inputs, predicted: Sequence[Inputs], by_position: bool, span_layers: Sequence[str] | None
) -> Iterator[Row]:
    """Each block of gold, with the same tokens from each file of predictions."""
    layers: Sequence[str | None] = span_layers or [None] * len(predicted)
    queues = [
        _Queue(each.corpora(), by_position, layer) for each, layer in zip(predicted, layers, strict=False)
    ]
    for truth, is_last in _marking_last(gold.corpora()):
        yield truth, [queue.take(truth, is_last) for queue in queues]


def _marking_last(corpora: Iterator[Corpus]) -> Iterator[tuple[Corpus, bool]]:
    held = next(corpora)
    for following in corpora:
        yield held, False
        held = following
    yield held, True


class _Queue:
    """Blocks of predictions, cut anew where gold's blocks end. No cut may divide a span of `span_layer`."""

    def __init__(self, blocks: Iterator[Corpus], by_position: bool, span_layer: str | None) -> None:
        self._blocks, self._by_position, self._span_layer = blocks, by_position, span_layer
        self._held = next(blocks)

    def take(self, truth: Corpus, is_last: bool) -> Corpus:
        held = latest = self._held
        while len(held) <= len(truth) and (block := next(self._blocks, None)) is not None:
            both, latest = Corpus.concat([held, block]), block
            columns = {name: layer.column for name, layer in {**block.layers, **held.layers}.items()}
            held = replace(
                both, layers={name: replace(one, column=columns[name]) for name, one in both.layers.items()}
            )
        if not same_words(truth, held, lenient=self._by_position, ends=is_last):
            raise Indivisible
        if self._span_layer and self._span_layer in held.layers and len(truth) not in held.bounds:
            spans = held.table(self._span_layer)
            if ((spans["start"] < len(truth)) & (spans["end"] > len(truth))).any():
                raise Indivisible
        # The rest is taken from the latest block alone, or it would keep the text of all the others alive.
        self._held = _stretch(latest, len(latest) - (len(held) - len(truth)), len(latest))
        return _stretch(held, 0, len(truth))


def _stretch(corpus: Corpus, start: int, end: int) -> Corpus:
    """These tokens as a corpus, even if that divides a sentence."""
    bounds = np.union1d(corpus.bounds, [start, end])
    return replace(corpus, bounds=bounds).take(np.arange(*np.searchsorted(bounds, [start, end])))
