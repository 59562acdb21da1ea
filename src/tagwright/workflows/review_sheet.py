"""Reading back a sheet of cases after a person, and a spreadsheet program, have been at it."""

import codecs
import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from tagwright.corpus import Corpus, Kind
from tagwright.errors import TagwrightError, quote
from tagwright.files import ZIP_MAGIC, FilePath, decode, display_name, read_bytes
from tagwright.formats.lists import LINE_END, read_list
from tagwright.formats.source import Content, joined
from tagwright.formats.workbooks import sheets_as_csv
from tagwright.spans import NO_SPAN

CORRECTED_WORDS = "corrected words"

_COLUMNS = dict.fromkeys(("id", "label", "correction", CORRECTED_WORDS, "word"), ())
# The first token, counted from 1; the number of tokens; and the mark of the text.
_ID = re.compile(r"w([0-9]{1,12})n([0-9]{1,6})-([0-9a-f]{8})")
_PREFIXED = re.compile(r"([BIESLU])[-_](.+)", re.IGNORECASE)
_LABELS_NAMED = 60


class Row(NamedTuple):
    """A sheet's verdict on some tokens.

    words: the span's right words, if they were given.
    opens: the label came with a prefix that starts a span.
    """

    number: int
    start: int
    end: int
    label: str
    words: str
    opens: bool


def case_ids(corpus: Corpus, rows: pl.DataFrame) -> pl.Series:
    """Ids that say where each case is, and in which text, and that no spreadsheet takes for a number."""
    form = f"w{{}}n{{}}-{_mark(corpus)}"
    return rows.select(pl.format(form, pl.col("start") + 1, pl.col("end") - pl.col("start"))).to_series()


def _mark(corpus: Corpus) -> str:
    return hashlib.sha256(joined(corpus.words + "\t")).hexdigest()[:8]


def has_corrections(path: FilePath) -> bool:
    """Whether a file is a sheet that someone has begun to fill in. Its encoding does not matter for that."""
    encoding = "utf-16" if read_bytes(path).startswith(codecs.BOM_UTF16_LE) else "latin-1"
    try:
        return any(correction or words for _, (_, _, correction, words, _) in _cells(path, encoding))
    except TagwrightError as error:
        return error.line is not None  # it has our headings, and a row that has been changed


def read_sheet(
    path: FilePath, corpus: Corpus, kind: Kind, labels: Sequence[str], encoding: str | None
) -> list[Row]:
    """Each row's verdict: its correction or, if it has none, its label."""
    mark, words, rows = _mark(corpus), corpus.words, []
    known = _Labels([*labels, NO_SPAN] if kind == "spans" else labels)
    for number, (case, label, correction, new_words, word) in _cells(path, encoding):
        if not (typed := correction or label):
            continue
        try:
            start, end = _tokens_of(case, mark, len(corpus))
            _check_word(word, words[start:end].to_list())
            prefixed = _PREFIXED.fullmatch(typed) if kind == "spans" and not known.find(typed) else None
            found = known.named(prefixed[2] if prefixed else typed)
        except TagwrightError as error:
            raise TagwrightError(f"row {number}: {error}", display_name(path)) from None
        rows.append(Row(number, start, end, found, new_words, bool(prefixed and prefixed[1] in "BSUbsu")))
    return rows


def _cells(path: FilePath, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    name, sheets = display_name(path), _headed_sheets(path, encoding)
    if not sheets:
        raise TagwrightError(
            "it has no headings 'id' and 'correction'. Give the sheet that review or audit wrote, with its "
            "headings.",
            name,
        )
    for lines, heading in sheets:
        # Sorting may have put the headings among the rows, where a title would otherwise be expected.
        for number, cells in read_list("\n".join([lines[heading], *lines]), name, _COLUMNS):
            if _ID.fullmatch(cells[0].lower()) or (number > heading + 1 and cells[0].lower() != "id"):
                yield number - 1, cells


def _headed_sheets(path: FilePath, encoding: str | None) -> list[tuple[list[str], int]]:
    """The rows of each sheet that has our headings, and which row those are."""
    data, name = read_bytes(path), display_name(path)
    if data.startswith(ZIP_MAGIC):
        texts = [sheet.text for sheet in sheets_as_csv(Content(name, data)).values()]
    else:
        try:
            texts = [decode(data.removeprefix(codecs.BOM_UTF8), name, encoding)]
        except TagwrightError as error:
            raise TagwrightError(
                f"it cannot be read as {encoding or 'UTF-8'}. Save it as .xlsx or as CSV UTF-8, or name its "
                "encoding with --sheet-encoding, such as cp1252.",
                name,
                error.line,
            ) from None
    found = []
    for text in texts:
        # A person's own note may have line breaks within its quotes. With tabs, quotes may be bare words.
        if len(pieces := text.split('"')) % 2 and "\t" not in text:
            pieces[1::2] = (LINE_END.sub(" ", piece) for piece in pieces[1::2])
        lines = LINE_END.split('"'.join(pieces))
        if (heading := next(filter(_is_heading, lines), None)) is not None:
            found.append((lines, lines.index(heading)))
    return found


def _is_heading(line: str) -> bool:
    return {"id", "correction"} <= {cell.strip(' "') for cell in re.split("[\t;,]", line.lower())}


def _tokens_of(case: str, mark: str, size: int) -> tuple[int, int]:
    match = _ID.fullmatch(case.lower())
    if match and match[3] != mark:
        raise TagwrightError(
            "it was made from another text, or the words have changed since. Give the file that it was made "
            "from."
        )
    if not match or not 0 <= (start := int(match[1]) - 1) < (end := start + int(match[2])) <= size:
        raise TagwrightError(f"{quote(case)} is not an id. Put back the one that the row had.")
    return start, end


def _check_word(shown: str, words: list[str]) -> None:
    """Spreadsheets rewrite numbers, dates and accents, so only plain letters can be held against the text."""
    theirs, ours = shown.replace(" ", "").lower(), "".join(words).lower()
    if theirs != ours and re.fullmatch("[a-z]+ [a-z]+", f"{theirs} {ours}") and ours not in ("true", "false"):
        raise TagwrightError(
            f"its id stands for {quote(' '.join(words))}, and its word is {quote(shown)}. "
            "Leave the words as they are, and sort whole rows, not single columns."
        )


class _Labels:
    """Finds labels despite letter case, and what spreadsheets do to apostrophes and leading zeros."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._exact = dict.fromkeys(labels)
        self._loose = defaultdict[str, list[str]](list)
        for label in self._exact:
            self._loose[self._key(label)].append(label)

    @staticmethod
    def _key(label: str) -> str:
        bare = unicodedata.normalize("NFKC", label).casefold().lstrip("'")
        return bare.lstrip("0") or "0" if bare.isdecimal() else bare

    def find(self, typed: str) -> list[str]:
        return [typed] if typed in self._exact else self._loose.get(self._key(typed), [])

    def named(self, typed: str) -> str:
        found = self.find(typed)
        if len(found) > 1:
            raise TagwrightError(f"{quote(typed)} could be {' or '.join(found)}. Spell it exactly.")
        if not found:
            listed = " ".join(list(self._exact)[:_LABELS_NAMED]) + " ..." * (len(self._exact) > _LABELS_NAMED)
            raise TagwrightError(
                f"{quote(typed)} is not a label. If it is a new one, name it with --allow. Known: {listed}"
            )
        return found[0]
