"""Judges which samples caught a thread running. EventPipe samples blocked threads as well.

No one signal is enough. The sample's "managed" flag is nearly never set on some releases of .NET 9
and 10, and elsewhere is also set on threads that have only just woken. A list of waiting methods
misses unnamed frames and the program's own native calls. So we judge each *site*, an innermost
address, from all its samples together:

1. Its method's name may settle it.
2. A running thread is caught at many addresses close together; a native call has just one.
3. A thread that stays on one stack for many ticks is parked.
4. A site that is visited briefly and seldom is work, such as JIT compilation.
5. A lone site that is visited often is a helper call or a short native wait. The flag tells them
   apart where it proves sound on the sites of rule 2. Otherwise it is a wait if the runtime stops
   at once while a thread is there, or if threads never go from there to work.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hotlens.clr.methods import ManagedCode
from hotlens.clr.waits import Doing, doing_in
from hotlens.ingest.resolving import ResolvedStacks
from hotlens.model.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.model.stacks import ROOT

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
    resolved: ResolvedStacks, thread: Longs, flagged_managed: Flags, time_to_suspend_ns: Longs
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
    if not flag_is_sound:
        at_work = np.where(open_to_doubt, works[site], named == Doing.WORKING)
        exits_to_work = per_site(leaves & (following >= 0) & at_work[following])
        measured = open_to_doubt & (time_to_suspend_ns != UNKNOWN)
        instant = per_site(measured & (time_to_suspend_ns < _INSTANT_SUSPENSION_NS))
        works |= (
            ~parked & (instant * 2 <= per_site(measured)) & (exits_to_work >= visits * _EXITS_TO_WORK_SHARE)
        )

    running = np.where(open_to_doubt, works[site], named == Doing.WORKING)
    running |= (stack == ROOT) & flagged_managed
    return Activity(running, open_to_doubt & ~running, flag_is_sound)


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
