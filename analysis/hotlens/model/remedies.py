"""How to record what both the readers' notes and the answers to questions may find missing."""

from hotlens.model.notes import Note
from hotlens.model.recipes import how_to_record

RECORD_SWITCHES = how_to_record("general", "perfview")
RECORD_PAUSES = how_to_record("gc-joins", "perfview")
RECORD_JOINS = f"{RECORD_PAUSES} dotnet-trace records joins on any system."

NO_CONTEXT_SWITCHES = Note(
    "no-context-switches",
    "The trace has no context switches, so it cannot tell how long threads were blocked, or whether a GC "
    "thread lost its CPU.",
    RECORD_SWITCHES,
)
