"""Options that several commands share."""

from dataclasses import dataclass

from cyclopts import Parameter

from tagwright import formats
from tagwright.cli.output import note
from tagwright.corpus import Corpus


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    format: str | None = None
    """The input's format, if it is not recognised."""

    encoding: str | None = None
    """The input's encoding, if it is not UTF-8."""

    language: str | None = None
    """The language of raw text, as a code such as en or la."""

    def read(self, path: str) -> Corpus:
        """Read a file, a folder or `-`, and show the reader's notes."""
        corpus = formats.read(path, format=self.format, encoding=self.encoding, language=self.language)
        for remark in corpus.notes:
            note(remark)
        return corpus


DEFAULT_READING = Reading()
