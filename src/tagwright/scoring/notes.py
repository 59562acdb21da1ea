"""What a user should know beside the figures: what was left out, and what looks like a slip."""

from collections.abc import Iterator, Sequence

import polars as pl

from tagwright.corpus import Kind
from tagwright.errors import NoLabels
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.sense_judging import sense_table
from tagwright.scoring.span_judging import UNTYPED_NAME, type_names
from tagwright.scoring.system import SystemScore
from tagwright.scoring.units import Settings, respelt
from tagwright.spans import TagSet
from tagwright.wording import counted, some_of


def notes_on(systems: Sequence[SystemScore]) -> Iterator[str]:
    if left_out := systems[0].left_out:
        noun = "instance" if systems[0].kind == "senses" else "token"
        yield f"left out {counted(left_out, noun)} with no gold label."
    for system in systems:
        checks = (_foreign_labels, _miscased_labels, _blank_predictions, _untaught_labels, _copy_of_gold)
        for note in (*system.notes, *(check(system) for check in checks)):
            if note:
                yield f"{system.name}: {note}"


def absent_labels(settings: Settings, sides: Sequence[Labelling], kind: Kind) -> Iterator[str]:
    """Notes on what `map` and `labels` name in vain. A choice of labels that leaves none is refused."""
    if settings.labels is None and not settings.renames:
        return
    written = {label for side in sides for label in (*side.tags, *_labels_of(side, kind))}
    if absent := sorted(set(settings.renames) - written):
        yield f"nothing to rename: no label is {some_of(absent)}."
    present = set(
        settings.renamed(label for side in sides for label in _labels_of(respelt(side, settings), kind))
    )
    if settings.labels is not None and not settings.labels & present:
        raise NoLabels(f"none of the chosen labels occurs. The labels are {some_of(sorted(present))}.")
    if absent := sorted((settings.labels or present) - present):
        yield f"chosen, but on neither side: {some_of(absent)}."


def _labels_of(side: Labelling, kind: Kind) -> list[str]:
    if kind != "tags" and side.details.table is not None:
        labels = side.details.table["label"].drop_nulls().unique().to_list()
    else:
        labels = side.tag_set.types if kind == "spans" else side.tags
    return type_names(labels, Settings()) if kind == "spans" else labels


def _foreign_labels(system: SystemScore) -> str | None:
    in_gold = [label for label, counts in system.labels.items() if counts.support]
    foreign = {label: counts.fp for label, counts in system.labels.items() if not counts.support}
    if (
        not in_gold
        or system.kind == "senses"
        or 2 * sum(foreign.values()) <= system.micro.tp + system.micro.fp
    ):
        return None
    if list(foreign) == [UNTYPED_NAME]:
        found = 100 * (system.modes["boundary"].f1 or 0)
        return f"its spans have no types, so none matches exactly. On boundaries alone, F1 is {found:.2f} %."
    return (
        f"most predictions have labels that gold never uses ({some_of([*foreign])}; gold has "
        f"{some_of(in_gold)}). Check --layer, or rename them with --map."
    )


def _miscased_labels(system: SystemScore) -> str | None:
    in_gold = {label.casefold() for label, counts in system.labels.items() if counts.support}
    odd = [
        label for label, counts in system.labels.items() if not counts.support and label.casefold() in in_gold
    ]
    return (
        f"labels that are gold's but for letter case count as wrong: {some_of(odd)}. See --map."
        if odd
        else None
    )


def _blank_predictions(system: SystemScore) -> str | None:
    blank = system.unlabelled
    return f"no label was predicted for {counted(blank, 'token')}." if blank else None


def _untaught_labels(system: SystemScore) -> str | None:
    if system.training is None or not (taught := system.training.labels):
        return None
    settings = system.judgement.reference.settings
    seen = (
        type_names(TagSet.parse(taught).types, settings)
        if system.kind == "spans"
        else settings.renamed(taught)
    )
    if system.kind == "senses":
        senses = sense_table(system.gold, settings).drop_nulls("label")
        hopeless = senses.filter(~pl.col("label").is_in(seen).any().over("start"))
        unseen, cases = hopeless["label"].unique(maintain_order=True).to_list(), hopeless["start"].n_unique()
    else:
        known = set(seen)
        unseen = [label for label, counts in system.labels.items() if counts.support and label not in known]
        cases = round(sum(system.labels[label].support for label in unseen))
    return (
        f"{counted(cases, 'case')} with a gold label that training never saw: {some_of(unseen)}."
        if unseen
        else None
    )


def _copy_of_gold(system: SystemScore) -> str | None:
    """A perfect layer beside another that differs: the tagger most likely wrote the other one."""
    side = system.judgement.side
    ours, theirs = system.gold.corpus, side.corpus
    if system.headline != 1 or ours is None or theirs is None or side.details.column is None:
        return None
    for name, layer in theirs.layers.items():
        if name in ours.layers:
            differs = not ours.tokens[name].equals(theirs.tokens[name])
        else:
            differs = len(theirs.layers) > len(ours.layers) and (layer.column or 0) > side.details.column
        if differs and name != side.layer and side.details.lexicon is None:
            return f"{side.layer} may be a copy of gold, since it is {name} that differs. Check --layer."
    return None
