"""Telling a text file's format from its name and its first lines."""

import re
from importlib import import_module
from pathlib import Path
from types import ModuleType

from tagwright.errors import TagwrightError, quote
from tagwright.formats.source import Content, extension

# Each format, and the module that reads and writes it.
MODULES = {
    "conllu": "conllu",
    "columns": "columns",
    "csv": "columns",
    "vertical": "columns",
    "word/tag": "word_tag",
    "word_tag": "word_tag",
    "jsonl": "records",
    "doccano": "records",
    "prodigy": "records",
    "brat": "brat",
    "xlsx": "workbooks",
    "parquet": "frames",
    "text": "prose",
    "tokens": "prose",
    "senseval": "senses",
    "sense-lines": "senses",
    "wsd": "senses",
    "sense-key": "senses",
}
_ALIASES = {
    "conll-u": "conllu",
    **dict.fromkeys(("conll", "tsv", "iob", "hipe", "germeval"), "columns"),
    **dict.fromkeys(("vrt", "treetagger"), "vertical"),
    **dict.fromkeys(("hf", "huggingface", "json"), "jsonl"),
    **dict.fromkeys(("txt", "raw"), "text"),
    "word-tag": "word/tag",
    "excel": "xlsx",
}
# The extensions that name a format.
EXTENSIONS = {
    ".conllu": "conllu",
    **dict.fromkeys((".tsv", ".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".crf"), "columns"),
    ".csv": "csv",
    **dict.fromkeys((".vrt", ".vert"), "vertical"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    ".ann": "brat",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}

_CONLLU_ROW = re.compile(
    r"\d+(?:[-.]\d+)?(?:(?:\t[^\t]*+){5}\t *(?:\d+|_) *(?:\t[^\t]*+){3}"
    r"|(?: +\S+){5} +(?:\d+|_)(?: +\S+){2} +(?:_|[^\s=]+=\S+))\s*"
)
_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')


def format_named(name: str) -> str:
    wanted = _ALIASES.get(name.lower(), name.lower())
    if wanted not in MODULES:
        raise TagwrightError(f"unknown format {quote(name)}. Choose from: {', '.join(MODULES)}.")
    return wanted


def module_of(format: str) -> ModuleType:
    """The module with the format's `read` and `write`, imported only now."""
    return import_module(f"tagwright.formats.{MODULES[format]}")


def declared_format(content: Content) -> str | None:
    """The format, if it is one that shows itself plainly."""
    suffix = extension(content.name)
    rows = [line for line in content.sample[:200] if line.strip() and not line.startswith("#")][:20]
    if 2 * sum(bool(_CONLLU_ROW.fullmatch(row)) for row in rows) > len(rows):
        return "conllu"
    if _JSON_START.match(content.data[:1000]):
        return "jsonl"
    if suffix == ".txt" and Path(content.name).with_suffix(".ann").is_file():
        return "brat"
    if EXTENSIONS.get(suffix) in ("conllu", "jsonl", "brat"):
        return EXTENSIONS[suffix]
    return None
