"""Taggers that need no training: `capitals`, `dates`, and a user's own names and regular expressions."""

from tagwright.taggers.patterns.reading import read_patterns
from tagwright.taggers.patterns.tagger import PatternTagger, built_in

__all__ = ["PatternTagger", "built_in", "read_patterns"]
