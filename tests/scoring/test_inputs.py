import numpy as np
import pandas as pd
import polars as pl
import pytest

import tagwright as tw
from tagwright import TagwrightError

WORDS = [["Ada", "King", "ran"], ["Rome", "fell"]]
GOLD = [["B-PER", "I-PER", "O"], ["B-LOC", "O"]]
PREDICTED = [["B-PER", "I-PER", "O"], ["B-PER", "O"]]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
EXPECTED = {"PER": (1, 1, 0), "LOC": (0, 0, 1)}


def counts(result):
    return {label: (c.tp, c.fp, c.fn) for label, c in result.labels.items()}


def flat(rows):
    return [item for row in rows for item in row]


def pairs(rows):
    return [list(zip(*both, strict=True)) for both in zip(WORDS, rows, strict=True)]


@pytest.mark.parametrize(
    "form",
    [
        list,
        iter,
        flat,
        pairs,
        lambda rows: tuple(map(tuple, rows)),
        lambda rows: [np.array(row) for row in rows],
        lambda rows: np.array(flat(rows)),
        lambda rows: pl.Series(flat(rows)),
        lambda rows: pl.Series(flat(rows), dtype=pl.Categorical),
        lambda rows: pl.Series(rows),
        lambda rows: pd.Series(flat(rows), index=range(5, 10)),
        lambda rows: pd.Series(rows),
        lambda rows: tw.Corpus.from_lists(WORDS, ner=rows),
    ],
)
def test_every_form_gives_the_same_counts_and_mixes_with_lists(form):
    assert counts(tw.score(form(GOLD), form(PREDICTED))) == EXPECTED
    assert counts(tw.score(form(GOLD), PREDICTED)) == EXPECTED
    assert counts(tw.score(GOLD, form(PREDICTED))) == EXPECTED


def test_spans_alone_have_no_token_accuracy():
    gold, predicted = [[(0, 2, "PER")], [(0, 1, "LOC")]], [[[0, 2, "PER"]], [[0, 1, "PER"]]]
    result = tw.score(gold, predicted)
    assert (counts(result), result.accuracy) == (EXPECTED, None)
    assert "F1 50.00 %" in result.render(show="all")
    for mixed in (
        tw.score(GOLD, predicted),
        tw.score(gold, PREDICTED),
        tw.score(gold, predicted, words=WORDS),
    ):
        assert (counts(mixed), mixed.accuracy) == (EXPECTED, 0.8)
    assert tw.score(gold, [[], []]).micro.fn == 2
    assert tw.score([(0, 1, "PER")], []).micro.fn == 1


def test_padded_ids_and_logits():
    gold = np.array([[-100, 1, -100, 2, 0], [-100, 3, 0, -100, -100]])
    predicted = np.array([[3, 1, 0, 2, 0], [0, 1, 0, 2, 2]])
    for guess in (predicted, predicted.tolist(), np.eye(4)[predicted]):
        for names in (NAMES, dict(enumerate(NAMES))):
            result = tw.score(gold, guess, label_names=names)
            assert (counts(result), result.accuracy) == (EXPECTED, 0.8)


def test_sentence_ids_part_the_spans_of_flat_columns():
    frame = pl.DataFrame({"id": [7, 7, 8], "gold": ["O", "B-X", "B-X"], "guess": ["O", "B-X", "I-X"]})
    assert tw.score(frame["gold"], frame["guess"], sentences=frame["id"]).micro.f1 == 1


def test_missing_labels():
    result = tw.score(pd.Series(["N", None, "V", "V"]), ["N", "N", None, "V"])
    assert (result.accuracy, counts(result)) == (2 / 3, {"V": (1, 0, 1), "N": (1, 0, 0)})
    assert result.to_dict()["systems"][0]["left_out"] == 1
    assert len(result.notes) == 2


def test_more_labels_than_a_byte_holds():
    gold = [[f"t{number}" for number in range(300)]]
    result = tw.score(gold, [["t299", *gold[0][1:]]])
    assert (len(result.labels), result.micro.tp, result.labels["t299"].fp) == (300, 299, 1)


@pytest.mark.parametrize(
    ("gold", "predicted", "options", "message"),
    [
        ("NOUN", "NOUN", {}, "tagwright.read"),
        ([["N"], "VV"], [["N"], "VV"], {}, "found a string"),
        ([], [], {}, "no gold labels"),
        ([[None]], [["N"]], {}, "no gold labels"),
        (GOLD, [GOLD[0], ["O"]], {}, "sentence 2 has 2 gold labels and 1 predicted"),
        (GOLD, [["O", "O"], ["O", "O", "O"]], {}, "sentence 1 has 3 gold labels and 2"),
        (GOLD, GOLD[:1], {}, "2 sentences and the predicted labels have 1"),
        ([[0, 9]], [[0, 0]], {"label_names": NAMES}, "the id 9"),
        ([[0.5]], [[0.5]], {}, "where a label belongs"),
        ([[("PER", 0, 1)]], [[("PER", 0, 1)]], {}, r"\(start, end, label\)"),
        ([(2, 2, "X")], [(0, 1, "X")], {}, "is not a span"),
        (GOLD, [[(0, 9, "X")], []], {}, "ends at 9 in sentence 1"),
        (pl.DataFrame({"a": ["N"]}), ["N"], {}, "one column"),
        (GOLD, GOLD, {"train": WORDS}, "words="),
        (GOLD, GOLD, {"repair": "fix"}, "conlleval, discard, refuse"),
        (GOLD, GOLD, {"kind": "words"}, "tags, spans, senses"),
        (GOLD, GOLD, {"names": ["a", "b"]}, "one name for each"),
    ],
)
def test_bad_input_is_named(gold, predicted, options, message):
    with pytest.raises(TagwrightError, match=message):
        tw.score(gold, predicted, **options)


def test_one_sentence_of_pairs_is_not_sentences_of_two_labels():
    assert tw.score([("dogs", "N"), ("bark", "V")], [("dogs", "N"), ("bark", "N")]).accuracy == 0.5


@pytest.mark.parametrize("header", ["pred true", "y_pred label", "model gold", "prediction gold confidence"])
def test_headers_say_which_column_is_gold(header):
    columns = dict(zip(header.split(), [flat(PREDICTED), flat(GOLD), ["0.9"] * 5], strict=False))
    assert counts(tw.score(tw.read(pl.DataFrame({"word": flat(WORDS), **columns})))) == EXPECTED


def test_lists_of_placeholders_never_score_full_marks():
    with pytest.raises(TagwrightError, match="no gold labels"):
        tw.score([["_", "_"]], [["_", "_"]])
