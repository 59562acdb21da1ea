"""Which attributes of which words count as evidence for a token's label.

A template is (attribute, offset, attribute, offset); the second attribute may be NONE. A feature is a
template with its values. Models keep their own templates, so the defaults here are free to change.
"""

from typing import Any

import numpy as np

from tagwright.taggers.compiling import inlined, lean_kernel
from tagwright.taggers.crf import attributes as a
from tagwright.taggers.crf.hashing import Array, mix

NONE = -1
REACH = 2
WINDOW = 2 * REACH + 1
MAX_TEMPLATES = 63
HALF_BITS = 28
HALF = (1 << HALF_BITS) - 1

_OWN = [a.ALWAYS, a.FORM, a.WORD, a.SHAPE, a.FULL_SHAPE, a.LENGTH, a.CASE_USE]
_OWN += [a.LABELS, a.LABEL, a.STEM, a.TAIL, a.KIN, *range(a.PREFIX_1, a.INNER_3 + 1)]
_NEXT_DOOR = (a.WORD, a.SHAPE, a.SUFFIX_2, a.LABELS)

DEFAULT_TEMPLATES = np.array(
    [
        *((attribute, 0, NONE, 0) for attribute in _OWN),
        (a.CAPITAL, 0, a.LABELS, 0),
        (a.CAPITAL, 0, a.SUFFIX_2, 0),
        (a.KIN, 0, a.SUFFIX_1, 0),
        (a.KIN, 0, a.SUFFIX_2, 0),
        *((attribute, side, NONE, 0) for side in (-1, 1) for attribute in _NEXT_DOOR),
        (a.SUFFIX_3, 1, NONE, 0),
        *((attribute, side, NONE, 0) for side in (-2, 2) for attribute in (a.WORD, a.LABEL)),
        # Each of these costs a look-up per token in tagging; those above are summed ahead.
        (a.WORD, -1, a.WORD, 0),
        (a.WORD, 0, a.WORD, 1),
        (a.WORD, -1, a.WORD, 1),
        (a.WORD, -2, a.WORD, -1),
        (a.WORD, 0, a.LABEL, 1),
        (a.WORD, -1, a.SHAPE, 0),
        (a.CASE_USE, -1, a.CASE_USE, 0),
        (a.LABEL, 1, a.LABEL, 2),
    ],
    np.int64,
)


def sees_one_word(templates: Array) -> Array:
    """Which templates look at a single word, and so can be summed ahead for each word type."""
    return np.asarray((templates[:, 2] == NONE) | (templates[:, 1] == templates[:, 3]))


@inlined
def half_key(value: Any) -> Any:
    """A short hash of an attribute's value, or -1 where the word has none."""
    return mix(mix(value, 0), 0) & HALF if value else -1


@inlined
def pair_key(template: Any, first_half: Any, second_half: Any) -> Any:
    """The template's number above both halves, which can be told apart again; negative for no feature."""
    return ((template + 1) << (2 * HALF_BITS)) | (np.int64(first_half) << HALF_BITS) | np.int64(second_half)


def halves_of(templates: Array, attributes: Array) -> Array:
    """For each word type and template, the half key that it gives as the first word and as the second."""
    halves = np.empty((len(attributes), len(templates), 2), np.int32)
    _find_halves(templates, attributes, halves)
    return halves


@lean_kernel
def _find_halves(templates: Array, attributes: Array, halves: Array) -> None:
    for word in range(len(attributes)):
        for template in range(len(templates)):
            for side in range(2):
                attribute = templates[template, 2 * side]
                halves[word, template, side] = (
                    0 if attribute == NONE else half_key(attributes[word, np.uint64(attribute)])
                )


def own_keys(numbers: Array, templates: Array, attributes: Array) -> Array:
    """For each word type, its key for each of these templates, which see one word."""
    keys = np.empty((len(attributes), len(templates)), np.int64)
    _join_halves(numbers, halves_of(templates, attributes), keys)
    return keys


@lean_kernel
def _join_halves(numbers: Array, halves: Array, keys: Array) -> None:
    for word in range(len(keys)):
        for place in range(len(numbers)):
            keys[word, place] = pair_key(numbers[place], halves[word, place, 0], halves[word, place, 1])


def keys_in(templates: Array, number: int, attributes: Array, windows: Array) -> Array:
    """One template's key in each window of word types."""
    halves, offsets = halves_of(templates[number : number + 1], attributes)[:, 0], templates[number, 1::2]
    first, second = (halves[:, side].take(windows[:, REACH + offsets[side]]) for side in (0, 1))
    return np.asarray(pair_key.py_func(np.int64(number), first, second))  # type: ignore[attr-defined]


def template_of(keys: Array) -> Array:
    return (keys >> (2 * HALF_BITS)) - 1


def neighbours(type_of: Array, bounds: Array) -> Array:
    """For each token, the types in its window, with the edge's type beyond the sentence's ends."""
    lengths = np.diff(bounds)
    place = np.arange(len(type_of)) + np.repeat(REACH * np.arange(len(lengths)), lengths)
    spaced = np.zeros(len(type_of) + REACH * len(lengths) + WINDOW, np.int32)
    spaced[place + REACH] = type_of
    return np.stack([spaced[shift:].take(place) for shift in range(WINDOW)], axis=1)
