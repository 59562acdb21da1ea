"""Counts as tables."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import polars as pl

from tagwright.entities.counts import RATE_BASE, Counts
from tagwright.errors import TagwrightError, describe_place, quote
from tagwright.report.tables import Block, Table
from tagwright.wording import counted

View = Literal["name", "type", "document", "name-document", "type-document"]
USUAL_VIEWS: tuple[View, ...] = ("name", "type", "document")

_RATE = f"per {RATE_BASE:,}"
_FORMS_SHOWN = 12


class Wording(NamedTuple):
    """What the things counted are called in one kind of layer."""

    name: str
    type: str
    mentions: str


def wording(counts: Counts) -> Wording:
    return {
        "spans": Wording("name", "type", "mentions"),
        "tags": Wording("word", "tag", "uses"),
        "senses": Wording("word", "sense", "uses"),
    }[counts.kind]


def type_name(label: str) -> str:
    return label or "untyped"


def summary(counts: Counts) -> str:
    words = wording(counts)
    found = f"{counted(counts.total, words.mentions[:-1])} of {counted(len(counts.entities), words.name)}"
    size = f"{counted(counts.tokens, 'token')} and {counted(len(counts.documents), 'document')}"
    return f"Layer {counts.layer}: {found}, in {size}. Rates are {_RATE} tokens."


def count_blocks(counts: Counts, views: Sequence[View], top: int | None, *, all_forms: bool) -> list[Block]:
    """The summary, then a table for each view. By default, the usual ones that have something to show."""
    if not views:
        views = () if not counts.total else USUAL_VIEWS[: 2 + (len(counts.documents) > 1)]
    most_forms = None if all_forms else _FORMS_SHOWN
    return [summary(counts), *(count_table(counts, view, top, most_forms) for view in views)]


def count_table(counts: Counts, view: View, top: int | None, most_forms: int | None = None) -> Table:
    """`top` limits the names and the documents, and `most_forms` the forms that are listed for each name."""
    match view:
        case "name":
            return _names(counts, top, most_forms)
        case "type":
            return _types(counts)
        case "document":
            return _documents(counts, top)
        case "name-document":
            return _across_documents(counts, "id", top)
        case "type-document":
            return _across_documents(counts, "type", top)
    raise TagwrightError(f"there is no table by {quote(view)}. Choose from {', '.join(get_args(View))}.")


def mentions_table(contexts: pl.DataFrame) -> Table:
    """Rows of `Counts.in_context`, each with the place to cite."""
    rows = [
        (describe_place(row["path"], row["line"]), row["left"], row["form"], row["right"], row["id"])
        for row in contexts.iter_rows(named=True)
    ]
    return Table(counted(len(rows), "mention"), ("place", "before", "mention", "after", "identifier"), rows)


def _names(counts: Counts, top: int | None, most_forms: int | None) -> Table:
    words = wording(counts)
    rows = [
        (name, type_name(label), count, rate, documents, entity, _forms(forms, most_forms))
        for entity, name, label, count, rate, documents, forms in counts.entities[:top].iter_rows()
    ]
    title = f"By {words.name}{_part(len(rows), len(counts.entities), 'commonest')}"
    return Table(title, (words.name, words.type, "count", _RATE, "documents", "identifier", "forms"), rows)


def _forms(forms: Sequence[dict[str, object]], most: int | None) -> str:
    shown = [f"{form['form']} {form['count']:,}" for form in forms[:most]]
    return ", ".join(shown + [f"{len(forms) - len(shown)} more"] * (len(forms) > len(shown)))


def _types(counts: Counts) -> Table:
    words = wording(counts)
    rows = [(type_name(label), *figures) for label, *figures in counts.types.iter_rows()]
    count, rate, names = _totals(counts)
    columns = (words.type, "count", "share", _RATE, f"{words.name}s")
    return Table(f"By {words.type}", columns, [*rows, ("total", count, 1.0, rate, names)], footer=1)


def _documents(counts: Counts, top: int | None) -> Table:
    rows = counts.documents[:top].select("name", "tokens", "count", "rate", "entities").rows()
    title = f"By document{_part(len(rows), len(counts.documents), 'first')}"
    columns = ("document", "tokens", "count", _RATE, f"{wording(counts).name}s")
    return Table(title, columns, [*rows, ("total", counts.tokens, *_totals(counts))], footer=1)


def _across_documents(counts: Counts, key: Literal["id", "type"], top: int | None) -> Table:
    """A row per name or type, and a column per document."""
    words = wording(counts)
    if key == "id":
        heads = [
            (entity, [name, type_name(label)]) for entity, name, label in counts.entities[:top, :3].rows()
        ]
        columns = [words.name, words.type]
    else:
        heads, columns = [(label, [type_name(label)]) for label in counts.types["type"]], [words.type]
    cells = {row: [0] * len(counts.documents) for row, _ in heads}
    for row, document, count in counts.by_document(key).select(key, "document", "count").iter_rows():
        if row in cells:
            cells[row][document] = count
    rows = [[*head, *cells[row], sum(cells[row])] for row, head in heads]
    title = f"By {columns[0]} and document"
    return Table(title, [*columns, *counts.documents["name"], "total"], rows, verbatim=True)


def _totals(counts: Counts) -> tuple[int, float | None, int]:
    count, size = counts.total, counts.tokens
    return count, count * RATE_BASE / size if size else None, len(counts.entities)


def _part(shown: int, total: int, which: str) -> str:
    return f": the {which} {shown:,} of {total:,}" if shown < total else ""
