from hotlens.reports.lenses.sources import Sources
from hotlens.session.session import Session
from hotlens.source.workspace import Workspace
from hotlens.store.parsing import parse_trace
from tests.support.paths import FIXTURES

LEDGER = FIXTURES / "ledger"


def opened(folder, profile, files=None, path_map=None):
    """A session on the text of a profile, in a workspace of the given files."""
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    path = folder / "profile"
    path.write_bytes(profile.encode() if isinstance(profile, str) else profile)
    trace = parse_trace(path)
    return Session(trace, Sources(trace, path, Workspace([folder], path_map=path_map or {})))


def lens_lines(session, path):
    """{line from 1: samples}"""
    lenses = session.annotate(path)["lenses"]
    return {lens["range"]["start"]["line"] + 1: lens["data"]["totalSamples"] for lens in lenses}


def metrics_of(session):
    return {each["id"]: (each["unit"], each["samples"], each["total"]) for each in session.info()["metrics"]}
