"""Every format reads into a `Corpus` and writes from one."""

from tagwright.formats.reading import files_in, read
from tagwright.formats.writing import write

__all__ = ["files_in", "read", "write"]
