"""An instance to a line: `label:<TAB>context`. The target word is not marked, so it has to be found."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from string import punctuation
from typing import NamedTuple

import numpy as np
import polars as pl

from tagwright.corpus import Corpus, document_table
from tagwright.errors import TagwrightError, quote
from tagwright.formats.senses.instances import (
    Instance,
    SenseSource,
    assemble,
    instances,
    source_of,
    split_passages,
)

_UNANSWERED = "?"
_ROW = re.compile(r"([^\t]*?):[ \t]*\t\s*(\S.*)|(\S*):\s+(\S.*)|([^\t]+)\t\s*(\S.*)")
_LETTERS = re.compile(r"[^\W\d_]+")


class _Row(NamedTuple):
    line: int
    label: str | None
    context: str


def resembles(texts: list[str]) -> bool:
    rows = [row for text in texts if ":" in text and (row := _parse(0, text))]
    rows = [row for row in rows if "\t" not in row.context and len(row.context.split()) > 2]
    if len(rows) <= 0.7 * len(texts):
        return False
    tabbed = 2 * sum(":\t" in text for text in texts) > len(texts)
    if not tabbed and 2 * len({row.label for row in rows}) > len(rows):
        return False  # a glossary
    # A transcript looks the same, but has no one word that its lines are about.
    return _labels_name_targets(rows) or (tabbed and _middle_word(rows) is not None)


def read(text: str, name: str, language: str | None) -> Corpus:
    rows = []
    for line, content in enumerate(text.split("\n"), 1):
        if row := _parse(line, content.strip()):
            rows.append(row)
        elif content.strip():
            message = f"expected a label, a colon, a tab and a context, and found {quote(content.strip())}."
            raise TagwrightError(message, name, line)
    if not rows:
        raise TagwrightError("there are no instances here.", name)
    targets = _targets(rows, name)
    passages = [
        part
        for row, (start, end) in zip(rows, _places(rows, targets, name), strict=True)
        for part in (row.context[:start], row.context[start:end], row.context[end:])
    ]
    lines, labels, contexts = zip(*rows, strict=True)
    parts = np.arange(len(passages))
    tokens = split_passages(
        pl.DataFrame(
            {"sentence": parts // 3, "word": passages, "line": np.repeat(lines, 3), "whole": parts % 3 == 1}
        ),
        language,
    )
    starts = tokens["whole"].arg_true()
    table = pl.DataFrame({"start": starts, "end": starts + 1, "label": labels, "target": targets})
    pieces = pl.DataFrame({"context": contexts})
    source = SenseSource("sense-lines", pieces, table.select("start"), tokens.select("word"))
    tokens = tokens.select(pl.lit(0).alias("document"), "sentence", "word", "line")
    corpus = assemble(
        tokens, document_table([None], name), table.with_columns(instance=pl.lit(None, pl.String)), source
    )
    if _labels_name_targets(rows):
        return corpus
    return replace(corpus, notes=(f"{name}: the target word is taken to be {quote(targets[0])}.",))


def write(corpus: Corpus, layer: str) -> str:
    cases = list(instances(corpus, layer))
    if several := next((case for case in cases if len(case.senses) > 1), None):
        message = "this word has several senses, and a line holds one. Use the format senseval."
        raise TagwrightError(message, *corpus.place(several.start))
    labels = [case.senses[0] if case.senses else None for case in cases]
    source = source_of(corpus, "sense-lines", layer)
    contexts = source.pieces["context"].to_list() if source else _contexts(corpus, cases, labels)
    rows = zip(labels, contexts, strict=True)
    return "".join(f"{label or _UNANSWERED}:\t{context}\n" for label, context in rows)


def _contexts(corpus: Corpus, cases: list[Instance], labels: list[str | None]) -> list[str]:
    """Each target's sentence, provided that a reader will find the same target in it."""
    words, sentences = corpus.words.to_list(), corpus.tokens["sentence"].to_numpy()
    rows, offsets = [], []
    for case, label in zip(cases, labels, strict=True):
        first, last = corpus.bounds[sentences[case.start] :][:2]
        rows.append(_Row(0, label, " ".join(words[first:last])))
        offsets.append(len(" ".join([*words[first : case.start], ""])))
    with suppress(TagwrightError):
        if rows and offsets == [start for start, _ in _places(rows, _targets(rows, ""), "")]:
            return [row.context for row in rows]
    raise TagwrightError("sense-lines cannot show which words the targets are here. Use the format senseval.")


