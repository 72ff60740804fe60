"""Which file a kernel address stood for at some time.

A file has a key while the file system has it in memory, and an object for each time it is opened.
Both addresses are reused. Keys are named by events that come with DISK_IO, objects by FILE_IO_INIT.
"""

import uuid

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.history import MISSING, History, take
from hotlens.binary.layout import Field, Layout
from hotlens.binary.text_numbers import NO_TEXT, TextNumbers
from hotlens.formats.etl.records import Kind, Records, hooks
from hotlens.formats.etl.scanner import Scanner
from hotlens.ingest.events import Rows

_NAME, _KEY_CREATED, _KEY_DELETED, _RUNDOWN = 0x0400, 0x0420, 0x0423, 0x0424
_VOLUME_MAPPING = Kind(uuid.UUID("9b79ee91-b5fd-41c0-a243-4248e266e9d0"), 35)  # written by the merge step
_KEY_NAME = Layout(key=Field.POINTER, path=Field.WIDE_TEXT)
_VOLUME = Layout(device=Field.WIDE_TEXT, drive=Field.WIDE_TEXT)


class FileNames:
    def __init__(self, scanner: Scanner) -> None:
        self.numbers = TextNumbers()
        self._keys, self._objects = Rows(4), Rows(3)
        self._drives: dict[str, str] = {}
        self.has_key_names = False
        scanner.subscribe(hooks(_NAME, _KEY_CREATED, _KEY_DELETED, _RUNDOWN), self._add_keys)
        scanner.subscribe(lambda kind: kind == _VOLUME_MAPPING, self._add_volumes)

    def set_objects(self, time_ns: Longs, file_object: Longs, name: Longs) -> None:
        """From then on the objects have these names: NO_TEXT when they are closed."""
        self._objects.add(time_ns, file_object, name)

    def at(self, time_ns: Longs, key: Longs, file_object: Longs) -> Longs:
        """Into `numbers`. Call after the scan."""
        named_ns, keys, names, hook = self._keys.by_time()
        history = History(keys, named_ns)
        before, after = history.latest(key, time_ns), history.next(key, time_ns)
        earlier = take(np.where(hook == _KEY_DELETED, NO_TEXT, names), before, NO_TEXT)
        later = take(np.where(np.isin(hook, (_KEY_DELETED, _RUNDOWN)), names, NO_TEXT), after, NO_TEXT)
        by_key = np.where(earlier != NO_TEXT, earlier, later)

        opened_ns, objects, opened_as = self._objects.by_time()
        by_object = take(opened_as, History(objects, opened_ns).latest(file_object, time_ns), NO_TEXT)
        # Before Windows 7 the closing rundown was made of plain name events.
        last_resort = take(np.where(hook == _NAME, names, NO_TEXT), after, NO_TEXT) * (before == MISSING)
        return np.where(by_key != NO_TEXT, by_key, np.where(by_object != NO_TEXT, by_object, last_resort))

    def files(self, name: Longs) -> tuple[Indexes, tuple[str, ...]]:
        """A file for each name, and the files' paths, the unnamed one first. Windows ignores case."""
        file_of_name = np.zeros(len(self.numbers.texts), np.int32)
        devices = sorted(self._drives, key=len, reverse=True)
        numbers, paths = {"": 0}, [""]
        # By path, so that ids do not depend on how the file was cut into batches.
        for number in sorted(np.flatnonzero(np.bincount(name)).tolist(), key=self.numbers.texts.__getitem__):
            path = self.numbers.texts[number]
            lowered = path.lower()
            if device := next((each for each in devices if lowered.startswith(each)), None):
                path = self._drives[device] + path[len(device) :]
            file_of_name[number] = file = numbers.setdefault(path.lower(), len(paths))
            if file == len(paths):
                paths.append(path)
        return file_of_name[name], tuple(paths)

    def _add_keys(self, records: Records) -> None:
        fields = _KEY_NAME.read(records.payloads)
        name = self.numbers.intern(records.payloads.data, fields.numbers("path")).astype(np.int64)
        self._keys.add(records.time_ns, fields.numbers("key"), name, np.full(len(records), records.kind.id))
        self.has_key_names = True

    def _add_volumes(self, records: Records) -> None:
        fields = _VOLUME.read(records.payloads)
        for device, drive in zip(fields.texts("device"), fields.texts("drive"), strict=True):
            if device.endswith("\\"):
                self._drives[device.lower()] = drive
