"""Senseval lexical-sample XML. An instance's whole context is read as one sentence."""

from dataclasses import replace
from html import escape
from itertools import groupby

import polars as pl

from tagwright.corpus import Corpus, document_table
from tagwright.errors import TagwrightError, quote
from tagwright.files import FilePath
from tagwright.formats.senses import keys, markup
from tagwright.formats.senses.instances import (
    Instance,
    SenseSource,
    assemble,
    instances,
    source_of,
    split_passages,
    with_sound_ids,
)

_TAG = pl.col("tag")


def read(text: str, name: str, key: FilePath | None, language: str | None) -> Corpus:
    pieces = markup.cut(text).with_columns(
        sentence=(_TAG == "instance").cum_sum().cast(pl.Int64) - 1,
        document=(_TAG == "lexelt").cum_sum().cast(pl.Int64),
        in_context=markup.inside("context", "instance", "/instance"),
        head=pl.when(markup.inside("head", "/context", "instance")).then((_TAG == "head").cum_sum()),
    )
    openings = pieces.filter(_TAG == "instance")
    if openings.is_empty():
        raise TagwrightError("there is no <instance> here, so this is not Senseval XML.", name)
    if pieces["in_context"][-1]:
        raise TagwrightError("the file is cut short within this instance.", name, openings["line"][-1])
    tokens = _tokens(pieces, language)
    cases, notes = _cases(pieces, openings, tokens, name)
    answers = pieces.filter(_TAG == "answer", pl.col("sentence") >= 0)
    if key is None and answers.is_empty() and not cases["instance"].has_nulls():
        key = keys.key_beside(name)
    if key is None:
        labels = answers.select("sentence", label=markup.attribute(answers["markup"], "senseid")).drop_nulls()
        table = cases.join(
            labels.unique(maintain_order=True), "sentence", how="left", maintain_order="left_right"
        )
    else:
        table, key_notes = keys.answered_from(key, cases, name)
        notes += key_notes
    layers = markup.attribute_layers(tokens["markup"])
    documents = document_table(cases.unique("document", keep="first", maintain_order=True)["target"], name)
    tokens = tokens.select(pl.col("document").rle_id(), "sentence", "word", "line", *layers)
    places = cases.select("piece", "start")
    kept = pieces.select("markup", "text", "tag", "sentence")
    source = SenseSource("senseval", kept, places, tokens.drop("document", "sentence", "line"))
    return replace(assemble(tokens, documents, table, source), notes=tuple(notes))


def _tokens(pieces: pl.DataFrame, language: str | None) -> pl.DataFrame:
    """The words of the contexts. `markup` is a word's own `<wf>` tag, or the `<p="NN"/>` that follows it."""
    passages = pieces.filter("in_context", pl.col("sentence") >= 0)
    is_word = _TAG == "wf"
    trailing = pl.col("markup").str.starts_with("<p=")
    later = (
        pl.when(trailing).then(pl.col("markup").str.replace("<p=", "<wf pos=", literal=True)).backward_fill()
    )
    passages = passages.select(
        "document",
        "sentence",
        "head",
        line=pl.col("line") + pl.col("text").str.starts_with("\n") + pl.col("text").str.starts_with("\r\n"),
        word=markup.plain(passages["text"]),
        whole=is_word | (_TAG == "head") | trailing.any(),
        markup=pl.when(is_word).then("markup").otherwise(later.shift(-1)),
    )
    if pieces["markup"].str.starts_with("<![CDATA[").any():
        passages = passages.with_columns(pl.col("word").str.replace("]]>", "", literal=True))
    return split_passages(passages, language)


def _cases(
    pieces: pl.DataFrame, openings: pl.DataFrame, tokens: pl.DataFrame, name: str
) -> tuple[pl.DataFrame, list[str]]:
    """A row per instance, with its target's name and place; and notes on what was assumed."""
    heads = (
        tokens.with_row_index("start")
        .drop_nulls("head")
        .group_by("sentence", "head", maintain_order=True)
        .agg(pl.first("start", "word"), end=pl.last("start") + 1)
    )
    lexelts = pieces.filter(_TAG == "lexelt")
    items = lexelts.select("document", target=markup.attribute(lexelts["markup"], "item"))
    cases = (
        openings.select(
            "piece", "document", "sentence", "line", instance=markup.attribute(openings["markup"], "id")
        )
        .join(items, "document", how="left", maintain_order="left")
        .join(heads.unique("sentence", keep="first"), "sentence", how="left", maintain_order="left")
        .with_columns(pl.col("target").fill_null(pl.col("word").str.to_lowercase()))
    )
    if len(headless := cases.filter(pl.col("start").is_null())):
        message = (
            f"the instance {quote(headless['instance'][0] or '')} has no target word. "
            "Put one between <head> and </head>, within its <context>."
        )
        raise TagwrightError(message, name, headless["line"][0])
    notes = []
    if len(later := heads.filter(~pl.col("sentence").is_first_distinct())):
        line = cases["line"][later["sentence"][0]]
        count = later["sentence"].n_unique()
        notes.append(
            f"{name}:{line}: {count:,} instances have several <head> words; each one's first is its target."
        )
    cases, id_notes = with_sound_ids(cases, name)
    return cases, notes + id_notes


def write(corpus: Corpus, layer: str) -> str:
    cases = list(instances(corpus, layer))
    if source := source_of(corpus, "senseval", layer):
        return _with_new_answers(source, cases)
    words = (
        corpus.tokens.select(
            "<wf" + markup.word_attributes(corpus) + ">" + markup.escaped(pl.col("word")) + "</wf>"
        )
        .to_series()
        .to_list()
    )
    sentences, bounds = corpus.tokens["sentence"].to_numpy(), corpus.bounds
    rows = ["<corpus>"]
    for target, group in groupby(cases, lambda case: case.target):
        rows.append("<lexelt>" if target is None else f'<lexelt item="{escape(target)}">')
        for case in group:
            first, last = bounds[sentences[case.start] :][:2]
            head = f"<head>{' '.join(words[case.start : case.end])}</head>"
            context = " ".join([*words[first : case.start], head, *words[case.end : last]])
            rows.append("<instance>" if case.id is None else f'<instance id="{escape(case.id)}">')
            rows.extend(keys.answer_element(case.id, sense) for sense in case.senses)
            rows.extend(["<context>", context, "</context>", "</instance>"])
        rows.append("</lexelt>")
    return "\n".join([*rows, "</corpus>", ""])


def _with_new_answers(source: SenseSource, cases: list[Instance]) -> str:
    openings = source.pieces[source.openings["piece"]]
    elements = [
        tag + "".join(f"{gap}{keys.answer_element(case.id, sense)}" for sense in case.senses)
        for tag, gap, case in zip(openings["markup"], openings["text"], cases, strict=True)
    ]
    pieces = source.pieces.with_columns(source.pieces["markup"].scatter(source.openings["piece"], elements))
    return markup.join(pieces.filter(~_TAG.is_in(["answer", "/answer"])))
