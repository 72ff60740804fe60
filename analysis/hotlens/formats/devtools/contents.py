"""Sorts a trace's events by what they tell, and lets the many others go."""

import math
from collections import defaultdict
from contextlib import suppress
from urllib.parse import urlsplit

from hotlens.formats.devtools.events import BAD_EVENT, EVENT, LATEST_US, Event, ThreadKey
from hotlens.formats.devtools.gcs import GC_TYPES, Gc, gc_of
from hotlens.formats.devtools.profiles import PROFILE_EVENTS, Profiles
from hotlens.formats.devtools.scripts import SCRIPT_EVENTS, Scripts
from hotlens.formats.devtools.tasks import TASK_EVENTS, Tasks
from hotlens.formats.devtools.timings import Timings, is_timing
from hotlens.runtimes.v8.profiles.documents import decoded

_WITH_DURATION = TASK_EVENTS | GC_TYPES.keys()
_AS_THEY_HAPPEN = frozenset("XBEIi")  # the phases that bound a recording
_OF_PAGES = ("TracingStartedInBrowser", "FrameCommittedInBrowser")
_GC_CATEGORY = "devtools.timeline"


class Contents:
    def __init__(self) -> None:
        self.profiles, self.scripts, self.timings = Profiles(), Scripts(), Timings()
        self.tasks: dict[ThreadKey, Tasks] = defaultdict(Tasks)
        self.gcs: list[Gc] = []
        self.thread_names: dict[ThreadKey, str] = {}
        self.events = self.damaged = 0
        self.first_us, self.last_us = math.inf, -math.inf
        self._process_names: dict[object, str] = {}
        self._hosts: dict[object, str] = {}
        self._categories: set[str] = set()
        self._begun: dict[ThreadKey, list[Event]] = defaultdict(list)

    @property
    def records_gcs(self) -> bool:
        return bool(self.gcs) or any(_GC_CATEGORY in each.split(",") for each in self._categories)

    def process_name(self, pid: object) -> str | None:
        """All pages run in processes called Renderer, so these get their page's host."""
        return " ".join(filter(None, (self._process_names.get(pid), self._hosts.get(pid)))) or None

    def add(self, texts: list[bytearray]) -> None:
        for text in texts:
            try:
                self._add(decoded(EVENT, text))
                self.events += 1
            except BAD_EVENT:
                self.damaged += 1

    def finish(self) -> None:
        """A task that was still running lasts to the end."""
        for thread, begun in self._begun.items():
            for event in begun:
                if event.name in TASK_EVENTS:
                    self.tasks[thread].add(event.ts, math.inf, None)

    def _add(self, event: Event) -> None:
        name, phase, start_us = event.name, event.ph, event.ts
        end_us = start_us + (event.dur or 0)
        if not (0 <= start_us < LATEST_US and end_us < LATEST_US):
            raise ValueError
        self._categories.add(event.cat)
        if is_timing(event):
            self.timings.add(event)
            return
        # Those of UMA may be from long before.
        if phase in _AS_THEY_HAPPEN and start_us and not name.endswith("::UMA"):
            if start_us < self.first_us:
                self.first_us = start_us
            if end_us > self.last_us or start_us > self.last_us:
                self.last_us = max(start_us, end_us)
        if phase == "B":
            self._begun[event.thread].append(event)
        elif phase == "E":
            self._end(event)
        elif name in _WITH_DURATION:
            self._add_lasting(event)
        elif name in PROFILE_EVENTS:
            self.profiles.add(event)
        elif name in SCRIPT_EVENTS:
            self.scripts.add(event)
        elif name == "thread_name":
            self.thread_names[event.thread] = str(event.arguments()["name"])
        elif name == "process_name":
            self._process_names[event.pid] = str(event.arguments()["name"])
        elif name in _OF_PAGES:
            self._add_pages(event)

    def _end(self, end: Event) -> None:
        begun = self._begun[end.thread]
        if not begun or end.name not in ("", begun[-1].name):
            return  # it began before the recording
        event = begun.pop()
        if event.name in _WITH_DURATION:
            event.dur = end.ts - event.ts
            event.tdur = None if event.tts is None or end.tts is None else end.tts - event.tts
            self._add_lasting(event, end)

    def _add_lasting(self, event: Event, end: Event | None = None) -> None:
        if event.dur is None or event.dur < 0:
            return
        if event.name in TASK_EVENTS:
            self.tasks[event.thread].add(event.ts, event.dur, event.tdur)
        else:
            self.gcs.append(gc_of(event, end))

    def _add_pages(self, event: Event) -> None:
        data = event.data()
        for frame in data.get("frames", [data]):
            with suppress(ValueError):
                host = urlsplit(str(frame.get("url", ""))).hostname
                # An iframe names only a process of its own.
                if host and not (frame.get("parent") and frame.get("processId") in self._hosts):
                    self._hosts[frame.get("processId")] = host
