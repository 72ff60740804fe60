from typing import Literal, TypedDict

EventSort = Literal["time", "name", "span", "thread"]


class EventSpan(TypedDict):
    """From a start event to [its stop](events.md#spans)."""

    startMs: float
    endMs: float
    durationMs: float


class NamedSpan(EventSpan):
    id: int  # of the start event
    name: str


class AppEvent(TypedDict):
    id: int
    timeMs: float
    pid: int | None
    tid: int | None
    provider: str
    name: str
    eventId: int
    level: int | None
    opcode: Literal["start", "stop"] | None
    activityId: str | None
    fields: dict[str, object] | None  # [the payload](events.md#fields), if the trace describes every byte
    text: str  # the fields as `name=value`, or else the payload's first bytes
    span: EventSpan | None


class EventCount(TypedDict):
    provider: str
    name: str
    count: int


class EventMarkers(TypedDict):
    startMs: float
    bucketMs: float
    counts: list[int]


class EventPage(TypedDict):
    """A page has at most 1,000 events and about 500 KB, so go on from `nextOffset`."""

    count: int  # of the events that match
    offset: int
    nextOffset: int | None  # null at the end
    complete: bool  # false if there were too many events to [search](events.md#search) in full
    label: str
    events: list[AppEvent]  # in the order of `sort`
    kinds: list[EventCount]  # the 300 commonest under the filter alone
    markers: EventMarkers | None  # with `buckets`: the matching events in each
    spans: list[NamedSpan] | None  # with `buckets`: the 200 longest that reach into the range
