"""Input of any size as blocks of about a megabyte, which are cut where a sentence ends."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from tagwright.corpus import Corpus
from tagwright.errors import TagwrightError
from tagwright.files import FilePath, InputFile
from tagwright.formats.columns import NEW_DOCUMENT
from tagwright.formats.grid import MAX_LINE_BYTES, line_too_long
from tagwright.formats.reading import BINARY_FORMATS, Reader, combined, listed, read_whole, summary
from tagwright.formats.recognition import MODULES
from tagwright.formats.source import Content, Options
from tagwright.threads import Runner, in_order

Result = TypeVar("Result")

BLOCK_BYTES = 1 << 20
# Reading a file at all costs about as much as this share of a block does.
_FILES_PER_BLOCK = 100
# Fewer than this are read before a helper process is ready.
_MANY_FILES = 300
_TAIL_BYTES = 8192
_BY_LINE = ("conllu", "columns", "word_tag", "prose")
_COUNTED = re.compile(r"(.*: )(\d[\d,]*?)((?:, the first on line \d+)?\.)")


@dataclass(frozen=True)
class Piece:
    """A whole file's bytes; or, with the `reader` that its start called for, some of its lines."""

    name: str
    data: bytes
    reader: Reader | None = None
    first_line: int = 1

    def read(self, options: Options) -> Corpus:
        if self.reader is None:
            return read_whole(self.data, self.name, options)
        return self.reader.read(Content.decode(self.data, self.name, options.encoding, self.first_line))


class Seam(NamedTuple):
    """A block's documents, and whether the first of them might have begun earlier."""

    documents: pl.DataFrame
    open: bool


@dataclass(eq=False)
class Block:
    """Several small files, or one piece of a large one. It is parsed where and when it is needed."""

    pieces: Sequence[Piece]
    options: Options
    _parsed: tuple[list[Corpus], Corpus] | None = None

    def _parse(self) -> tuple[list[Corpus], Corpus]:
        # Before Python 3.12, cached_property has one lock for all blocks, so threads would take turns.
        if self._parsed is None:
            parts = [piece.read(self.options) for piece in self.pieces]
            self._parsed = parts, combined(parts)
        return self._parsed

    @property
    def parts(self) -> list[Corpus]:
        return self._parse()[0]

    @property
    def corpus(self) -> Corpus:
        return self._parse()[1]

    @property
    def continues(self) -> bool:
        """Whether this block goes on with the file of the one before."""
        return self.pieces[0].first_line > 1

    @property
    def seam(self) -> Seam:
        piece, corpus = self.pieces[0], self.corpus
        format = corpus.source.format if corpus.source else "text"
        is_open = self.continues and format not in ("doccano", "prodigy")
        if is_open and MODULES[format] in ("conllu", "columns"):
            before = piece.data.split(b"\n", corpus.tokens["line"][0] - piece.first_line)[:-1]
            is_open = not any(re.match(NEW_DOCUMENT, line.decode("latin-1")) for line in before)
        return Seam(corpus.documents.select("name", "path"), is_open)


class Documents:
    """The documents of a run of blocks, with those that a cut divided made one again."""

    def __init__(self) -> None:
        self._tables = list[pl.DataFrame]()
        self.count = 0

    def add(self, seam: Seam) -> int:
        """The number that the next block's first document has in the whole."""
        resumes = seam.open and seam.documents["name"][0] in (None, self._tables[-1]["name"][-1])
        first, self.count = self.count - resumes, self.count - resumes + len(seam.documents)
        if len(seam.documents) > resumes:
            # Names may be views of their block's bytes, which a copy lets go.
            self._tables.append(seam.documents[int(resumes) :].with_columns(pl.col("name") + ""))
        return first

    @property
    def table(self) -> pl.DataFrame:
        return pl.concat(self._tables, rechunk=True)


