"""All that can be asked of a trace. Each answer must be JSON that an editor can be sent."""

import io
import json
from contextlib import suppress

from hotlens import Filter
from hotlens.errors import HotlensError
from hotlens.query.views import GROUPINGS, View
from hotlens.reports.explain.document import pause_document
from hotlens.reports.lenses.sources import Sources
from hotlens.session.session import Session
from hotlens.source.workspace import Workspace
from hotlens.store.cache_file import unpack_trace, write_trace


def packed(trace):
    write_trace(trace, file := io.BytesIO())
    return file.getvalue()


def ask_everything(trace, path, workspace=None):
    trace = unpack_trace(packed(trace))
    session = Session(trace, Sources(trace, path, workspace or Workspace([])))
    explorer = session.explorer
    for question in (session.info, session.health, session.symbols, session.gc, session.heap, session.io):
        _ask(question)
    _ask(session.threads, buckets=9)
    _ask(session.events, buckets=9, search="e")
    for number in [None, *(trace.gc.collections.number[:8].tolist() if trace.gc else ())]:
        if verdict := _ask(session.explain, gc=number):
            pause_document(verdict)
    for metric in trace.metrics:
        chosen = Filter(metric=metric.id)
        for question in (session.stacks, session.tree, session.timeline):
            _ask(question, chosen)
        _ask(session.diff, session, chosen)
        _ask(explorer.tracks, chosen, buckets=9)
        _ask(explorer.flame_graph, chosen, View())
        for row in _ask(session.top, chosen)["functions"][:2]:
            _ask(session.callers, row["id"], chosen)
            _ask(session.sources.hover_of, session.profile(chosen), row["id"])
    _ask(session.top, Filter(from_ms=0, to_ms=trace.duration_ns / 2e6, raw_stacks=True))
    for group in GROUPINGS:
        _ask(explorer.flame_graph, Filter(), View(group=group), inverted=True)
    for kind in ("pprof", "speedscope", "folded"):
        _ask(session.export, path.with_name(f"out.{kind}"), format=kind)
    if workspace:
        rows = _ask(session.top, own_first=True)["functions"]
        places = filter(None, (session.sources.index.locate(row["id"]) for row in rows))
        for source in {place.path for place in places}:
            _ask(session.annotate, source)


def _ask(question, *arguments, **options):
    with suppress(HotlensError):
        answer = question(*arguments, **options)
        json.dumps(answer, allow_nan=False, ensure_ascii=False).encode()
        return answer
    return None
