"""Prints the JSON results for people: one function for each command, under its name."""

from hotlens.cli.tables.activity import events, file_io, threads
from hotlens.cli.tables.changes import diff
from hotlens.cli.tables.memory import explain, gc, heap
from hotlens.cli.tables.overview import health, info, symbols
from hotlens.cli.tables.printing import notes
from hotlens.cli.tables.samples import annotate, callers, export, stacks, timeline, top, tree

__all__ = [
    "annotate",
    "callers",
    "diff",
    "events",
    "explain",
    "export",
    "file_io",
    "gc",
    "health",
    "heap",
    "info",
    "notes",
    "stacks",
    "symbols",
    "threads",
    "timeline",
    "top",
    "tree",
]