def _parse(line: int, text: str) -> _Row | None:
    if not (match := _ROW.fullmatch(text)):
        return None
    label, context = (part.strip() for part in match.groups() if part is not None)
    return _Row(line, None if label in ("", _UNANSWERED) else label, context)


def _stem(label: str | None) -> str:
    """The word that a label is made from: `*bass` and `bass_2` give `bass`."""
    letters = _LETTERS.search(label or "")
    return letters[0].lower() if letters else ""


@lru_cache(maxsize=1024)
def _pattern(word: str) -> re.Pattern[str]:
    """The word, with an ending of up to two letters."""
    return re.compile(rf"(?<!\w){re.escape(word)}\w{{0,2}}(?!\w)", re.IGNORECASE)


def _named_words(rows: list[_Row]) -> dict[str, int]:
    """The labels' stems that are in most of their own lines, commonest first, with their numbers of lines."""
    stems = [(_stem(row.label), row.context) for row in rows if row.label]
    found = Counter(stem for stem, context in stems if len(stem) > 1 and _pattern(stem).search(context))
    lines = Counter(stem for stem, _ in stems)
    return {stem: lines[stem] for stem, count in found.most_common() if 2 * count >= lines[stem]}


def _labels_name_targets(rows: list[_Row]) -> bool:
    return sum(_named_words(rows).values()) > 0.7 * sum(row.label is not None for row in rows)


def _bare_words(row: _Row) -> list[str]:
    return [word.strip(punctuation) for word in row.context.lower().split()]


def _middle_word(rows: list[_Row]) -> str | None:
    word, count = Counter(words[len(words) // 2] for words in map(_bare_words, rows)).most_common(1)[0]
    return word if word and count > max(1, len(rows) / 2) else None


def _targets(rows: list[_Row], name: str) -> list[str]:
    """Each line's target: the word in its label, else the word that the lines share."""
    if _labels_name_targets(rows):
        words = _named_words(rows)
        return [
            stem
            if (stem := _stem(row.label)) in words
            else next((word for word in words if _pattern(word).search(row.context)), next(iter(words)))
            for row in rows
        ]
    shared = set.intersection(*(set(_bare_words(row)) for row in rows)) - {""}
    word = _middle_word(rows) or (shared.pop() if len(shared) == 1 else None)
    if word is None:
        message = "cannot tell the target word. Make the labels from it, as in bass and *bass, or bass_1."
        raise TagwrightError(message, name, rows[0].line)
    return [word] * len(rows)


def _places(rows: list[_Row], targets: list[str], name: str) -> list[tuple[int, int]]:
    """Each target's offsets. Of several in a line, take the nearest to the usual place, or to the middle."""
    found = []
    for row, target in zip(rows, targets, strict=True):
        matches = list(_pattern(target).finditer(row.context))
        if not matches:
            message = f"the target word {quote(target)} is not in this line. Correct the line, or remove it."
            raise TagwrightError(message, name, row.line)
        found.append({len(row.context[: match.start() + 1].split()): match.span() for match in matches})
    usual, count = Counter(place for places in found for place in places).most_common(1)[0]
    fixed = count > max(1, len(rows) / 2)
    wanted = [usual if fixed else (len(row.context.split()) + 1) / 2 for row in rows]
    return [
        places[min((abs(place - aim), place) for place in places)[1]]
        for places, aim in zip(found, wanted, strict=True)
    ]
