"""`tagwright compare`."""

from typing import Annotated

from cyclopts import Parameter

from tagwright import scoring
from tagwright.cli.judging import (
    DEFAULT_JUDGING,
    Judging,
    Models,
    TableStyle,
    as_json,
    check_output,
    note_layers,
)
from tagwright.cli.options import DEFAULT_READING, File, Limit, Reading
from tagwright.cli.output import note
from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError
from tagwright.report.scores import MISTAKES_SHOWN
from tagwright.scoring.scorer import short_names


def compare(
    *files: File,
    models: Models = (),
    everything: Annotated[bool, Parameter(name="--all")] = False,
    limit: Limit = None,
    table: TableStyle = "text",
    json: bool = False,
    output: Annotated[File | None, Parameter(name=["--output", "-o"])] = None,
    judging: Judging = DEFAULT_JUDGING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Set taggers' outputs side by side, with no gold labels.

    Example: `tagwright compare letter.txt -m en-ner -m capitals`

    Parameters
    ----------
    files
        Taggers' outputs on one text; or the text for the models to label.
    models
        A model to run on the text. With two or more, a single file's own labels are left aside.
    everything
        List what they agree on too.
    limit
        How many rows to list: 20 by default, and all with --all, in CSV and in JSON.
    table
        The style of the tables.
    json
        Print JSON instead.
    output
        Save everything side by side: .csv, .tsv, .xlsx, .jsonl or .parquet.
    """
    if not files:
        raise TagwrightError("there is nothing to compare. Give files, and models with -m.")
    check_output(output, [*reading.sources(*files), *models])
    outputs = [reading.read(path, [judging.layer]) for path in files]
    labelled = all(corpus.layers for corpus in outputs)
    if len(models) > 1 and (len(files) == 1 or not labelled):
        names, outputs = list(models), _tagged(Corpus.concat(outputs), models)
    elif models and not labelled:
        raise TagwrightError(
            "there are no labels here to compare the model with. Give a second -m.", files[0]
        )
    else:
        names, outputs = [*files, *models], outputs + _tagged(outputs[0], models)
    result = scoring.compare(*outputs, names=short_names(names), **judging.keywords())
    note_layers(zip(result.names, result.sides, strict=True))
    for remark in result.notes:
        note(remark)
    if output is not None:
        from tagwright.report.frame_files import save_frame

        save_frame(result.side_by_side, output)
    if json:
        print(as_json(result.to_dict(limit)))
        return
    if limit is None and not everything and table != "csv":
        limit = MISTAKES_SHOWN
    print(result.render(table, limit=limit, everything=everything, notes=False))


def _tagged(text: Corpus, models: Models) -> list[Corpus]:
    if not models:
        return []
    from tagwright.taggers import load

    return [load(name).tag(text) for name in models]
