"""Counts and lists in notes and messages."""

import re
from collections.abc import Iterable, Sequence

from tagwright.errors import quote

# What is judged in each kind of layer.
NOUNS = {"tags": "token", "spans": "span", "senses": "instance"}
_NAMES_SHOWN = 5
_COUNTED = re.compile(r"(.*: )(\d[\d,]*?)((?:, the first on line \d+)?\.)")


def amount(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) else f"{value:,.2f}"


def counted(count: float, noun: str) -> str:
    return f"{amount(count)} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(quote, names[:_NAMES_SHOWN])) + (f" and {more:,} more" if more > 0 else "")


def merged(notes: Iterable[str]) -> list[str]:
    """The notes of many blocks, with each finding once and its counts added up."""
    found: dict[str, tuple[int, str] | None] = {}
    for note in notes:
        if match := _COUNTED.fullmatch(note):
            count, rest = found.get(match[1]) or (0, match[3])
            found[match[1]] = count + int(match[2].replace(",", "")), rest
        else:
            found[note] = None
    return [note if count is None else f"{note}{count[0]:,}{count[1]}" for note, count in found.items()]
