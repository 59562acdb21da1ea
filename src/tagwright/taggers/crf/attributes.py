"""What the CRF sees of one word: a number for each attribute, or 0 where the word has none.

Saved models depend on these numbers. Add attributes at the end, and never change one.
"""

from typing import Any

import numpy as np

from tagwright.taggers.compiling import inlined, lean_kernel
from tagwright.taggers.crf.alphabet import DIGIT, MARK, UPPER
from tagwright.taggers.crf.hashing import Array, mix, value_of
from tagwright.taggers.crf.words import EDGE

FORM = 0
WORD = 1  # in lower case, as are all parts of words
SHAPE = 2
FULL_SHAPE = 3
CAPITAL = 4  # 1, plus the number of capitals that it starts with, up to two
LENGTH = 5
LABELS = 6  # the labels that the word had in training, in any case
LABEL = 7  # the commonest label of this very form, or else of the word
CASE_USE = 8  # how training text wrote the word within sentences, and then CAPITAL
STEM = 9  # the commonest label of the longest known word that begins this one, with the ending left over
TAIL = 10  # the commonest label of the longest known word that ends this one
KIN = 11  # the commonest label of the known words that share its longest root
ALWAYS = 12
PREFIX_1, PREFIX_2, PREFIX_3, PREFIX_4, PREFIX_5 = range(13, 18)
SUFFIX_1, SUFFIX_2, SUFFIX_3, SUFFIX_4, SUFFIX_5 = range(18, 23)
INNER_1, INNER_2, INNER_3 = range(23, 26)  # the three letters before the last one, two and three
ROOT_1, ROOT_2, ROOT_3 = range(26, 29)  # all but the last one, two and three letters
ATTRIBUTE_COUNT = 29

LONGEST_AFFIX, LONGEST_CUT, LONGEST_LENGTH, SHORTEST_ROOT = 5, 3, 12, 3
# The value of every attribute beyond a sentence's ends, and of a training record that is lacking.
AT_EDGE, UNSEEN = -1, -2
# A training record is four fields: the three commonest labels, each plus 1, then the case habit.
FIELD_BITS = 12
RECORD_KEY = (1 << 32) - 1  # the part of a hash that finds a record
FIELD = (1 << FIELD_BITS) - 1

_FORM_SEED, _WORD_SEED = 1, 2
_LONGEST_COMPOUND = 24
_SHAPE_LIMIT = 1 << 48


def describe(text: Array, count: int, alphabet: Array, records: Array) -> Array:
    """A row of attributes for the edge, then one for each of the `count` words in the text.

    records: a table of training records, by form, word and root.
    """
    attributes = np.zeros((count + 1, ATTRIBUTE_COUNT), np.int64)
    attributes[EDGE] = AT_EDGE
    letters, prefixes = np.empty((2, len(text) + 1), np.int64)
    _describe(text, alphabet, records, letters, prefixes, attributes[1:])
    return attributes


@lean_kernel
def _describe(
    text: Array, alphabet: Array, records: Array, letters: Array, prefixes: Array, out: Array
) -> None:
    position = 0
    for word in range(len(out)):
        row = out[word]
        position, length = _read_word(text, position, alphabet, letters, prefixes, row)
        suffix = _WORD_SEED
        for size in range(1, min(length, LONGEST_AFFIX) + 1):
            suffix = mix(suffix, letters[length - size])
            row[PREFIX_1 + size - 1], row[SUFFIX_1 + size - 1] = prefixes[size], suffix
        for cut in range(1, min(length - SHORTEST_ROOT, LONGEST_CUT) + 1):
            end = length - cut
            row[ROOT_1 + cut - 1] = mix(prefixes[end], 0)
            row[INNER_1 + cut - 1] = _hash(letters, end - 3, end)
        record = _record(records, row[WORD])
        row[LABELS] = record & ((1 << 3 * FIELD_BITS) - 1) or UNSEEN
        row[LABEL] = (_record(records, row[FORM]) or record) & FIELD or UNSEEN
        row[CASE_USE] = (record >> 3 * FIELD_BITS) * 4 + row[CAPITAL]
        row[LENGTH], row[ALWAYS] = min(length, LONGEST_LENGTH) + 1, 1
        _find_relatives(records, letters, prefixes, length, row)


@inlined
def _record(records: Array, key: Any) -> Any:
    return value_of(records, key & RECORD_KEY)


@inlined
def _hash(letters: Array, start: Any, end: Any) -> Any:
    state = _WORD_SEED
    for index in range(start, end):
        state = mix(state, letters[index])
    return state


@inlined
def _read_word(
    text: Array, position: Any, alphabet: Array, letters: Array, prefixes: Array, row: Array
) -> Any:
    """Fill in the form, word and shapes, the lower-case letters and the hash of every prefix."""
    form, shape, full_shape, length, run, previous = _FORM_SEED, 0, 0, 0, 0, MARK
    prefixes[0] = _WORD_SEED
    row[CAPITAL] = 1
    while text[position]:
        code = np.int64(text[position])
        position += 1
        if code >= 0x80:
            code &= 0x1F if code < 0xE0 else 0x0F if code < 0xF0 else 0x07
            while text[position] & 0xC0 == 0x80:
                code = (code << 6) | (text[position] & 0x3F)
                position += 1
        entry = alphabet[code if code < len(alphabet) else -1]
        letter, symbol = code + (entry >> 8), entry & 0xFF
        form = mix(form, code if symbol == UPPER else letter)
        letters[length] = letter
        prefixes[length + 1] = mix(prefixes[length], letter)
        length += 1
        if symbol != MARK:
            run = run + 1 if symbol == previous else 1
            previous = symbol
            if shape < _SHAPE_LIMIT and (run == 1 or (run == 2 and symbol == UPPER)):
                shape = (shape << 8) | symbol
            if full_shape < _SHAPE_LIMIT and run <= (4 if symbol == DIGIT else 3):
                full_shape = (full_shape << 8) | symbol
            if symbol == UPPER and length == run:
                row[CAPITAL] = min(run, 2) + 1
    row[FORM], row[WORD], row[SHAPE], row[FULL_SHAPE] = form, prefixes[length], shape, full_shape
    return position + 1, length


@inlined
def _find_relatives(records: Array, letters: Array, prefixes: Array, length: Any, row: Array) -> None:
    for ending in range(1, min(length - SHORTEST_ROOT, LONGEST_AFFIX) + 1):
        label = _record(records, prefixes[length - ending]) & FIELD
        if label:
            # The label and the ending's length stay legible in the low bits, for explanations.
            row[STEM] = (((row[SUFFIX_1 + ending - 1] << 4) | ending) << FIELD_BITS) | label
            break
    for ending in range(min(length - SHORTEST_ROOT, LONGEST_AFFIX) + 1):
        label = _record(records, mix(prefixes[length - ending], 0)) & FIELD
        if label:
            row[KIN] = ((ending >= LONGEST_CUT) << FIELD_BITS) | label
            break
    for start in range(max(1, length - _LONGEST_COMPOUND), length - SHORTEST_ROOT):
        row[TAIL] = _record(records, _hash(letters, start, length)) & FIELD
        if row[TAIL]:
            break
