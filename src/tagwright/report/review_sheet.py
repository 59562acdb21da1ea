"""The sheet in which a person corrects labels."""

import io
from pathlib import Path

import polars as pl

from tagwright.errors import TagwrightError
from tagwright.files import FilePath, check_output, write_bytes
from tagwright.formats.source import extension
from tagwright.formats.spreadsheets import check_height
from tagwright.report.frame_files import save_frame
from tagwright.spans import NO_SPAN
from tagwright.workflows.review_cases import Checklist
from tagwright.workflows.review_sheet import CORRECTED_WORDS, has_corrections

_SUFFIXES = (".xlsx", ".csv", ".tsv")
_ADVICE = [
    "Where a label is wrong, put the right one under 'correction'. Where it is right, leave that empty.",
    "You may sort, filter and delete rows, and add columns of your own. Leave 'id' and 'word' as they are.",
]
_SPAN_ADVICE = [
    f"{NO_SPAN} means: not an entity.",
    f"If an entity starts or ends elsewhere, copy all its words to '{CORRECTED_WORDS}'.",
    f"If a row labelled {NO_SPAN} holds an entity, give its type, and its words unless it is the whole row.",
    "For two entities in one row, copy the row, and give each copy the words of one.",
    "A word outside that is given just a type joins an entity of that type beside it.",
]
_TO_FILL = {"bg_color": "#FFF6D5", "border": 1, "border_color": "#D9D9D9"}
# Each column's width and look, where they are not the usual.
_COLUMNS: dict[str, tuple[int, dict[str, object]]] = {
    "id": (6, {"font_color": "#808080"}),
    "correction": (14, _TO_FILL),
    CORRECTED_WORDS: (22, _TO_FILL),
    "left": (50, {"align": "right"}),
    "word": (20, {"bold": True, "align": "center"}),
    "right": (50, {}),
    "confidence": (13, {"num_format": "0.00%"}),
    "suspicion": (12, {"num_format": "0.00"}),
    "line": (9, {"num_format": "0"}),
    "sentence": (11, {"num_format": "0"}),
}


def check_sheet(path: FilePath) -> None:
    """Refuse a name that is not a sheet's, and a sheet that holds someone's work."""
    if extension(path) not in _SUFFIXES:
        raise TagwrightError(f"the cases go in a sheet. End its name in {', '.join(_SUFFIXES)}.", path)
    check_output(path)
    if Path(path).is_file() and has_corrections(path):
        raise TagwrightError(
            "this sheet has corrections, which would be lost. Apply them with --merge, or name another.", path
        )


def save_sheet(checklist: Checklist, path: FilePath) -> None:
    check_sheet(path)
    spans = checklist.kind == "spans"
    labels, sheet = [*checklist.labels, *[NO_SPAN] * spans], _laid_out(checklist.cases, spans)
    if extension(path) == ".xlsx":
        write_bytes(path, _workbook(sheet, labels, _ADVICE + _SPAN_ADVICE * spans))
        return
    listed = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(" ".join(labels))).alias("valid labels")
    # Excel reads a file as UTF-8 only if it begins with a byte-order mark.
    save_frame(sheet.with_columns(listed).rename({"id": "\ufeffid"}), path)


def _laid_out(cases: pl.DataFrame, spans: bool) -> pl.DataFrame:
    """The columns that are read back come before the context, whose quotes some programs save carelessly."""
    blank = pl.lit(None, pl.String)
    return cases.select(
        "id",
        "label",
        *(pl.col(n).alias(n.replace("_", " ")) for n in cases.columns if n.startswith("suggest")),
        blank.alias("correction"),
        *[blank.alias(CORRECTED_WORDS)] * spans,
        "left",
        pl.col("text").alias("word"),
        "right",
        pl.col("suspicion").round(2) if "suspicion" in cases.columns else pl.col("confidence").round(5),
        "file",
        "line" if "line" in cases.columns else pl.col("sentence") + 1,
    )


def _workbook(cases: pl.DataFrame, labels: list[str], advice: list[str]) -> bytes:
    from xlsxwriter import Workbook

    check_height(len(cases) + 1)
    with Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet, guide = book.add_worksheet("cases"), book.add_worksheet("labels")
        for page in (sheet, guide):
            page.add_write_handler(str, type(page).write_string)
        heading = book.add_format({"bold": True, "bottom": 1})
        sheet.write_row(0, 0, cases.columns, heading)
        for place, column in enumerate(cases):
            width, look = _COLUMNS.get(column.name, (14, {}))
            sheet.set_column(place, place, width, style := book.add_format({"num_format": "@"} | look))
            sheet.write_column(1, place, column.to_list(), style)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(cases), cases.width - 1)
        place = cases.columns.index("correction")
        choice = {"validate": "list", "source": f"=labels!$A$2:$A${len(labels) + 1}", "error_type": "warning"}
        sheet.data_validation(1, place, max(len(cases), 1), place, choice)
        guide.set_column(0, 0, 24)
        guide.write_row(0, 0, ["valid labels", "what to do"], heading)
        guide.write_column(1, 0, labels)
        guide.write_column(1, 1, advice)
    return out.getvalue()
