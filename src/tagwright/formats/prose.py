"""Files of running text, and of text that is split into tokens already."""

from dataclasses import replace

import polars as pl

from tagwright.corpus import Corpus
from tagwright.formats.offsets import Passages
from tagwright.formats.source import Content, Options, joined, no_words, refuse_characters, stated
from tagwright.formats.text import split_lines, split_text


def read(content: Content, options: Options) -> Corpus:
    if options.format == "tokens":
        corpus, description = split_lines(content.text, path=content.name), "a sentence of tokens per line"
    else:
        corpus, description = (
            split_text(content.text, language=options.language, path=content.name),
            "raw text",
        )
    if not len(corpus):
        raise no_words(content.name)
    return replace(corpus, notes=stated(content.name, description))


def write(corpus: Corpus, format: str) -> bytes:
    if format == "text":
        return joined(Passages.of(corpus, whole_documents=True).texts.str.strip_chars_end() + "\n\n")[:-1]
    refuse_characters(corpus, ["word"], " \t\r\n", "a line of tokens")
    lines = corpus.tokens.group_by("sentence", maintain_order=True).agg(pl.col("word").str.join(" "))
    return joined(lines["word"] + "\n")
