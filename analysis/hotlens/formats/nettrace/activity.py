"""Judges which samples caught a thread running. EventPipe samples blocked threads as well.

No one signal is enough. The sample's "managed" flag is nearly never set on some releases of .NET 9
and 10, and elsewhere is also set on threads that have only just woken. A list of waiting methods
misses unnamed frames and the program's own native calls. So we judge each *site*, an innermost
address, from all its samples together:

1. Its method's name may settle it.
2. A running thread is caught at many addresses close together; a native call has just one.
3. A thread that stays on one stack for many ticks is parked.
4. A site that is visited briefly and seldom is work, such as JIT compilation.
5. A lone site that is visited often is a helper call, or a native call that was inlined. It is work if
   the flag says so, or if its method called only known native work before it was optimized.
6. Or else the time that the runtime took to stop tells: that is instant only if no thread was on a CPU.
   It counts where threads go on from the site to work, and in ticks in which no other thread may have
   been running. Where the flag is unsound, all ticks count.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.binary.kernel import kernel
from hotlens.ingest.resolving import ResolvedStacks
from hotlens.model.stacks import ROOT
from hotlens.runtimes.clr.methods import ManagedCode
from hotlens.runtimes.clr.waits import Doing, doing_in

_NEIGHBOUR_BYTES = 24  # two inlined P/Invoke calls lie further apart than this
_NEIGHBOUR_SHARE = 0.02
_PARKED_TICKS = 16
_FEW_VISITS = 8
_MANAGED_SHARE = 0.25
_INSTANT_SUSPENSION_NS = 7_000  # stopping a running thread takes a signal, and longer than this
_EXITS_TO_WORK_SHARE = 0.1
_STUB_LEVELS = 3


@dataclass(frozen=True)
class Activity:
    running: Flags
    parked_unexplained: Flags  # left out although no name says that the thread waits
    flag_is_sound: bool


def judge_activity(
    resolved: ResolvedStacks, thread: Longs, tick: Longs, flagged_managed: Flags, time_to_suspend_ns: Longs
) -> Activity:
    """The arrays are columns of the samples, in time order."""
    stack = resolved.sample_stack
    named = _doing_by_name(resolved)[stack]
    addresses, site_of_frame = np.unique(np.append(resolved.frame_address, 0), return_inverse=True)
    site = site_of_frame[resolved.stacks.frame[stack]]

    def per_site(chosen: Flags) -> Longs:
        return np.bincount(site[chosen], minlength=len(addresses))

    open_to_doubt = (named == Doing.UNKNOWN) & (stack != ROOT)
    samples = per_site(open_to_doubt)
    following = _next_on_thread(thread)
    leaves = open_to_doubt & ((following < 0) | (stack[following] != stack))
    visits = per_site(leaves)

    in_loop = (samples > 0) & (_neighbours(addresses, samples) >= np.maximum(2, samples * _NEIGHBOUR_SHARE))
    parked = samples >= _PARKED_TICKS * np.maximum(visits, 1)
    brief = ~parked & (visits < _FEW_VISITS)
    flagged = per_site(open_to_doubt & flagged_managed)
    flag_is_sound = bool(flagged[in_loop].sum() > samples[in_loop].sum() * _MANAGED_SHARE)

    works = in_loop | brief | (flagged >= samples * _MANAGED_SHARE)
    undecided = ~works & ~parked
    if undecided.any():
        at_work = np.where(open_to_doubt, works[site], named == Doing.WORKING)
        exits_to_work = per_site(leaves & (following >= 0) & at_work[following])
        measured = open_to_doubt & (time_to_suspend_ns != UNKNOWN)
        if flag_is_sound:
            may_run = at_work | (open_to_doubt & undecided[site])
            measured &= np.bincount(tick, may_run)[tick] == 1
        instant = per_site(measured & (time_to_suspend_ns < _INSTANT_SUSPENSION_NS))
        was_on_cpu = (instant * 2 <= per_site(measured)) & (per_site(measured) >= _FEW_VISITS * flag_is_sound)
        works |= undecided & was_on_cpu & (exits_to_work >= visits * _EXITS_TO_WORK_SHARE)
    stands = np.where(open_to_doubt, ~works[site], named == Doing.WAITING)
    works[site_of_frame[:-1][_calls_only_work(resolved, named == Doing.WORKING, stands)]] = True

    running = np.where(open_to_doubt, works[site], named == Doing.WORKING)
    running |= (stack == ROOT) & flagged_managed
    return Activity(running, open_to_doubt & ~running, flag_is_sound)


def _calls_only_work(resolved: ResolvedStacks, in_native_work: Flags, stands: Flags) -> Flags:
    """For each frame, whether its method's callees were seen in native work, and next to never standing."""
    methods: dict[object, int] = {}
    of_code = [
        methods.setdefault((code.module, code.method.token or code.method), len(methods))
        if isinstance(code, ManagedCode)
        else methods.setdefault(None, len(methods))
        for code in resolved.codes
    ]
    method, stacks = np.array(of_code, np.int64)[resolved.frame_code], resolved.stacks

    def below_each(chosen: Flags) -> NDArray[Any]:
        own = np.bincount(resolved.sample_stack[chosen], minlength=len(stacks.parent))
        return np.bincount(method[stacks.frame[1:]], _below(stacks.parent, own)[1:], len(methods))

    working = below_each(in_native_work)
    found: Flags = (working >= _FEW_VISITS) & (below_each(stands) <= working * _NEIGHBOUR_SHARE)
    found[[methods[None]] if None in methods else []] = False
    return found[method]


@kernel
def _below(parent: Indexes, own: Longs) -> Longs:
    """The sum over each node's descendants."""
    sums = np.zeros(len(parent), np.int64)
    for node in range(len(parent) - 1, 0, -1):
        sums[parent[node]] += sums[node] + own[node]
    return sums


def _doing_by_name(resolved: ResolvedStacks) -> NDArray[np.int8]:
    """UNKNOWN, WAITING or WORKING for each stack."""
    by_code = [doing_in(code.method if isinstance(code, ManagedCode) else None) for code in resolved.codes]
    by_frame = np.append(np.array(by_code, np.int8)[resolved.frame_code], np.int8(Doing.UNKNOWN))
    own = by_frame[resolved.stacks.frame]
    doing = np.where(own >= Doing.AS_CALLER, np.int8(Doing.UNKNOWN), own)
    parent: Indexes = np.maximum(resolved.stacks.parent, ROOT)
    for _ in range(_STUB_LEVELS):
        caller = doing[parent]
        unless_waiting = np.where(caller == Doing.WAITING, caller, np.int8(Doing.WORKING))
        doing = np.where(own == Doing.AS_CALLER, caller, doing)
        doing = np.where(own == Doing.WORKING_UNLESS_CALLER_WAITS, unless_waiting, doing)
    return doing


def _next_on_thread(thread: Longs) -> Longs:
    """Each sample's successor, or -1."""
    order = np.argsort(thread.astype(np.uint16) if thread.max() < 2**16 else thread, kind="stable")
    following = np.full(len(thread), -1)
    following[order[:-1]] = np.where(thread[order[1:]] == thread[order[:-1]], order[1:], -1)
    return following


def _neighbours(addresses: Longs, samples: Longs) -> Longs:
    """For each of the sorted addresses, the samples at other addresses close by."""
    running_total = np.append(0, np.cumsum(samples))
    low = np.searchsorted(addresses, addresses - _NEIGHBOUR_BYTES)
    high = np.searchsorted(addresses, addresses + _NEIGHBOUR_BYTES, "right")
    near: Longs = running_total[high] - running_total[low] - samples
    return near
