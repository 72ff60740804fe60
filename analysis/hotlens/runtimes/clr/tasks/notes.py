"""What a trace lacks for following its awaits and requests."""

from hotlens.binary.columns import Bytes
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.notes import Note, counted
from hotlens.recipes.remedies import record_latency
from hotlens.runtimes.clr.tasks.events import Step, Steps
from hotlens.runtimes.clr.tasks.replay import Sight


def on_events(builder: TraceBuilder, sight: Bytes, steps: Steps) -> list[Note]:
    least = sight[steps.thread[steps.step == Step.AWAITS]].min(initial=Sight.ENDS)
    if least == Sight.ENDS:
        return []
    message = (
        "The trace tells when awaits began but not when they ended, so it has no logical stacks and no "
        "latency."
        if least == Sight.NOTHING
        else "The trace has only some of the task events. Awaits of channels, sockets and async streams are "
        "missing, and a task under Task.WhenAll may not be linked to its awaiter."
    )
    return [Note("partial-tasks", message, record_latency(builder))]


def on_open_awaits(count: int) -> list[Note]:
    message = (
        f"The recording ended during {counted(count, 'await')}. Such an await counts for latency until then, "
        "and not for its line's typical time."
    )
    return [Note("open-awaits", message, "This is usual for a service's own loops.", count)] * bool(count)


def on_requests(builder: TraceBuilder, unpaired: int) -> list[Note]:
    notes, requests = [], builder.requests
    if unpaired:
        message = (
            f"{counted(unpaired, 'start or stop event')} of HTTP requests could not be paired, so those "
            "requests are left out. They ran when the recording began or ended, or events or activity ids "
            "are missing."
        )
        remedy = "Record for longer." if builder.segments else record_latency(builder)
        notes.append(Note("unpaired-requests", message, remedy, unpaired))
    if requests and builder.segments and (lost := int((~requests.is_followed).sum())):
        message = (
            f"The work of {lost:,} of {counted(len(requests.route), 'request')} could not be followed from "
            "start to end, so it counts for no request. Their durations are known."
        )
        remedy = (
            "If events were lost, raise the buffer's size."
            if builder.lost_events
            else record_latency(builder)
        )
        notes.append(Note("unfollowed-requests", message, remedy, lost))
    return notes
