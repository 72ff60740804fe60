"""The one door for CLR events, whether they come from a nettrace or an ETL."""

from hotlens.ingest.address_map import FOREVER
from hotlens.ingest.events import Events
from hotlens.runtimes.clr import layouts
from hotlens.runtimes.clr.costly_events import CostlyEvents
from hotlens.runtimes.clr.gc import GcEvents
from hotlens.runtimes.clr.gc_layouts import COSTLY_EVENTS
from hotlens.runtimes.clr.il_maps import MAP_EVENTS, IlMaps
from hotlens.runtimes.clr.layouts import GcEvent, Provider
from hotlens.runtimes.clr.methods import MethodLog
from hotlens.runtimes.clr.pool.events import POOL_EVENTS, PoolEvents
from hotlens.runtimes.clr.startup import STARTUP_EVENTS, StartupEvents

COUNTED_EVENTS = frozenset((Provider.RUNTIME, event_id) for event_id in COSTLY_EVENTS)
"""Their payloads, which are large, are not read."""

WANTED_EVENTS = frozenset(
    {
        *layouts.METHOD_EVENTS,
        *MAP_EVENTS,
        *layouts.MODULE_EVENTS,
        *layouts.RUNTIME_INFORMATION_EVENTS,
        *((Provider.RUNTIME, kind.value) for kind in GcEvent),
        *((Provider.RUNTIME, event_id) for event_id in POOL_EVENTS | STARTUP_EVENTS),
        *COUNTED_EVENTS,
    }
)


class ClrDecoder:
    def __init__(self) -> None:
        self.methods = MethodLog()
        self.il_maps = IlMaps()
        self.gc = GcEvents()
        self.pool, self.startup = PoolEvents(), StartupEvents()
        self.costly = CostlyEvents()
        self.major_version: dict[int, int] = {}
        """Of the runtime in each process that told."""
        self.processes_with_rundown: set[int] = set()
        self.rundown_began_ns = FOREVER
        self.unreadable_events = 0

    def add(self, provider: Provider, event_id: int, events: Events) -> None:
        """Takes the kinds in WANTED_EVENTS."""
        kind = provider, event_id
        if provider == Provider.RUNDOWN:
            self.rundown_began_ns = int(events.time_ns.min(initial=self.rundown_began_ns))
        elif event_id in STARTUP_EVENTS:
            self.startup.add(event_id, events)
        if kind in layouts.METHOD_EVENTS:
            self.unreadable_events += self.methods.add_methods(layouts.METHOD_EVENTS[kind], events)
            self.il_maps.add_bodies(events)
            if kind == layouts.CLOSING_RUNDOWN_METHOD:
                self.processes_with_rundown.update(events.process.tolist())
        elif kind in MAP_EVENTS:
            self.il_maps.add_maps(MAP_EVENTS[kind], events)
        elif kind in layouts.MODULE_EVENTS:
            self.unreadable_events += self.methods.add_modules(layouts.MODULE_EVENTS[kind], events)
        elif kind in layouts.RUNTIME_INFORMATION_EVENTS:
            majors = layouts.RUNTIME_INFORMATION.read(events.payloads).numbers("major")
            self.major_version.update(zip(events.process.tolist(), majors.tolist(), strict=True))
        elif kind in COUNTED_EVENTS:
            self.costly.add(event_id, events)
        elif event_id in POOL_EVENTS:
            self.unreadable_events += self.pool.add(event_id, events)
        elif event_id not in STARTUP_EVENTS:
            self.unreadable_events += self.gc.add(GcEvent(event_id), events)
