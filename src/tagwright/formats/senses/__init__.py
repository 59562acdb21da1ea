"""Word-sense data: Senseval XML, labelled lines, the WSD evaluation framework's XML, and answer keys."""

import re
from pathlib import PurePath

from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError
from tagwright.files import FilePath
from tagwright.formats.senses import keys, lines, senseval, wsd

_MODULES = {"senseval": senseval, "sense-lines": lines, "wsd": wsd, "sense-key": keys}

_SAMPLE_CHARACTERS = 50_000
_MARKUP_FIRST = re.compile(r"\s*<")
_LEXICAL_SAMPLE = re.compile(r"<(?:lexelt|instance)\b[^<>]*>\s*<(?:instance|answer|context)\b", re.IGNORECASE)
_ALL_WORDS = re.compile(r"<sentence\b[^<>]*>\s*<(?:wf|instance)\b", re.IGNORECASE)


def recognise(name: str, text: str) -> str | None:
    """Which of these formats the text is in, if any, to judge from its name and its start."""
    sample = text[:_SAMPLE_CHARACTERS]
    if _MARKUP_FIRST.match(sample):
        if _ALL_WORDS.search(sample):
            return "wsd"
        if _LEXICAL_SAMPLE.search(sample):
            return "senseval"
    rows = [row.strip() for row in sample.splitlines()[: None if sample == text else -1] if row.strip()][:200]
    if rows and keys.resembles(PurePath(name).name.lower(), rows):
        return "sense-key"
    return "sense-lines" if rows and lines.resembles(rows) else None


def read(
    text: str, name: str, format: str, key: FilePath | None = None, language: str | None = None
) -> Corpus:
    """A corpus with the layer `sense`. `key` is a file of answers, for XML that holds none itself."""
    text = text.replace("\r", "\n") if "\n" not in text else text
    if format == "senseval":
        return senseval.read(text, name, key, language)
    if format == "wsd":
        return wsd.read(text, name, key)
    if key is not None:
        raise TagwrightError(f"the format {format} holds its own answers, and takes no key.", name)
    return keys.read(text, name) if format == "sense-key" else lines.read(text, name, language)


def write(corpus: Corpus, format: str) -> str:
    """The corpus with its senses, as the text of a file. A file that was read keeps all but its answers."""
    layers = [name for name, layer in corpus.layers.items() if layer.kind == "senses"]
    if not layers:
        raise TagwrightError(f"the format {format} holds word senses, and there are none here to write.")
    return str(
        _MODULES[format].write(corpus, corpus.usual_layer if corpus.usual_layer in layers else layers[-1])
    )
