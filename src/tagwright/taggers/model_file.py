"""Model files: versioned data, never code. docs/models.md describes the layout."""

import hashlib
import json
import struct
from pkgutil import resolve_name
from typing import Any

import numpy as np
import polars as pl
import safetensors.numpy
import zstandard
from safetensors import SafetensorError

from tagwright.corpus import KINDS
from tagwright.errors import TagwrightError
from tagwright.lexicon import Lexicon
from tagwright.taggers.base import Arrays, Profile, Tagger

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 4 << 30

_MAGIC = b"tagwright model\n"
HEADER = struct.Struct(f"<{len(_MAGIC)}sI32s")  # magic, format version, SHA-256 of all that follows
# A file names one of these keys, never a module, so it cannot choose what is imported.
_ENGINES = {
    "crf": "tagwright.taggers.crf.tagger:CrfTagger",
    "patterns": "tagwright.taggers.patterns:PatternTagger",
    "rules": "tagwright.taggers.rules.tagger:RuleTagger",
    "senses": "tagwright.taggers.senses.classifier:SenseClassifier",
}


def pack(tagger: Tagger) -> bytes:
    values, arrays = tagger.state()
    lexicon_labels, lexicon_arrays = tagger.lexicon.state() if tagger.lexicon else (None, {})
    description = {
        "engine": tagger.engine,
        "layer": tagger.layer,
        "kind": tagger.kind,
        "labels": list(tagger.labels),
        "language": tagger.language,
        "settings": dict(tagger.settings),
        "lexicon_labels": lexicon_labels,
        "state": values,
    }
    text = json.dumps(description, ensure_ascii=False, separators=(",", ":"))
    contents = {name: np.ascontiguousarray(array) for name, array in {**arrays, **lexicon_arrays}.items()}
    contents["description"] = np.frombuffer(text.encode(), np.uint8)
    return sealed(contents)


def sealed(contents: Arrays) -> bytes:
    body = zstandard.compress(safetensors.numpy.save(dict(contents)))
    return HEADER.pack(_MAGIC, FORMAT_VERSION, hashlib.sha256(body).digest()) + body


def is_model(data: bytes) -> bool:
    """Whether the bytes are a model file, even one that was cut short within its first words."""
    return bool(data) and _MAGIC.startswith(data[: len(_MAGIC)])


def unpack(data: bytes, name: str) -> Tagger:
    """The tagger in a model file's bytes. `name` is for messages."""
    if not is_model(data):
        raise TagwrightError("this is not a tagwright model. Make one with `tagwright train`.", name)
    damaged = "the model file is damaged ({}). Copy it again, or train it again."
    if len(data) < HEADER.size:
        raise TagwrightError(damaged.format("it is cut short"), name)
    _, version, checksum = HEADER.unpack_from(data)
    if version > FORMAT_VERSION:
        raise TagwrightError(
            f"the model has format version {version}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade tagwright.",
            name,
        )
    body = memoryview(data)[HEADER.size :]
    if version < 1 or hashlib.sha256(body).digest() != checksum:
        raise TagwrightError(damaged.format("it is cut short or altered"), name)
    try:
        if not 0 <= zstandard.frame_content_size(body) <= MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB")
        arrays = safetensors.numpy.load(zstandard.decompress(body))
        return _restore(json.loads(arrays.pop("description").tobytes()), arrays)
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        zstandard.ZstdError,
        SafetensorError,
        pl.exceptions.PolarsError,
    ) as error:
        raise TagwrightError(damaged.format(f"{type(error).__name__}: {error}"), name) from error


def _restore(description: dict[str, Any], arrays: Arrays) -> Tagger:
    layer, kind, labels = description["layer"], description["kind"], description["labels"]
    language = description["language"]
    if kind not in KINDS or not all(isinstance(text, str) for text in (layer, language or "", *labels)):
        raise ValueError("its layer, language or labels are not valid")
    known_labels = description["lexicon_labels"]
    lexicon = None if known_labels is None else Lexicon.restore(known_labels, arrays)
    profile = Profile(layer, kind, labels, lexicon, dict(description["settings"]), language)
    engine: type[Tagger] = resolve_name(_ENGINES[description["engine"]])
    return engine.restore(profile, description["state"], arrays)
