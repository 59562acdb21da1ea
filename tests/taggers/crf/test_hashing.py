"""Saved models depend on these hashes, so they are checked against plain Python integers."""

import numpy as np

from tagwright.taggers.crf import attributes, vectors
from tagwright.taggers.crf.alphabet import current_alphabet
from tagwright.taggers.crf.hashing import empty_table, table_of, values_of
from tagwright.taggers.crf.words import words_of_lists

WORDS = ["a", "Caesar", "exactly8", "Ünïcödé", "語語語", "😀", "a-rather-long-compound"]


def hashed(state, values):
    for value in values:
        product = ((state ^ value) * 0x9E3779B97F4A7C15) % 2**64
        state = product ^ (product >> 32)
    return state - 2**64 * (state >= 2**63)


def test_forms_words_and_affixes_hash_as_specified():
    text, count = words_of_lists([WORDS], len(WORDS)).spellings()
    rows = attributes.describe(text, count, current_alphabet(), empty_table(0))[1:]
    for word, row in zip(WORDS, rows, strict=True):
        letters = list(map(ord, word.lower()))
        assert row[attributes.FORM] == hashed(1, map(ord, word))
        assert row[attributes.WORD] == hashed(2, letters)
        assert row[attributes.PREFIX_2] == (hashed(2, letters[:2]) if len(word) > 1 else 0)
        assert row[attributes.SUFFIX_3] == (hashed(2, letters[:-4:-1]) if len(word) > 2 else 0)
    keys = np.empty(count, np.int64)
    vectors._hash_words(text, keys)
    assert keys.tolist() == [hashed(-1, word.encode()) for word in WORDS]


def test_a_table_agrees_with_a_dictionary():
    keys = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 3000)
    table = table_of(keys[:2000], np.arange(1, 2001))
    assert values_of(table, keys).tolist() == [*range(1, 2001), *[0] * 1000]


def test_tokens_share_a_type_exactly_when_they_are_the_same_word():
    random = np.random.default_rng(0)
    tokens = ["".join(random.choice(list("ab\x01é"), random.integers(0, 19))) for _ in range(5000)]
    words = words_of_lists([tokens], len(tokens))
    assert np.array(words.strings(), object)[words.type_of].tolist() == tokens
    assert len(words.key) == len(set(tokens)) + 1
