"""Each command's job as users glue it together today, from conllu, CRFsuite, scikit-learn and plain Python.

python benchmarks/glue.py JOB GOLD TAGGED MODEL OUTPUT

It prints the seconds that the job took once the files were read.
"""

import sys
import time
from collections import Counter
from importlib import import_module
from itertools import chain
from pathlib import Path

import conllu
from peers import crfsuite_features, crfsuite_tagger, train_crfsuite

FOLDS = 5


def column(sentences, field):
    return [[token[field] for token in sentence if isinstance(token["id"], int)] for sentence in sentences]


def flat_tags(sentences):
    return list(chain.from_iterable(column(sentences, "upos")))


def with_confidence(tagger, sentences):
    for words in column(sentences, "form"):
        tags = tagger.tag(crfsuite_features(words))
        yield [(tagger.marginal(tag, place), tag) for place, tag in enumerate(tags)]


def train(gold, model, **_):
    train_crfsuite(column(gold, "form"), column(gold, "upos"), model)


def tag(gold, model, **_):
    tagger = crfsuite_tagger(model)
    for sentence, words in zip(gold, column(gold, "form"), strict=True):
        tokens = (token for token in sentence if isinstance(token["id"], int))
        for token, label in zip(tokens, tagger.tag(crfsuite_features(words)), strict=True):
            token["upos"] = label


def score(gold, tagged, metrics, **_):
    return metrics.classification_report(flat_tags(gold), flat_tags(tagged), zero_division=0)


def compare(gold, tagged, metrics, **_):
    return metrics.cohen_kappa_score(flat_tags(gold), flat_tags(tagged))


def audit(gold, output, **_):
    """Held-out tags that differ from gold's, surest first. Their share is cross-validation's error rate."""
    disputes = []
    for fold in range(FOLDS):
        held_out = gold[fold::FOLDS]
        train([sentence for number, sentence in enumerate(gold) if number % FOLDS != fold], output)
        guesses = chain.from_iterable(with_confidence(crfsuite_tagger(output), held_out))
        disputes += [
            guess for guess, right in zip(guesses, flat_tags(held_out), strict=True) if guess[1] != right
        ]
    return sorted(disputes, reverse=True)


def review(gold, model, **_):
    return sorted(chain.from_iterable(with_confidence(crfsuite_tagger(model), gold)))


def count(gold, **_):
    words = chain.from_iterable(column(gold, "form"))
    return Counter(zip(map(str.lower, words), flat_tags(gold), strict=True)).most_common()


def convert(gold, output, **_):
    fields = zip(*(column(gold, name) for name in ("form", "lemma", "upos", "xpos", "deprel")), strict=True)
    rows = ("".join("\t".join(map(str, row)) + "\n" for row in zip(*cells, strict=True)) for cells in fields)
    Path(output).write_text("\n".join(rows), encoding="utf-8")


JOBS = {job.__name__: job for job in (train, tag, score, compare, audit, review, count, convert)}


def main(job, gold, tagged, model, output):
    judges = job in ("score", "compare")
    files = {"gold": gold, "tagged": tagged} if judges else {"gold": gold}
    data = {role: conllu.parse(Path(path).read_text(encoding="utf-8")) for role, path in files.items()}
    metrics = import_module("sklearn.metrics") if judges else None
    start = time.perf_counter()
    JOBS[job](**data, model=model, output=output, metrics=metrics)
    print(time.perf_counter() - start)
    if job == "tag":
        Path(output).write_text("".join(sentence.serialize() for sentence in data["gold"]), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
