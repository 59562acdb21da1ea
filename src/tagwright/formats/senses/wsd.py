"""The XML of the WSD evaluation framework, whose answers are in a separate key.

So that one tagged file can be scored, answers are written into it too, as each instance's `sense` attribute.
"""

from dataclasses import replace
from html import escape

import polars as pl

from tagwright.arrays import scattered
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
    with_sound_ids,
)

_TAG = pl.col("tag")
_SENSE_ATTRIBUTE = r"""\ssense\s*=\s*(?:"[^"]*"|'[^']*')"""


def read(text: str, name: str, key: FilePath | None) -> Corpus:
    pieces = markup.cut(text)
    words = pieces.with_columns(
        document=(_TAG == "text").cum_sum(), sentence=_TAG.is_in(["text", "sentence"]).cum_sum()
    ).filter(_TAG.is_in(["wf", "instance"]))
    if words.is_empty():
        raise TagwrightError(
            "there is no <wf> or <instance> here, so this is not the WSD framework's XML.", name
        )
    if pieces.select(markup.inside("sentence").last()).item():
        raise TagwrightError("the file is cut short within a sentence.", name, pieces["line"][-1])
    layers = markup.attribute_layers(words["markup"])
    tokens = words.select(
        pl.col("document", "sentence").rle_id(),
        markup.plain(words["text"].str.strip_chars()).alias("word"),
        "line",
        *layers,
    )
    marked = words.with_row_index("start").with_columns(tokens["word"]).filter(_TAG == "instance")
    cases, notes = with_sound_ids(_cases(marked), name)
    if key is None and not marked["markup"].str.contains(_SENSE_ATTRIBUTE).any():
        key = keys.key_beside(name)
    if key is None:
        senses = markup.attribute(marked["markup"], "sense").str.extract_all(r"\S+")
        table = cases.with_columns(label=senses).explode("label")
    else:
        table, key_notes = keys.answered_from(key, cases, name)
        notes += key_notes
    names = pl.Series([None], dtype=pl.String).append(
        markup.attribute(pieces.filter(_TAG == "text")["markup"], "id")
    )
    documents = document_table(names.gather(words["document"].unique(maintain_order=True)), name)
    source = SenseSource(
        "wsd", pieces, cases.select("piece", "start"), tokens.drop("document", "sentence", "line")
    )
    return replace(assemble(tokens, documents, table, source), notes=tuple(notes))


def _cases(marked: pl.DataFrame) -> pl.DataFrame:
    """A row per instance. Its target is named by its lemma and word class, as in `bank.NOUN`."""
    lemma, word_class, instance = (
        markup.attribute(marked["markup"], name) for name in ("lemma", "pos", "id")
    )
    target = pl.concat_str(
        pl.coalesce(lemma, pl.col("word").str.to_lowercase()), word_class, separator=".", ignore_nulls=True
    )
    return marked.select("piece", "line", "start", end=pl.col("start") + 1, target=target, instance=instance)


def write(corpus: Corpus, layer: str) -> str:
    cases = list(instances(corpus, layer))
    if source := source_of(corpus, "wsd", layer):
        tags = source.pieces["markup"]
        bare = tags.gather(source.openings["piece"]).str.replace(_SENSE_ATTRIBUTE, "").str.strip_suffix(">")
        answered = [f"{tag}{_senses(case)}>" for tag, case in zip(bare, cases, strict=True)]
        return markup.join(source.pieces.with_columns(tags.scatter(source.openings["piece"], answered)))
    attributes = [("" if case.id is None else f' id="{escape(case.id)}"') + _senses(case) for case in cases]
    starts = pl.Series([case.start for case in cases], dtype=pl.Int64)
    marks = scattered(pl.Series(attributes, dtype=pl.String), starts, len(corpus))
    tag = pl.when(pl.lit(marks).is_null()).then(pl.lit("wf")).otherwise(pl.lit("instance"))
    opening = "<" + tag + pl.lit(marks).fill_null("") + markup.word_attributes(corpus) + ">"
    rows = corpus.tokens.select(
        "document", "sentence", row=opening + markup.escaped(pl.col("word")) + "</" + tag + ">\n"
    )
    for element, within in (("sentence", ["document", "sentence"]), ("text", ["document"])):
        rows = rows.group_by(within, maintain_order=True).agg(
            row=f"<{element}>\n" + pl.col("row").str.join("") + f"</{element}>\n"
        )
    return f"<corpus>\n{''.join(rows['row'])}</corpus>\n"


def _senses(case: Instance) -> str:
    for sense in case.senses:
        if len(sense.split()) > 1:
            raise TagwrightError(
                f"the format wsd cannot hold a space in the sense {quote(sense)}. Use senseval."
            )
    return f' sense="{escape(" ".join(case.senses))}"'
