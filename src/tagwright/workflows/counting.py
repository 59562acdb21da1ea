"""From texts or labelled files to counts."""

import os
import re
from collections.abc import Mapping, Sequence

from tagwright import formats
from tagwright.corpus import Corpus
from tagwright.entities import Aliases, Counts
from tagwright.errors import TagwrightError, quote
from tagwright.files import FilePath
from tagwright.formats.text import language_code, split_text
from tagwright.taggers import Tagger, load
from tagwright.taggers.loading import ENGLISH_MODELS

DEFAULT_MODEL = "en-ner"

# A string like this is a path even if no such file exists, so that a slip is not counted as a text.
_PATH = re.compile(r"[!-~]*[/\\][!-~]*|[!-~]+\.[a-z]\w{1,6}|.{1,200}\.(?:txt|conllu?|gz|tsv|csv)")


def count(
    data: Corpus | FilePath | Sequence[FilePath],
    model: Tagger | FilePath | None = None,
    *,
    layer: str | None = None,
    language: str | None = None,
    aliases: Aliases | Mapping[str, str] | FilePath | None = None,
    types: Sequence[str] = (),
) -> Counts:
    """Count entities, tags or senses by name, by type and by document.

    data: a corpus; a file, a folder or a list of them; or a string of raw text.
    model: labels the data first. Without one, the data's own labels are counted, or else `en-ner`'s.
    layer: which of the data's own layers to count.
    language: groups the cases of each name. By default it is the model's.
    aliases: a mapping from forms to identifiers, or a file of them. It overrides the grouping.
    types: count only these.

    >>> count("We met Ada in Rome, and then Ada left.", "capitals").to_dict()["entities"][0]["forms"]
    {'Ada': 2}
    """
    listed = Aliases.of(aliases)
    tagger = model if model is None or isinstance(model, Tagger) else load(model)
    language = language or (tagger.language if tagger else None)
    corpus = _as_corpus(data, language, layer)
    if tagger is None and not has_labels(corpus):
        tagger = load(default_model(layer, language))
        language = language or tagger.language
    if tagger is None:
        layer = corpus.layer_name(layer, preferred="ner")
        corpus.labels(layer)
    else:
        layer = _model_layer(tagger, layer)
        corpus = tagger.tag(corpus)
    wanted = [types] if isinstance(types, str) else types
    return Counts.of(corpus, layer, language and language_code(language), listed, wanted)


def has_labels(corpus: Corpus) -> bool:
    return any(corpus.tokens[name].null_count() < len(corpus) for name in corpus.layers)


def default_model(layer: str | None, language: str | None) -> str:
    """The built-in model for unlabelled text."""
    if language and language_code(language) != "en":
        raise TagwrightError(
            f"the built-in models are for English, not {quote(language)}. "
            "Name a model with -m: one that you trained, or capitals."
        )
    return f"en-{layer}" if f"en-{layer}" in ENGLISH_MODELS else DEFAULT_MODEL


def _model_layer(tagger: Tagger, wanted: str | None) -> str:
    if wanted is not None and wanted.lower() != tagger.layer.lower():
        raise TagwrightError(
            f"the model labels the layer {tagger.layer}, not {quote(wanted)}. Leave out --layer to count the "
            "model's labels, or the model to count the file's own."
        )
    return tagger.layer


def _as_corpus(
    data: Corpus | FilePath | Sequence[FilePath], language: str | None, layer: str | None
) -> Corpus:
    if isinstance(data, Corpus):
        return data
    # Path.exists would raise on a text that is too long for a file's name.
    if isinstance(data, str) and not (os.path.exists(data) or (len(data) < 256 and _PATH.fullmatch(data))):  # noqa: PTH110
        return split_text(data, language=language)
    return formats.read(data, language=language, layers=[layer] if layer else [])
