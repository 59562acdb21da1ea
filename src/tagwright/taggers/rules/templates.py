"""Templates: what a rule looks at, how that is typed as an option, and how it reads in plain words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple, Self

import polars as pl

from tagwright.errors import TagwrightError, quote

# What can be told from a word alone. Saved models depend on these: add to them, but never change one.
SPELLINGS: dict[str, Callable[[str], str]] = {
    "word": str,
    "lower": str.lower,
    "suffix2": itemgetter(slice(-2, None)),
    "suffix3": itemgetter(slice(-3, None)),
    "stem": lambda word: word.lower() if len(word) < 5 else word[:5].lower() + "...",
    "shape": lambda word: _shape(word),
}
# Each attribute's name, and its wording. The first {} is the place, the second the value.
_WORDING = {
    "word": ("word", 'the word{} is "{}"'),
    "lower": ("word", 'the word{} is "{}"'),
    "suffix2": ("last 2 letters", "the word{} ends in -{}"),
    "suffix3": ("last 3 letters", "the word{} ends in -{}"),
    "stem": ("first 5 letters", 'the word{} is "{}"'),
    "shape": ("shape", "the word{} is {}"),
    "pos": ("part of speech", "the POS tag{} is {}"),
    "tag": ("tag", "the tag{} is {}"),
}
_EDGES = {-1: "it starts the sentence", 1: "it ends the sentence"}
_ATOM = re.compile(r"([a-z0-9]+)(?:\[([-+]?[0-9]{1,4})(?:\.\.([-+]?[0-9]{1,4}))?\])?")

DEFAULT, UNAMBIGUOUS, WINDOW = "default", "unambiguous", "window"
MAX_WINDOW = 9999


def _shape(word: str) -> str:
    if not word[:1].isalpha():
        return "numeric" if any(map(str.isdigit, word)) else "a symbol"
    if word[0].isupper():
        return "in capitals" if len(word) > 1 and word.isupper() else "capitalised"
    return "hyphenated" if "-" in word else "not capitalised"


class Atom(NamedTuple):
    """An attribute of the word at an offset or, if `last` is given, of any word from there to `last`."""

    attribute: str
    offset: int
    last: int | None = None

    @property
    def place(self) -> str:
        if self.last is None:
            return f" at {self.offset:+}" if self.offset else ""
        return (
            f" within {self.last}" if self.offset == -self.last else f" from {self.offset:+} to {self.last:+}"
        )

    @property
    def kind(self) -> str:
        if self == ("tag", -1, None):
            return "previous tag"
        return "lower-case word" if self == ("lower", 0, None) else _WORDING[self.attribute][0] + self.place

    def phrase(self, value: pl.Expr) -> pl.Expr:
        """This condition in plain words. A null value is the edge of the sentence."""
        wording = _WORDING[self.attribute][1].format(self.place, "{}")
        if self.last is not None:
            wording = wording.replace("the", "a", 1)
        elif self == ("lower", 0, None):
            wording = 'the word in lower case is "{}"'
        before, after = wording.split("{}")
        edge = _EDGES.get(self.offset, f"there is no word{self.place}")
        return pl.concat_str(pl.lit(before), value, pl.lit(after)).fill_null(edge)


@dataclass(frozen=True)
class Template:
    """Conditions that must hold together. With none, it is the default, which always matches."""

    name: str
    atoms: tuple[Atom, ...]

    @classmethod
    def parse(cls, name: str) -> Self:
        if name in (DEFAULT, UNAMBIGUOUS):
            return cls(name, () if name == DEFAULT else (Atom("word", 0),))
        atoms = tuple(dict.fromkeys(_parse_atom(part, name) for part in name.split("/")))
        if len(atoms) > 1 and any(atom.last is not None for atom in atoms):
            raise TagwrightError(
                f"the template {quote(name)} joins a range to something else. Give it alone."
            )
        return cls(name, atoms)

    @property
    def is_range(self) -> bool:
        return bool(self.atoms) and self.atoms[0].last is not None

    def uses(self, attribute: str) -> bool:
        return any(atom.attribute == attribute for atom in self.atoms)

    @cached_property
    def kind(self) -> str:
        """The name under which reports count this template's rules."""
        if self.name in (DEFAULT, UNAMBIGUOUS):
            return "default" if self.name == DEFAULT else "unambiguous word"
        kind = " + ".join(atom.kind for atom in self.atoms)
        return kind.replace("previous tag + tag at -2", "two previous tags")

    def sentence(self, values: Sequence[pl.Expr]) -> pl.Expr:
        """Rules in plain words, from each atom's values."""
        phrases = []
        for atom, value in zip(self.atoms, values, strict=True):
            phrase = atom.phrase(value)
            for other, nearer in zip(self.atoms, values, strict=True):
                if 0 < other.offset * atom.offset < atom.offset**2:  # an edge there says all about here
                    phrase = pl.when(nearer.is_not_null()).then(phrase)
            phrases.append(phrase)
        if self.name == UNAMBIGUOUS:
            phrases[0] += ", which is all but unambiguous"
        return pl.concat_str(phrases, separator=" and ", ignore_nulls=True)


def parse_templates(names: Sequence[str] | str, window: int) -> list[Template]:
    """Templates as a user gives them, in order, and then the default."""
    if not isinstance(window, int) or not 0 <= window <= MAX_WINDOW:
        raise TagwrightError(f"the window must be a number of words from 0 to {MAX_WINDOW}, not {window!r}.")
    words = (names if isinstance(names, str) else " ".join(names)).lower().replace(",", " ").split()
    words = [f"lower[-{window}..{window}]" if word == WINDOW else word for word in words if word != DEFAULT]
    templates = {
        (word == UNAMBIGUOUS, (each := Template.parse(word)).atoms): each for word in [*words, DEFAULT]
    }
    return list(templates.values())


def _parse_atom(text: str, template: str) -> Atom:
    match = _ATOM.fullmatch(text)
    if not match or match[1] not in _WORDING:
        raise TagwrightError(
            f"cannot read the template {quote(template)}. Write {WINDOW}, or one of {', '.join(_WORDING)} "
            "with an offset, as in lower[+1], pos[-2], lower[-1]/lower[+1] or lower[-5..5]."
        )
    atom = Atom(match[1], int(match[2] or 0), int(match[3]) if match[3] else None)
    if atom.attribute == "tag" and atom[1:] not in ((-1, None), (-2, None)):
        raise TagwrightError(
            f"the template {quote(template)} needs a tag that is not yet chosen or too far back. "
            "Use tag[-1] or tag[-2] for the model's own tags, and pos for parts of speech."
        )
    if atom.last is not None and atom.last < atom.offset:
        raise TagwrightError(f"the range in the template {quote(template)} runs backwards.")
    return atom
