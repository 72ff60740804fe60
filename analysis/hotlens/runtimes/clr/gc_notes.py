"""What the GC events of a trace may lack. Each format gives its own remedy."""

from hotlens.binary.columns import UNKNOWN
from hotlens.model.gc import GcLog
from hotlens.model.notes import Note, counted


def notes_on_gcs(log: GcLog | None, how_to_record: str, buffer: str) -> list[Note]:
    """`buffer` is what the recording tool calls its buffer."""
    if log is None:
        return [
            Note("no-gc-events", "The trace has no GC events, so its GC pauses are unknown.", how_to_record)
        ]
    count = int((log.collections.pause_ns == UNKNOWN).sum())
    message = (
        f"The pause of {counted(count, 'GC')} is unknown, and not in the total: events of it are missing."
    )
    remedy = f"This is usual for a GC at the very start or end. Otherwise record with a larger {buffer}."
    return [Note("incomplete-gcs", message, remedy, count)] if count else []
