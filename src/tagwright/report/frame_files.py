"""Saving a table of results under whichever format its file's name asks for."""

import io
import re

import polars as pl

from tagwright.errors import TagwrightError
from tagwright.files import FilePath, write_bytes
from tagwright.formats.source import extension
from tagwright.report.tables import FORMULA_START

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_SHEET_ROWS = 1_048_575


def table_format(path: FilePath) -> str:
    if (suffix := extension(path)) not in _SUFFIXES:
        raise TagwrightError(f"cannot tell the table's format. End the name in {', '.join(_SUFFIXES)}.", path)
    return suffix


def save_frame(frame: pl.DataFrame, path: FilePath) -> None:
    """In CSV and TSV, an apostrophe precedes text that a spreadsheet would run as a formula."""
    suffix, out = table_format(path), io.BytesIO()
    if suffix == ".parquet":
        frame.write_parquet(out)
    elif suffix == ".jsonl":
        frame.write_ndjson(out)
    elif suffix == ".xlsx":
        from xlsxwriter import Workbook

        if len(frame) > _SHEET_ROWS:
            raise TagwrightError(f"a sheet cannot hold {len(frame):,} rows. Write .csv or .parquet.", path)
        with Workbook(out, {"nan_inf_to_errors": True}) as workbook:
            sheet = workbook.add_worksheet()
            sheet.add_write_handler(str, type(sheet).write_string)
            for number, row in enumerate([frame.columns, *frame.rows()]):
                sheet.write_row(number, 0, row)
    else:
        guarded = frame.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$0"))
        guarded = guarded.rename(lambda name: re.sub(FORMULA_START, r"'\g<0>", name))
        guarded.write_csv(out, separator="," if suffix == ".csv" else "\t")
    write_bytes(path, out.getvalue())
