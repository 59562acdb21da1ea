"""`tagwright audit`."""

from tagwright.cli.judging import as_json
from tagwright.cli.options import DEFAULT_READING, Reading
from tagwright.cli.output import progress_bar
from tagwright.cli.review import DEFAULT_CORRECTING, Correcting, Input
from tagwright.corpus import Kind
from tagwright.errors import TagwrightError
from tagwright.workflows import audit as auditing


def audit(
    file: Input,
    /,
    *,
    layer: str | None = None,
    kind: Kind | None = None,
    method: str = "crf",
    folds: int = 5,
    seed: int = 0,
    limit: int | None = None,
    json: bool = False,
    correcting: Correcting = DEFAULT_CORRECTING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Rank the gold labels that are probably wrong.

    Example: `tagwright audit train.conllu --limit 500 -o suspects.xlsx`

    Once it is filled in: `tagwright audit train.conllu --merge suspects.xlsx -o fixed.conllu`

    Parameters
    ----------
    file
        The labelled data: a file, a folder, or - for standard input.
    layer
        The layer, by name or column number.
    kind
        What the labels are, if they are misjudged.
    method
        crf, baseline, backoff or decision-list.
    folds
        Into how many parts to cut the data. Each is labelled by a model trained on the others.
    seed
        The seed of the split and of training.
    limit
        How many cases to list: 20 by default, and all in JSON and in a sheet.
    json
        Print JSON instead.
    """
    if limit is not None and limit < 0:
        raise TagwrightError("--limit cannot be negative.")
    correcting.check(file, [reading.key], json)
    corpus = reading.read(file, [layer])
    if correcting.merge is not None:
        name = corpus.layer_name(layer)
        kind = kind or corpus.kind(name)
        correcting.apply(corpus, name, kind, corpus.label_set(name, kind))
        return
    with progress_bar("Cross-validating") as progress:
        result = auditing.audit(
            corpus, layer=layer, kind=kind, method=method, folds=folds, seed=seed, progress=progress
        )
    chosen = result if limit is None else result.top(limit)
    correcting.save(chosen)
    shown = {} if limit is None else {"limit": limit}
    print(as_json(chosen.to_dict()) if json else result.render("text", **shown))
