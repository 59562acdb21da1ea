"""Which layer of each corpus to judge, and whether two layers can be judged against each other."""

import re
from collections.abc import Sequence
from typing import Any

from tagwright.corpus import KINDS, Corpus, Kind
from tagwright.errors import TagwrightError, quote
from tagwright.scoring.inputs import Labelling
from tagwright.spans import OUTSIDE

LayerChoice = str | int | None

_PREDICTED_HEADER = re.compile(r"(?:^|[ _-])(?:pred(?:icted|ictions?|s)?|guess(?:ed)?|system)(?:$|[ _-])")
_GOLD_HEADER = re.compile(r"(?:^|[ _-])(?:gold|true|truth|actual|reference|expected)(?:$|[ _-])")


def choose_layers(
    gold: Any, predicted: Sequence[Any], layer: LayerChoice, predicted_layer: LayerChoice
) -> list[Any]:
    """Gold and then each prediction, with every corpus narrowed to one layer."""
    if not predicted:
        return _last_two_columns(gold, layer, predicted_layer)
    if isinstance(gold, Corpus):
        name = _gold_layer(gold, predicted, layer)
        if gold.layers[name].kind != "senses" or gold.layers[name].table is None:
            gold.labels(name)
        gold = Labelling.of_layer(gold, name)
    return [gold, *(_predicted_side(gold, source, layer, predicted_layer) for source in predicted)]


def compared_layers(outputs: Sequence[Any], layer: LayerChoice) -> list[Any]:
    """Each corpus narrowed to one layer: what a model made, else the one most like it, else the usual one."""
    corpora = [output for output in outputs if isinstance(output, Corpus)]

    def made(corpus: Corpus) -> str | None:
        # A tagged corpus shares its input's bounds, and a model says what kind of layer it gives.
        usual = corpus.usual_layer
        if usual is None or corpus.layers[usual].kind is None:
            return None
        twins = [other for other in corpora if other is not corpus and other.bounds is corpus.bounds]
        is_own = all(corpus.layers[usual] not in twin.layers.values() for twin in twins)
        return usual if corpus.layers[usual].lexicon is not None or (twins and is_own) else None

    model = next((Labelling.of_layer(corpus, name) for corpus in corpora if (name := made(corpus))), None)

    def narrowed(corpus: Corpus) -> Labelling:
        name = made(corpus)
        if name is None and layer is None and model is not None:
            name = layer_like(corpus, model)
        name = name or corpus.layer_name(layer)
        if corpus.layers[name].table is None:
            corpus.labels(name)
        return Labelling.of_layer(corpus, name)

    sides = [narrowed(output) if isinstance(output, Corpus) else output for output in outputs]
    return sides if layer is not None else _past_shared_column(sides)


def _past_shared_column(sides: list[Any]) -> list[Any]:
    """Files that hold one gold column and then each its own predictions are compared on the predictions."""
    if not all(isinstance(side, Labelling) and side.corpus and side.details.column for side in sides):
        return sides
    lasts = [Labelling.of_layer(side.corpus, list(side.corpus.layers)[-1]) for side in sides]
    same = all(side.labels.equals(sides[0].labels) for side in sides)
    if same and all(_alike(side, last) for side, last in zip(sides, lasts, strict=True)):
        return lasts if any(not last.labels.equals(lasts[0].labels) for last in lasts) else sides
    return sides


def made_by_model(corpus: Corpus, gold: Corpus | None = None) -> list[str]:
    """The layers that taggers added, as opposed to those that came along from the input."""
    inherited = [] if gold is None else list(gold.layers.values())
    fresh = [name for name, layer in corpus.layers.items() if layer not in inherited]
    if gold is not None and corpus.bounds is gold.bounds:
        return fresh
    return [name for name in fresh if corpus.layers[name].lexicon is not None]


def _gold_layer(gold: Corpus, predicted: Sequence[Any], wanted: LayerChoice) -> str:
    """The layer asked for; else the one that a model among the predictions gives; else the usual one."""
    for output in predicted:
        if wanted is None and isinstance(output, Corpus) and (made := made_by_model(output, gold)):
            name = output.usual_layer if output.usual_layer in made else made[-1]
            return layer_like(gold, Labelling.of_layer(output, name))
    return gold.layer_name(wanted)


def layer_like(corpus: Corpus, model: Labelling) -> str:
    """The layer of `model`'s name; else the usual one if it is of its kind; else the one most like it."""
    if model.layer is not None and model.layer in corpus.layers:
        return model.layer
    usual, kind = corpus.layer_name(), model.kind
    if len(corpus.layers) == 1 or corpus.kind(usual) == kind:
        return usual
    fitting = (name for name in corpus.layers if corpus.kind(name) == kind)
    return max(fitting, key=lambda name: _share(model, Labelling.of_layer(corpus, name)), default=usual)


def _predicted_side(gold: Any, source: Any, layer: LayerChoice, wanted: LayerChoice) -> Any:
    if not isinstance(source, Corpus):
        return source
    if not isinstance(gold, Labelling):
        return Labelling.of_layer(source, source.layer_name(layer if wanted is None else wanted))
    if made := made_by_model(source, gold.corpus):
        return Labelling.of_layer(source, next((str(n) for n in (wanted, gold.layer) if n in made), made[-1]))
    if wanted is not None:
        return Labelling.of_layer(source, source.layer_name(wanted))
    name = layer_like(source, gold)
    side = _past_copy_of_gold(gold, source, Labelling.of_layer(source, name), named=layer is not None)
    if side.details.table is None:
        source.labels(str(side.layer))
    return side


