"""Taggers: training them, and loading them by file or by name."""

from tagwright.taggers.base import Tagger
from tagwright.taggers.loading import load
from tagwright.taggers.training import train

__all__ = ["Tagger", "load", "train"]
