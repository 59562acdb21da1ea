"""`tagwright convert`."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from tagwright.cli.options import DEFAULT_READING, Reading, Scheduler
from tagwright.cli.output import conclude, progress_bar
from tagwright.errors import TagwrightError, quote
from tagwright.workflows.jobs import convert_files

Path = Annotated[str, Parameter(allow_leading_hyphen=True)]


def convert(
    source: Path,
    target: Path,
    /,
    *,
    to: str | None = None,
    scheme: str | None = None,
    rename: list[str] | None = None,
    layer: str | None = None,
    scheduler: Scheduler = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Write a file in another format or span scheme, and say what the new format cannot hold.

    Example: tagwright convert names.conll names.jsonl --scheme BILOU --rename PER=PERSON

    Parameters
    ----------
    source
        A file, a folder, or - for standard input.
    target
        The file to write, or - for standard output. Its extension chooses the format.
        A folder, such as `out/`, gets a file per input, and a second run goes on where the first stopped.
    to
        The format to write, such as conllu, columns, csv, jsonl, doccano, prodigy, brat or word/tag.
    scheme
        The span scheme to write: IOB2, IOB1, IOE2, IOE1, BIOES, BILOU, BMES or IO.
    rename
        OLD=NEW, for a tag or a span type. Repeat it for more. A type renamed to O is removed.
    layer
        The layer to change, and the one to write in a format that holds only one.
    """
    names = dict(map(_renaming, rename or ()))
    with progress_bar("Converting") as progress:
        done = convert_files(
            source,
            target,
            to=to,
            scheme=scheme,
            rename=names,
            layer=layer,
            scheduler=scheduler,
            progress=progress,
            **asdict(reading),
        )
    conclude(done, target)


def _renaming(pair: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in pair.partition("="))
    if not old or not new:
        raise TagwrightError(f"--rename takes OLD=NEW, such as PER=PERSON, not {quote(pair)}.")
    return old, new
