"""Reads a DevTools trace into a Trace."""

import math

from hotlens.binary.columns import UNKNOWN
from hotlens.errors import TraceError
from hotlens.formats.devtools.contents import Contents
from hotlens.formats.devtools.framing import Framing
from hotlens.formats.devtools.gcs import gc_log
from hotlens.formats.devtools.places import Places
from hotlens.formats.devtools.profiles import Profile
from hotlens.formats.devtools.samples import add_profiles
from hotlens.formats.devtools.stacks import ProfileStacks
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.recording import Recording
from hotlens.model.notes import Note, counted
from hotlens.model.trace import Trace

_LONGEST_US = 1e13  # four months
_RECORD = (
    "Record in the Performance panel of DevTools with JavaScript samples on, or add the category "
    "disabled-by-default-v8.cpu_profiler to those that are traced."
)


def read(recording: Recording) -> Trace:
    contents = Contents()
    with recording.parts[0].open() as source:
        framing = Framing(source)
        for batch in framing.batches():
            contents.add(batch)
    contents.finish()
    contents.scripts.add_listed(framing.scripts)
    recording.stage("Naming stacks")
    profiles = contents.profiles.take()
    if not (profiles or contents.gcs or contents.timings.moments()):
        raise TraceError(_nothing_to_show(framing, contents))

    builder = TraceBuilder("devtools")
    builder.events = contents.events
    builder.notes += _losses(framing, contents)
    first_us, last_us = _bounds(contents, profiles)
    places = Places(builder, first_us, contents.thread_names, contents.process_name)
    builder.duration_ns = int(places.times(last_us)) + 1
    interrupted_by = None
    if profiles:
        stacks = ProfileStacks(builder, contents.scripts.texts(), contents.scripts.maps(framing.metadata))
        interrupted_by = add_profiles(builder, places, stacks, profiles, contents.tasks)
    else:
        builder.notes.append(Note("no-samples", "The trace has no CPU profile.", _RECORD))
    if contents.records_gcs:
        builder.gc = gc_log(contents.gcs, places, interrupted_by or (lambda *_: UNKNOWN))
        builder.notes = [note for note in builder.notes if note.code != "sampled-gc"]
    builder.app_events = contents.timings.app_events(places)
    return builder.build()


def _bounds(contents: Contents, profiles: list[Profile]) -> tuple[float, float]:
    """A measure may start long before the recording, so timings give its start only if nothing else does."""
    moments = [time for gc in contents.gcs for time in (gc.start_us, gc.end_us)]
    moments += [contents.first_us, contents.last_us] * math.isfinite(contents.first_us)
    for each in profiles:
        moments += each.start_us, each.first_us, each.last_us, each.end_us or each.start_us
    timings = contents.timings.moments()
    first_us = min(moments or timings)
    if (
        not all(0 <= time - first_us < _LONGEST_US for time in moments)
        or max(timings, default=0) > first_us + _LONGEST_US
    ):
        raise TraceError("its times are far beyond those of any real trace")
    return first_us, max(moments + timings)


def _nothing_to_show(framing: Framing, contents: Contents) -> str:
    if framing.is_cut:
        return "its trace events are cut short before any CPU profile; copy or record it again"
    if contents.damaged:
        return "its trace events are damaged, and no CPU profile is left; copy or record it again"
    if b"stackFrames" in framing.members:
        return (
            "its trace events have no CPU profile of V8's, but stacks of another tool's, such as Hermes or "
            "dotnet-trace. Open the recording that it was exported from"
        )
    return f"it holds Chrome's trace events, but no CPU profile. {_RECORD.removesuffix('.')}"


def _losses(framing: Framing, contents: Contents) -> list[Note]:
    notes = []
    if framing.is_cut:
        notes.append(
            Note("truncated", "The file ends early. Its whole events were read.", "Copy the file again.")
        )
    if damaged := contents.damaged:
        message = f"The file is damaged: {counted(damaged, 'event')} could not be read."
        notes.append(Note("damaged", message, "Copy the file again, or record it again.", damaged))
    return notes
