"""XML as sense corpora really have it, which a parser would refuse.

The text is only cut at its tags. No DTD is read, so no declared entity is expanded and nothing is fetched.
"""

import re
from html import unescape
from html.entities import html5

import polars as pl

from tagwright.corpus import TOKEN_COLUMNS, Corpus
from tagwright.errors import TagwrightError, quote
from tagwright.formats.senses.instances import LAYER, word_layers

# A quoted value may hold `>`; where the quotes do not pair up, the first `>` ends the tag.
_TAG = r"""</?[A-Za-z](?:[^<>"']|"[^"<\n]*"|'[^'<\n]*')*>|</?[A-Za-z][^<>]*>"""
_MARKUP = rf"<!--(?s:.*?)(?:-->|\z)|<!\[CDATA\[|<[!?][^<>]*>|{_TAG}"
_REFERENCE = re.compile(r"&(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{1,32});")
_ATTRIBUTE_NAME = re.compile(r"""\s([\w:.-]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_XML_NAME = re.compile(r"[^\W\d][\w.-]*")
_NOT_LAYERS = {*TOKEN_COLUMNS, "id", LAYER}


def cut(text: str) -> pl.DataFrame:
    """A row per piece: its `markup`, the `text` after that, its `line`, and its `tag`, as in `/head`."""
    piece = pl.col("piece")
    pieces = pl.Series("piece", [text]).str.extract_all(f"(?:{_MARKUP}|<)[^<]*|[^<]+").explode().to_frame()
    newlines = piece.str.count_matches("\n", literal=True)
    pieces = pieces.drop_nulls().select(
        piece,
        markup=piece.str.extract(f"^(?:{_MARKUP})", 0).fill_null(""),
        line=newlines.cum_sum() - newlines + 1,
    )
    return pieces.select(
        "markup",
        "line",
        text=piece.str.strip_prefix(pl.col("markup")),
        tag=pl.col("markup").str.extract(r"^</?[A-Za-z]+", 0).str.slice(1).str.to_lowercase().fill_null(""),
    ).with_row_index("piece")


def join(pieces: pl.DataFrame) -> str:
    return str(pieces.select((pl.col("markup") + pl.col("text")).str.join("")).item())


def inside(tag: str, *also_ended_by: str) -> pl.Expr:
    """Whether a piece's text lies within an element, which need not be closed before the next opens."""
    opens = (pl.col("tag") == tag) & ~pl.col("markup").str.ends_with("/>")
    closes = pl.col("tag").is_in([f"/{tag}", *also_ended_by])
    return pl.when(opens).then(True).when(closes).then(False).forward_fill().fill_null(False)


def attribute(markup: pl.Series, name: str) -> pl.Series:
    """One attribute of each tag, or null. Its quotes may be single, missing, or around a bare quote."""
    distinct = markup.unique()
    found = distinct.str.extract(rf'''(?i)\s{re.escape(name)}\s*=\s*("""|"[^"]*"|'[^']*'|[^\s<>/]+)''')
    values = plain(found.str.replace(r"""(?s)^["'](.*)["']$""", "$1").str.strip_chars()).replace("", None)
    return markup.replace_strict(distinct, values, return_dtype=pl.String).alias(name)


def attribute_layers(markup: pl.Series) -> list[pl.Series]:
    """The attributes of word elements, such as `pos` and `lemma`, each as a column."""
    sample = markup.drop_nulls().head(1000).unique(maintain_order=True)
    names = dict.fromkeys(name.lower() for tag in sample for name in _ATTRIBUTE_NAME.findall(tag))
    return [attribute(markup, name) for name in names if name not in _NOT_LAYERS]


def plain(texts: pl.Series) -> pl.Series:
    """Text with its standard character references resolved. Any other `&` stays as it is."""
    rows = texts.str.contains("&", literal=True).arg_true()
    resolved = [_REFERENCE.sub(_character, text) for text in texts.gather(rows)]
    return texts.clone().scatter(rows, resolved) if resolved else texts


def _character(reference: re.Match[str]) -> str:
    return unescape(reference[0]) if reference[1][0] == "#" else html5.get(f"{reference[1]};", reference[0])


def escaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})


def word_attributes(corpus: Corpus) -> pl.Expr:
    """Each token's other layers, as the attributes of its element."""
    for name in word_layers(corpus):
        if not _XML_NAME.fullmatch(name):
            raise TagwrightError(f"XML cannot hold a layer called {quote(name)}. Give it another name.")
    parts = (f' {name}="' + escaped(pl.col(name)) + '"' for name in word_layers(corpus))
    return pl.concat_str(pl.lit(""), *parts, ignore_nulls=True)
