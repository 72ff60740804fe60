"""What stands under the cursor: its stack context, or why it has no lens."""

import re
from pathlib import Path

from hotlens.errors import UsageError
from hotlens.reports.samples.stacks_document import INDENT
from hotlens.session.editing.stack_pages import frame_at
from hotlens.session.editing.state import EditorState
from hotlens.source.columns import Columns, Point, Range

_MARKUP = re.compile(r"[\\`*_<>\[\]]")  # a reason may hold names from the trace
# All the Markdown that hovers use. Names stand in code spans, which come first so that they stay whole.
_WRITTEN = re.compile(
    r"""\[? (?P<fence>`+) (?P<code>.+?) (?<!`)(?P=fence)(?!`) (?:\]\(\S+?\))?  # perhaps as a link
      | \\(?P<escaped>[\\`*_<>\[\]])
      | \*\*
      | [ ]{2}$""",
    re.VERBOSE | re.MULTILINE,
)


def hover(state: EditorState, path: Path, at: Point) -> tuple[str, Range] | None:
    """Markdown, and the text that it is about."""
    line, opened = at["line"], state.active
    if frame := frame_at(state, path, line):
        session, length = frame.opened.session, Columns([frame.text], state.encoding).length(0)
        markdown = session.sources.hover_of(session.profile(frame.filter), frame.function)
        start, end = (Point(line=line, character=character) for character in (len(INDENT), length))
        return (markdown, {"start": start, "end": end}) if markdown else None
    if opened is None:
        return None
    sources, columns = opened.session.sources, opened.session.sources.columns(path)
    found = sources.hover(opened.profile, path, columns.position(line, at["character"]), opened.comparison)
    if found is None:
        return None
    markdown, span = found
    # An inlay hint that is missing has no tooltip, so this is where any editor can show why.
    if state.settings.line_heat and (why := opened.session.line_heat(path, opened.filter)["withheld"]):
        markdown += "\n\n**No line heat in this file:** " + _MARKUP.sub(r"\\\g<0>", why)
    return markdown, columns.range(span)


def as_plain_text(markdown: str) -> str:
    def text_of(found: re.Match[str]) -> str:
        if found["fence"]:
            return found["code"][1:-1] if len(found["fence"]) > 1 else found["code"]
        return found["escaped"] or ""

    return _WRITTEN.sub(text_of, markdown)


def why_no_lens(state: EditorState, path: Path | None, at: Point) -> str:
    if min(at["line"], at["character"]) < 0:
        raise UsageError("position must not be negative")
    if state.active is None:
        return "No trace is open."
    if path is None:
        return "Lenses show only in files on disk. Save this one first."
    sources = state.active.session.sources
    return sources.why_no_lens(
        state.active.profile, path, sources.columns(path).position(at["line"], at["character"])
    )
