"""Finding names and regular expressions in a corpus, however its text was split into tokens.

Each finder gives a row per match: its first token `start`, its `end`, and the `rule` that it matched.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tagwright.arrays import Bools, Ints, composed, dictionary_code
from tagwright.corpus import Corpus

MATCH_SCHEMA = pl.Schema({"start": pl.Int64, "end": pl.Int64, "rule": pl.Int64})

# A letter or digit of a script that puts spaces between its words.
_SPACED = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_OPEN, _CLOSE = "\x01", "\x02"


@dataclass(frozen=True)
class Pattern:
    """A regular expression, with what must stand `before` and `after` it, outside the span.

    label: None for a pattern that only keeps others from matching its words.
    """

    expression: str
    label: str | None
    description: str
    before: str = ""
    after: str = ""

    def check(self) -> None:
        """Raise Polars' ComputeError if a part is not a regular expression on its own."""
        sample = pl.Series(["a"])
        for part in (self.before, self.expression, self.after):
            sample.str.contains(part)
        self.mark(sample)

    def mark(self, sentences: pl.Series) -> pl.Series:
        """The sentences with a control character on either side of each match."""
        # ASCII word edges keep the fast automaton in use; the edges of tokens settle the rest.
        whole = (
            rf"(?<_before>{self.before})(?-u:\b{{start-half}})(?<_span>{self.expression})"
            rf"(?-u:\b{{end-half}})(?<_after>{self.after})"
        )
        return sentences.str.replace_all(whole, f"${{_before}}{_OPEN}${{_span}}{_CLOSE}${{_after}}")


def matches(start: Ints, end: Ints, rule: Ints | int) -> pl.DataFrame:
    return pl.DataFrame([start, end, np.broadcast_to(rule, len(start))], MATCH_SCHEMA, orient="col")


def find_patterns(corpus: Corpus, patterns: Sequence[Pattern]) -> pl.DataFrame:
    """Matches within a sentence that begin and end at the edges of tokens, in linear time."""
    found = [MATCH_SCHEMA.to_frame()]
    words = composed(corpus.words).str.replace_many([_OPEN, _CLOSE, "\n"], [" "])
    gap = np.where(_ends_sentence(corpus), 2, ~corpus.touches_next())
    text = (words + pl.Series(["", " ", "\n"]).gather(gap)).str.join("")
    sentences = text.str.split("\n").explode()
    length = words.str.len_bytes().to_numpy().astype(np.int64)
    end = np.cumsum(length + (gap > 0)) - (gap > 0)
    start = end - length
    for rule, pattern in enumerate(patterns):
        marked = np.frombuffer(pattern.mark(sentences).str.join("\n").cast(pl.Binary).item(), np.uint8)
        marks = np.flatnonzero((marked == ord(_OPEN)) | (marked == ord(_CLOSE)))
        offsets = marks - np.arange(len(marks))
        opens, closes = offsets[::2], offsets[1::2]
        first, final = np.searchsorted(start[:-1], opens), np.searchsorted(end[:-1], closes)
        whole = (start[first] == opens) & (end[final] == closes) & (opens < closes)
        found.append(matches(first[whole], final[whole] + 1, rule))
    return pl.concat(found)


def _ends_sentence(corpus: Corpus) -> Bools:
    starts = np.zeros(len(corpus) + 1, np.bool_)
    starts[corpus.bounds] = True
    return starts[1:]


def spelling(names: pl.Series) -> pl.Series:
    """Names with a space only between two letters, so that no way of splitting them changes the result."""
    plain = composed(names).str.replace_many(["’", "‐", "‑", "–"], ["'", "-", "-", "-"])
    unspaced = rf"[^ {_SPACED}]"
    return plain.str.replace_all(r"\s+", " ").str.replace_all(f" ?({unspaced}) ?", "${1}")


class NameList:
    """Names in sorted order, where one binary search tells whether some words are a name or begin one."""

    def __init__(self, names: pl.Series) -> None:
        listed = spelling(names).alias("name").to_frame().with_row_index("rule")
        name = pl.col("name")
        capitalised = name.str.head(1).str.to_uppercase() + name.str.slice(1)
        # In capitals, short names would be taken for acronyms: "Us" and "US".
        shouted = listed.filter(name.str.len_chars() > 3).with_columns(name.str.to_uppercase())
        variants = pl.concat([listed, listed.with_columns(capitalised), shouted])
        table = variants.unique("name", keep="first").sort("name")
        self._names, self._rules = table["name"], table["rule"].to_numpy()

    def find(self, corpus: Corpus) -> pl.DataFrame:
        found = [MATCH_SCHEMA.to_frame()]
        code, distinct = dictionary_code(corpus.words)
        forms = spelling(pl.Series(distinct, dtype=pl.String))
        spaced = forms.str.contains(f"{_SPACED}$").to_numpy()[code] & ~corpus.touches_next()
        spaced[:-1] &= forms.str.contains(f"^{_SPACED}").to_numpy()[code[1:]]
        last = _ends_sentence(corpus)
        start = end = np.flatnonzero(self._look_up(forms)[1][code])
        phrase = forms.gather(code[start])
        while len(start):
            place, begins = self._look_up(phrase)
            whole = (self._names.gather(place) == phrase).to_numpy()
            found.append(matches(start[whole], end[whole] + 1, self._rules[place[whole]]))
            going = begins & ~last[end]
            start, end = start[going], end[going] + 1
            gap = pl.Series(["", " "]).gather(spaced[end - 1].astype(np.uint8))
            phrase = phrase.filter(going) + gap + forms.gather(code[end])
        return pl.concat(found)

    def _look_up(self, phrases: pl.Series) -> tuple[Ints, Bools]:
        """The first name that does not sort before each phrase, and whether it begins with the phrase."""
        place = np.minimum(self._names.search_sorted(phrases, "left").to_numpy(), len(self._names) - 1)
        begins = self._names.gather(place).str.starts_with(pl.lit(phrases)) & (phrases != "")
        return place, begins.to_numpy()


def without_overlaps(found: pl.DataFrame) -> pl.DataFrame:
    """Of overlapping matches, the one that starts first, then the longest, then the earliest rule."""
    found = found.sort("start", "end", "rule", descending=[False, True, False]).unique(
        "start", keep="first", maintain_order=True
    )
    keep, reached = [], 0
    for start, end in zip(found["start"].to_list(), found["end"].to_list(), strict=True):
        keep.append(start >= reached)
        reached = end if keep[-1] else reached
    return found.filter(pl.Series(keep, dtype=pl.Boolean))
