"""Bytes in and out: plain or gzipped, decoded once, written atomically."""

import gzip
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tagwright.errors import TagwrightError

FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"
_GZIP_MAGIC = b"\x1f\x8b"


def display_name(path: FilePath) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def read_bytes(path: FilePath) -> bytes:
    """The content of a file or of standard input, unpacked if it is gzipped."""
    try:
        data = sys.stdin.buffer.read() if path == STANDARD_STREAM else Path(path).read_bytes()
    except OSError as error:
        raise TagwrightError(f"cannot read it: {error.strerror}. Check the path.", path) from error
    try:
        return gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data
    except (OSError, EOFError, zlib.error) as error:
        message = f"the gzip data is damaged ({error}). Get a fresh copy of the file."
        raise TagwrightError(message, display_name(path)) from error


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Text from bytes, without a byte-order mark."""
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise TagwrightError(f"unknown encoding {encoding!r}. Try cp1252, latin-1 or utf-16.") from error
    except UnicodeDecodeError as error:
        message = (
            f"byte 0x{data[error.start]:02x} is not valid {error.encoding}. "
            "Name the file's encoding with --encoding, such as cp1252 or utf-16."
        )
        raise TagwrightError(message, name, data.count(b"\n", 0, error.start) + 1) from error


def read_text(path: FilePath, encoding: str | None = None) -> str:
    return decode(read_bytes(path), display_name(path), encoding)


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A scratch path that takes the name `path` only if the block finishes."""
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            # Renaming over a device or a pipe would destroy it, not write to it.
            yield Path(path)
            return
        target = Path(path).resolve()
        scratch = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.part")
        try:
            yield scratch
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TagwrightError(f"cannot write it: {error.strerror or error}.", path) from error


def write_bytes(path: FilePath, data: bytes) -> None:
    """Write a whole file or none of it, gzipped if its name ends in `.gz`."""
    if str(path).lower().endswith(".gz"):
        data = gzip.compress(data, compresslevel=3, mtime=0)
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def check_output(path: FilePath, spare: Iterable[FilePath] = ()) -> None:
    """Refuse, before any long work, an output that cannot be written or would replace a file to `spare`."""
    target = Path(path)
    if target.is_dir():
        raise TagwrightError("this is a folder. Name a file to write.", path)
    if not target.parent.is_dir():
        raise TagwrightError(f"there is no folder {target.parent}. Create it first.", path)
    if target.is_file() and any(Path(other).is_file() and target.samefile(other) for other in spare):
        raise TagwrightError("this is one of the inputs, and would be lost. Name another output.", path)
