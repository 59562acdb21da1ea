"""Judging labels against gold ones, and against each other."""

from tagwright.scoring.agreement import Agreement, compare
from tagwright.scoring.counts import Accuracy, Average, Counts, TokenCounts
from tagwright.scoring.result import PARTS, MistakeFilter, Pair, Scores
from tagwright.scoring.scorer import score
from tagwright.scoring.system import SystemScore

__all__ = [
    "PARTS",
    "Accuracy",
    "Agreement",
    "Average",
    "Counts",
    "MistakeFilter",
    "Pair",
    "Scores",
    "SystemScore",
    "TokenCounts",
    "compare",
    "score",
]
