"""`tagwright cross-validate`."""

from typing import Literal

from tagwright.cli.judging import DEFAULT_SHOWING, Showing, note_layers
from tagwright.cli.options import DEFAULT_READING, Reading
from tagwright.cli.output import progress_bar
from tagwright.corpus import Kind
from tagwright.workflows import cross_validation


def cross_validate(
    file: str,
    /,
    *more: str,
    folds: int = 5,
    layer: str | None = None,
    method: str = "crf",
    kind: Kind | None = None,
    split_by: Literal["document", "sentence"] | None = None,
    seed: int = 0,
    showing: Showing = DEFAULT_SHOWING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Estimate a method's accuracy from one labelled file.

    Example: `tagwright cross-validate labelled.conllu --folds 10 --method backoff`

    Parameters
    ----------
    file
        The labelled data: a file or a folder.
    more
        Further files, read with it as one corpus.
    folds
        Into how many parts to cut it. Each is labelled by a model trained on the others.
    layer
        The layer, by name or column number.
    method
        crf, baseline, backoff or decision-list.
    kind
        What the labels are, if they are misjudged.
    split_by
        What stays within one fold: documents if there are enough, else sentences.
    seed
        The seed of the split and of training.
    """
    files = [file, *more]
    showing.check([*files, reading.key])
    corpus = reading.read(files, [layer])
    with progress_bar("Cross-validating") as progress:
        result = cross_validation.cross_validate(
            corpus,
            folds=folds,
            layer=layer,
            method=method,
            kind=kind,
            split_by=split_by,
            seed=seed,
            evidence=showing.uses_evidence,
            progress=progress,
            language=reading.language,
        )
    note_layers([("gold", result.scores[0].gold)])
    showing.emit(result, result.scores)
