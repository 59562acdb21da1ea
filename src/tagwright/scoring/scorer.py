"""`score`: from whatever users hold to a result."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, get_args

from tagwright.corpus import Kind
from tagwright.errors import NoLabels, TagwrightError, legible, quote
from tagwright.files import display_name
from tagwright.lexicon import Lexicon
from tagwright.schemes import scheme_named
from tagwright.scoring.inputs import Labelling, LabelNames, as_labellings
from tagwright.scoring.judging import Reference
from tagwright.scoring.layers import LayerChoice, choose_layers, common_kind
from tagwright.scoring.notes import absent_labels, notes_on
from tagwright.scoring.result import Scores
from tagwright.scoring.system import SystemScore
from tagwright.scoring.training import Training, lexicon_of
from tagwright.scoring.units import Repair, Settings, respelt
from tagwright.version import __version__

RESAMPLES = 10_000


def score(
    gold: Any,
    *predicted: Any,
    layer: LayerChoice = None,
    predicted_layer: LayerChoice = None,
    train: Any = None,
    kind: Kind | None = None,
    scheme: str | None = None,
    repair: Repair = "conlleval",
    labels: Iterable[str] | None = None,
    map: Mapping[str, str] | None = None,
    by_position: bool = False,
    names: Sequence[str] | None = None,
    label_names: LabelNames | None = None,
    words: Any = None,
    sentences: Any = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Scores:
    """Judge one or more systems' labels against gold ones.

    Each side is a corpus; or for each sentence a list of labels, of (word, label) pairs, of
    (start, end, label) spans or of integer ids; or one flat list or data-frame column of labels.
    A corpus alone is scored on its last two columns.

    >>> score([["B-PER", "I-PER", "O", "B-LOC"]], [["B-PER", "I-PER", "O", "O"]]).micro.recall
    0.5

    layer, predicted_layer: a corpus's layer, by name or column number.
    train: a model, a corpus, or sentences of words or pairs. It defines known words and the baseline.
    kind, scheme: how to read the labels; by default they tell.
    repair: ill-formed spans are read as "conlleval" reads them; or "discard" or "refuse" them.
    labels: score only these. map: rename labels on both sides first; a span type renamed to "O" is dropped.
    by_position: accept words that differ, if there are as many on both sides.
    names: what to call the systems.
    label_names: the label of each integer id. Tokens whose gold id is -100 are left out.
    words, sentences: for bare labels, their words; and for flat columns, each token's sentence id.
    resamples, seed: for the significance test between systems.
    """
    settings = checked_settings(scheme, repair, labels, map, by_position)
    if resamples < 1 or seed < 0:
        raise TagwrightError("resamples must be at least 1, and the seed at least 0.")
    chosen = choose_layers(gold, predicted, layer, predicted_layer)
    given = as_labellings(chosen, label_names, words, sentences)
    truth, *sides = (respelt(side, settings) for side in given)
    if set(truth.tags) <= {"_"} and truth.details.table is None:
        raise NoLabels("there are no gold labels to score against.", *truth.place())
    reference = Reference(truth, common_kind(truth, sides, kind or ("spans" if scheme else None)), settings)
    trainings = _trainings(reference, sides, train)
    systems = [
        SystemScore(name, reference.judge(side, name), training)
        for name, side, training in zip(system_names(sides, names), sides, trainings, strict=True)
    ]
    signature = signature_of(systems, resamples, seed)
    notes = [*absent_labels(settings, given, reference.kind), *notes_on(systems)]
    return Scores(reference.kind, truth.layer, signature, systems, notes, resamples, seed)


def checked_settings(
    scheme: str | None,
    repair: Repair,
    labels: Iterable[str] | None,
    renames: Mapping[str, str] | None,
    by_position: bool,
) -> Settings:
    if repair not in get_args(Repair):
        raise TagwrightError(f"unknown repair {quote(repair)}. Choose from {', '.join(get_args(Repair))}.")
    wanted = None if labels is None else frozenset([labels] if isinstance(labels, str) else map(str, labels))
    return Settings(
        scheme_named(scheme) if scheme else None, repair, wanted, dict(renames or {}), by_position
    )


def system_names(sides: Sequence[Labelling], given: Sequence[str] | None) -> list[str]:
    """The names given, else those of the files; all different."""
    if given is not None and (isinstance(given, str) or len(given) != len(sides)):
        raise TagwrightError(f"names must be a list with one name for each of the {len(sides)} systems.")
    paths = [None if side.details.lexicon else side.place()[0] for side in sides]
    names = given or short_names([path or "system" for path in paths])
    return [
        name if names.count(name) == 1 else f"{name} {names[: at + 1].count(name)}"
        for at, name in enumerate(names)
    ]


def short_names(paths: Sequence[str]) -> list[str]:
    """Files' names without their folders, unless it is the folders that tell them apart."""
    names = [PurePath(display_name(path)).name or path for path in paths]
    return list(map(legible, names if len(set(names)) == len(set(paths)) else paths))


def _trainings(reference: Reference, sides: Sequence[Labelling], train: Any) -> list[Training | None]:
    gold = reference.gold
    if isinstance(train, Training):
        return [train] * len(sides)
    if gold.is_key:
        if train is not None or any(side.is_key and side.details.lexicon for side in sides):
            message = "a key has no words to tag or look up. Give the text as gold, and this file with --key."
            raise TagwrightError(message, gold.place()[0])
        return [None] * len(sides)
    if gold.corpus is None:
        if train is not None:
            raise TagwrightError("known words cannot be told without the gold words. Give them with words=.")
        return [None] * len(sides)
    given = None if train is None else lexicon_of(train, gold, reference.kind)
    lexicons: list[Lexicon | None] = [given or side.details.lexicon for side in sides]
    shared = {lexicon: Training(lexicon, gold, reference.kind) for lexicon in lexicons if lexicon}
    return [shared[lexicon] if lexicon else None for lexicon in lexicons]


def signature(kind: Kind, settings: Settings, schemes: Iterable[str | None]) -> str:
    """The settings behind a figure. Schemes are gold's and then any others; `offsets` stands for none."""
    parts = [f"tagwright:{__version__}", f"kind:{kind}", "scheme:none", "repair:none"]
    if kind == "spans":
        named = dict.fromkeys(scheme or "offsets" for scheme in schemes)
        parts[2:] = f"scheme:{'/'.join(named)}", f"repair:{settings.repair}"
    if settings.renames:
        parts.append("map:" + ",".join(f"{old}={new}" for old, new in sorted(settings.renames.items())))
    if settings.labels is not None:
        parts.append("labels:" + ",".join(sorted(settings.labels)))
    return "|".join(parts + ["align:position"] * settings.by_position)


def signature_of(systems: Sequence[SystemScore], resamples: int, seed: int) -> str:
    reference, test = systems[0].judgement.reference, f"resamples:{resamples}|seed:{seed}"
    readings = [system.judgement.spans for system in systems if system.judgement.spans]
    schemes = [reading.scheme for reading in (reference.spans, *readings)] if readings else []
    recut = any(system.judgement.cuts for system in systems)
    parts = [signature(reference.kind, reference.settings, schemes), *["align:characters"] * recut]
    return "|".join(parts + [test] * (len(systems) > 1))
