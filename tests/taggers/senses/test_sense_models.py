import random

import numpy as np
import pytest

import tagwright as tw
from tagwright.formats import senses

METHODS = ["crf", "baseline", "backoff", "decision-list"]


def lexical_sample(**targets):
    parts = []
    for item, cases in targets.items():
        parts.append(f'<lexelt item="{item.replace("_", "-")}">')
        for number, (sense, context) in enumerate(cases):
            context = context.replace("[", "<head>").replace("]", "</head>")
            parts.append(
                f'<instance id="{item}.{number}"><answer senseid="{sense}"/><context>{context}</context>'
            )
    return senses.read("\n".join(parts), "sample.xml", "senseval")


TRAINING = lexical_sample(
    bass_n=[("fish", "sea [bass] swim"), ("music", "loud [basses] play"), ("music", "a [bass] guitar")] * 3,
    line_n=[("cord", "a fishing [line] snaps")] * 2,
)


@pytest.mark.parametrize("method", METHODS)
def test_one_model_finds_all_its_words_in_new_text(method):
    table = tw.train(TRAINING, method=method).tag("Loud Basses play. The line is long.").table("sense")
    assert table.select("start", "target", "label").rows() == [(1, "bass-n", "music"), (5, "line-n", "cord")]


@pytest.mark.parametrize("method", METHODS)
def test_marked_targets_are_kept_and_unknown_ones_unanswered(method):
    text = lexical_sample(
        line_n=[("?", "the line and the [lines]")],
        bank_n=[("?", "a [bank] by the line")],
        line_v=[("?", "they [line] up")],
        line=[("?", "a [line]")],
    )
    table = tw.train(TRAINING, method=method).tag(text, evidence=True).table("sense")
    assert table.drop("label").equals(text.table("sense").drop("label"))
    assert table["label"].to_list() == ["cord", None, None, "cord"]


def test_a_key_is_neither_tagged_nor_learnt_from():
    key = senses.read(senses.write(TRAINING, "sense-key"), "answers", "sense-key")
    for job in (tw.train, tw.train(TRAINING).tag):
        with pytest.raises(tw.TagwrightError, match="answers: a key holds answers but no text"):
            job(key)


def test_a_word_with_one_sense_is_not_certain():
    [decision] = tw.train(TRAINING).explain("a line").to_dict()["decisions"]
    assert (decision["confidence"], decision["strength"]) == (0.75, None)
    assert tw.train(TRAINING).rules().select("target", "label", "strength").row(-1) == (
        "line-n",
        "cord",
        None,
    )


def test_contributions_give_the_probability():
    explanation = tw.train(TRAINING).explain("The sea bass play.")
    odds = 2 ** explanation.reasons["strength"].sum()
    assert explanation.decisions["confidence"][0] == pytest.approx(odds / (1 + odds))
    sides = dict(explanation.reasons.select("evidence", "label").rows())
    assert (sides['the word at -1 is "sea"'], sides['the word at +1 is "play"']) == ("fish", "music")


def test_neither_bolder_nor_meeker_probabilities_fit_new_noisy_data_better():
    choose = random.Random(0)

    def noisy(count):
        meant = choose.choices("AB", k=count)
        words = [[sense if choose.random() < 0.8 else choose.choice("AB"), "bank"] for sense in meant]
        words = [pair + [f"w{choose.randrange(500)}" for _ in range(8)] for pair in words]
        return tw.Corpus.from_lists(words, sense=[[None, sense, *[None] * 8] for sense in meant])

    model, test = tw.train(noisy(1000), kind="senses"), noisy(3000)
    decisions = model.explain(test).decisions
    right = (decisions["label"] == test.tokens["sense"].drop_nulls()).to_numpy()
    margins = np.where(right, 1, -1) * decisions["strength"].to_numpy()
    losses = {scale: np.log1p(2 ** (-scale * margins)).mean() for scale in (0.6, 1, 1.6)}
    assert right.mean() > 0.85
    assert min(losses, key=losses.get) == 1


@pytest.mark.parametrize(("method", "least"), [("baseline", 0.56), ("decision-list", 0.85), ("crf", 0.92)])
def test_accuracy_on_the_four_senseval_words(method, least, four_words):
    accuracies, confidences = [], []
    for training, test in four_words:
        given = tw.train(training, method=method).tag(test, evidence=True)
        accuracies.append((given.tokens["sense"] == test.tokens["sense"]).mean())
        confidences.append(given.layers["sense"].evidence["confidence"].mean())
    assert np.mean(accuracies) >= least
    assert method != "crf" or np.mean(confidences) == pytest.approx(np.mean(accuracies), abs=0.02)


@pytest.fixture(scope="module")
def four_words(data):
    splits = []
    for word in ("hard", "interest", "line", "serve"):
        corpus = tw.read(data / f"wsd/senseval/{word}.pos.gz")
        fifth = np.arange(corpus.sentence_count) % 5 == 4
        splits.append((corpus.take(np.flatnonzero(~fifth)), corpus.take(np.flatnonzero(fifth))))
    return splits
