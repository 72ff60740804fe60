import functools
from pathlib import Path

from hotlens.reports.lenses.sources import Sources
from hotlens.reports.symbols.symbols_report import FoundSymbols
from hotlens.session.session import new_session
from hotlens.source.workspace import Workspace
from hotlens.store.parsing import parse_trace

parsed = functools.cache(parse_trace)


def session_of(path, workspace=None):
    """Parsed in this process, which is quicker than through the child."""
    trace = parsed(path)
    sources = Sources(trace, path, Workspace([workspace] if workspace else []))
    return new_session(FoundSymbols(trace, trace), sources)


def session_of_bytes(content, folder: Path, name="trace"):
    path = folder / name
    path.write_bytes(content)
    trace = parse_trace(path)
    return new_session(FoundSymbols(trace, trace), Sources(trace, path, Workspace([])))


def rows_by_name(session, chosen=None):
    arguments = (chosen,) if chosen else ()
    return {row["shortName"]: row for row in session.top(*arguments, limit=10**6)["functions"]}


def folded_stacks(session, chosen=None):
    """{"outer;inner": samples}, by short name."""
    arguments = (chosen,) if chosen else ()
    functions = session.trace.functions
    return {
        ";".join(functions[frame["id"]].short_name for frame in stack["frames"]): stack["samples"]
        for stack in session.stacks(*arguments, limit=10**6)["stacks"]
    }


def note_codes(session):
    return {note["code"] for note in session.info()["notes"]}
