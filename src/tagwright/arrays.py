"""Small moves between Python lists, Polars columns and NumPy arrays."""

import unicodedata
from collections.abc import Sequence, Sized
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating]


def bounds_of(groups: Sequence[Sized]) -> NDArray[np.int64]:
    """Where each group starts once they are laid end to end, and then where the last one ends."""
    bounds = np.zeros(len(groups) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, groups), np.int64, len(groups)), out=bounds[1:])
    return bounds


def ranges(starts: Ints, lengths: Ints) -> NDArray[np.int64]:
    """The ranges of these starts and lengths, end to end."""
    ends = np.cumsum(lengths, dtype=np.int64)
    numbers = np.arange(ends[-1] if len(ends) else 0, dtype=np.int64)
    numbers += np.repeat(starts - (ends - lengths), lengths)
    return numbers


def dictionary_code(strings: pl.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Each string's index among the sorted distinct strings, -1 for null; and those strings."""
    distinct = strings.unique().drop_nulls().cast(pl.String).sort()
    codes = strings.cast(pl.String).cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1)
    return codes.to_numpy(), distinct.to_list()


def named_lists(names: Sequence[str], codes: Ints, bounds: Ints) -> list[list[str]]:
    """The names that codes stand for, as a list per sentence."""
    flat = np.array(names, object).take(codes).tolist()
    return [flat[start:end] for start, end in pairwise(bounds.tolist())]


def composed(words: pl.Series) -> pl.Series:
    """Words in Unicode's composed form, so that an accent typed either way is the same word."""
    text = words.str.join(" ").item()
    return words if unicodedata.is_normalized("NFC", text) else words.str.normalize("NFC")
