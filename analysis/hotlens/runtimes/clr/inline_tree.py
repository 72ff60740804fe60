"""Which inlined method an address of one compiled body belongs to.

The JIT reports a tree of the methods that it inlined, and *marks*: the address at which each statement
starts, with its node and IL offset. An address belongs to the mark before it, but many statements lose their
mark, above all the single one of a method such as

    string Encode() => Convert.ToHexString(bytes);

Its call would then count to whichever method was inlined before it. So a call is placed by its callee, which
the stack shows. All calls in the IL of the tree are listed in the order in which they run. The call is the
first to that callee between the mark and the next statement that has one. Failing that, it belongs to the
innermost node that holds all calls to that callee. A callee that no call names was reached through a delegate
or by a jump, and takes the next call that was not inlined.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from hotlens.binary.columns import UNKNOWN

ROOT_NODE = 0
ALLOCATION, DELEGATE = "new", "Invoke"
"""As a callee's name."""


class Node(NamedTuple):
    parent: int  # before it; nodes are numbered as they were inlined
    name: str
    calls: Sequence[tuple[int, str]]  # IL offset and callee
    is_described: bool  # if not, its calls are unknown


class Mark(NamedTuple):
    offset: int  # in the compiled body
    node: int
    il: int


class Place(NamedTuple):
    node: int
    il: int


class _Call(NamedTuple):
    place: Place
    callee: str
    was_inlined: bool  # it may still be made, where a guess at its target fails


def own_name(name: str) -> str:
    """A call names `MoveNext`, and the method that it reaches may be `IEnumerator.MoveNext`."""
    return name.rpartition(".")[2]


