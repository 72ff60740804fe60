"""How to record what both the readers' notes and the answers to questions may find missing."""

from hotlens.model.notes import Note

RECORD_SWITCHES = (
    "On Windows, record with PerfView /ThreadTime collect, or with "
    "xperf -on PROC_THREAD+LOADER+PROFILE+CSWITCH+DISPATCHER -stackwalk Profile+CSwitch+ReadyThread."
)
RECORD_PAUSES = (
    "On Windows, record with PerfView /ThreadTime /ClrEventLevel:Verbose "
    "/ClrEvents:GC+Loader+Jit+JittedMethodILToNativeMap collect."
)
RECORD_JOINS = (
    f"{RECORD_PAUSES} Elsewhere, dotnet-trace collect --clrevents gc --clreventlevel verbose records joins."
)

NO_CONTEXT_SWITCHES = Note(
    "no-context-switches",
    "The trace has no context switches, so it cannot tell how long threads were blocked, or whether a GC "
    "thread lost its CPU.",
    RECORD_SWITCHES,
)
