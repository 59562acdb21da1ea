"""Reading files, folders and data frames."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError
from tagwright.files import STANDARD_STREAM, FilePath, display_name, read_bytes
from tagwright.formats import columns as column_files
from tagwright.formats import layout, word_tag
from tagwright.formats.recognition import EXTENSIONS, MODULES, declared_format, format_named, module_of
from tagwright.formats.source import Content, LabelNames, Options, Parts, extension, stated

_BINARY_FORMATS = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_OTHER_INPUTS = (".txt", ".text", ".md", ".xml", ".pos", ".tagged", ".tt", ".conllup", ".trn", ".tst", "")
_NOT_INPUTS = re.compile(
    r"(?:readme|licen[cs]e|copying)(?:\.\w+)?$|.*\.labels\.json$|.*[._-](?:key|answers)\.txt$|~\$", re.I
)


def read(
    path: FilePath | Sequence[FilePath] | Any,
    *,
    format: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    columns: str | Sequence[str] | None = None,
    separator: str | None = None,
    label_names: LabelNames | None = None,
    key: FilePath | None = None,
    layers: Sequence[str] = (),
) -> Corpus:
    """Read a file, a folder, a list of them, `-` for standard input, or a Polars or pandas frame.

    The format is recognised from name and content, and stated in the corpus's `notes`.

    format: overrides recognition.
    encoding: needed if the file is not UTF-8.
    language: the language of raw text, as a code such as en or la.
    columns: what each column holds, such as "index,word,_,ner"; `_` is a column to skip.
    separator: what parts the columns: tab, space, comma, semicolon, or one character.
    label_names: the names of integer labels: a list, a list per layer, or a JSON file of either.
    key: the answer key of a file of word senses.
    layers: capitalised attributes of CoNLL-U's MISC column to read as layers.
    """
    options = Options(
        format=format_named(format) if format else None,
        encoding=encoding,
        language=language,
        columns=[name.strip() for name in columns.split(",")] if isinstance(columns, str) else columns,
        separator=separator,
        label_names=label_names,
        key=key,
        layers=[layers] if isinstance(layers, str) else layers,
    )
    if hasattr(path, "columns"):
        from tagwright.formats.frames import from_frame

        return from_frame(path, options)
    paths: Sequence[Any] = path if isinstance(path, list | tuple) else [path]
    if not paths or not all(isinstance(each, str | os.PathLike) for each in paths):
        raise TagwrightError("expected paths or a data frame. For lists of words, use Corpus.from_lists.")
    listings = [_listing(each) for each in paths]
    corpora = [_read_file(file, options) for files, _ in listings for file in files]
    corpus = corpora[0]
    if len(corpora) > 1:
        corpus = replace(Corpus.concat(corpora), source=Parts(corpora), notes=_summary(corpora, paths))
    if others := [file for _, files in listings for file in files]:
        passed_over = f"files of other types were passed over: {len(others):,}, such as {min(others)}."
        return replace(corpus, notes=(*corpus.notes, passed_over))
    return corpus


def files_in(path: FilePath) -> list[str]:
    """A folder's input files at any depth, with book2 before book10. Any other path gives itself.

    Hidden files, READMEs, licences, answer keys and files of other types are passed over.
    """
    return _listing(path)[0]


def _listing(path: FilePath) -> tuple[list[str], list[str]]:
    """The input files, and the files whose types are unknown."""
    if path == STANDARD_STREAM or not os.path.isdir(path):  # noqa: PTH112  # Path("") would be a folder
        return [str(path)], []
    found, others = list[str](), list[str]()
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        annotations = {f"{name[:-4]}.ann" for name in names if name.endswith(".txt")}
        for name in names:
            if not name.startswith(".") and not _NOT_INPUTS.match(name) and name not in annotations:
                known = extension(name) in EXTENSIONS or extension(name) in _OTHER_INPUTS
                (found if known else others).append(str(Path(folder, name)))
    if not found:
        raise TagwrightError("this folder has no text or corpus files. Name the files one by one.", path)
    return sorted(found, key=_natural_order), others


def _natural_order(path: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.lower())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path


def _summary(corpora: Sequence[Corpus], paths: Sequence[FilePath]) -> tuple[str, ...]:
    """The files' notes, with a line per format in place of a line per file."""
    ways = Counter(corpus.notes[0].rpartition("read as ")[2] for corpus in corpora if corpus.notes)
    place = f"{paths[0]}: " if len(paths) == 1 else ""
    counted = (f"{place}{count:,} file{'s' * (count > 1)} read as {way}" for way, count in ways.items())
    return (*counted, *(note for corpus in corpora for note in corpus.notes[1:]))


def _read_file(path: str, options: Options) -> Corpus:
    data, name = read_bytes(path), display_name(path)
    format = options.format or _BINARY_FORMATS.get(data[:4])
    if format and format in _BINARY_FORMATS.values():
        return _read_as(format, Content(name, data), options)
    content = Content.decode(data, name, options.encoding)
    if (not content.data or content.data.isspace()) and extension(name) != ".ann":
        raise TagwrightError("the file is empty. Check that it is the right one.", name)
    if format := format or declared_format(content):
        return _read_as(format, content, options)
    return _read_unmarked(content, options)


def _read_as(format: str, content: Content, options: Options) -> Corpus:
    if MODULES[format] != "senses":
        return cast(Corpus, module_of(format).read(content, replace(options, format=format)))
    corpus: Corpus = module_of(format).read(content.text, content.name, format, options.key, options.language)
    return replace(corpus, notes=stated(content.name, f"word senses ({format})") + corpus.notes)


def _read_unmarked(content: Content, options: Options) -> Corpus:
    """Read a file that may be word/TAG, columns, word senses or prose."""
    asked = options.columns is not None or options.separator is not None
    columns_expected = asked or extension(content.name) in EXTENSIONS
    if not asked and (format := word_tag.recognise(content)):
        return _read_as(format, content, options)
    sample = layout.best_sample(content, options)
    plainly_columns = sample.header or any(column.known_tags for column in sample.columns)
    if not asked and (not plainly_columns or content.data[:100].lstrip().startswith(b"<")):
        from tagwright.formats import senses

        if format := senses.recognise(content.name, "\n".join([*content.sample, ""])):
            return _read_as(format, content, options)
    if columns_expected or sample.holds_tokens():
        return column_files.parse(content, layout.work_out(content, sample, options))
    corpus = _read_as("text", content, options)
    if len(sample.rows) > 1 and sample.regularity >= 0.9:
        doubt = f"{content.name}: its lines are alike. If each holds one token, say --format columns."
        return replace(corpus, notes=(*corpus.notes, doubt))
    return corpus
