import random
import re

import pytest

import tagwright as tw
from tagwright.taggers.patterns import read_patterns


def found(tagger, text):
    """Each span as it stands in the text, with its type if it has one."""
    corpus = tagger.tag(text)
    starts, ends = corpus.tokens["start"], corpus.tokens["end"]
    spans = [(text[starts[start] : ends[end - 1]], label) for start, end, label in corpus.table("ner").rows()]
    return [f"{words}/{label}" if label else words for words, label in spans]


def listed(text, name="names.txt"):
    return read_patterns(text.encode(), name)


@pytest.fixture(scope="module")
def dates():
    return tw.load("dates")


@pytest.mark.parametrize(
    "date",
    [
        *("217 BCE", "211–52 BCE", "53/52–27 BCE", "AD 14", "A.D. 410", "c. 500 BC", "27 BC–AD 14"),
        *("the third century B.C.", "the late twenty-first century", "the 5th and 4th centuries BCE"),
        *("4 July 1776", "Monday, March 3rd, 2020", "the 15th of March 44 BC", "Jan. 5", "June 2020"),
        *("2020-03-04", "2020-03-04T10:00:00Z", "12/31/1999", "31.12.1999", "the 1990s", "1914-18", "Friday"),
    ],
)
def test_dates(dates, date):
    assert found(dates, f"We know ({date}) well.") == [f"{date}/DATE"]


@pytest.mark.parametrize(
    "text",
    [
        *("See p. 1999.", "See pp. 1803–1810, 1900–5.", "On page 45.", "Lines 233–260", "It cost $2000."),
        *(
            "They may march with 2000 men.",
            "May I?",
            "At 1600 Pennsylvania Avenue",
            "Call 555-1984.",
            "The ad 5",
        ),
        "It is one in 100.",
    ],
)
def test_not_dates(dates, text):
    assert found(dates, text) == []


def test_dates_in_tokens_that_others_split(dates):
    words = [["Republic", "45", "(", "211–52", "BCE", ")", "."], ["in", "44", "B", ".", "C", "."], ["1", "."]]
    assert [" ".join(tags).replace("-DATE", "") for tags in dates.tag(words)] == [
        "O O O B I O O",
        "O B I I I I",
        "O O",
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Caesar crossed the Rubicon. The army followed.", ["Caesar", "Rubicon"]),
        ("Yesterday Julius Caesar left. Soldiers ran.", ["Julius Caesar"]),
        ('Then I said: "When does Dr. Lee come to New York?"', ["Dr. Lee", "New York"]),
        ("[ 1 ] Interim C. Caesar ad eos venit. Caesar cum XII venit. Hi sunt.", ["C. Caesar", "Caesar"]),
        ("Вчера Иван Петров поехал в Москву. Иван спал.", ["Иван Петров", "Москву", "Иван"]),
        ("Ήρθε στην Αθήνα.", ["Αθήνα"]),
        ("Wczoraj pojechałem do Krakowa pociągiem.", ["Krakowa"]),
        ("我爱北京", []),
    ],
)
def test_capitals(text, names):
    assert found(tw.load("capitals"), text) == names


def test_names_and_expressions():
    tagger = listed(
        "# places\nNew York\tLOC\nNew York Times\tORG\nIran\tLOC\nSt. Louis\tLOC\nO'Neil\tPER\n"
        "aspirin\tDRUG\n北京大学\tORG\nRome\n/[A-Z]+-\\d{1,3}/\tID\n/cat|cats/i\tPET\n"
    )
    text = "The New\nYork Times says I ran to St. Louis, IRAN and Romeo's Rome. "
    text += "Aspirin AB-12, O’Neil's CATS 在北京大学"
    assert found(tagger, text) == [
        *("New\nYork Times/ORG", "St. Louis/LOC", "IRAN/LOC", "Rome", "Aspirin/DRUG", "AB-12/ID"),
        *("O’Neil/PER", "CATS/PET", "北京大学/ORG"),
    ]
    assert tagger.tag([["New"], ["York"], []]) == [["O"], ["O"], []]


