"""Which metric each of perf's events is. An event is spelled as the user asked for it, with its terms."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hotlens.named_frames.collector import SAMPLES

_CLOCKS = ("cpu-clock", "task-clock")  # in the order of their numbers
_OFF_CPU = "offcpu-time"
_MODIFIERS = re.compile(r"(?::|(?<=/))([ukhIGHpPSDWebR]+)$")
_WITH_TERMS = re.compile(r"([^/]+)/(.*)/")
_CORES = re.compile(r"cpu(_\w+)?|armv\d\w*|apple_\w+|software")
_SAMPLING_TERM = re.compile(
    r"(period|freq|call-graph|stack-size|max-stack|time|branch_type|aux-[\w-]+)=.*|(no-)?(inherit|overwrite)|percore|\d+"
)
_DESCRIPTION = re.compile(r"# event : name = (.+?), (.*)")


class Event(NamedTuple):
    spelled: str
    has_periods: bool


class Measure(NamedTuple):
    id: str
    unit: str
    events: list[Event]


class _Parts(NamedTuple):
    name: str
    modes: str  # user, kernel and so on
    cores: str  # the kind of core that counted it, if that is told


class Header:
    """What `--header` says of the events."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.clocks: set[str] = set()

    def take(self, line: str) -> None:
        if (found := _DESCRIPTION.match(line)) and not found[1].startswith("dummy"):
            self.names.append(found[1])
            config = re.search(r"\bconfig = (\w+)", found[2])
            if re.search(r"\btype = 1\b", found[2]) and (not config or config[1] in ("0", "0x0", "0x1")):
                self.clocks.add(found[1])


def measures(counts: dict[Event, int], header: Header) -> list[Measure]:
    """Clocks come first, then the events with most samples."""
    sole = header.names[0] if len(header.names) == 1 else ""
    parts = {event: _parts_of(event.spelled or sole) for event in counts}
    clocks = {
        each for each in counts if parts[each].name in _CLOCKS or (each.spelled or sole) in header.clocks
    }
    groups = _across_cores(list(counts), parts)
    groups.sort(key=lambda group: (group[0] not in clocks, -sum(counts[each] for each in group)))
    taken: Counter[str] = Counter()
    found = []
    for group in groups:
        event, (plain, modes, _) = group[0], parts[group[0]]
        name = "cpu" if event in clocks else plain or ("events" if event.has_periods else SAMPLES)
        if name in taken:
            name = f"{plain}{':' * bool(modes)}{modes}" if len(group) > 1 else event.spelled or name
        taken[name] += 1
        unit = "ms" if event in clocks or plain == _OFF_CPU else "cycles" if "cycles" in plain else "events"
        name = name if taken[name] == 1 else f"{name}-{taken[name]}"
        found.append(Measure(name, unit if event.has_periods else SAMPLES, group))
    return found


def _across_cores(events: Sequence[Event], parts: dict[Event, _Parts]) -> list[list[Event]]:
    """A CPU with two kinds of core has each event twice, and each sees only a part of the run."""
    groups: list[list[Event]] = []
    alike: dict[tuple[str, str, bool], list[Event]] = {}
    for event in events:
        name, modes, cores = parts[event]
        group = alike.get((name, modes, event.has_periods)) if cores else None
        if group and all(parts[each].cores != cores for each in group):
            group.append(event)
        else:
            groups.append([event])
            if cores:
                alike[name, modes, event.has_periods] = groups[-1]
    return groups


def _parts_of(spelled: str) -> _Parts:
    name, modes = _without_modifiers(spelled)
    if (found := _WITH_TERMS.fullmatch(name)) is None:
        return _Parts(name, modes, "")
    source = found[1]
    terms = [each for each in found[2].split(",") if each and not _SAMPLING_TERM.fullmatch(each)]
    if source == "software" and terms in (["config=0"], ["config=1"]):
        return _Parts(_CLOCKS[terms == ["config=1"]], modes, "")
    if _CORES.fullmatch(source) and len(terms) == 1 and "=" not in terms[0]:
        name, inner_modes = _without_modifiers(terms[0])
        return _Parts(name, modes or inner_modes, source)
    return _Parts(f"{source}/{','.join(terms)}/" if terms else source, modes, "")


def _without_modifiers(spelled: str) -> tuple[str, str]:
    found = _MODIFIERS.search(spelled)
    return (spelled[: found.start()], re.sub("[^ukh]", "", found[1])) if found else (spelled, "")
