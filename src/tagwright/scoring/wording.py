"""Counts and lists in notes and messages."""

from collections.abc import Sequence

from tagwright.errors import quote

_NAMES_SHOWN = 5


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(quote, names[:_NAMES_SHOWN])) + (f" and {more:,} more" if more > 0 else "")