@pytest.mark.parametrize("seed", range(5))
def test_names_agree_with_brute_force(seed):
    generator, vocabulary = random.Random(seed), ["Aa", "Ab", "A", "B", "Ba"]
    names = {tuple(generator.choices(vocabulary, k=generator.randint(1, 4))) for _ in range(12)}
    sentences = [generator.choices(vocabulary, k=generator.randint(0, 12)) for _ in range(40)]
    expected = []
    for words in sentences:
        tags = []
        while len(tags) < len(words):
            size = max(
                (len(name) for name in names if tuple(words[len(tags) :][: len(name)]) == name), default=0
            )
            tags += ["B", *["I"] * (size - 1)] if size else ["O"]
        expected.append(tags)
    assert listed("\n".join(map(" ".join, names))).tag(sentences) == expected


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffAda Lee\tPER\r\n\r\n/x{1,2}/\tX\r\n",
        "Ada Lee,PER\n/x{1,2}/,X",
        'My names\n\nLabel;Name;Note\nPER;"Ada Lee";a, b\n;;\nX;/x{1,2}/;',
        " Ada Lee \t\t PER\n/x{1,2}/\tX\t",
        "Ada Lee    PER\n/x{1,2}/   X",
    ],
)
def test_lists_as_people_save_them(text):
    assert found(listed(text), "Ada Lee has xx") == ["Ada Lee/PER", "xx/X"]


def test_a_type_has_one_spelling():
    assert listed("Ada\tper\nBob\tPER\nCy\tPER\nRome\tnamed place").labels == ["PER", "named_place"]


def test_a_comma_in_a_name_is_not_a_separator():
    assert found(listed("Washington, D.C.\nRome\n"), "In Washington, D.C. now") == ["Washington, D.C."]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Rome\tLOC\n/a(/\tX", "f:2: '/a(/' is not a regular expression that can be run: unclosed group"),
        (b"/a)(b/", "f:1: '/a)(b/' is not a regular expression"),
        (b"/(?=a)/", "look-around"),
        (b"Rome\tLOC\nRome\tPER", "f:2: 'Rome' has the type 'PER' here and 'LOC' on line 1"),
        (b"\x80\x04\x95", "f:1: this is neither a tagwright model nor a list of names"),
        (b"Rome\ncaf\xe9", "f:2: this is neither a tagwright model nor a list of names: it is not UTF-8"),
        (b"# text\n1\tRome\tRome\tPROPN", "f:2: this is neither"),
        (b"in\tO\nRome\tB-LOC", "f:1: this is neither"),
        (b"\n\n", "no entries"),
        (b"This is not a model.", "f:1: this is neither"),
    ],
)
def test_bad_lists(data, message):
    with pytest.raises(tw.TagwrightError, match=re.escape(message)):
        read_patterns(data, "f")


def test_an_expression_that_would_backtrack_finishes():
    assert listed("/(a+)+b/").tag([["a" * 5000]]) == [["O"]]


@pytest.mark.parametrize("name", ["capitals", "dates", "list"])
def test_saving_and_explaining(name, tmp_path):
    tagger = listed("Rome\tLOC\n/\\d+/\tN") if name == "list" else tw.load(name)
    tagger.save(tmp_path / "model")
    loaded, text = tw.load(tmp_path / "model"), "We saw Rome in 1999."
    assert found(loaded, text) == found(tagger, text) != []
    explanation = loaded.explain(text)
    inside = explanation.decisions.filter(explanation.decisions["label"] != "O")
    assert set(inside["evidence"]) <= set(loaded.rules()["evidence"])
    assert explanation.reasons["label"].to_list() == explanation.decisions["label"].to_list()
    assert loaded.explain("").decisions.is_empty()
