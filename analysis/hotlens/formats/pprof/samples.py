"""A profile's samples as columns.

protobuf reads messages that stand end to end as one, whose lists are theirs joined. So many samples are
parsed at once, each followed by one that marks its end, and no object is made for any.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.pairs import Pairs
from hotlens.formats.pprof.messages import Label, Message, PackedSample
from hotlens.ingest.named_stacks import Runs
from hotlens.named_frames.call import Owner
from hotlens.named_frames.distinct import renumbered
from hotlens.named_frames.stacks import PackedStacks

_BATCH = 2**14
_END = 0x6B1D_59E3_A7C4_820F  # no real id or value
_END_LABEL = Label(key=_END).SerializeToString()
_END_SAMPLE = PackedSample(location_id=[_END], value=[_END], label=[_END_LABEL]).SerializeToString()
_KEYS = ("pid", "process", "tid", "thread")


class Sampled(NamedTuple):
    locations: PackedStacks  # of each sample, outermost first, as rows of the ids that were given
    values: Longs  # a row for each sample
    owners: list[Owner]
    owner: Indexes


def read_samples(packed: Sequence[bytes], ids: list[int], columns: int, strings: Sequence[str]) -> Sampled:
    """`ids` are those of the profile's locations. Raises DecodeError or IndexError."""
    locations, owners = _Locations(ids), _Owners(strings)
    stacks, values, owner = [], np.empty((len(packed), columns), np.int64), np.empty(len(packed), np.int32)
    for first in range(0, len(packed), _BATCH):
        batch = packed[first : first + _BATCH]
        joined, rows = (
            PackedSample.FromString(_END_SAMPLE.join([*batch, b""])),
            slice(first, first + len(batch)),
        )
        stacks.append(locations.stacks(joined, len(batch)))
        found = np.array(joined.value, np.int64)
        if len(found) != len(batch) * (columns + 1) or (found[columns :: columns + 1] != _END).any():
            raise DecodeError
        values[rows] = found.reshape(-1, columns + 1)[:, :-1]
        owner[rows] = owners.numbers(joined, len(batch))
    return Sampled(PackedStacks.joined(stacks), values, list(owners.found), owner)


class _Locations:
    def __init__(self, ids: list[int]) -> None:
        self._rows, self._count = Pairs(), len(ids)
        self._rows_of(np.array([*ids, _END], np.uint64))
        self._counts_up = ids == list(range(1, len(ids) + 1))  # as nearly every writer's do

    def stacks(self, joined: Message, samples: int) -> PackedStacks:
        ids = np.array(joined.location_id, np.uint64)
        rows = (
            np.minimum(ids - np.uint64(1), self._count).astype(np.int32)
            if self._counts_up
            else self._rows_of(ids)
        )
        if (ids[rows >= self._count] != _END).any():
            raise DecodeError
        end = _ends(rows == self._count, samples)
        start = np.append(0, end[:-1] + 1)
        return PackedStacks.of(Runs(rows, start, end - start), backwards=True)

    def _rows_of(self, ids: NDArray[np.uint64]) -> Indexes:
        return self._rows.intern(ids.view(np.int64), ids.view(np.int64))


class _Owners:
    def __init__(self, strings: Sequence[str]) -> None:
        self._strings = strings
        self.found: dict[Owner, int] = {}

    def numbers(self, joined: Message, samples: int) -> Indexes:
        numbers: dict[bytes, int] = defaultdict(count(1).__next__, {_END_LABEL: 0})
        label = np.fromiter(map(numbers.__getitem__, joined.label[:]), np.int32)
        sample = np.searchsorted(_ends(label == 0, samples), np.arange(len(label)))
        labels = [Label(), *map(Label.FromString, list(numbers)[1:])]
        keys = [None, *(self._strings[each.key] for each in labels[1:])]
        columns = []
        for key in _KEYS:
            places = np.flatnonzero(np.array([each == key for each in keys])[label])
            last = np.full(samples, len(label) - 1)  # an end, which stands for none
            last[sample[places]] = 0
            np.maximum.at(last, sample[places], places)
            columns.append(label[last])
        number, rows = renumbered(*columns)
        owners = [self._owner(labels, *each) for each in np.transpose(columns)[rows].tolist()]
        return np.array([self.found.setdefault(each, len(self.found)) for each in owners], np.int32)[number]

    def _owner(self, labels: list[Message], pid: int, process: int, tid: int, thread: int) -> Owner:
        command, name = (
            self._strings[labels[each].str] or None if each else None for each in (process, thread)
        )
        return Owner(labels[pid].num % 2**63 or None, command, labels[tid].num % 2**63 or None, name)


def _ends(is_end: Flags, samples: int) -> Longs:
    """A damaged sample can swallow the mark that follows it."""
    ends = np.flatnonzero(is_end)
    if len(ends) != samples or not is_end[-1]:
        raise DecodeError
    return ends
