"""Requests, and what the work on them was doing from moment to moment."""

from dataclasses import dataclass
from enum import IntEnum

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs

NO_REQUEST = -1
IN_PARALLEL = "[in parallel]"
"""The root of work that is awaited together with other work, and ends before it."""


class Phase(IntEnum):
    RUNS = 0  # has a thread, which may be off its CPU all the same
    AWAITS = 1  # has none
    BLOCKS = 2  # keeps its thread while it waits for a task, as under `.Result`
    DISPLACED = 3  # its thread runs a continuation that it has released


@dataclass(frozen=True)
class Segments:
    """Stretches of time in which one task stayed in one phase, sorted by their start.

    Those of one request overlap, since a method awaits for as long as its callee runs and awaits.
    """

    start_ns: Longs
    ready_ns: Longs  # from here on a wait was only for a thread; `end_ns` if it was not
    end_ns: Longs
    called_ns: Longs  # of a wait: when the awaited call began, which ran on this thread until `start_ns`
    phase: Bytes
    is_open: Flags  # a wait that the end of the recording cut short
    thread: Indexes  # of an await: the one that it gave up
    stack: Indexes  # logical. A wait's ends in the frame that waits. May be UNKNOWN while it runs
    request: Indexes


@dataclass(frozen=True)
class Requests:
    """Those that began and ended in the trace, in the order in which their handling began. A request's id
    is its row, counted from 1."""

    routes: tuple[str, ...]  # as `route_name` spells them, or the names of the application's activities
    paths: tuple[str, ...]  # what tells one request of a route from another; may be empty
    route: Indexes
    path: Indexes
    start_ns: Longs  # when it arrived, as far as the trace tells
    handled_ns: Longs  # until then it was queued
    end_ns: Longs
    thread: Indexes  # on which its handling began
    parent: Indexes  # the earlier request of whose work it is a part
    is_followed: Flags  # segments and samples tell which work was its own


@dataclass(frozen=True)
class OutgoingCalls:
    """The HTTP calls that requests made, sorted by their start."""

    targets: tuple[str, ...]  # a host and a path, never with a query
    target: Indexes
    start_ns: Longs
    end_ns: Longs
    request: Indexes
    thread: Indexes


def route_name(method: str, template: str) -> str:
    return template if method == "GET" else f"{method} {template}"
