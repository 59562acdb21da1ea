"""`tagwright explain`."""

import sys
from dataclasses import replace
from json import dumps
from typing import Annotated

import polars as pl
from cyclopts import Parameter, validators

from tagwright.cli.options import DEFAULT_READING, File, Reading
from tagwright.errors import TagwrightError
from tagwright.formats.text import split_text
from tagwright.report.explanation import REASONS_SHOWN, explanation_lines, rule_lines
from tagwright.taggers import load

RULES_SHOWN = 10


def explain(
    file: File | None = None,
    /,
    *,
    model: Annotated[File, Parameter(alias="-m")],
    text: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    top: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    json: bool = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Show why each label was chosen or, with no text, what a model has learnt.

    Example: `tagwright explain -m en-upos --text "Time flies like an arrow."`

    Parameters
    ----------
    file
        The text to explain, in any format; - for standard input.
    model
        A model file or a built-in name.
    text
        Raw text to explain, instead of a file.
    top
        How many reasons to show for a decision (5), or rules for a label (10).
    json
        Print JSON, with every reason for each decision.
    """
    if file is not None and text is not None:
        raise TagwrightError("give a file or --text, not both.")
    tagger = load(model)
    if file is not None or text is not None:
        reading = replace(reading, language=reading.language or tagger.language)
        corpus = reading.read(file) if file is not None else split_text(text or "", language=reading.language)
        explanation = tagger.explain(corpus)
        if json:
            print(dumps(explanation.to_dict(), ensure_ascii=False))
        else:
            sys.stdout.writelines(
                f"{line}\n" for line in explanation_lines(explanation, top or REASONS_SHOWN)
            )
        return
    rules = _strongest(tagger.rules(), top or RULES_SHOWN)
    if json:
        print(
            dumps({"kind": tagger.kind, "layer": tagger.layer, "rules": rules.to_dicts()}, ensure_ascii=False)
        )
    else:
        print(*rule_lines(rules), sep="\n")


def _strongest(rules: pl.DataFrame, top: int) -> pl.DataFrame:
    groups = [name for name in ("target", "label") if name in rules.columns]
    ranked = rules.sort(
        *groups, "strength", descending=[False] * len(groups) + [True], nulls_last=True, maintain_order=True
    )
    return ranked.group_by(groups, maintain_order=True).head(top)