class InlineTree:
    def __init__(self, nodes: Sequence[Node], marks: Iterable[Mark]) -> None:
        self._nodes = nodes
        self._marks = [Mark(-1, ROOT_NODE, UNKNOWN), *sorted(marks, key=lambda mark: mark.offset)]
        self._calls: list[_Call] = []
        # For each node: where in `_calls` each of its calls begins, with all that was inlined for it, and its
        # end.
        self._begins: list[list[int]] = [[] for _ in nodes]
        # In the parent's IL. What the runtime reports here is garbage.
        self._call_site = [UNKNOWN] * len(nodes)
        self._children: dict[int, list[int]] = defaultdict(list)
        for number, node in enumerate(nodes[1:], 1):
            self._children[node.parent].append(number)
        self._list_calls(ROOT_NODE)
        self._written = {call.callee for call in self._calls}

    def places(self, addresses: Iterable[tuple[int, Set[str]]]) -> Iterator[list[Place]]:
        """For ascending offsets, each with the names that its callee may have: its place in each method,
        outermost first. In the compiled method itself the IL offset is given only if a call shows it."""
        last_mark, cursor = None, 0
        for offset, callees in addresses:
            mark = self._marks[bisect_right(self._marks, offset, key=lambda mark: mark.offset) - 1]
            place = Place(mark.node, mark.il if mark.node != ROOT_NODE else UNKNOWN)
            if DELEGATE in callees:
                # It calls a managed method. The runtime's code is seen there too, while it prepares that.
                callees = callees - {ALLOCATION}
            if callees:
                first = self._position(mark)
                cursor = cursor if mark is last_mark else first
                found = self._next_call(callees, cursor, first)
                if found is not None:
                    place, cursor = self._calls[found].place, found + 1
                elif DELEGATE in callees and self._written.isdisjoint(callees - {DELEGATE}):
                    place = self._unread_caller(place)
                else:
                    place = self._any_call(callees - {ALLOCATION, DELEGATE}, place)
                last_mark = mark
                place = self._unless_doubtful(place)
            yield self._path_to(place)

    def _list_calls(self, number: int) -> None:
        calls = self._nodes[number].calls
        inlined_at, after = self._pair(number)
        for child in after[-1]:
            self._list_calls(child)
        for index, (il, callee) in enumerate(calls):
            self._begins[number].append(len(self._calls))
            if index in inlined_at:
                self._list_calls(inlined_at[index])
            self._calls.append(_Call(Place(number, il), callee, index in inlined_at))
            for child in after[index]:
                self._list_calls(child)
        self._begins[number].append(len(self._calls))

    def _pair(self, number: int) -> tuple[dict[int, int], dict[int, list[int]]]:
        """The child that was inlined at each call, and those that fit no call, by the call before them."""
        calls, children = self._nodes[number].calls, self._children[number]
        written = Counter(callee for _, callee in calls)
        names = [name if (name := self._nodes[child].name) in written else DELEGATE for child in children]
        inlined = Counter(names)
        inlined_at: dict[int, int] = {}
        after: dict[int, list[int]] = defaultdict(list)
        last = -1
        for child, name in zip(children, names, strict=True):
            free = [index for index, call in enumerate(calls) if call[1] == name and index not in inlined_at]
            is_certain = inlined[name] == written[name]
            if fitting := [index for index in free if is_certain or index > last]:
                inlined_at[last := fitting[0]] = child
                self._call_site[child] = calls[last][0] if is_certain else UNKNOWN
            else:
                after[last].append(child)
        return inlined_at, after

    def _position(self, mark: Mark) -> int:
        return self._begins[mark.node][bisect_left(self._nodes[mark.node].calls, (mark.il,))]

    @cached_property
    def _marked(self) -> list[int]:
        return sorted({*map(self._position, self._marks), len(self._calls), len(self._calls) + 1})

    def _next_call(self, callees: Set[str], cursor: int, first: int) -> int | None:
        end = min(self._marked[bisect_right(self._marked, first)], len(self._calls))
        fitting = [at for at in range(first, end) if self._calls[at].callee in callees]
        if not fitting and DELEGATE in callees and self._written.isdisjoint(callees - {DELEGATE}):
            made = (at for at in range(cursor, end) if not self._calls[at].was_inlined)
            # Most getters that are not inlined are the JIT's intrinsics, and no calls.
            return next(
                (at for at in made if not self._calls[at].callee.startswith(("get_", ALLOCATION))), None
            )
        # A callee that was seen by name outranks the guess that it was reached through a delegate.
        return min(
            fitting,
            key=lambda at: (self._calls[at].callee == DELEGATE, self._calls[at].was_inlined, at < cursor),
            default=None,
        )

    def _any_call(self, callees: Set[str], marked: Place) -> Place:
        fitting = [call for call in self._calls if call.callee in callees]
        places = [call.place for call in fitting if not call.was_inlined] or [call.place for call in fitting]
        if len(places) == 1:
            return places[0]
        if not places or any(place.node == marked.node for place in places):
            return marked
        paths = zip(*([step.node for step in self._path_to(place)] for place in places), strict=False)
        return Place([nodes[0] for nodes in paths if len(set(nodes)) == 1][-1], UNKNOWN)

    def _unread_caller(self, marked: Place) -> Place:
        """No IL that is known makes this call, so the nearest method does whose IL is not, such as a
        generated one."""
        unread = [place for place in self._path_to(marked) if not self._nodes[place.node].is_described]
        return unread[-1] if unread else marked

    def _unless_doubtful(self, place: Place) -> Place:
        """Without IL, a call after a method's last mark may as well be that of the next method, if that has
        no mark. Their common caller is right in both cases."""
        if self._nodes[place.node].is_described or place.il < self._last_marked_il.get(place.node, 0):
            return place
        following = self._last_descendant(place.node) + 1
        if following == len(self._nodes) or following in self._last_marked_il:
            return place
        return Place(self._nodes[following].parent, UNKNOWN)

    @cached_property
    def _last_marked_il(self) -> dict[int, int]:
        return {mark.node: mark.il for mark in sorted(self._marks, key=lambda mark: mark.il)}

    def _last_descendant(self, node: int) -> int:
        return self._last_descendant(self._children[node][-1]) if self._children[node] else node

    def _path_to(self, place: Place) -> list[Place]:
        path = [place]
        while (node := path[-1].node) != ROOT_NODE:
            path.append(Place(self._nodes[node].parent, self._call_site[node]))
        return path[::-1]
