"""Finds the stack of any event from its time and thread.

ETW logs a stack apart from its event, in up to two halves. The kernel half is logged at once, and
the user half when the thread leaves the kernel, by which time it may have logged several kernel
halves: that one user half completes them all. Either half may be a key, which is defined only
when it is evicted or the trace ends, and is then reused. File order is not time order, so nothing
is joined while reading: halves are interned and listed, and looked up afterwards.
"""

import uuid
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs, rows_where
from hotlens.binary.history import MISSING, History, take
from hotlens.binary.integers import read_fixed
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.layout import Field, Layout, Payloads
from hotlens.binary.pairs import Pairs
from hotlens.binary.spilling import spilled, with_spilled_columns
from hotlens.binary.table import Table
from hotlens.binary.two_cores import both
from hotlens.formats.etl.framing import find_items
from hotlens.formats.etl.images import is_kernel_address
from hotlens.formats.etl.lives import IDLE_TID, Lives
from hotlens.formats.etl.records import Kind, Records, hooks
from hotlens.formats.etl.scanner import Scanner
from hotlens.ingest.raw_stacks import NO_STACK, RawStacks

_WALK, _KEY_EVICTED, _KEY_RUNDOWN, _KERNEL_KEY, _USER_KEY = 0x1820, 0x1823, 0x1824, 0x1825, 0x1826
LATE_USER_HALF = Kind(uuid.UUID("b675ec37-bdb6-4648-bc92-f3fdc74d3ca2"), 18)
_POINTER_SIZE_OF_ITEM = {5: 4, 6: 8}
_MATCH_ID_BYTES = 8

_TARGET = Layout(ticks=Field.U64, pid=Field.U32, tid=Field.U32, key=Field.POINTER)
_TARGET_BYTES = 16
_KEY = Layout(key=Field.POINTER)

_Ids = NDArray[np.integer]


def _new_halves() -> Table:
    """`half` is a raw stack, or the complement of a key's number."""
    return Table(walker=np.int32, target_ns=np.int64, logged_ns=np.int64, half=np.int32, completes=np.bool_)


@dataclass(frozen=True)
class _Halves:
    by_target: History
    walker: Indexes
    logged_ns: Longs
    half: Indexes
    is_keyed: Flags
    completes: Flags


class Found(NamedTuple):
    """For each event. A stack that was logged in one piece is an outer half."""

    inner: Indexes
    outer: Indexes
    inner_is_keyed: Flags
    outer_is_keyed: Flags


