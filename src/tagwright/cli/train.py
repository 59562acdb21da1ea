"""`tagwright train`."""

import time
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from tagwright import taggers
from tagwright.cli.options import DEFAULT_READING, Reading
from tagwright.cli.output import note, progress_bar
from tagwright.corpus import Kind
from tagwright.errors import TagwrightError
from tagwright.files import InputFile, check_output
from tagwright.formats import files_in
from tagwright.taggers.model_file import is_model


def train(
    files: list[str],
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    layer: str | None = None,
    method: Literal["crf", "baseline", "backoff", "decision-list"] = "crf",
    dev: str | None = None,
    kind: Kind | None = None,
    seed: int = 0,
    epochs: Annotated[int | None, Parameter(group="CRF")] = None,
    vectors: Annotated[str | None, Parameter(group="CRF")] = None,
    encoder: Annotated[str | None, Parameter(group="CRF")] = None,
    window: Annotated[int | None, Parameter(group="Decision lists and senses")] = None,
    templates: Annotated[str | None, Parameter(group="Decision lists and senses")] = None,
    smoothing: Annotated[float | None, Parameter(group="Decision lists and senses")] = None,
    pos_model: Annotated[str | None, Parameter(group="Decision lists and senses")] = None,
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
    layer
        The labels to learn, by name or column number.
    method
        The CRF is the most accurate; the others are rules that people can read.
    dev
        Held-out labelled data. Training stops when it no longer improves there.
    kind
        What the labels are, if they do not show it.
    seed
        The same seed gives the same model.
    epochs
        Passes over the data; with --dev, the most that are made.
    vectors
        Word knowledge: a word2vec or fastText text file, unlabelled text, or an encoder to distil.
    encoder
        A Hugging Face encoder, by name or folder, that reads each sentence. Slower, and the most accurate.
    window
        How many words on each side count as context.
    templates
        The kinds of rule to learn, parted by commas.
    smoothing
        Added to each count in a rule's strength.
    pos_model
        A tagger that supplies parts of speech as evidence. The model keeps a copy.
    """
    paths = [path for name in files for path in files_in(name)]
    check_output(output, spare=[*paths, *([dev] if dev else [])])
    # As in `train -o *.conllu`, where the model's name was forgotten.
    if Path(output).is_file() and (start := next(InputFile(output).chunks(64), b"")) and not is_model(start):
        raise TagwrightError("this is not a model, and would be lost. Name another output.", output)
    corpora = [reading.read(str(path), [layer]) for path in paths]
    held_out = reading.read(dev, [layer]) if dev else None
    options: dict[str, Any] = {
        "epochs": epochs,
        "vectors": vectors,
        "encoder": encoder,
        "window": window,
        "templates": templates and [name.strip() for name in templates.split(",")],
        "smoothing": smoothing,
        "pos_model": pos_model and taggers.load(pos_model),
    }
    began = time.perf_counter()
    with progress_bar("Training") as progress:
        model = taggers.train(
            corpora,
            layer=layer,
            method=method,
            kind=kind,
            dev=held_out,
            language=reading.language,
            seed=seed,
            progress=progress,
            **{name: value for name, value in options.items() if value is not None},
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
