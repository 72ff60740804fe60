"""What is fuzzed: a sound file, and all that hotlens does with such a file."""

import functools
import gzip
import io
import random
import shutil
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hotlens import TraceError
from hotlens.ingest.recording import HEAD_BYTES
from hotlens.model.code import Module
from hotlens.model.native import ImageNames
from hotlens.source.workspace import Workspace
from hotlens.store import symbol_job
from hotlens.store.cache_file import DamagedCacheError, read_trace
from hotlens.store.formats import known_formats
from hotlens.store.parsing import parse_trace
from hotlens.store.readings import RANK_OF_OUTCOME, Verdict, read_chains, read_verdict, write_reading
from hotlens.symbols.archive import zipped_files
from hotlens.symbols.assembly import embedded_pdb
from hotlens.symbols.errors import SymbolError
from hotlens.symbols.portable_pdb import PortablePdb
from hotlens.symbols.source_map import SourceMap, SourceMapError
from tests.formats.test_contract import TRACES, content_of, plain
from tests.fuzz import mutations
from tests.fuzz.cuts import check_part_of, is_streamed
from tests.fuzz.planted import PLANTED
from tests.fuzz.questions import ask_everything, packed
from tests.support import native
from tests.support.paths import FIXTURES
from tests.support.sessions import parsed
from tests.symbols.native.test_readers import streams_of, written

_HEADER_BYTES = 512
_SMALL_TRACE = FIXTURES / "etl/reuse.etl"
_workspace = functools.cache(lambda folder: Workspace([folder]))


@dataclass(frozen=True)
class Target:
    content: Callable
    use: Callable
    """Given the damaged file's path. Anything that it raises but `refusal`, in one line, is a fault.
    It may return a check of what it has read, which may raise nothing at all."""
    refusal: type[Exception] | tuple[()] = TraceError
    file_name: str = "input"
    damage: Callable = mutations.damaged


def try_case(target, seed, folder):
    """Tells whether the damaged file was accepted. It stays in `folder`."""
    path = folder / target.file_name
    path.unlink(missing_ok=True)
    path.write_bytes(target.damage(target.content(), random.Random(seed)))
    # An overflow that numpy only warns of is a wrong figure.
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            check = target.use(path)
        except target.refusal as error:
            assert "\n" not in str(error)
            return False
        if check:
            check()
    return True


def _questions(trace, path, workspace=None):
    return functools.partial(ask_everything, trace, path, workspace)


def trace_targets(name, content, source=None):
    """`source` is the folder of the program that was traced."""
    content, wholes = functools.cache(content), []

    def read_cut(path):
        if not wholes:
            (whole := path.with_name("whole")).write_bytes(content())
            wholes.append(parse_trace(whole))
        try:
            check_part_of(parse_trace(path), wholes[0])
        except TraceError:
            # Folded stacks have no header, and are told from other text by their first lines.
            header = HEAD_BYTES if wholes[0].format == "folded" else _HEADER_BYTES
            assert path.stat().st_size < header or not is_streamed(wholes[0])
            raise

    return {
        name: Target(
            content, lambda path: _questions(parse_trace(path), path, source and _workspace(source))
        ),
        f"cut/{name}": Target(content, read_cut, damage=mutations.cut),
    }


def _read_portable_pdb(path):
    content = path.read_bytes()
    pdb = PortablePdb(embedded_pdb(content) or content)
    for token in range(0x06000001, 0x06000100):
        pdb.sequence_points(pdb.state_machine_body(token) or token)
    for document in pdb.documents:
        pdb.embedded_source(document)


def _read_source_map(path):
    SourceMap(path.read_text("utf-8", "replace")).between((0, 0), (10**6, 0))


def _lenses_by_way_of(original, trace, source):
    """The damaged file lies beside the trace, where it is looked for first."""

    def use(path):
        ask_everything(parsed(FIXTURES / trace), path.with_name("trace"), Workspace([FIXTURES / source]))

    return Target((FIXTURES / original).read_bytes, use, (), original.rpartition("/")[2])


def _read_map_of_script(path):
    """Maps are looked for beside their script, so the program is copied to where the damaged one lies."""
    if not (copy := path.with_name("ts")).exists():
        shutil.copytree(FIXTURES / "shop/src/ts", copy)
    shutil.copyfile(path, copy / "dist/bundle.js.map")
    ask_everything(parsed(FIXTURES / "shop/bundle.cpuprofile.gz"), path, Workspace([copy]))


