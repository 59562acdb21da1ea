"""tagwright's models as a spaCy component, and spaCy's output as something to score.

spaCy imports this module whenever it makes a pipeline, so the rest of tagwright is imported only on use.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Span, Token
from spacy.util import filter_spans, minibatch

if TYPE_CHECKING:
    from tagwright.corpus import Corpus
    from tagwright.taggers import Tagger

_MODEL_FILE = "tagwright.model"


@Language.factory("tagwright", default_config={"model": "en-upos"})  # type: ignore[untyped-decorator]
def make_component(nlp: Language, name: str, model: str) -> "Component":
    """`model` is a model file or a built-in name."""
    return Component(model)


class Component:
    """Sets `pos` if the model's tags are the universal ones, else `tag`; or `ents`; or `token._.sense`."""

    def __init__(self, source: str) -> None:
        self.source = source
        if not Token.has_extension("sense"):
            Token.set_extension("sense", default=None)

    @cached_property
    def tagger(self) -> "Tagger":
        """Loaded on first use: a saved pipeline brings its own copy, and `source` may be gone by then."""
        from tagwright.taggers import load

        return load(self.source)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        from tagwright.corpus import Corpus

        for batch in minibatch(docs, batch_size):
            sentences = [sentence for doc in batch for sentence in _sentences(doc)]
            tokens = [token for sentence in sentences for token in sentence]
            if tokens:
                self._annotate(tokens, self.tagger.tag(Corpus.from_lists(_words(sentences))))
            yield from batch

    def _annotate(self, tokens: list[Token], tagged: "Corpus") -> None:
        model = self.tagger
        if model.kind == "spans":
            found: dict[Doc, list[Span]] = {}
            for start, end, label in tagged.table(model.layer).select("start", "end", "label").iter_rows():
                first, last = tokens[start], tokens[end - 1]
                # Entities that an earlier component set are kept, as spaCy's own recogniser keeps them.
                if not any(token.ent_type for token in first.doc[first.i : last.i + 1]):
                    span = Span(first.doc, first.i, last.i + 1, label or "ENTITY")
                    found.setdefault(first.doc, []).append(span)
            for doc, spans in found.items():
                doc.set_ents([*doc.ents, *filter_spans(spans)])
            return
        attribute = "pos_" if set(model.labels) <= UNIVERSAL_TAGS.keys() else "tag_"
        for token, label in zip(tokens, tagged.tokens[model.layer], strict=True):
            if model.kind == "tags":
                setattr(token, attribute, label)
            elif label is not None:
                token._.sense = label

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        self.tagger.save(Path(path, _MODEL_FILE))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        from tagwright.taggers import load

        self.tagger = load(Path(path, _MODEL_FILE))
        return self


def to_corpus(docs: Iterable[Doc]) -> "Corpus":
    """spaCy's tokens and sentences, with whichever of the layers `upos`, `xpos` and `ner` it has set."""
    return _as_corpus([sentence for doc in docs for sentence in _sentences(doc)])


def tag_with(nlp: Language, corpus: "Corpus") -> "Corpus":
    """A pipeline's labels for the corpus's own words and sentences, ready for `score`."""
    # spaCy refuses an empty word.
    docs = (Doc(nlp.vocab, [word or " " for word in words]) for words in corpus.to_lists())
    theirs = _as_corpus([list(doc) for doc in nlp.pipe(docs)])
    if len(theirs) != len(corpus):
        return theirs  # it has merged or split tokens, which `score` aligns by their characters
    tokens = corpus.tokens.drop(*corpus.layers).hstack(theirs.tokens.select(*theirs.layers))
    return replace(theirs, tokens=tokens, documents=corpus.documents)


def _sentences(doc: Doc) -> list[list[Token]]:
    """Without the tokens of white space, which no model has seen."""
    parts = doc.sents if doc.has_annotation("SENT_START") else [doc[:]]
    return [tokens for part in parts if (tokens := [token for token in part if not token.is_space])]


def _words(sentences: Sequence[Sequence[Token]]) -> list[list[str]]:
    return [[token.text for token in sentence] for sentence in sentences]


def _as_corpus(sentences: Sequence[Sequence[Token]]) -> "Corpus":
    from tagwright.corpus import Corpus

    def entity_tag(token: Token) -> str:
        return f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O"

    tokens = [token for sentence in sentences for token in sentence]
    layers: dict[str, list[list[str | None]]] = {}
    if any(token.pos for token in tokens):
        layers["upos"] = [[token.pos_ or None for token in sentence] for sentence in sentences]
    if any(token.tag for token in tokens):
        layers["xpos"] = [[token.tag_ or None for token in sentence] for sentence in sentences]
    if any(token.ent_iob for token in tokens):
        layers["ner"] = [list(map(entity_tag, sentence)) for sentence in sentences]
    return Corpus.from_lists(_words(sentences), **layers)
