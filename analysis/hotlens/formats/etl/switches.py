"""Reads context switches, plain and compact. Sources: the CSwitch class, and ntwmi.h in phnt."""

import numpy as np

from hotlens.binary.columns import Bytes, Longs, rows_where
from hotlens.binary.integers import read_fixed
from hotlens.binary.kernel import kernel
from hotlens.binary.layout import Field, Layout
from hotlens.binary.table import Table
from hotlens.formats.etl.records import Records, hooks
from hotlens.formats.etl.scanner import Scanner
from hotlens.model.schedule import UNKNOWN_BYTE, State

NEXT_TO_LEAVE = -2
"""As the new tid of a compact switch, which names only the thread that leaves."""

WAIT_REASONS = (
    *("Executive", "FreePage", "PageIn", "PoolAllocation", "DelayExecution", "Suspended", "UserRequest"),
    *("WrExecutive", "WrFreePage", "WrPageIn", "WrPoolAllocation", "WrDelayExecution", "WrSuspended"),
    *("WrUserRequest", "WrEventPair", "WrQueue", "WrLpcReceive", "WrLpcReply", "WrVirtualMemory"),
    *("WrPageOut", "WrRendezvous", "WrKeyedEvent", "WrTerminated", "WrProcessInSwap", "WrCpuRateControl"),
    *("WrCalloutStack", "WrKernel", "WrResource", "WrPushLock", "WrMutex", "WrQuantumEnd", "WrDispatchInt"),
    *("WrPreempted", "WrYieldExecution", "WrFastMutex", "WrGuardedMutex", "WrRundown", "WrAlertByThreadId"),
    *("WrDeferredPreempt", "WrPhysicalFault", "WrIoRing", "WrMdlCache", "WrRcu"),
)
# The first build of Windows with each value of MaximumWaitReason, latest first.
_REASON_COUNTS = ((26100, 43), (22000, 42), (17763, 40), (9200, 39), (0, 37))

_PLAIN_HOOK, _COMPACT_HOOK = 0x0524, 0x0525
_PLAIN = Layout(
    new=Field.U32,
    old=Field.U32,
    new_priority=Field.U8,
    old_priority=Field.U8,
    power=Field.U16,
    reason=Field.U8,
    mode=Field.U8,
    state=Field.U8,
)
_TERMINATED, _WAITING, _IN_TRANSITION, _AT_GATE, _SWAPPED_OUT = 4, 5, 6, 8, 9
_STATE_OF_KERNEL_STATE = np.full(256, State.PREEMPTED, np.uint8)
_STATE_OF_KERNEL_STATE[[_WAITING, _IN_TRANSITION, _AT_GATE, _SWAPPED_OUT]] = State.BLOCKED
_STATE_OF_KERNEL_STATE[_TERMINATED] = State.GONE

_TIDS_AT, _PRIORITIES_AT, _PACKETS_AT = 8, 72, 88
_IDLE_SHORT, _IDLE, _LITE, _FULL = range(4)


class SwitchEvents:
    def __init__(self, scanner: Scanner, windows_build: int) -> None:
        self._scanner = scanner
        self._reasons = next(count for build, count in _REASON_COUNTS if windows_build >= build)
        self.count = 0
        self.rows = Table(
            time_ns=np.int64,
            cpu=np.int16,
            old=np.int32,
            new=np.int32,
            old_priority=np.uint8,
            new_priority=np.uint8,
            state=np.uint8,
            reason=np.uint8,
        )
        scanner.subscribe(hooks(_PLAIN_HOOK), self._add_plain)
        scanner.subscribe(hooks(_COMPACT_HOOK), self._add_compact)

    def _add_plain(self, records: Records) -> None:
        fields = _PLAIN.read(records.payloads)
        whole = fields.has("state") & ((fields.numbers("old") | fields.numbers("new")) < 2**31)
        self._scanner.damaged_records += int((~whole).sum())
        names = ("old", "new", "old_priority", "new_priority", "state", "reason")
        kept = rows_where(whole)
        self._add(records.time_ns[kept], records.cpu[kept], **{n: fields.numbers(n)[kept] for n in names})

    def _add_compact(self, records: Records) -> None:
        payloads = records.payloads
        (record, ticks, tid, priority, code), damaged = _unpack(payloads.data, payloads.start, payloads.size)
        time_ns = records.to_ns(ticks)
        # A batch is logged after its last switch, and within the trace.
        sound = (np.abs(time_ns) <= self._scanner.last_ns + 10**9) & (tid < 2**31)
        self._scanner.damaged_records += damaged + len(np.unique(record[~sound]))
        self._scanner.last_ns = int(time_ns[sound].max(initial=self._scanner.last_ns))
        code, waits = code[sound], code[sound] < self._reasons
        self._add(
            time_ns[sound],
            records.cpu[record[sound]],
            old=tid[sound],
            new=np.full(len(code), NEXT_TO_LEAVE),
            old_priority=priority[sound],
            new_priority=np.full(len(code), UNKNOWN_BYTE),
            state=np.where(waits, _WAITING, code - self._reasons),
            reason=np.where(waits, code, UNKNOWN_BYTE),
        )

    def _add(self, time_ns: Longs, cpu: Longs, state: Longs, **columns: Longs) -> None:
        self.count += len(time_ns)
        self.rows.add(time_ns=time_ns, cpu=cpu & 0x7FFF, state=_STATE_OF_KERNEL_STATE[state], **columns)


@kernel
def _unpack(data: Bytes, starts: Longs, sizes: Longs) -> tuple[Longs, int]:
    """Each packet's batch, time stamp, tid, priority and state-or-reason; and how many batches are cut."""
    rows = np.zeros((5, sizes.sum() // 2), np.int64)
    count = damaged = 0
    for batch in range(len(starts)):
        start, end = starts[batch], starts[batch] + sizes[batch]
        at = start + _PACKETS_AT
        ticks = read_fixed(data, start, 8) if at <= end else 0
        while at < end:
            kind = data[at] & 3
            width = 2 if kind == _IDLE_SHORT else 8 if kind == _FULL else 4
            if at + width > end:
                break
            packet = read_fixed(data, at, width)
            at += width
            if kind == _LITE:
                slot = packet >> 2 & 0xF
                ticks += packet >> 15
                rows[2, count] = read_fixed(data, start + _TIDS_AT + 4 * slot, 4)
                rows[3, count] = data[start + _PRIORITIES_AT + slot] + (packet >> 6 & 0x7)
                rows[4, count] = packet >> 9 & 0x3F
            else:
                ticks += packet >> 2 & 0x3FFFFFFF
                if kind == _FULL:
                    rows[2, count] = read_fixed(data, start + _TIDS_AT + 4 * (packet >> 32 & 0xF), 4)
                    rows[3, count] = packet >> 42 & 0x1F
                    rows[4, count] = packet >> 36 & 0x3F
            rows[0, count], rows[1, count] = batch, ticks
            count += 1
        damaged += at != end
    return rows[:, :count], damaged
