"""From texts or labelled files to counts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tagwright.arrays import Ints
from tagwright.corpus import Corpus, Kind, kind_of
from tagwright.entities import Aliases, Counts
from tagwright.entities.mentions import tally
from tagwright.errors import TagwrightError, quote
from tagwright.files import FilePath
from tagwright.formats.blocks import Block, Documents, Inputs, Seam
from tagwright.formats.outline import filled_layers
from tagwright.formats.reading import is_raw_text, read, reading_options
from tagwright.formats.text import language_code, split_text
from tagwright.formats.writing import parts_of
from tagwright.taggers import Tagger, load
from tagwright.taggers.loading import ENGLISH_MODELS
from tagwright.workflows.cluster import cluster_at
from tagwright.workflows.tagging import Tagging, check_english

_DEFAULT_MODEL = "en-ner"


def count(
    data: Corpus | Inputs | FilePath | Sequence[FilePath],
    model: Tagger | FilePath | None = None,
    *,
    layer: str | None = None,
    language: str | None = None,
    aliases: Aliases | Mapping[str, str] | FilePath | None = None,
    types: Sequence[str] = (),
    scheduler: str | None = None,
) -> Counts:
    """Count entities, tags or senses by name, by type and by document.

    data: a corpus; a file, a folder or a list of them, of any size; or a string of raw text.
    model: labels the data first. Without one, the data's own labels are counted, or else `en-ner`'s.
    layer: which of the data's own layers to count.
    language: groups the cases of each name. By default it is the model's.
    aliases: a mapping from forms to identifiers, or a file of them. It overrides the grouping.
    types: count only these.
    scheduler: the address of a Dask scheduler whose workers are to do the work.

    >>> count("We met Ada in Rome, and then Ada left.", "capitals").to_dict()["entities"][0]["forms"]
    {'Ada': 2}
    """
    listed = Aliases.of(aliases)
    tagger = None if model is None else load(model)
    language = language or (tagger.language if tagger else None)
    source = _as_source(data, language, layer)
    job = partial(
        _count,
        source,
        tagger,
        layer,
        language,
        listed,
        [types] if isinstance(types, str) else types,
        scheduler,
    )
    return source.as_if_whole(job) if isinstance(source, Inputs) and tagger is None else job()


def _count(
    source: Corpus | Inputs,
    tagger: Tagger | None,
    layer: str | None,
    language: str | None,
    aliases: Aliases,
    types: Sequence[str],
    scheduler: str | None,
) -> Counts:
    first = source if isinstance(source, Corpus) else source.first.corpus
    if isinstance(source, Inputs) and tagger is None and first.layers:
        first = _first_with_labels(source, layer)
    unlabelled = first if tagger is None and not filled_layers(first) else None
    notes = []
    if unlabelled is not None:
        tagger = load(name := _default_model(layer, language))
        language = language or tagger.language
        notes.append(f"There are no labels here, so {name} gives them.")
    if tagger is None:
        by_default = layer is None and "ner" not in first.layers
        layer = first.layer_name(layer, preferred="ner")
        first.labels(layer)
        counting = _Counting(
            layer, first.kind(layer), Tagging([], []), first.place()[0] if by_default else None
        )
    else:
        layer = _model_layer(tagger, layer)
        standing_in = None if unlabelled is None else unlabelled.place()[0]
        counting = _Counting(layer, tagger.kind, Tagging([tagger], [layer]), standing_in)

    @cache
    def labelled() -> Corpus:
        if isinstance(source, Corpus):
            return counting.labelled(source)
        source.hold_whole()
        return counting.labelled(source.first.corpus)

    if isinstance(source, Inputs):
        counting.tagging.prepared(source)
    with cluster_at(scheduler) as cluster:
        if isinstance(source, Corpus) or source.is_small:
            tallies, sizes, _ = _together([counting.counted(labelled(), False)])
        else:
            source.cluster = cluster
            tallies, sizes, tags = _together(source.map(counting))
            if tagger is None and (kind := first.layers[layer].kind or kind_of(tags)) != counting.kind:
                counting = replace(counting, kind=kind)
                tallies, sizes, _ = _together(source.map(counting))
    return Counts.of(
        tallies,
        sizes,
        labelled,
        layer=layer,
        kind=counting.kind,
        language=language and language_code(language),
        aliases=aliases,
        types=types,
        notes=notes,
    )


def _first_with_labels(inputs: Inputs, layer: str | None) -> Corpus:
    """The first block with labels in the layer to count; else the first with any; else the first."""
    with_others = None
    for corpus in inputs.corpora():
        if filled := filled_layers(corpus):
            if corpus.layer_name(layer, preferred="ner") in filled:
                return corpus
            with_others = with_others or corpus
    return with_others or inputs.first.corpus


class _Counted(NamedTuple):
    """sizes: the tokens of each of the block's documents."""

    seam: Seam
    sizes: Ints
    tallies: pl.DataFrame
    tags: Counter[str]


