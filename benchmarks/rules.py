"""Rule lists beside NLTK, and sense models beside scikit-learn.

python benchmarks/rules.py [speed] [accuracy] [--quick] [--encoder]
"""

import sys
from collections import Counter, defaultdict
from functools import partial

import nltk
import numpy as np
from harness import data_folder, heading, row, seconds
from sklearn.feature_extraction import DictVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import tagwright as tw

WORDS = ("hard", "interest", "line", "serve")
METHODS = ("baseline", "decision-list", "crf")


class ContextTagger(nltk.ContextTagger):
    """NLTK's tagger on a context of `tags` previous tags and the word's last `letters` (None for all)."""

    def __init__(self, sentences, tags, letters, backoff):
        super().__init__(None, backoff)
        self.tags, self.letters = tags, letters
        self._train(sentences)

    def context(self, tokens, index, history):
        word = tokens[index]
        ending = word if self.letters is None else word[-self.letters :] if self.letters else ""
        return tuple(history[max(index - self.tags, 0) : index]), ending


def nltk_default(sentences):
    return nltk.DefaultTagger(Counter(tag for pairs in sentences for _, tag in pairs).most_common(1)[0][0])


def nltk_baseline(sentences):
    return nltk.UnigramTagger(sentences, backoff=nltk_default(sentences))


def nltk_backoff(sentences):
    tagger = nltk_default(sentences)
    for tags, letters in [(1, 0), (2, 0), (0, 2), (0, 3), (1, 3), (2, 3), (0, None), (1, None), (2, None)]:
        tagger = ContextTagger(sentences, tags, letters, tagger)
    counts = defaultdict(Counter)
    for pairs in sentences:
        for word, tag in pairs:
            counts[word][tag] += 1
    sure = {
        w: max(c, key=c.get)
        for w, c in counts.items()
        if c.total() >= 5 and max(c.values()) >= 0.98 * c.total()
    }
    return nltk.UnigramTagger(model=sure, backoff=tagger)


def time_rule_lists(quick):
    training = tw.read(data_folder() / "pos/en_ewt/train.conllu.gz")
    text = tw.read(data_folder() / "pos/en_gum_open/train.conllu.gz")
    if quick:
        training, text = training.take(np.arange(200)), text.take(np.arange(200))
    pairs = [
        list(zip(*both, strict=True))
        for both in zip(training.to_lists(), training.to_lists("upos"), strict=True)
    ]
    sentences = text.to_lists()
    heading(f"Rule lists: {len(training):,} tokens to train, {len(text):,} to tag")
    for method, peer in (("baseline", nltk_baseline), ("backoff", nltk_backoff)):
        train = partial(tw.train, training, layer="upos", method=method)
        row(f"{method}, train", seconds(train), "NLTK", seconds(partial(peer, pairs), 2), 10)
        model, theirs = train(), seconds(partial(peer(pairs).tag_sents, sentences), 2)
        row(f"{method}, tag lists", seconds(partial(model.tag, sentences)), "NLTK", theirs, 10)
        row(f"{method}, tag a corpus", seconds(partial(model.tag, text)), "NLTK", theirs, 10)
        time_evidence(method, model, text)


def time_evidence(name, model, text):
    ours, plain = seconds(partial(model.tag, text, evidence=True)), seconds(partial(model.tag, text))
    row(f"{name}, tag with evidence", ours, "itself, without", plain, 0.25)


def split(word):
    """Every fifth instance is for testing."""
    corpus = tw.read(data_folder() / f"wsd/senseval/{word}.pos.gz")
    fifth = np.arange(corpus.sentence_count) % 5 == 4
    return corpus.take(np.flatnonzero(~fifth)), corpus.take(np.flatnonzero(fifth))


def as_instances(corpus):
    table = corpus.table("sense")
    places = (table["start"] - corpus.bounds[:-1]).to_list()
    return list(zip(corpus.to_lists(), corpus.to_lists("pos"), places, strict=True)), table["label"].to_list()


def svm_features(words, tags, place):
    """The usual features: the context's words, and nearby words, word pairs and tags by position."""
    features = {f"bag={word.lower()}": 1 for word in words}
    near = {offset: place + offset for offset in range(-3, 4) if 0 <= place + offset < len(words)}
    for offset, index in near.items():
        features[f"w{offset}={words[index].lower()}"] = features[f"p{offset}={tags[index]}"] = 1
    for left, right in ((-2, -1), (-1, 1), (1, 2)):
        if left in near and right in near:
            features[f"w{left}{right}={words[near[left]].lower()} {words[near[right]].lower()}"] = 1
    return features


