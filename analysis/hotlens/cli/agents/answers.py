"""Answers a tool's call with its request's JSON."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hotlens.cli.agents.bounds import bounded
from hotlens.cli.agents.tools import TOOLS, is_trace, read_arguments
from hotlens.cli.agents.traces import OpenTraces
from hotlens.errors import UsageError
from hotlens.progress import Progress
from hotlens.session.session import Session, StrPath

_CHANGED = "The file has changed and was read again. Ids from earlier answers no longer hold."


def answer(traces: OpenTraces, name: str, arguments: Mapping[str, Any], progress: Progress) -> str:
    if name not in TOOLS:
        raise UsageError(f"There is no tool {name}. There are: {', '.join(TOOLS)}")
    entry = TOOLS[name]
    params = read_arguments(entry, arguments)
    traces.workspace.files_changed()  # an agent edits and adds files, and tells nobody
    warnings = []
    for key in ["trace", *(key for key in params if key != "trace" and is_trace(entry.params[key]))]:
        opened = traces.get(params[key], progress)
        params[key] = opened.session
        notes = [note["message"] for note in opened.session.info()["notes"] if note["severity"] != "info"]
        side = "" if key == "trace" else f"{key.capitalize()}: "
        warnings += [side + message for message in [_CHANGED] * opened.has_changed + notes]
    session = params.pop("trace")
    for key in (key for key in params if entry.params[key].type == StrPath):
        params[key] = _source_file(traces, session, params[key])

    def ask(sizes: Mapping[str, int]) -> dict[str, Any]:
        result = entry.function(session, **{**params, **sizes})
        return {**result, "traceWarnings": warnings} if warnings else {**result}

    sizes: dict[str, int] = {
        key: params.get(key, entry.params[key].default) for key in ("buckets", "limit") if key in entry.params
    }
    return bounded(ask, sizes)


def _source_file(traces: OpenTraces, session: Session, given: str) -> Path:
    path = traces.workspace.path_of(given)
    if not traces.workspace.holds(path):
        raise UsageError(f"{given} is outside the workspace, which is {traces.workspace.root}")
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises where a name is too long)
        raise UsageError(f"The workspace has no file {given}")
    # A file such as .env has no cost to show, and an agent's host may be keeping it from the agent.
    if unsupported := session.sources.index.why_unsupported(path.resolve()):
        raise UsageError(unsupported)
    return path
