import pytest

import tagwright as tw

nltk = pytest.importorskip("nltk")

from tagwright.adapters.nltk import NltkTagger, tag_with  # noqa: E402

TRAIN = [[("the", "D"), ("dog", "N"), ("runs", "V")], [("a", "D"), ("cat", "N"), ("sleeps", "V")]]


@pytest.fixture(scope="module")
def ours():
    return NltkTagger(tw.train(TRAIN, method="backoff"))


def test_it_is_an_nltk_tagger(ours):
    assert ours.tag(iter(["the", "cat"])) == [("the", "D"), ("cat", "N")]
    assert ours.tag([]) == []
    assert ours.accuracy([[("the", "D"), ("dog", "V")]]) == 0.5
    tree = nltk.RegexpParser("NP: {<D><N>}").parse(ours.tag(["a", "dog", "sleeps"]))
    assert str(tree) == "(S (NP a/D dog/N) sleeps/V)"


def test_nltk_taggers_back_off_to_it(ours):
    chain = nltk.UnigramTagger([[("a", "D"), ("dog", "DOG")]], backoff=ours)
    assert chain.tag(["the", "dog", "runs"]) == [("the", "D"), ("dog", "DOG"), ("runs", "V")]
    assert chain.tag(["cat", "sleeps"]) == [("cat", "N"), ("sleeps", "V")]


def test_a_string_is_not_tagged_letter_by_letter(ours):
    with pytest.raises(tw.TagwrightError, match="found a string"):
        ours.tag("the dog")


def test_theirs_scores_as_nltk_scores_it():
    pairs = [[("the", "D"), ("fox", "N"), ("runs", "N"), ("a", "D")]]
    gold = tw.Corpus.from_lists([[word for word, _ in pairs[0]]], pos=[[tag for _, tag in pairs[0]]])
    theirs = nltk.UnigramTagger(TRAIN)  # which gives None for the fox
    assert tw.score(gold, tag_with(theirs, gold)).accuracy == theirs.accuracy(pairs) == 0.5