class StackLog:
    def __init__(self, scanner: Scanner, raw: RawStacks, lives: Lives, pointer_size: int) -> None:
        self._scanner, self._raw, self._lives, self._pointer_size = scanner, raw, lives, pointer_size
        self._kernel_rows, self._user_rows = _new_halves(), _new_halves()
        self._keys = Pairs()
        self._completions: tuple[History, Indexes] | None = None
        self.trusts_keys = True
        """Where definitions were lost, a key leads to some later stack. Only samples can show that."""
        self._definitions = Table(key=np.int32, time_ns=np.int64, stack=np.int32)
        scanner.subscribe(hooks(_WALK), self._add_walks)
        scanner.subscribe(hooks(_KERNEL_KEY, _USER_KEY), self._add_key_uses)
        scanner.subscribe(hooks(_KEY_EVICTED, _KEY_RUNDOWN), self._add_key_definitions)
        scanner.subscribe(lambda kind: kind == LATE_USER_HALF, self.keep_carried)

    def keep_carried(self, records: Records) -> None:
        """Keep the stacks that these records carry in their extended data, as all but the kernel's do."""
        data = records.payloads.data
        for item, pointer_size in _POINTER_SIZE_OF_ITEM.items():
            start, size = find_items(data, records.header_start, records.payloads.start, item)
            has = size >= _MATCH_ID_BYTES + pointer_size
            if has.any():
                widths = np.full(int(has.sum()), pointer_size, np.int64)
                frames = Payloads(data, start[has] + _MATCH_ID_BYTES, size[has] - _MATCH_ID_BYTES, widths)
                own = records.where(has)
                self._add_frames(own, own.tid, own.time_ns, frames, records.kind == LATE_USER_HALF)

    def intern(self, frames: Payloads) -> Indexes:
        """Raw stacks for lists of addresses."""
        return self._raw.intern_at(*_addresses_of(frames))

    def settle(self) -> None:
        """Call once, after the scan and before any lookup."""
        definitions = History(self._definitions.take("key"), self._definitions.take("time_ns"))
        defined = self._definitions.take("stack")

        def settled(rows: Table) -> _Halves:
            walker, logged_ns, half = rows.take("walker"), rows.take("logged_ns"), rows.take("half")
            keyed = half < 0
            half[keyed] = take(defined, definitions.next(~half[keyed], logged_ns[keyed]), NO_STACK)
            by_target = History(walker, rows.take("target_ns"))
            return with_spilled_columns(
                _Halves(by_target, walker, logged_ns, half, keyed, rows.take("completes"))
            )

        self._kernel, self._user = both(lambda: settled(self._kernel_rows), lambda: settled(self._user_rows))

    def release(self) -> None:
        """Free the tables, after the last lookup."""
        del self._kernel, self._user, self._completions

    def of(self, time_ns: Longs, tid: _Ids, cpu: _Ids) -> Indexes:
        """The raw stack of each event, or NO_STACK."""
        found = self.halves_of(time_ns, tid, cpu)
        if not self.trusts_keys:
            found.inner[found.inner_is_keyed] = found.outer[found.outer_is_keyed] = NO_STACK
        return self._raw.join(found.inner, found.outer)

    def halves_of(self, time_ns: Longs, tid: _Ids, cpu: _Ids) -> Found:
        walker = _walker(tid, cpu)
        inner = self._kernel.by_target.exact(walker, time_ns)
        outer = self._user.by_target.exact(walker, time_ns)
        waiting = np.flatnonzero((inner != MISSING) & (outer == MISSING))
        if len(waiting):
            outer[waiting] = self._next_user_half(walker[waiting], self._kernel.logged_ns[inner[waiting]])
        return Found(
            take(self._kernel.half, inner, NO_STACK),
            take(self._user.half, outer, NO_STACK),
            take(self._kernel.is_keyed, inner, False),
            take(self._user.is_keyed, outer, False),
        )

    def _next_user_half(self, walker: Indexes, logged_ns: Longs) -> Indexes:
        user = self._user
        if self._completions is None:
            able = np.flatnonzero(user.completes & np.isin(user.walker, np.unique(self._kernel.walker)))
            self._completions = (
                History(user.walker[able], user.logged_ns[able]),
                spilled(able.astype(np.int32)),
            )
        history, completing = self._completions
        found = take(completing, history.next(walker, logged_ns), MISSING)
        rows = np.flatnonzero(found != MISSING)
        # A thread may end in the kernel, and its id pass to another.
        then = self._lives.thread_at(walker[rows], user.logged_ns[found[rows]])
        found[rows[then != self._lives.thread_at(walker[rows], logged_ns[rows])]] = MISSING
        return found

    def _targets(self, records: Records) -> tuple[Records, Longs, Longs, Longs]:
        """The records that hold an address or a key, with their targets' tid and time, and the key."""
        fields = _TARGET.read(records.payloads)
        whole = fields.has("key")
        self._scanner.damaged_records += int((~fields.has("tid")).sum())
        kept = rows_where(whole)
        ticks, pid, tid, key = (fields.numbers(name)[kept] for name in ("ticks", "pid", "tid", "key"))
        records = records.where(whole)
        self._scanner.sightings.add(pid, tid, records.time_ns)
        return records, tid, records.to_ns(ticks), key

    def _add_walks(self, records: Records) -> None:
        records, tid, target_ns, _ = self._targets(records)
        self._add_frames(records, tid, target_ns, records.after(_TARGET_BYTES), may_complete=True)

    def _add_frames(
        self, records: Records, tid: Longs, target_ns: Longs, frames: Payloads, may_complete: bool
    ) -> None:
        addresses, starts, depths = _addresses_of(frames)
        is_inner = is_kernel_address(addresses[starts + depths - 1], self._pointer_size)
        completes = may_complete & ~is_kernel_address(addresses[starts], self._pointer_size)
        half = self._raw.intern_at(addresses, starts, depths)
        self._add_halves(records, tid, target_ns, half, is_inner, completes)

    def _add_key_uses(self, records: Records) -> None:
        records, tid, target_ns, key = self._targets(records)
        is_inner = np.full(len(records), records.kind.id == _KERNEL_KEY)
        self._add_halves(
            records, tid, target_ns, ~self._keys.intern(key, np.zeros_like(key)), is_inner, ~is_inner
        )

    def _add_halves(
        self, records: Records, tid: Longs, target_ns: Longs, half: Indexes, is_inner: Flags, completes: Flags
    ) -> None:
        walker = _walker(tid, records.cpu)
        for table, flags in ((self._kernel_rows, is_inner), (self._user_rows, ~is_inner)):
            chosen = rows_where(flags)
            table.add(
                walker=walker[chosen],
                target_ns=target_ns[chosen],
                logged_ns=records.time_ns[chosen],
                half=half[chosen],
                completes=completes[chosen],
            )

    def _add_key_definitions(self, records: Records) -> None:
        key = _KEY.read(records.payloads).numbers("key")
        stack = self.intern(records.after(records.payloads.pointer_size))
        self._definitions.add(
            key=self._keys.intern(key, np.zeros_like(key)), time_ns=records.time_ns, stack=stack
        )


def _walker(tid: _Ids, cpu: _Ids) -> Indexes:
    """Tells threads apart. Each CPU has an idle thread of its own, and all have the id 0."""
    return np.where(tid == IDLE_TID, -2 - cpu.astype(np.int32), tid.astype(np.int32))


def _addresses_of(frames: Payloads) -> tuple[Longs, Longs, Longs]:
    """Addresses, and where each stack starts in them and how deep it is."""
    if (frames.pointer_size == 8).all() and not (frames.start & 7).any():
        return frames.data.view(np.int64), frames.start >> 3, frames.size >> 3
    depths = frames.size // frames.pointer_size
    addresses = np.empty(depths.sum(), np.int64)
    _gather(frames.data, frames.start, depths, frames.pointer_size, addresses)
    return addresses, np.cumsum(depths) - depths, depths


@lean_kernel
def _gather(data: Bytes, starts: Longs, depths: Longs, widths: Longs, addresses: Longs) -> None:
    filled = 0
    for row in range(len(starts)):
        for level in range(depths[row]):
            addresses[filled + level] = read_fixed(data, starts[row] + level * widths[row], widths[row])
        filled += depths[row]
