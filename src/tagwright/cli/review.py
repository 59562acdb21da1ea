"""`tagwright review`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from cyclopts import Parameter

from tagwright import formats, taggers
from tagwright.cli.judging import as_json
from tagwright.cli.options import DEFAULT_READING, File, Input, Reading, listed
from tagwright.cli.output import note
from tagwright.corpus import Corpus, Kind
from tagwright.errors import TagwrightError
from tagwright.files import STANDARD_STREAM, check_output
from tagwright.report.review_sheet import check_sheet
from tagwright.workflows import review as reviewing
from tagwright.workflows.review_cases import Checklist
from tagwright.workflows.review_merge import merge


@Parameter(name="*", group="Correcting")
@dataclass(frozen=True, kw_only=True)
class Correcting:
    output: Annotated[File | None, Parameter(alias="-o")] = None
    """The sheet of cases to write: .xlsx, .csv or .tsv. With --merge, the corrected corpus."""

    merge: File | None = None
    """A sheet with corrections, to apply to the corpus."""

    allow: Sequence[str] = ()
    """New labels that the corrections may give."""

    sheet_encoding: str | None = None
    """The encoding of a CSV sheet that was not saved as UTF-8."""

    def check(self, inputs: Sequence[str], json: bool) -> None:
        """Refuse, before the work begins, an output that would cost an input or someone's corrections."""
        if self.merge is not None and json:
            raise TagwrightError("--merge writes the corrected corpus, not figures. Leave out --json.")
        if self.output is not None:
            check_output(self.output, [*inputs, *filter(None, [self.merge])])
            if self.merge is None:
                check_sheet(self.output)

    def save(self, checklist: Checklist) -> None:
        if self.output is not None:
            checklist.save(self.output)
            note(
                f"Cases written to {self.output}: {len(checklist.cases):,}. Fill in the column 'correction', "
                f"then run this command with: --merge {self.output} -o CORRECTED"
            )

    def apply(self, corpus: Corpus, layer: str, kind: Kind, labels: Sequence[str]) -> None:
        assert self.merge is not None
        merged = merge(corpus, layer, kind, [*labels, *listed(self.allow)], self.merge, self.sheet_encoding)
        for remark in (*merged.notes, *formats.write(merged, self.output or STANDARD_STREAM)):
            note(remark)


DEFAULT_CORRECTING = Correcting()


def review(
    file: Input,
    /,
    *,
    model: Annotated[File, Parameter(alias="-m")],
    precision: float = 0.99,
    layer: str | None = None,
    json: bool = False,
    correcting: Correcting = DEFAULT_CORRECTING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Estimate accuracy with no gold labels, and list what a person should check.

    Example: `tagwright review letters.txt -m en-upos -o doubts.xlsx`

    Once it is filled in: `tagwright review letters.txt -m en-upos --merge doubts.xlsx -o out.conllu`

    Parameters
    ----------
    file
        The text to label: a file, a folder, or - for standard input. Its own labels are not read.
    model
        A model file, or a built-in name.
    precision
        The share of accepted labels that must be right.
    layer
        The layer that the labels go in, if not the model's.
    json
        Print JSON instead.
    """
    correcting.check([*reading.sources(file), model], json)
    tagger = taggers.load(model)
    corpus = replace(reading, language=reading.language or tagger.language).read(file)
    result = reviewing.review(corpus, tagger, precision=precision, layer=layer)
    if correcting.merge is not None:
        correcting.apply(result.corpus, result.layer, result.kind, result.labels)
        return
    for remark in result.notes:
        note(remark)
    correcting.save(result)
    print(as_json(result.to_dict()) if json else result.render())
