"""Other taggers, set up as their users would, each as a function from training data to a tagging function."""

import random
import tempfile
from itertools import groupby
from pathlib import Path

import pycrfsuite


def shape(word):
    classes = ("X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word)
    return "".join(symbol for symbol, _ in groupby(classes))


def crfsuite_features(words):
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", "<s>", *map(shape, words), "</s>", "</s>"]
    rows = []
    for at, word in enumerate(words, 2):
        own = lower[at]
        row = ["bias", f"form={word}", f"word={own}", f"shape={shapes[at]}"]
        row += [f"prefix{size}={own[:size]}" for size in (1, 2, 3)]
        row += [f"suffix{size}={own[-size:]}" for size in (1, 2, 3, 4)]
        row += [f"word{offset}={lower[at + offset]}" for offset in (-2, -1, 1, 2)]
        for side in (-1, 1):
            other = lower[at + side]
            row += [f"suffix@{side}={other[-3:]}", f"shape{side}={shapes[at + side]}"]
            row.append(f"pair{side}={other}|{own}")
        rows.append(row)
    return rows


def train_crfsuite(sentences, labels, path):
    trainer = pycrfsuite.Trainer("lbfgs", {"c1": 0.05, "c2": 0.02, "max_iterations": 100}, verbose=False)
    for words, tags in zip(sentences, labels, strict=True):
        trainer.append(crfsuite_features(words), tags)
    trainer.train(str(path))


def crfsuite_tagger(path):
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def crfsuite(sentences, labels):
    with tempfile.TemporaryDirectory() as folder:
        train_crfsuite(sentences, labels, path := Path(folder, "peer.crfsuite"))
        tagger = crfsuite_tagger(path)
    return lambda batch: [tagger.tag(crfsuite_features(words)) for words in batch]


def rustling(sentences, labels):
    from rustling.perceptron_pos_tagger import AveragedPerceptron

    tagger = AveragedPerceptron(random_seed=0)
    tagger.fit(sentences, labels)
    return tagger.predict


def nltk(sentences, labels):
    from nltk.tag import PerceptronTagger

    random.seed(0)
    tagger = PerceptronTagger(load=False)
    tagger.train([list(zip(*pair, strict=True)) for pair in zip(sentences, labels, strict=True)])
    return lambda batch: [[tag for _, tag in pairs] for pairs in tagger.tag_sents(batch)]
