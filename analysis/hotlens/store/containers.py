"""Finds the recording in a file, which may be a zip or gzip. Nothing is unpacked to disk."""

import functools
import gzip
import io
import posixpath
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import cast

from hotlens import limits
from hotlens.errors import TraceError
from hotlens.ingest.recording import HEAD_BYTES, Head, Part
from hotlens.store.formats import KnownFormat, find_format, require_format
from hotlens.store.other_kinds import PERF_DATA, kind_of
from hotlens.store.recordings import folder_of, traces_in
from hotlens.store.stream_source import StreamSource
from hotlens.symbols.archive import is_packed_plainly

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_GZIP_MAGIC = b"\x1f\x8b"
_LISTED_MEMBERS = 8
_SCRATCH_BYTES = 2**18
_CHECKED_FIRST_BYTES = 8 * 2**20
_SUSPECT_BYTES = 4 * 2**20
_DIAGSESSION_INDEX = "metadata.xml"


@dataclass(frozen=True)
class _Entry:
    """A file on disk, or a member of a zip."""

    path: Path
    archive: zipfile.ZipFile | None = None
    member: zipfile.ZipInfo | None = None

    @property
    def name(self) -> str:
        return self.member.filename.replace("\\", "/") if self.member else self.path.name

    @property
    def size(self) -> int:
        return self.member.file_size if self.member else self.path.stat().st_size

    @property
    def packed_size(self) -> int:
        return self.member.compress_size if self.member else self.size

    @contextmanager
    def open(
        self,
        report: Callable[[int], None] = lambda position: None,
        is_read_whole: bool = False,
        looks_ahead: bool = True,
    ) -> Iterator[StreamSource]:
        # Of a gzip inside a zip, the two ratios multiply.
        zipped_share = min(self.packed_size / max(self.size, 1), 1)
        unpacking = limits.Unpacking()

        def advance(unpacked: int) -> None:
            nonlocal looks_ahead
            if stream is not file:
                unpacking.advance(int(file.tell() * zipped_share), unpacked)
            if looks_ahead and unpacking.stretch_excess > _SUSPECT_BYTES:
                # A reader may take a minute to get to where the limit is passed.
                looks_ahead = False
                self.unpack_gzip(self.size, report)
            if is_read_whole:
                limits.check_document(max(unpacked, self.size))
            report(file.tell())

        with ExitStack() as stack:
            stream = file = stack.enter_context(self._open_raw())
            source = StreamSource(stream, advance)
            if source.peek(2) == _GZIP_MAGIC:
                file.seek(0)
                stream = stack.enter_context(gzip.GzipFile(fileobj=file))
                source = StreamSource(stream, advance)
            yield source

    def is_gzip(self) -> bool:
        with self._open_raw() as file:
            return StreamSource(file, lambda _: None).peek(2) == _GZIP_MAGIC

    def unpack_gzip(self, most_bytes: int, report: Callable[[int], None]) -> int:
        """Only for the limits' sake. Returns the size that the first `most_bytes` unpack to."""
        position = unpacked = 0

        def advance(reached: int) -> None:
            nonlocal position
            position = max(position, reached)
            report(0)

        scratch = memoryview(bytearray(_SCRATCH_BYTES))
        with self.open(advance, looks_ahead=most_bytes < self.size) as source:
            while position <= most_bytes and (size := source.read_into(scratch)):
                unpacked += size
        return unpacked

    def head(self) -> bytes:
        with self.open() as source:
            head = source.peek(HEAD_BYTES)
        if source.cut_short and not head:
            raise TraceError(f"the compressed data of {self.name!r} is damaged")
        return head

    def _open_raw(self) -> io.BufferedIOBase:
        if self.archive is None or self.member is None:
            return self.path.open("rb")
        lies_inside = 0 <= self.member.header_offset < self.path.stat().st_size - self.member.compress_size
        if lies_inside and is_packed_plainly(self.member):
            with suppress(zipfile.BadZipFile, NotImplementedError, RuntimeError, ValueError):
                return cast(io.BufferedIOBase, self.archive.open(self.member))
        cause = "needs a password" if self.member.flag_bits & 1 else "is damaged, or packed in a rare way"
        raise TraceError(f"{self.name!r} in this zip {cause}; unpack it first")


def files_of_recording(path: Path) -> list[Path]:
    """The file, and those beside it that will be read with it."""
    if folder := folder_of(path):
        if (data := folder / "data").is_file() and kind_of(_Entry(data).head()) == PERF_DATA:
            raise TraceError(PERF_DATA.refusal(folder, is_gzip=False))  # of perf record --threads or --kcore
        return [file for trace in traces_in(folder) for file in files_of_recording(trace)]
    return [path] if _is_zip(path) else [entry.path for entry in _on_disk(path)[1]]