def _past_copy_of_gold(gold: Labelling, source: Corpus, first: Labelling, *, named: bool) -> Labelling:
    """Taggers often append their column to their input, whose own labels would score 100 %."""
    assert gold.corpus is not None
    if len(source.layers) == 1:
        return first
    truth = gold.corpus.tokens[str(gold.layer)]
    added = [
        Labelling.of_layer(source, name)
        for name in source.layers
        if name != first.layer
        and not (name in gold.corpus.layers and len(source.layers) <= len(gold.corpus.layers))
        and not any(source.tokens[name].equals(gold.corpus.tokens[own]) for own in gold.corpus.layers)
    ]
    rivals = [side for side in added if _alike(gold, side)]
    if rivals and source.tokens[str(first.layer)].equals(truth):
        return rivals[-1]
    later = [
        side
        for side in rivals
        if _column(side) > _column(first)
        and side.layer not in gold.corpus.layers
        and _share(gold, side) > 0.5
    ]
    if later and not named:
        raise TagwrightError(
            f"both {describe_layer(first)} and {describe_layer(later[-1])} could hold the predictions. "
            "Choose one with --predicted-layer.",
            *first.place(),
        )
    return first


def _column(side: Labelling) -> int:
    return side.details.column or 0


def _share(gold: Labelling, side: Labelling) -> float:
    """How many of a side's distinct labels gold has too."""
    ours, theirs = (set(one.tag_set.types if gold.kind == "spans" else one.tags) for one in (gold, side))
    return len(ours & theirs) / max(len(theirs), 1)


def _alike(gold: Labelling, side: Labelling) -> bool:
    return (gold.kind == side.kind == "spans") or _share(gold, side) > 0


def _last_two_columns(source: Any, layer: LayerChoice, predicted_layer: LayerChoice) -> list[Labelling]:
    advice = "Give a file of predictions, or a model with -m."
    if not isinstance(source, Corpus):
        raise TagwrightError("there is nothing to score. Give the predicted labels after the gold ones.")
    names = sorted(source.layers, key=lambda name: source.layers[name].column or 0)
    is_conllu = source.source is not None and source.source.format == "conllu"
    if len(names) < 2 or (is_conllu and predicted_layer is None):
        raise TagwrightError(f"there are no gold and predicted columns here. {advice}", *source.place())
    # A header that says which is which outranks the columns' order, which would swap precision and recall.
    guesses = [name for name in names if not _GOLD_HEADER.search(name)] or names
    guess = (
        _last_named(guesses, _PREDICTED_HEADER)
        if predicted_layer is None
        else source.layer_name(predicted_layer)
    )
    truths = [name for name in names if name != guess]
    truth = _last_named(truths, _GOLD_HEADER) if layer is None else source.layer_name(layer)
    source.labels(truth)
    gold, predicted = Labelling.of_layer(source, truth), Labelling.of_layer(source, guess)
    is_filler = gold.tags == ["-"]
    if truth == guess or (predicted_layer is None and (is_filler or not _alike(gold, predicted))):
        raise TagwrightError(
            f"{describe_layer(gold)} and {describe_layer(predicted)} do not look like gold labels and "
            f"predictions of them. {advice}",
            *source.place(),
        )
    return [gold, predicted]


def _last_named(names: Sequence[str], header: re.Pattern[str]) -> str:
    return next(filter(header.search, reversed(names)), names[-1])


def describe_layer(side: Labelling) -> str:
    return f"{side.layer} (column {side.details.column})" if side.details.column else str(side.layer)


def common_kind(
    gold: Labelling,
    predicted: Sequence[Labelling],
    wanted: str | None,
    roles: tuple[str, str] = ("gold", "predicted"),
) -> Kind:
    """What the labels are to be judged as. Refuses predictions of another kind."""
    for known in KINDS:
        if wanted == known:
            return known
    if wanted is not None:
        raise TagwrightError(f"unknown kind {quote(wanted)}. Choose from {', '.join(KINDS)}.")
    kind = gold.kind
    if kind == "tags" and gold.details.kind is None:
        # A short gold column may not show what it is, as `PER PER O` does not; its predictions may.
        for side in predicted:
            plain = side.details.kind is None and not any(side.tag_set.letters)
            if side.kind != "tags" and not plain and _names_in(gold) & _names_in(side):
                kind = side.kind if side.kind == "senses" or _has_outside(gold) else kind
    for side in predicted:
        if side.kind != kind and not _fits(gold, side, kind):
            raise TagwrightError(
                f"the {roles[0]} labels are {kind} ({_sample(gold)}) and the {roles[1]} ones are {side.kind} "
                f"({_sample(side)}). Choose another layer with --layer, or force one reading with --kind.",
                *gold.place(),
            )
    return kind


def _fits(gold: Labelling, side: Labelling, kind: Kind) -> bool:
    if not side.tags or set(gold.tags) & set(side.tags):
        return side.details.table is None or kind != "tags"
    if side.details.kind is not None:
        return False
    if kind == "spans":
        return _has_outside(side) or bool(_names_in(gold) & _names_in(side))
    return side.kind == "tags"


def _has_outside(side: Labelling) -> bool:
    return bool((side.tag_set.role[:-1] == OUTSIDE).any())


def _names_in(side: Labelling) -> set[str]:
    table = side.details.table
    return set(side.tag_set.types if table is None else table["label"].drop_nulls().unique())


def _sample(side: Labelling) -> str:
    return ", ".join(quote(tag, 20) for tag in side.tags[:3])
