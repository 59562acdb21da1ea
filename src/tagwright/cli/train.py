"""`tagwright train`."""

import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tagwright import taggers
from tagwright.cli.learning import DEFAULT_LEARNING, Learning
from tagwright.cli.options import DEFAULT_READING, File, Reading
from tagwright.cli.output import note, progress_bar
from tagwright.errors import TagwrightError
from tagwright.files import InputFile, check_output
from tagwright.formats import files_in
from tagwright.taggers.model_file import is_model


def train(
    files: list[File],
    /,
    *,
    output: Annotated[File, Parameter(alias="-o")],
    dev: File | None = None,
    learning: Learning = DEFAULT_LEARNING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Learn a tagger from labelled files.

    Example: `tagwright train train.conllu --layer xpos -o xpos.model`

    Parameters
    ----------
    files
        Labelled files or folders.
    output
        The model file to write.
    dev
        Held-out labelled data. Training stops when it no longer improves there.
    """
    paths = [path for name in files for path in files_in(name)]
    check_output(output, [*reading.sources(*paths, dev), *learning.files])
    # As in `train -o *.conllu`, where the model's name was forgotten.
    if Path(output).is_file() and (start := next(InputFile(output).chunks(64), b"")) and not is_model(start):
        raise TagwrightError("this is not a model, and would be lost. Name another output.", output)
    corpora = [reading.read(str(path), [learning.layer]) for path in paths]
    held_out = reading.read(dev, [learning.layer]) if dev else None
    began = time.perf_counter()
    with progress_bar("Training") as progress:
        model = taggers.train(
            corpora, dev=held_out, language=reading.language, progress=progress, **learning.keywords()
        )
    model.save(output)
    assert model.lexicon is not None
    counts = model.lexicon.table
    tokens, labelled = counts["count"].sum(), counts.drop_nulls("label")["count"].sum()
    unit = "instances" if model.kind == "senses" else "tokens"
    note(
        f"Learnt layer {model.layer} ({model.kind}, {len(model.labels):,} labels) from {labelled:,} {unit} "
        f"in {time.perf_counter() - began:.1f} s, and wrote {output}."
    )
    if labelled < tokens and model.kind != "senses":
        note(f"{int(tokens) - int(labelled):,} tokens have no label, and served only as context.")
    if dev and "epochs" in model.settings:
        note(f"Kept the model of pass {model.settings['epochs']}, the best on {dev}.")