def check_packing(path: Path, report: Callable[[float], None]) -> None:
    """Refuses a small file that unpacks to a huge one, without starting or compiling a reader."""
    if folder_of(path):
        return
    entries = (_in_zip(path) if _is_zip(path) else _on_disk(path))[1]
    packed, unpacked = sum(entry.packed_size for entry in entries), 0
    for entry in entries:
        unpacked += entry.unpack_gzip(_CHECKED_FIRST_BYTES, report) if entry.is_gzip() else entry.size
        limits.check_unpacking(packed, unpacked)


def find_recording(path: Path, report: Callable[[float], None]) -> tuple[KnownFormat, list[Part]]:
    """`report` gets the share of the recording that has been read."""
    found, entries = _in_zip(path) if _is_zip(path) else _on_disk(path)
    whole = max(sum(entry.size for entry in entries), 1)
    positions = [0] * len(entries)

    def advance(index: int, position: int) -> None:
        positions[index] = max(positions[index], position)
        report(min(sum(positions) / whole, 1))

    return found, [
        Part(
            posixpath.basename(entry.name),
            functools.partial(entry.open, functools.partial(advance, index), found.format.is_read_whole),
        )
        for index, entry in enumerate(entries)
    ]


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _ZIP_MAGIC


def _on_disk(path: Path) -> tuple[KnownFormat, list[_Entry]]:
    entries = [_Entry(path)]
    found = require_format(entries[0].head(), path, entries[0].is_gzip())
    with suppress(OSError):
        for other in sorted(path.parent.iterdir()):
            if other != path and found.format.is_companion(path.name, other.name) and other.is_file():
                with suppress(OSError, TraceError):
                    if find_format(_Entry(other).head()) == found and _are_companions(
                        found, entries[0], _Entry(other)
                    ):
                        entries.append(_Entry(other))
    return found, entries


def _in_zip(path: Path) -> tuple[KnownFormat, list[_Entry]]:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise TraceError("it is a zip that is cut short or damaged; copy it again") from None
    members = [
        _Entry(path, archive, member) for member in archive.infolist() if not member.filename.endswith("/")
    ]
    if len(members) > limits.MOST_ZIP_MEMBERS:
        raise TraceError(f"this zip holds over {limits.MOST_ZIP_MEMBERS:,} files; unpack the one you want")
    # No member gives more than it declares.
    limits.check_unpacking(path.stat().st_size, sum(entry.size for entry in members))
    traces: list[tuple[KnownFormat, _Entry]] = []
    refusals = []
    for entry in members:
        try:
            head = entry.head()
        except TraceError as error:
            refusals.append(str(error))
            continue
        if found := find_format(head):
            traces.append((found, entry))
        elif head and (kind := kind_of(head)):
            refusals.append(
                f"unpack {entry.name!r} from it: {kind.refusal(PurePath(entry.name), entry.is_gzip())}"
            )
    # A log or a read-me beside the trace may pass for a format that has no signature.
    traces = [trace for trace in traces if not trace[0].format.is_last_resort] or traces
    if not traces:
        raise TraceError(refusals[0] if refusals else f"this zip holds no trace, only: {_listing(members)}")
    if any(entry.name.lower() == _DIAGSESSION_INDEX for entry in members):
        # Visual Studio gives each file a folder of its own, among the files of its other tools.
        sessions = [trace for trace in traces if trace[1].name.lower().endswith(".etl")]
        if sessions:
            return sessions[0][0], [entry for found, entry in sessions if found == sessions[0][0]]
    found, first = min(traces, key=lambda trace: len(trace[1].name))
    others = [trace for trace in traces if trace[1] is not first]
    if not all(other == found and _are_companions(found, first, entry) for other, entry in others):
        listing = _listing([entry for _, entry in traces])
        raise TraceError(f"this zip holds several unrelated traces ({listing}); unpack the one you want")
    return found, [first, *(entry for _, entry in others)]


def _are_companions(found: KnownFormat, first: _Entry, other: _Entry) -> bool:
    (folder, name), (other_folder, other_name) = posixpath.split(first.name), posixpath.split(other.name)
    if found.format.is_same_run:
        return found.format.is_same_run(Head(name, first.head()), Head(other_name, other.head()))
    return folder == other_folder and found.format.is_companion(name, other_name)


def _listing(entries: list[_Entry]) -> str:
    names = ", ".join(repr(entry.name) for entry in entries[:_LISTED_MEMBERS])
    more = len(entries) - _LISTED_MEMBERS
    return f"{names} and {more} more" if more > 0 else names or "nothing"
