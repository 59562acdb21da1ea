"""Intervals and significance. Sentences, not tokens, are what is taken to be drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from tagwright.arrays import Floats

Interval = tuple[float, float]
Verdict = Literal["reliable", "check by hand", "too few cases to say"]

RELIABLE_F1 = 0.9
_FEWEST_CASES = 10
_WIDEST_TELLING_INTERVAL = 0.1
_Z_95 = 1.959963984540054
_BITS = 64
_DRAWS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Spread:
    """Sums over sentences of their hits and cases, and of the products that show how errors cluster."""

    hits: float
    cases: float
    hits_squared: float
    hits_by_cases: float
    cases_squared: float

    @classmethod
    def of(cls, hits: NDArray[Any], cases: NDArray[Any]) -> Self:
        terms = (hits, cases, hits * hits, hits * cases, cases * cases)
        return cls(*(float(term.sum()) for term in terms))

    def __add__(self, other: Self) -> Self:
        return type(self)(*(value + getattr(other, name) for name, value in vars(self).items()))


def proportion_interval(spread: Spread) -> Interval | None:
    """Wilson's 95 % interval, widened by as much as errors cluster in sentences."""
    if not (total := spread.cases):
        return None
    share = spread.hits / total
    independent = total * share * (1 - share)
    clustered = spread.hits_squared - 2 * share * spread.hits_by_cases + share**2 * spread.cases_squared
    design_effect = max(1, clustered / independent) if independent > 1e-9 else 1
    pull = _Z_95**2 * design_effect / total
    centre, reach = share + pull / 2, (pull * share * max(1 - share, 0) + pull**2 / 4) ** 0.5
    low, high = ((centre + side) / (1 + pull) for side in (-reach, reach))
    return max(0, min(share, low)), min(1, max(share, high))


def f1_interval(spread: Spread) -> Interval | None:
    """F1 is 2J / (1 + J), where J = TP / (TP + FP + FN) is a proportion, so J's interval carries over."""
    if (interval := proportion_interval(spread)) is None:
        return None
    low, high = (2 * edge / (1 + edge) for edge in interval)
    return low, high


def verdict(interval: Interval, cases: float, reliable: float = RELIABLE_F1) -> Verdict:
    low, high = interval
    if cases < _FEWEST_CASES or (low < reliable <= high and high - low > _WIDEST_TELLING_INTERVAL):
        return "too few cases to say"
    return "reliable" if low >= reliable else "check by hand"


def permutation_p_values(counts: Floats, resamples: int, seed: int) -> dict[tuple[int, int], float]:
    """For each pair of systems, how often swapping their outputs in random sentences leaves as wide a gap.

    counts: by sentence and system, the numerator and the denominator of the score.
    """
    totals = counts.sum(axis=0)
    # A swap moves only the differences between systems, and those take few distinct values.
    differences = (counts - counts[:, :1]).reshape(len(counts), -1)
    moved = _sums_of_random_halves(differences[differences.any(axis=1)], resamples, seed)
    moved = moved.reshape(resamples, -1, 2)

    def gap(ours: Floats, theirs: Floats) -> Floats:
        first, second = (side[..., 0] / np.maximum(side[..., 1], 1e-9) for side in (ours, theirs))
        return np.asarray(np.abs(first - second))

    p_values = {}
    for a, b in combinations(range(len(totals)), 2):
        shift = moved[:, b] - moved[:, a]
        as_wide = gap(totals[a] + shift, totals[b] - shift) >= gap(totals[a], totals[b]) - 1e-12
        p_values[a, b] = (1 + int(as_wide.sum())) / (1 + resamples)
    return p_values


def _sums_of_random_halves(rows: Floats, resamples: int, seed: int) -> Floats:
    """Sums of the rows that coin tosses pick. One random word tosses for up to 64 equal rows at once."""
    distinct, copies = np.unique(rows, axis=0, return_counts=True)
    words = -(-copies // _BITS)
    coins = np.full(words.sum(), _BITS)
    coins[np.cumsum(words) - 1] = copies - (words - 1) * _BITS
    distinct, unused = np.repeat(distinct, words, axis=0), (_BITS - coins).astype(np.uint64)
    bits = np.random.PCG64(seed)
    sums = np.empty((resamples, rows.shape[1]))
    step = max(1, _DRAWS_AT_ONCE // max(len(coins), 1))
    for first in range(0, resamples, step):
        block = sums[first : first + step]
        heads = np.bitwise_count(bits.random_raw((len(block), len(coins))) >> unused)
        np.matmul(heads.astype(np.float64), distinct, out=block)
    return sums


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number, by Holm's step-down method."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(value) for value in corrected]
