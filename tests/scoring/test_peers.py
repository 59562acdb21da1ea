"""Seeded random inputs, scored by tagwright and by independent scorers."""

import random

import pytest

import tagwright as tw

SEEDS = range(12)
TYPES = ["PER", "LOC", "creative-work"]


def noisy_pair(seed, tags, weights=None):
    rng = random.Random(seed)
    gold = [rng.choices(tags, weights, k=rng.randrange(1, 12)) for _ in range(rng.randrange(2, 30))]
    return gold, [[tag if rng.random() < 0.75 else rng.choice(tags) for tag in row] for row in gold]


def assert_same_report(result, report):
    ours = {**result.labels, "macro avg": result.macro, "weighted avg": result.weighted}
    assert ours.keys() == report.keys() - {"accuracy", "micro avg"}
    for name, figures in (ours | ({"micro avg": result.micro} if "micro avg" in report else {})).items():
        row = figures.to_dict()
        theirs = [report[name][key] for key in ("precision", "recall", "f1-score", "support")]
        assert [row[key] or 0 for key in ("precision", "recall", "f1", "support")] == pytest.approx(theirs)


@pytest.mark.parametrize("seed", SEEDS)
def test_tags_agree_with_scikit_learn(seed):
    from sklearn import metrics

    gold, predicted = noisy_pair(seed, ["NOUN", "VERB", "IN", "SYM", "X"], [9, 5, 3, 1, 0])
    flat = [[tag for row in side for tag in row] for side in (gold, predicted)]
    for labels in (None, ["NOUN", "VERB"]):
        report = metrics.classification_report(*flat, labels=labels, output_dict=True, zero_division=0)
        assert_same_report(tw.score(gold, predicted, labels=labels), report)
    result = tw.score(gold, predicted)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(*flat))
    matrix = metrics.confusion_matrix(*flat, labels=list(result.labels))
    assert [list(row[1:]) for row in result.confusion().rows()] == matrix.tolist()
    assert tw.compare(gold, predicted).pairs["kappa"][0] == pytest.approx(metrics.cohen_kappa_score(*flat))


@pytest.mark.parametrize("seed", SEEDS)
def test_iob_agrees_with_seqeval_in_both_modes(seed):
    from seqeval import metrics
    from seqeval.scheme import IOB2

    gold, predicted = noisy_pair(seed, ["O", "O", "O", *(f"{p}-{name}" for p in "BI" for name in TYPES)])
    options = {"output_dict": True, "zero_division": 0}
    result = tw.score(gold, predicted)
    assert_same_report(result, metrics.classification_report(gold, predicted, **options))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(gold, predicted))
    strict = metrics.classification_report(gold, predicted, mode="strict", scheme=IOB2, **options)
    assert_same_report(tw.score(gold, predicted, scheme="IOB2", repair="discard"), strict)


@pytest.mark.parametrize("scheme", ["BIOES", "BILOU"])
@pytest.mark.parametrize("seed", SEEDS)
def test_valid_bioes_and_bilou_agree_with_seqscore(seed, scheme):
    from seqeval.metrics.sequence_labeling import get_entities
    from seqscore.encoding import get_encoding
    from seqscore.model import Mention, Span
    from seqscore.scoring import score_label_sequences

    def rewritten(row):
        mentions = [Mention(Span(start, end + 1), name) for name, start, end in get_entities(row)]
        return list(get_encoding(scheme).encode_mentions(mentions, len(row)))

    sides = noisy_pair(seed, ["O", "O", *(f"{p}-{name}" for p in "BII" for name in TYPES)])
    gold, predicted = ([rewritten(row) for row in side] for side in sides)
    theirs, accuracy = score_label_sequences(predicted, gold, scheme, repair=None)
    result = tw.score(gold, predicted, repair="refuse")
    assert {label: (c.tp, c.fp, c.fn) for label, c in result.labels.items()} == {
        label: (c.true_pos, c.false_pos, c.false_neg) for label, c in theirs.type_scores.items()
    }
    assert result.accuracy == pytest.approx(accuracy.hits / accuracy.total)
    assert f"scheme:{scheme}|" in result.signature


def test_the_wnut17_submissions_get_their_published_scores(data):
    published = {
        "uh_ritual": 41.86,
        "spinningbytes": 40.78,
        "sjtu_adapt": 40.42,
        "arcada": 39.98,
        "flytxt": 38.35,
        "mic-cis": 37.06,
        "drexel_cci": 26.30,
    }
    gold = tw.read(data / "ner/wnut17/test.conll.gz")
    outputs = [tw.read(data / f"ner/wnut17/submissions/{name}.txt.gz") for name in published]
    with pytest.raises(
        tw.TagwrightError, match=r"test.conll.gz:2 has 'gt'.*mic-cis.txt.gz:2 .*--by-position"
    ):
        tw.score(gold, *outputs)
    result = tw.score(gold, *outputs, names=list(published), by_position=True, resamples=200)
    assert {system.name: round(100 * system.micro.f1, 2) for system in result.systems} == published
    assert "mic-cis: scored by position. Words unlike gold's: 1,283." in result.notes
