"""Finding where sentences end in a row of tokens."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tagwright.arrays import Bools, Ints
from tagwright.formats.text.languages import LATIN, Language
from tagwright.formats.text.words import with_stop

_STOP = r"^[\p{Sentence_Terminal}…\u037e།]+$"
_UNSPACED_STOP = "^[。！？｡]"
_CLOSER = r"^[\p{Pe}\p{Pf}]+$"
# Where sentences have a space between them, more can trail a stop: any quote, or a footnote mark.
_TRAILER = r"""^([\p{Pe}\p{Pf}\p{Pi}"'*_\[]+|[\d,]*\d|[¹²³⁰-⁹]+)$"""
_CONTINUATION = r"^[,;:\p{Pe}\p{Sentence_Terminal}]$|^[:;=]-?[()DPp]+$|^\p{Extended_Pictographic}"


@dataclass(frozen=True)
class Tokens:
    """Tokens in their order. Each is an index into `forms`, so that a test runs once per form."""

    forms: pl.Series
    form: Ints
    start: Ints
    end: Ints
    line: Ints

    def matching(self, pattern: str, at: Ints) -> Bools:
        """Whether the tokens at these places match a regular expression."""
        return self.forms.gather(self.form[at]).str.contains(pattern).to_numpy()

    def among(self, words: frozenset[str] | list[str], at: Ints) -> Bools:
        return self.forms.gather(self.form[at]).is_in(list(words)).to_numpy()


def sentence_bounds(tokens: Tokens, language: Language) -> NDArray[np.int64]:
    """The first token of each sentence, then the number of tokens. A blank line always ends a sentence."""
    count = len(tokens.form)
    starts = np.ones(count + 1, np.bool_)
    starts[1:count] = np.diff(tokens.line) > 1
    stops = tokens.forms.str.contains(_STOP)
    if language is LATIN:
        # Editions of Latin use the semicolon between full sentences, and its labelled corpora follow them.
        stops |= tokens.forms == ";"
    abbreviations = tokens.forms.str.ends_with(".") & ~stops
    starts[_after_stops(tokens, np.flatnonzero(stops.to_numpy()[tokens.form[:-1]]), language)] = True
    shortened = np.flatnonzero(abbreviations.to_numpy()[tokens.form[:-1]])
    is_title = tokens.among(with_stop(language.titles), shortened)
    starts[shortened[~is_title & tokens.among(language.openers.split(), shortened + 1)] + 1] = True
    return np.flatnonzero(starts).astype(np.int64)


def _after_stops(tokens: Tokens, stops: Ints, language: Language) -> Ints:
    """The tokens that open a sentence after one of these stops."""
    unspaced = tokens.matching(_UNSPACED_STOP, stops)
    touching = np.append(False, tokens.start[1:] == tokens.end[:-1])
    following = _past(tokens, _TRAILER, touching, stops)
    if unspaced.any():
        following = np.where(unspaced, _past(tokens, _CLOSER, touching, stops), following)
    within = following < len(tokens.form)
    stops, following, unspaced = stops[within], following[within], unspaced[within]
    before = np.maximum(stops - 1, 0)

    lower = tokens.matching(r"^\p{Ll}", following)
    capital = tokens.matching(r"^\p{Lu}", following)
    trails_off = tokens.matching(r"^(\.\.+|…+)$", stops)
    full_stop = tokens.matching(r"^\.$", stops)
    numbering = [form[:-1] for form in with_stop(language.numbering)]
    numbered = tokens.among(numbering, before) & tokens.matching(r"^\d", following)
    earlier = np.maximum(before - 1, 0)
    listed = (before == 0) | (tokens.line[before] > tokens.line[earlier] + 1)
    listed |= tokens.matching(r"^[.:!?]$", earlier) & ~touching[before]
    listed &= ~tokens.among(numbering, np.maximum(earlier - 1, 0))
    ordinal = tokens.matching(r"^\d\d?$", before) & (listed | lower | (language.code == "de"))
    goes_on = (
        tokens.matching(_CONTINUATION, following)
        | (touching[following] & ~unspaced & ~capital)
        | (lower & (following > stops + 1))
        | (trails_off & ~capital)
        | (full_stop & (numbered | ordinal))
    )
    if language.code not in ("en", "la"):
        # The list of abbreviations is short here, so a stop before a small letter is likelier to be one.
        goes_on |= lower & tokens.matching(r"^\w{1,4}$", before)
    return np.asarray(following[~goes_on])


def _past(tokens: Tokens, pattern: str, touching: Bools, stops: Ints) -> Ints:
    """The first token after each stop that does not both match and touch the one before."""
    attached = tokens.forms.str.contains(pattern).to_numpy()[tokens.form] & touching
    others = np.flatnonzero(np.append(~attached, True))
    return others[np.searchsorted(others, stops, side="right")]
