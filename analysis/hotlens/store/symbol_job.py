"""The child's jobs for native symbols: reading files for a cached trace, and laying readings over it."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.code import NO_MODULE, Module
from hotlens.model.native import Chain, ImageNames, image_of_frames, samples_of_frames
from hotlens.model.trace import Trace
from hotlens.model.validation import validate
from hotlens.store.cache_file import borrowing_entries, read_trace
from hotlens.store.child import Delivery, send
from hotlens.store.readings import RANK_OF_OUTCOME, Verdict, read_chains, write_reading
from hotlens.symbols.archive import ZippedFile
from hotlens.symbols.errors import OUT_OF_BOUNDS, MismatchError, NoNamesError, SymbolError
from hotlens.symbols.native.elf import elf_chains
from hotlens.symbols.native.exports import export_chains
from hotlens.symbols.native.msf import Content
from hotlens.symbols.native.pdb import pdb_chains
from hotlens.symbols.native.search import SymbolFile


def run(output: Path, trace: str, trace_key: str, **job: Any) -> None:
    with borrowing_entries():
        base = read_trace(Path(trace), trace_key)
        if "apply" in job:
            overlays = [ImageNames(row, read_chains(Path(at))) for row, at in job["apply"]]
            Delivery(output, job["key"]).finish(_overlaid(base, overlays))
            return
        image = image_of_frames(base)
        wanted = [(base.modules[row], base.frames.offset[image == row], files) for row, files in job["read"]]
    _read_files(wanted, job["recorded_ns"])


def _read_files(wanted: list[tuple[Module, Longs, Any]], recorded_ns: int) -> None:
    """Each module's files are tried in order, up to the first that names it."""
    for done, (module, offsets, files) in enumerate(wanted):
        send(stage=f"Reading symbols of {module.name}", done=done / len(wanted))
        offsets = np.union1d(offsets, offsets - 1)  # a caller is read just before its return address
        for path, member, entry in files:
            file = ZippedFile(Path(path), member) if member else Path(path)
            verdict, chains = _read_file(module, file, offsets, recorded_ns)
            write_reading(Path(entry), verdict, chains)
            if verdict.outcome in RANK_OF_OUTCOME:
                break


def _read_file(
    module: Module, file: SymbolFile, offsets: Longs, recorded_ns: int
) -> tuple[Verdict, dict[int, Chain]]:
    try:
        with _content(file) as content:
            if module.pdb and file.suffix.lower() == ".pdb":
                return Verdict("pdb"), pdb_chains(content, module.pdb, offsets)
            if module.pdb:
                return Verdict("exports"), export_chains(content, module.pdb, offsets)
            # An update seldom changes a library's size by a page, but does replace the installed file.
            if str(file) == module.path and Path(module.path).stat().st_ctime_ns > recorded_ns:
                raise MismatchError("it was installed after the trace was written")
            return Verdict("elf"), elf_chains(content, module.code_ends, offsets)
    except MismatchError as error:
        return Verdict("mismatch", str(error)), {}
    except NoNamesError as error:
        return Verdict("no-names", str(error)), {}
    except SymbolError as error:
        return Verdict("damaged", str(error)), {}
    except OSError as error:
        return Verdict("inaccessible", error.strerror or str(error)), {}
    except OUT_OF_BOUNDS:
        return Verdict("damaged", "it is damaged"), {}


@contextmanager
def _content(file: SymbolFile) -> Iterator[Content]:
    if isinstance(file, ZippedFile) or not file.stat().st_size:
        yield file.read_bytes()
        return
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        yield mapped


def _overlaid(trace: Trace, overlays: list[ImageNames]) -> Trace:
    # Late, since they load numba, which reading has no use for.
    from hotlens.formats.etl.notes import unresolved
    from hotlens.symbols.native.naming import with_native_names

    named = with_native_names(trace, overlays)
    notes = []
    for note in trace.notes:
        # Only an ETL's note counts the samples in images.
        if trace.format == "etl" and note.code == "unresolved-frames" and note.count:
            nowhere, in_image = note.count - _unnamed_samples(trace), _unnamed_samples(named)
            if in_image or nowhere:
                notes.append(unresolved(in_image, nowhere, int(samples_of_frames(named).sum())))
        else:
            notes.append(note)
    validate(named)
    return replace(named, notes=tuple(notes))


def _unnamed_samples(trace: Trace) -> int:
    return int(samples_of_frames(trace)[image_of_frames(trace) != NO_MODULE].sum())
