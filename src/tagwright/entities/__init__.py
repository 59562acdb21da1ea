"""Mentions in a labelled corpus, the forms of each name grouped, and their counts."""

from tagwright.entities.aliases import Aliases
from tagwright.entities.counts import Counts

__all__ = ["Aliases", "Counts"]
