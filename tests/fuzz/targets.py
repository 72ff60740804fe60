"""What is fuzzed: a sound file, and all that hotlens does with such a file.

`use` may raise the target's `refusal`, in one line. Anything else that it raises is a fault.
"""

import functools
import gzip
import io
import json
import random
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from hotlens import Filter, TraceError
from hotlens.errors import UsageError
from hotlens.query.views import View
from hotlens.session.explorer import Explorer
from hotlens.session.session import Session
from hotlens.session.sources import Sources
from hotlens.source.workspace import Workspace
from hotlens.store.cache_file import DamagedCacheError, map_trace, write_trace
from hotlens.store.formats import known_formats
from hotlens.store.parsing import parse_trace
from hotlens.symbols.assembly import embedded_pdb
from hotlens.symbols.errors import SymbolError
from hotlens.symbols.portable_pdb import PortablePdb
from hotlens.symbols.source_map import SourceMap, SourceMapError
from tests.formats.test_contract import TRACES, content_of, plain
from tests.fuzz.mutations import damaged
from tests.support.paths import FIXTURES
from tests.support.sessions import parsed

_SMALL_TRACE = FIXTURES / "etl/reuse.etl"


@dataclass(frozen=True)
class Target:
    content: Callable
    use: Callable
    refusal: type[Exception] | tuple[type[Exception], ...] = TraceError


def try_case(name, seed, folder):
    """Tells whether the damaged file was accepted. It stays in `folder`, as `input`."""
    target, path = TARGETS[name], folder / "input"
    path.unlink(missing_ok=True)
    path.write_bytes(damaged(target.content(), random.Random(f"{name} {seed}")))
    try:
        # An overflow that numpy only warns of is a wrong figure.
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            target.use(path)
    except target.refusal as error:
        assert "\n" not in str(error)
        return False
    return True


def _ask_everything(path):
    trace = parse_trace(path)
    entry = path.with_name("entry")
    entry.unlink(missing_ok=True)
    with entry.open("wb") as file:
        write_trace(trace, file)
    trace = map_trace(entry)
    session = Session(trace, Sources(trace, path, Workspace([])))
    explorer = Explorer(session)
    questions = [session.info, session.health, session.symbols, session.gc, session.explain, session.heap]
    questions += [session.io, lambda: session.threads(buckets=9), lambda: session.events(buckets=9)]
    for metric in trace.metrics:
        chosen = Filter(metric=metric.id)
        questions += [
            functools.partial(question, chosen)
            for question in (
                session.top,
                session.stacks,
                session.tree,
                session.timeline,
                functools.partial(session.diff, session),
                functools.partial(explorer.tracks, buckets=9),
                functools.partial(explorer.flame_graph, view=View()),
            )
        ]
    questions += [
        functools.partial(session.export, path.with_name(f"out.{kind}"), format=kind)
        for kind in ("pprof", "speedscope", "folded")
    ]
    for question in questions:
        with suppress(UsageError):
            json.dumps(question(), allow_nan=False, ensure_ascii=False).encode()


def _read_portable_pdb(path):
    content = path.read_bytes()
    pdb = PortablePdb(embedded_pdb(content) or content)
    for token in range(0x06000001, 0x06000100):
        pdb.sequence_points(pdb.state_machine_body(token) or token)
    for document in pdb.documents:
        pdb.embedded_source(document)


def _read_source_map(path):
    SourceMap(path.read_text("utf-8", "replace")).between((0, 0), (10**6, 0))


def _cache_entry():
    write_trace(parsed(_SMALL_TRACE), file := io.BytesIO())
    return file.getvalue()


def _read_cache_entry(path):
    assert plain(map_trace(path)) == plain(parsed(_SMALL_TRACE))


def _zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in (("read me é.txt", b"Monday"), ("a.etl", _SMALL_TRACE.read_bytes())):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _files(paths, *how):
    return {
        path.relative_to(FIXTURES).as_posix(): Target(functools.partial(content_of, path), *how)
        for path in sorted(paths)
    }


TARGETS = {
    **{
        f"specimen/{known.package.rpartition('.')[2]}": Target(known.specimen, _ask_everything)
        for known in known_formats()
    },
    **_files(TRACES, _ask_everything),
    **_files(
        [*FIXTURES.glob("*/bin/[OS]*.pdb"), *FIXTURES.glob("*/bin/*.dll")], _read_portable_pdb, SymbolError
    ),
    **_files(FIXTURES.glob("shop/src/*/dist/*.map"), _read_source_map, SourceMapError),
    "zip": Target(_zipped, _ask_everything),
    "gzip": Target(lambda: gzip.compress(_SMALL_TRACE.read_bytes(), mtime=0), _ask_everything),
    "cache": Target(_cache_entry, _read_cache_entry, DamagedCacheError),
}
