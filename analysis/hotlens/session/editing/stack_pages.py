"""Hot stacks and GC verdicts as read-only files, whose frames have hovers and lead to their source."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from hotlens.query.filter import Filter
from hotlens.reports.explain.document import pause_document
from hotlens.reports.explain.results import PauseVerdict
from hotlens.reports.samples.stacks_document import StacksDocument, stacks_document
from hotlens.session.editing.open_trace import OpenTrace
from hotlens.session.editing.pages import write_beside, write_shown_file
from hotlens.session.editing.state import EditorState

_STACKS = 50


@dataclass(frozen=True)
class _Index:
    """What a page's lines stand for. It is kept beside the page, since an editor shows that again after a
    restart."""

    trace_key: str
    filter: Filter
    document: StacksDocument
    names: dict[int, str]  # of its functions, whose ids may mean others once other symbols are found


class ShownFrame(NamedTuple):
    opened: OpenTrace
    filter: Filter
    function: int
    text: str  # of its line


def write_hot_stacks(opened: OpenTrace) -> Path:
    document = stacks_document(opened.title, opened.session.stacks(opened.filter, limit=_STACKS))
    return _write(opened, opened.filter, document, "")


def write_verdict(opened: OpenTrace, verdict: PauseVerdict) -> Path:
    # A culprit may be of any process, and a hover on its frames should find it.
    return _write(opened, Filter(), pause_document(verdict), "-gc")


def _write(opened: OpenTrace, chosen: Filter, document: StacksDocument, suffix: str) -> Path:
    functions = opened.session.trace.functions
    names = {function: functions[function].name for function in document.function_on_line.values()}
    path = write_shown_file(f"{opened.path.stem[:60]}{suffix}", ".hotstacks", document.text, opened.key)
    write_beside(path, ".json", msgspec.json.encode(_Index(opened.key, chosen, document, names)).decode())
    return path


def frame_at(state: EditorState, path: Path, line: int) -> ShownFrame | None:
    index = _read_index(path)
    opened = next((each for each in state.traces.values() if index and each.key == index.trace_key), None)
    if index is None or opened is None:
        return None
    # An editor may let the user change a read-only file; its lines then mean nothing.
    if state.buffers.get(path, index.document.text).splitlines() != index.document.lines:
        return None
    function, functions = index.document.function_on_line.get(line), opened.session.trace.functions
    if function is None or function >= len(functions) or functions[function].name != index.names[function]:
        return None
    return ShownFrame(opened, index.filter, function, index.document.lines[line])


def _read_index(path: Path) -> _Index | None:
    if path.suffix == ".hotstacks":
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(path.with_suffix(".json").read_bytes(), type=_Index)
    return None
