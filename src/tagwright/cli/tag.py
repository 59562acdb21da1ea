"""`tagwright tag`."""

from typing import Annotated

from cyclopts import Parameter

from tagwright import formats, taggers
from tagwright.cli.options import DEFAULT_READING, Reading
from tagwright.cli.output import note
from tagwright.files import STANDARD_STREAM
from tagwright.taggers.loading import ENGLISH_MODELS


def tag(
    files: list[str],
    /,
    *,
    model: Annotated[list[str] | None, Parameter(alias="-m")] = None,
    output: Annotated[str, Parameter(alias="-o")] = STANDARD_STREAM,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Label the words of files."""
    models = [taggers.load(name) for name in model or ENGLISH_MODELS]
    corpus = reading.read(files)
    for tagger in models:
        corpus = tagger.tag(corpus)
    for remark in formats.write(corpus, output):
        note(remark)
