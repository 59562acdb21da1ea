"""Checking labelled data and handing it to a training method."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from pkgutil import resolve_name
from typing import Any

from tagwright.corpus import KINDS, Corpus, Kind, as_sentences
from tagwright.errors import TagwrightError
from tagwright.lexicon import Lexicon
from tagwright.taggers.base import Examples, Tagger
from tagwright.threads import Progress

Pairs = Iterable[Sequence[tuple[str, str]]]
Lists = Sequence[Sequence[str]]

# Each takes `Examples`, then its own options by keyword. They load on demand, as some need Numba.
_TRAINERS = {
    "crf": "tagwright.taggers.crf.training:train_crf",
    "baseline": "tagwright.taggers.rules.training:train_baseline",
    "backoff": "tagwright.taggers.rules.training:train_backoff",
    "decision-list": "tagwright.taggers.rules.training:train_decision_list",
}
# Senses form no chain, so the default method is a CRF without transitions: a log-linear classifier.
_SENSE_TRAINERS = {**_TRAINERS, "crf": "tagwright.taggers.senses.classifier:train_classifier"}
METHODS = tuple(_TRAINERS)


def train(
    data: Corpus | Sequence[Corpus] | Pairs | Lists,
    labels: Lists | None = None,
    *,
    layer: str | None = None,
    method: str = "crf",
    kind: Kind | None = None,
    dev: Corpus | Pairs | None = None,
    language: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Tagger:
    """Learn a tagger for one layer.

    data: a corpus, several corpora, sentences of (word, label) pairs, or sentences of words whose labels
        are in `labels`.
    kind: "tags", "spans" or "senses"; by default the labels tell.
    dev: held-out data. Training stops when it no longer improves there.
    progress: called with the steps done and the steps in all.
    options: the method's own settings.
    """
    if method not in _TRAINERS:
        raise TagwrightError(f"unknown method {method!r}. Choose from {', '.join(METHODS)}.")
    if kind is not None and kind not in KINDS:
        raise TagwrightError(f"unknown kind {kind!r}. Choose from {', '.join(KINDS)}.")
    if seed < 0:
        raise TagwrightError(f"the seed must be 0 or more, not {seed!r}.")
    corpora = _as_corpora(data, labels, layer or "tag")
    name = corpora[0].layer_name(layer)
    _check_alike(corpora, name, layer)
    corpus = Corpus.concat([_with_layer_as(name, corpus, layer) for corpus in corpora])
    held_out = None if dev is None else _with_layer_as(name, _as_corpora(dev, None, name)[0], None)
    examples = Examples(
        corpus,
        name,
        kind or corpus.kind(name),
        Lexicon.count(corpus.words, corpus.tokens[name]),
        held_out,
        language and _language_code(language),
        int(seed),
        progress or (lambda done, total: None),
    )
    trainers = _SENSE_TRAINERS if examples.kind == "senses" else _TRAINERS
    trainer: Callable[..., Tagger] = resolve_name(trainers[method])
    allowed = list(inspect.signature(trainer).parameters)[1:]
    if unknown := sorted(set(options) - set(allowed)):
        advice = f"Its options are: {', '.join(allowed)}." if allowed else "It has no options."
        raise TagwrightError(f"the method {method} has no option {unknown[0]!r}. {advice}")
    return trainer(examples, **options)


def _language_code(name: str) -> str:
    from tagwright.formats.text import language_code

    return language_code(name)


def _as_corpora(data: Any, labels: Lists | None, layer: str) -> list[Corpus]:
    if isinstance(data, Corpus):
        return [data]
    if isinstance(data, str) or hasattr(data, "columns") or not isinstance(data, Iterable):
        raise TagwrightError(
            "expected labelled sentences. To learn from a file or a data frame, pass tagwright.read(path)."
        )
    sentences = list(data)
    if not sentences:
        raise TagwrightError("there are no sentences to learn from.")
    if all(isinstance(item, Corpus) for item in sentences):
        return sentences
    if labels is None:
        sentences = as_sentences(sentences, "(word, label) pairs")
        if not all(
            isinstance(pair, tuple | list) and len(pair) == 2 for pairs in sentences for pair in pairs
        ):
            raise TagwrightError("expected (word, label) pairs, or the labels as a second argument.")
        labels = [[label for _, label in pairs] for pairs in sentences]
        sentences = [[word for word, _ in pairs] for pairs in sentences]
    return [Corpus.from_lists(sentences, **{layer: labels})]


def _check_alike(corpora: Sequence[Corpus], name: str, wanted: str | None) -> None:
    """Another layer may stand in where a file lacks the first one's, but not tags for spans."""
    for corpus in corpora[1:]:
        own = corpus.layer_name(wanted, preferred=name)
        if own != name and (kind := corpus.kind(own)) != (first_kind := corpora[0].kind(name)):
            raise TagwrightError(
                f"its layer {own} holds {kind}, but the first file's layer {name} holds {first_kind}. "
                "Choose a layer that all the files have with --layer, or leave this file out.",
                *corpus.place(),
            )


def _with_layer_as(name: str, corpus: Corpus, wanted: str | None) -> Corpus:
    """The corpus with the layer to learn under `name`, which files of other formats may call otherwise."""
    own = corpus.layer_name(wanted, preferred=name)
    return corpus.with_layer(name, corpus.labels(own), corpus.layers[own])