class Inputs:
    """Files, folders, URLs or `-`, which can be gone through in blocks any number of times.

    progress: told the bytes that have been read, and the bytes in all.
    cluster: what works on the blocks, if this machine does not.
    in_one_process: the job is too large for a second process to have a copy.
    """

    def __init__(
        self,
        paths: FilePath | Sequence[FilePath],
        options: Options,
        *,
        progress: Callable[[int, int], None] | None = None,
        cluster: Runner | None = None,
    ) -> None:
        self.paths: list[Any] = list(paths) if isinstance(paths, list | tuple) else [paths]
        names, self._passed_over = listed(self.paths)
        self.files = [InputFile(name) for name in names]
        self.options, self.progress, self.cluster = options, progress, cluster
        self.in_one_process = self._whole = False
        self._notes = list[tuple[str, ...]]()

    @property
    def notes(self) -> tuple[str, ...]:
        """How the files were read, as far as they have been."""
        return (*merged(summary(self._notes, self.paths)), *self._passed_over)

    @cached_property
    def _opening(self) -> list[Block]:
        return list(islice(self._blocks(), 2))

    @property
    def is_small(self) -> bool:
        """Whether the first block is all there is."""
        return len(self._opening) == 1

    @property
    def first(self) -> Block:
        """The first block, parsed. It decides whatever must hold for the whole input."""
        block = self._opening[0]
        self._notes = self._notes or _notes_of(block)
        return block

    def runner(self, *, here: bool = False) -> Runner:
        """The cluster, unless the work must be done `here`; else threads or, for many files, processes."""
        if self.cluster and not here:
            return self.cluster
        if len(self.files) < _MANY_FILES or self.in_one_process:
            return in_order
        from tagwright.processes import in_two_processes

        return in_two_processes

    def hold_whole(self) -> None:
        """From now on everything is one block, for work that must see it all at once."""
        if not self._whole and not self.is_small:
            self._whole, self._notes = True, []
            del self._opening

    def map(
        self, job: Callable[..., Result], *extras: Iterable[Any], noting: bool = True, here: bool = False
    ) -> Iterator[Result]:
        """`job(block, *extra)` for each block, in order. `job` and its results may be pickled.

        noting: gather the readers' notes, for which every block is parsed whether `job` needs it or not.
        """
        if self.is_small:
            yield job(self.first, *(next(iter(extra)) for extra in extras))
            return
        self._notes = []
        tasks = zip(self._blocks(self.progress), *extras, strict=False)
        for result, notes in self.runner(here=here)(partial(_with_notes, job, noting), tasks):
            self._notes += notes
            yield result

    def _blocks(self, progress: Callable[[int, int], None] | None = None) -> Iterator[Block]:
        total, done = sum(file.size for file in self.files) if progress else 0, 0
        batch, weight = list[Piece](), 0
        for file in self.files:
            for piece in [Piece(file.name, file.read())] if self._whole else _pieces(file, self.options):
                if batch and not self._whole and (piece.reader or weight >= BLOCK_BYTES):
                    yield Block(batch, self.options)
                    batch, weight = [], 0
                batch.append(piece)
                weight += BLOCK_BYTES if piece.reader else len(piece.data) + BLOCK_BYTES // _FILES_PER_BLOCK
                if progress:
                    progress(done + file.position, max(total, 1))
            done += file.position
        yield Block(batch, self.options)


def _with_notes(
    job: Callable[..., Result], noting: bool, task: tuple[Any, ...]
) -> tuple[Result, list[tuple[str, ...]]]:
    return job(*task), _notes_of(task[0]) if noting else []


def _notes_of(block: Block) -> list[tuple[str, ...]]:
    """Each part's notes. The first says how a file was read, and is left empty for its later pieces."""
    if block.continues:
        return [("", *block.corpus.notes[1:])]
    return [part.notes for part in block.parts]


def merged(notes: Iterable[str]) -> list[str]:
    """The notes of many blocks, with each finding once and its counts added up."""
    found: dict[str, tuple[int, str] | None] = {}
    for note in notes:
        if match := _COUNTED.fullmatch(note):
            count, rest = found.get(match[1]) or (0, match[3])
            found[match[1]] = count + int(match[2].replace(",", "")), rest
        else:
            found[note] = None
    return [note if count is None else f"{note}{count[0]:,}{count[1]}" for note, count in found.items()]


