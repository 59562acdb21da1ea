"""From a model's confidence to the risk of error on one text, and to what can be accepted."""

import numpy as np
import polars as pl

from tagwright.arrays import Floats, composed
from tagwright.lexicon import Lexicon

_COMMON_WORDS = 100
# Chosen on dev splits of three English corpora, each as training data for the others, and of three other
# languages. 3 and 4 fit about equally well there, and too low an estimate does less harm than too high a one.
_FLATTENING_PER_SHIFT = 4.0
# A model that learnt from few tokens was also calibrated on few, so its surest labels need a margin.
_MARGIN_TOKENS = 1000
# Further margins, chosen on held-out data. Even the surest entities are often labelled otherwise by people;
# senses are learnt from few instances; and a decision list picks the luckiest of many rules.
_MARGINS = {"spans": 0.5, "senses": 0.15, "decision-list": 0.3}


def shift(lexicon: Lexicon, words: pl.Series) -> float:
    """How unlike the training text some words are: about 0 for more of the same, 0.1 for another register.

    It is the squared distance between the root frequencies of the commonest training words, less what
    sampling alone would give.
    """
    common = lexicon.words.sort("count", "word", descending=[True, False]).head(_COMMON_WORDS)
    found = common.join(composed(words).alias("word").value_counts(name="here"), on="word", how="left")
    there, here = found["count"].to_numpy(), found["here"].fill_null(0).to_numpy()
    size = _training_size(lexicon)
    distance = np.square(np.sqrt(there / size) - np.sqrt(here / len(words))).sum()
    return max(float(distance) - len(common) / 4 * (1 / size + 1 / len(words)), 0)


def safety_margin(lexicon: Lexicon, *traits: str) -> float:
    """The `margin` for making promises about a model with these traits: its kind, its method."""
    return _MARGIN_TOKENS / _training_size(lexicon) + sum(_MARGINS.get(trait, 0) for trait in traits)


def risk(confidence: Floats, shift: float, margin: float = 0) -> Floats:
    """Each decision's chance of being wrong, once its log-odds are flattened. That never lowers it."""
    power = 1 / (1 + _FLATTENING_PER_SHIFT * shift + margin)
    right, wrong = confidence**power, (1 - confidence) ** power
    return np.asarray(np.maximum(wrong / (right + wrong), 1 - confidence))


def lowest_accepted(confidence: Floats, risks: Floats, *, rate: float = 0, budget: float = 0) -> float | None:
    """The lowest confidence at and above which the expected errors are within what is allowed.

    That is `rate` for each accepted decision, plus `budget`. None if no decision can be accepted.
    """
    levels, level_of = np.unique(-confidence, return_inverse=True)
    excess = np.cumsum(np.bincount(level_of, risks - rate))
    within = np.flatnonzero(excess <= budget)
    return float(-levels[within[-1]]) if len(within) else None


def _training_size(lexicon: Lexicon) -> int:
    return max(int(lexicon.table["count"].sum()), 1)
