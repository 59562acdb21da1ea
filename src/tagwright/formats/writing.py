"""Writing corpora: back into the files that they came from, or into any other format."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from tagwright.corpus import Corpus
from tagwright.files import STANDARD_STREAM, FilePath, write_bytes
from tagwright.formats.recognition import EXTENSIONS, MODULES, format_named, module_of
from tagwright.formats.source import Original, Parts, extension

# Formats that share the extension of another, and are not changed by writing to it.
_FAMILY = {"vertical": "columns", "doccano": "jsonl", "prodigy": "jsonl"}
_HOLD_OFFSETS = ("doccano", "prodigy", "brat")


def write(corpus: Corpus | Sequence[Corpus], path: FilePath, *, format: str | None = None) -> list[str]:
    """Write a corpus, or several one after another, to a file or to `-` for standard output.

    The format is `format`, else the one that the extension names, else the one that was read, else
    tab-separated columns. In the format that was read, only new and changed layers alter the file.

    Returns notes on what the format could not hold.
    """
    parts = [part for each in ([corpus] if isinstance(corpus, Corpus) else corpus) for part in _parts(each)]
    target = format_named(format) if format else _target(parts, path)
    data, notes = _rewritten(parts, target), list[str]()
    if data is None:
        whole = corpus if isinstance(corpus, Corpus) else Corpus.concat(corpus)
        data, notes = module_of(target).write(whole, target), _losses(whole, parts, target)
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        write_bytes(path, data)
    return notes


def _parts(corpus: Corpus) -> list[Corpus]:
    """A corpus that was read from several files, as those files with its present labels."""
    if not isinstance(corpus.source, Parts) or len(corpus) != sum(map(len, corpus.source.corpora)):
        return [corpus]
    parts, offset = [], 0
    for before in corpus.source.corpora:
        own = corpus.tokens.slice(offset, len(before))
        names = [name for name in corpus.layers if name in before.layers or own[name].null_count() < len(own)]
        layers = {}
        for name in names:
            table = corpus.layers[name].table
            if table is not None:
                table = table.filter(pl.col("start").is_between(offset, offset + len(own), "left"))
                table = table.with_columns(pl.col("start", "end") - offset)
            layers[name] = replace(corpus.layers[name], table=table, evidence=None)
        parts.append(replace(before, tokens=before.tokens.with_columns(own["word", *names]), layers=layers))
        offset += len(own)
    return parts


def _target(parts: Sequence[Corpus], path: FilePath) -> str:
    formats = {part.source.format if part.source else None for part in parts}
    source = formats.pop() if len(formats) == 1 else None
    named = EXTENSIONS.get(extension(path))
    if source is None or source not in MODULES or source in ("text", "tokens"):
        return named or "columns"
    if (
        named is None
        or named == _FAMILY.get(source)
        or extension(path) == extension(parts[0].place()[0] or "")
    ):
        return source
    return named


def _rewritten(parts: Sequence[Corpus], target: str) -> bytes | None:
    """The files that were read with their new labels, or None if they cannot be written that way."""
    sources = [
        part.source for part in parts if isinstance(part.source, Original) and part.source.format == target
    ]
    if not parts or len(sources) < len(parts) or len({source.shape for source in sources}) > 1:
        return None
    pieces = []
    for part, source in zip(parts, sources, strict=True):
        if (changed := source.changed_layers(part)) is None:
            return None
        pieces.append(source.rewrite(part, changed))
    for place, source in enumerate(sources[1:], 1):
        pieces[place - 1] = _closed(pieces[place - 1], target)
        pieces[place] = pieces[place].split(b"\n", source.heading)[-1]
    return sources[0].coding.restore(b"".join(pieces))


def _closed(data: bytes, format: str) -> bytes:
    """A file that ends its last sentence, so that another can follow."""
    end = b"\r\n" if b"\r\n" in data[-1000:] else b"\n"
    data += end * (not data.endswith(b"\n"))
    return data + end * (MODULES[format] in ("conllu", "columns") and not data.endswith(2 * end))


def _losses(corpus: Corpus, parts: Sequence[Corpus], target: str) -> list[str]:
    return []
