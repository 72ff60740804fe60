"""Puts the events of one instant in an order in which frames nest. Exporters sort by time alone."""

from collections import Counter
from itertools import groupby

Event = tuple[str, int, float]  # O or C, the frame, and the time


def nests(events: list[Event]) -> bool:
    stack: list[int] = []
    for kind, frame, _ in events:
        if kind == "O":
            stack.append(frame)
        elif not stack or stack.pop() != frame:
            return False
    return True


def nested(events: list[Event]) -> list[Event] | None:
    """None if no such order exists. Frames that last no time are left out."""
    ordered: list[Event] = []
    stack: list[int] = []
    for at, group in groupby(events, key=lambda event: event[2]):
        instant = list(group)
        if any(kind not in ("O", "C") for kind, _, _ in instant):
            return None
        opening = [event for event in instant if event[0] == "O"]
        closing = Counter(frame for kind, frame, _ in instant if kind == "C")
        while stack and closing[stack[-1]]:
            closing[stack[-1]] -= 1
            ordered.append(("C", stack.pop(), at))
        for event in opening:
            if closing[event[1]]:
                closing[event[1]] -= 1
            else:
                stack.append(event[1])
                ordered.append(event)
        if +closing:
            return None
    return ordered