def narrow_indices(matrix):
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def train_svm(instances, senses):
    # LinearSVC refuses the 64-bit indices that DictVectorizer gives.
    pipeline = make_pipeline(DictVectorizer(), FunctionTransformer(narrow_indices), LinearSVC())
    return pipeline.fit([svm_features(*instance) for instance in instances], senses)


def apply_svm(pipeline, instances):
    return pipeline.predict([svm_features(*instance) for instance in instances])


def time_senses(quick):
    splits = [split(word) for word in (["interest"] if quick else WORDS)]
    training, test = (tw.Corpus.concat(parts) for parts in zip(*splits, strict=True))
    examples = [[as_instances(part) for part in parts] for parts in splits]
    svms = [(train_svm(*own), instances) for own, (instances, _) in examples]
    their_training = seconds(lambda: [train_svm(*own) for own, _ in examples], 2)
    their_tagging = seconds(lambda: [apply_svm(*job) for job in svms])
    heading(f"Senses: {training.sentence_count:,} instances to train, {test.sentence_count:,} to tag")
    for method in METHODS[1:]:
        train = partial(tw.train, training, method=method)
        model = train()
        row(f"{method}, train", seconds(train), "LinearSVC", their_training, 3)
        row(f"{method}, tag", seconds(partial(model.tag, test)), "LinearSVC", their_tagging, 3)
        time_evidence(method, model, test)


def sense_accuracy():
    splits = {word: split(word) for word in WORDS}
    for word in ("bass", "sake"):
        splits[word] = [tw.read(data_folder() / f"wsd/bass_sake/{word}.{part}") for part in ("trn", "tst")]
    print(f"\n| Method | {' | '.join(WORDS)} | Mean | bass | sake | The drink | Calibration error |")
    print("| --- |" + " ---: |" * 9)
    for method in METHODS:
        right, confidence = {}, {}
        for word, (training, test) in splits.items():
            tagged = tw.train(training, method=method).tag(test, evidence=True)
            right[word] = (tagged.tokens["sense"] == test.tokens["sense"]).drop_nulls().to_numpy()
            confidence[word] = tagged.layers["sense"].evidence["confidence"].drop_nulls().to_numpy()
        four = [100 * right[word].mean() for word in WORDS]
        figures = [*four, np.mean(four), 100 * right["bass"].mean(), 100 * right["sake"].mean()]
        drink = right["sake"][splits["sake"][1].table("sense")["label"] == "*sake"]
        hits, chances = (np.concatenate([table[word] for word in WORDS]) for table in (right, confidence))
        error = np.abs(np.bincount((chances * 10).astype(int), chances - hits)).sum() / len(hits)
        cells = " | ".join(f"{figure:.1f}" for figure in figures)
        print(f"| `{method}` | {cells} | {drink.sum()} of {len(drink)} | {error:.3f} |")
    four = []
    for word in WORDS:
        training, (instances, senses) = map(as_instances, splits[word])
        four.append(100 * np.mean(apply_svm(train_svm(*training), instances) == senses))
    print(f"| LinearSVC | {' | '.join(f'{figure:.1f}' for figure in [*four, np.mean(four)])} | | | | |")


def encoder_accuracy():
    four = []
    for word in WORDS:
        training, test = split(word)
        four.append(
            100 * tw.score(test, tw.train(training, encoder="FacebookAI/roberta-base").tag(test)).accuracy
        )
    print(f"| With an encoder | {' | '.join(f'{figure:.1f}' for figure in [*four, np.mean(four)])} | | | | |")


def tag_accuracy():
    jobs = {"EWT UPOS": "pos/en_ewt/{}.conllu.gz", "Latin UPOS": "pos/la_perseus/{}.conllu.gz"}
    jobs["EWT entity F1"] = "ner/en_ewt/{}.iob2.gz"
    methods = ("baseline", "backoff", "decision-list")
    print(f"\n| Test split | {' | '.join(f'`{method}`' for method in methods)} |\n| --- |" + " ---: |" * 3)
    for job, path in jobs.items():
        training, test = (tw.read(data_folder() / path.format(part)) for part in ("train", "test"))
        results = (
            tw.score(test, tw.train(training, method=method).tag(test)).to_dict() for method in methods
        )
        figures = (f"{100 * result['systems'][0]['micro']['f1']:.1f}" for result in results)
        print(f"| {job} | {' | '.join(figures)} |")


def main():
    parts = {"speed", "accuracy"} & set(sys.argv) or {"speed", "accuracy"}
    if "speed" in parts:
        time_rule_lists("--quick" in sys.argv)
        time_senses("--quick" in sys.argv)
    if "accuracy" in parts:
        tag_accuracy()
        sense_accuracy()
        if "--encoder" in sys.argv:
            encoder_accuracy()


if __name__ == "__main__":
    main()