@dataclass(frozen=True)
class _Counting:
    """lacking: the first file, if the model stands in for its labels, or this layer for its entities."""

    layer: str
    kind: Kind
    tagging: Tagging
    lacking: str | None = None

    def labelled(self, corpus: Corpus) -> Corpus:
        if self.lacking and (filled_layers(corpus) if self.tagging.taggers else "ner" in corpus.layers):
            raise _lacks_layer(corpus.layer_name(preferred="ner"), self.lacking)
        corpus = self.tagging(corpus)
        for part in () if self.tagging.taggers else parts_of(corpus):
            if self.layer not in part.layers:
                raise _lacks_layer(self.layer, part.place()[0])
        layer = replace(corpus.layers[self.layer], kind=self.kind)
        return replace(corpus, layers={**corpus.layers, self.layer: layer})

    def counted(self, corpus: Corpus, is_open: bool) -> _Counted:
        sizes = np.bincount(corpus.tokens["document"].to_numpy(), minlength=len(corpus.documents))
        seam = Seam(corpus.documents.select("name", "path"), is_open)
        return _Counted(seam, sizes, tally(corpus, self.layer), corpus.tag_counts(self.layer))

    def __call__(self, block: Block) -> _Counted:
        return self.counted(self.labelled(block.corpus), block.seam.open)


def _lacks_layer(layer: str, path: str | None) -> TagwrightError:
    """A file without the layer would add to the tokens and not to the counts, and so skew every rate."""
    return TagwrightError(
        f"it has no layer {layer}, unlike the other files. Leave it out, or label them all with -m.", path
    )


def _together(blocks: Iterable[_Counted]) -> tuple[pl.DataFrame, pl.DataFrame, Counter[str]]:
    """All the tallies, with their text coded to save memory; the documents with their sizes; and the tags."""
    documents, tallies, sizes = Documents(), list[pl.DataFrame](), list[int]()
    tags = Counter[str]()
    for block in blocks:
        tags.update(block.tags)
        first = documents.add(block.seam)
        own = block.tallies.with_columns(
            pl.col("document") + first, pl.col("form", "type").cast(pl.Categorical)
        )
        if first < len(sizes):
            # A document that runs through many blocks would otherwise repeat its forms for each.
            before, is_open = tallies.pop(), pl.col("document") == first
            tallies.append(before.filter(~is_open))
            own = pl.concat([before.filter(is_open), own]).group_by("document", "form", "type").sum()
        tallies.append(own)
        carried = sizes.pop() if first < len(sizes) else 0
        sizes += [carried + int(block.sizes[0]), *block.sizes[1:].tolist()]
    return pl.concat(tallies), documents.table.with_columns(tokens=pl.Series(sizes, dtype=pl.Int64)), tags


def _default_model(layer: str | None, language: str | None) -> str:
    """The built-in model for unlabelled text."""
    check_english(language)
    return f"en-{layer}" if f"en-{layer}" in ENGLISH_MODELS else _DEFAULT_MODEL


def _model_layer(tagger: Tagger, wanted: str | None) -> str:
    if wanted is not None and wanted.lower() != tagger.layer.lower():
        raise TagwrightError(
            f"the model labels the layer {tagger.layer}, not {quote(wanted)}. Leave out --layer to count the "
            "model's labels, or the model to count the file's own."
        )
    return tagger.layer


def _as_source(data: Any, language: str | None, layer: str | None) -> Corpus | Inputs:
    if isinstance(data, Corpus | Inputs):
        return data
    if is_raw_text(data):
        return split_text(data, language=language)
    reading: dict[str, Any] = {"language": language, "layers": [layer] if layer else []}
    return read(data, **reading) if hasattr(data, "columns") else Inputs(data, reading_options(**reading))
