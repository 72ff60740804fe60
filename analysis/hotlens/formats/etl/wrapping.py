"""Notices that a circular buffer overwrote the start of the recording.

No header says so, and merging drops even the circular mode. But samples and context switches flow from
a session's first moment, so in a file of limited size a long silence before them was overwritten.
"""

from hotlens.formats.etl.decoder import Machine
from hotlens.formats.etl.records import Records, hooks
from hotlens.model.notes import Note

_STEADY_HOOKS = (0x0F2E, 0x0524, 0x0525)
_LONGEST_START_NS = 2 * 10**9
_REMEDY = "Record with a larger file (PerfView /CircularMB:2000, xperf -MaxFile 2000), or stop sooner."


class Wrapping:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._first_ns: list[int] = []  # of each batch
        machine.scanner.subscribe(hooks(*_STEADY_HOOKS), self._add)

    def resolve(self) -> None:
        """It has no stacks."""

    def report(self) -> None:
        header, first_ns = self._machine.header, min(self._first_ns, default=0)
        if first_ns > _LONGEST_START_NS and (header.is_circular or header.most_bytes):
            message = (
                f"The circular buffer wrapped: the first {first_ns / 1e9:,.1f} s have no samples or context "
                "switches. Averages over the whole trace are too low, and early names may be missing."
            )
            remedy = f"Select the time from {first_ns // 10**6} ms (--from). {_REMEDY}"
            self._machine.builder.notes.append(Note("wrapped-buffer", message, remedy))
        elif header.is_circular and 0 < header.most_bytes <= header.written_bytes:
            message = "The circular buffer filled up, so the oldest events were overwritten."
            self._machine.builder.notes.append(Note("wrapped-buffer", message, _REMEDY))

    def _add(self, records: Records) -> None:
        if len(records):
            self._first_ns.append(int(records.time_ns.min()))