def _native(content, file_name, module):
    def use(path):
        # The second range is where the ELF library has its code.
        offsets = np.r_[0x1000:0x1300:3, 0x400:0x600:3]
        verdict, chains = symbol_job._read_file(module(), path, np.sort(offsets), 0)
        if verdict.outcome not in RANK_OF_OUTCOME:
            raise SymbolError(verdict.detail)
        write_reading(entry := path.with_name("reading"), verdict, chains)
        if not (trace_path := path.with_name("routes.etl")).exists():
            native.write_trace(path.parent)
        trace = parsed(trace_path)
        row = next(row for row, each in enumerate(trace.modules) if each.pdb)
        named = symbol_job._overlaid(trace, [ImageNames(row, read_chains(entry))])
        return _questions(named, trace_path, _workspace(native.NATIVE / "src"))

    return Target(functools.cache(content), use, SymbolError, file_name)


def _windows_targets(name):
    def module():
        return Module(name, pdb=native.identity(name))

    return {
        # In small blocks, since the linker's are mostly padding.
        f"native/{name}.pdb": _native(lambda: written(streams_of(name)), "input.pdb", module),
        f"native/{name}.exe": _native((native.NATIVE / f"bin/{name}.exe").read_bytes, "input", module),
    }


def _read_cache_entry(path):
    assert plain(read_trace(path)) == plain(parsed(_SMALL_TRACE))


def _read_cached_names(path):
    if read_verdict(path) is None:
        raise DamagedCacheError
    assert (read_verdict(path), read_chains(path)) == (Verdict("pdb"), {7: ()})


def _cached_names():
    with TemporaryDirectory() as folder:
        write_reading(path := Path(folder, "entry"), Verdict("pdb"), {7: ()})
        return path.read_bytes()


def _zipped(method):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in (("read me é.txt", b"Monday"), ("a.etl", _SMALL_TRACE.read_bytes())):
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def _read_zip(path):
    for files in zipped_files(path).values():
        with suppress(OSError):
            files[0].read_bytes()
    return _questions(parse_trace(path), path)


def _all_targets():
    targets = {}
    for known in known_formats():
        targets |= trace_targets(f"specimen/{known.package.rpartition('.')[2]}", known.specimen)
    for name, content in PLANTED.items():
        targets |= trace_targets(f"planted/{name}", content)
    for path in TRACES:
        name = path.relative_to(FIXTURES)
        targets |= trace_targets(
            name.as_posix(), functools.partial(content_of, path), FIXTURES / name.parts[0]
        )
    for patterns, use, refusal in (
        (("*/bin/[OS]*.pdb", "shapes/bin/*.dll"), _read_portable_pdb, SymbolError),
        (("shop/src/*/dist/*.map",), _read_source_map, SourceMapError),
    ):
        for path in sorted(path for pattern in patterns for path in FIXTURES.glob(pattern)):
            targets[path.relative_to(FIXTURES).as_posix()] = Target(path.read_bytes, use, refusal)
    library = native.NATIVE / "bin/libroutes.so"
    return targets | {
        **_windows_targets("routes"),
        **_windows_targets("routes32"),
        "native/elf": _native(library.read_bytes, "input", lambda: Module("routes", code_ends=(4096,))),
        "lenses/pdb": _lenses_by_way_of("shapes/bin/Shapes.pdb", "shapes/debug.nettrace", "shapes/src"),
        "lenses/map": Target(
            (FIXTURES / "shop/src/ts/dist/bundle.js.map").read_bytes, _read_map_of_script, ()
        ),
        "zip": Target(lambda: _zipped(zipfile.ZIP_DEFLATED), _read_zip),
        "zip-lzma": Target(lambda: _zipped(zipfile.ZIP_LZMA), _read_zip),
        "gzip": Target(lambda: gzip.compress(_SMALL_TRACE.read_bytes(), mtime=0), _read_zip),
        "cache/trace": Target(lambda: packed(parsed(_SMALL_TRACE)), _read_cache_entry, DamagedCacheError),
        "cache/names": Target(_cached_names, _read_cached_names, DamagedCacheError),
    }


TARGETS = _all_targets()
