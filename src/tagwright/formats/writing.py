"""Writing corpora: back into the files that they came from, or into any other format."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError
from tagwright.files import STANDARD_STREAM, FilePath, write_bytes
from tagwright.formats.losses import ONE_LAYER, losses
from tagwright.formats.recognition import EXTENSIONS, MODULES, format_named, module_of
from tagwright.formats.source import Original, Parts, extension

# The format that a source keeps or takes when an extension names its family.
_WITHIN_FAMILY = {
    ("vertical", "columns"): "vertical",
    ("doccano", "jsonl"): "doccano",
    ("prodigy", "jsonl"): "prodigy",
    ("brat", "jsonl"): "doccano",
}


def write(corpus: Corpus | Sequence[Corpus], path: FilePath, *, format: str | None = None) -> list[str]:
    """Write a corpus, or several one after another, to a file or to `-` for standard output.

    The format is `format`, else the one that the extension names, else the one that was read, else
    tab-separated columns. In the format that was read, only new and changed layers alter the file.

    Returns notes on what the format could not hold.
    """
    corpora = [corpus] if isinstance(corpus, Corpus) else list(corpus)
    if not corpora or not all(isinstance(each, Corpus) for each in corpora):
        raise TagwrightError("expected a Corpus to write. For lists of words, use Corpus.from_lists.")
    parts = [part for each in corpora for part in _parts(each)]
    target = format_named(format) if format else _target(parts, path)
    if target == "brat":
        return _write_brat(parts, path)
    if (data := _rewritten(parts, target)) is not None:
        notes = losses(parts, target, rewritten=True)
    else:
        written = module_of(target).write(Corpus.concat(corpora), target)
        data, notes = written.encode() if isinstance(written, str) else written, losses(parts, target)
    _put(path, data)
    return notes


def _put(path: FilePath, data: bytes) -> None:
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        write_bytes(path, data)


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
        tokens = before.tokens.with_columns(own.select("word", *names))
        usual = corpus.usual_layer if corpus.usual_layer in layers else None
        parts.append(replace(before, tokens=tokens, layers=layers, usual_layer=usual))
        offset += len(own)
    return parts


def _target(parts: Sequence[Corpus], path: FilePath) -> str:
    formats = {part.source.format if part.source else "columns" for part in parts}
    source, suffix = formats.pop() if len(formats) == 1 else "columns", extension(path)
    if suffix in EXTENSIONS and (parts[0].source is None or suffix != extension(parts[0].place()[0] or "")):
        return _WITHIN_FAMILY.get((source, EXTENSIONS[suffix]), EXTENSIONS[suffix])
    if str(path).lower().endswith((".key", ".key.txt")):
        return "sense-key"
    if all(_usually_senses(part) for part in parts):
        if MODULES.get(source) == "senses":
            return source
        if suffix == ".xml":
            return "senseval"
    # No layer is dropped, and nothing unreadable is printed, unless the user names the format.
    unfit = (
        MODULES.get(source, "senses") == "senses"
        or (source in ONE_LAYER and any(len(part.layers) > 1 for part in parts))
        or (source in ("brat", "xlsx", "parquet") and path == STANDARD_STREAM)
        or (source == "brat" and suffix not in ("", ".ann"))
    )
    return "columns" if unfit else source


def _usually_senses(corpus: Corpus) -> bool:
    return corpus.usual_layer is not None and corpus.layers[corpus.usual_layer].kind == "senses"


def _rewritten(parts: Sequence[Corpus], target: str) -> bytes | None:
    """The files that were read with their new labels, or None if they cannot be written that way."""
    sources = [
        part.source for part in parts if isinstance(part.source, Original) and part.source.format == target
    ]
    if len(sources) < len(parts) or len({source.shape for source in sources}) > 1:
        return None
    alike = MODULES[target] != "columns" or len({tuple(part.layers) for part in parts}) == 1
    if len(parts) > 1 and (sources[0].shape is None or not alike):
        return None
    pieces = []
    for part, source in zip(parts, sources, strict=True):
        if (changed := source.changed_layers(part)) is None or (target in ONE_LAYER and len(part.layers) > 1):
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


def _write_brat(parts: Sequence[Corpus], path: FilePath) -> list[str]:
    from tagwright.formats.brat import write_files

    parts = [Corpus.concat(parts)] if extension(path) in (".ann", ".txt") else parts
    rewritten = [_rewritten([part], "brat") for part in parts]
    write_files(parts, rewritten, path)
    return losses(parts, "brat", rewritten=None not in rewritten)