def _pieces(file: InputFile, options: Options) -> Iterator[Piece]:
    """A file in pieces; or whole, if it is small or of a kind that cannot be cut."""
    chunks = file.chunks(BLOCK_BYTES)
    opening = list(islice(chunks, 3))
    reader = _reader_of_pieces(opening[0], file.name, options) if len(opening) == 3 else None
    if reader is None:
        yield Piece(file.name, file.joined(chain(opening, chunks)))
        return
    held, line, wanted = bytearray(opening[0]), 1, 0
    # A chunk is always in hand after the cut, so that the last piece is never empty.
    for chunk in chain(opening[1:], chunks):
        if len(held) >= wanted:
            cut = _cut(Piece(file.name, bytes(held), reader, line), options)
            # Where no sentence ends, looking again only at twice the size keeps the time linear.
            wanted = 0 if cut else 2 * len(held)
            if cut:
                yield (piece := Piece(file.name, bytes(memoryview(held)[:cut]), reader, line))
                line += _line_count(piece.data, reader)
                del held[:cut]
        held += chunk
        file.check_held(len(held))
        if len(held) > MAX_LINE_BYTES and held.find(b"\n", -MAX_LINE_BYTES) < 0:
            raise line_too_long(file.name, line + held.count(b"\n"))
    yield Piece(file.name, bytes(held), reader, line)


def _reader_of_pieces(start: bytes, name: str, options: Options) -> Reader | None:
    """The reader for a file that starts so, if the file can be cut at the bytes that end its lines."""
    old_mac = b"\n" not in start and b"\r" in start
    binary = start[:4] in BINARY_FORMATS or options.format in BINARY_FORMATS.values()
    if binary or old_mac or start.isspace() or not _is_like_ascii(options.encoding):
        return None
    lines = start[: start.rfind(b"\n") + 1] or start.decode("ascii", "ignore").encode()
    content = Content.decode(lines, name, options.encoding)
    reader = Reader.of(content, options)
    by_record = MODULES[reader.format] == "records" and content.data[:1000].lstrip().startswith(b"{")
    return reader.settled(content) if by_record or MODULES[reader.format] in _BY_LINE else None


def _is_like_ascii(encoding: str | None) -> bool:
    try:
        return "\n".encode(encoding or "utf-8") == b"\n"
    except LookupError:
        return False


def _line_count(data: bytes, reader: Reader) -> int:
    """In raw text, a carriage return alone ends a line too."""
    is_odd = MODULES[reader.format] == "prose" and b"\r" in data
    return len(data.splitlines()) if is_odd else int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))


def _cut(piece: Piece, options: Options) -> int:
    """A late place at which a line and a sentence both end, or 0. The reader itself is asked where."""
    assert piece.reader is not None
    data, reader = piece.data, piece.reader
    if MODULES[reader.format] == "records":
        return max(data.rfind(b"}\n{") + 2, data.rfind(b"}\r\n{") + 3) if re.search(rb"}\r?\n{", data) else 0
    end = data.rfind(b"\n") + 1
    for start in dict.fromkeys((data.rfind(b"\n", 0, max(end - _TAIL_BYTES, 0)) + 1, 0)):
        tail = replace(piece, data=data[start:end], first_line=piece.first_line + bool(start))
        if not tail.data.strip():
            continue
        try:
            lines = _lines_before_last_break(tail.read(options), tail.first_line)
        except TagwrightError:
            if start:
                continue  # Its line numbers are wrong, and it may have begun within a quoted cell.
            raise
        rows = tail.data.splitlines(True) if MODULES[reader.format] == "prose" else _rows(tail.data)
        cut = start + sum(map(len, rows[:lines]))
        if lines and not (reader.layout and reader.layout.quoted and data.count(b'"', 0, cut) % 2):
            return cut
    return 0


def _rows(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n", data)


def _lines_before_last_break(corpus: Corpus, first_line: int) -> int:
    """Up to the last token of a sentence that ends its line. In raw text, a paragraph's end is safest."""
    line, starts = corpus.tokens["line"].to_numpy().astype(np.int64), corpus.bounds[1:-1]
    starts = starts[(starts > 0) & (starts < len(line))]
    gaps = line[starts] - line[starts - 1]
    breaks = starts[gaps > (corpus.source is None and (gaps > 1).any())]
    return int(line[breaks[-1] - 1]) - first_line + 1 if len(breaks) else 0
