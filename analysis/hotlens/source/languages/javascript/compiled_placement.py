"""Places the functions of text that a loader compiled in memory, where that text and its map are lost.

Names place most, since compilers keep them, and their order too. But compilers also make up functions, so one
without a name is placed only if the stacks agree: by what it calls, or by what calls it.
"""

import re
from collections.abc import Mapping

from hotlens.source.languages.javascript.calls import sole_callers
from hotlens.source.languages.javascript.loose_placement import are_strangers, place_by_name
from hotlens.source.languages.javascript.observed import Observed
from hotlens.source.languages.javascript.outline import CLASS, TOP_LEVEL, Declaration, Outline
from hotlens.source.languages.javascript.placement import Claim, Placement, checkable_name

# For older targets, an async function's body becomes a function without a name, which these call.
_RESUMERS = frozenset({"fulfilled", "rejected", "step", "asyncGeneratorStep"})
_HELPER = re.compile(r"_[\w$]+|cov_\w+|get|next|verb|adopt")


def is_helper(name: str) -> bool:
    """Whether compilers add functions of this name."""
    return name in _RESUMERS or bool(_HELPER.fullmatch(name))


def place_compiled(claims: Mapping[int, Claim], outline: Outline, observed: Observed) -> Placement:
    written = [each for each in claims.values() if each.name in outline.by_name or not is_helper(each.name)]
    if are_strangers(written, outline):
        return Placement({}, has_moved=True, is_confirmed=False)
    by_name = Placement(place_by_name(written, outline), has_moved=False, is_confirmed=True)
    found = _Placer(claims, by_name.of(claims), outline, observed).place_the_rest()
    return Placement({claims[key]: each for key, each in found.items()}, False, bool(found))


class _Placer:
    def __init__(
        self, claims: Mapping[int, Claim], named: dict[int, Declaration], outline: Outline, observed: Observed
    ) -> None:
        self._claims, self._named, self._outline, self._observed = claims, named, outline, observed
        self._in_order = sorted(claims, key=lambda function: claims[function].places)
        self._has_resumers = any(each.name in _RESUMERS for each in claims.values())

    def place_the_rest(self) -> dict[int, Declaration]:
        found, incomplete = dict(self._named), set[Declaration]()
        for function in (each for each in self._in_order if each not in self._named):
            is_anonymous = not self._claims[function].name
            fitting = self._by_callees(function) if is_anonymous else self._namesakes(function)
            if is_anonymous and len(fitting) != 1 and self._observed.callers(function) & _RESUMERS:
                fitting = [each for each in self._near(function) if each.is_async]
                incomplete.update(
                    fitting if len(fitting) > 1 else ()
                )  # one of them would lack its body's cost
            elif is_anonymous and not fitting:
                fitting = self._as_callback(function)
            if len(fitting) == 1:
                found[function] = fitting[0]
        return {function: each for function, each in found.items() if each not in incomplete}

    def _namesakes(self, function: int) -> list[Declaration]:
        name = self._claims[function].name
        namesakes = self._outline.by_name.get(name, [])
        if len(namesakes) < sum(each.name == name for each in self._claims.values()):
            return []  # the compiler has made up one
        callers = self._callers_of_its_callees(function)
        return self._narrowed([each for each in namesakes if callers is None or each in callers], function)

    def _by_callees(self, function: int) -> list[Declaration]:
        return self._narrowed(self._callers_of_its_callees(function) or [], function)

    def _as_callback(self, function: int) -> list[Declaration]:
        """The only function without a name near it, if it ran while the function around that one did."""
        inner = [
            each for each in self._near(function) if each.kind != CLASS and each not in self._named.values()
        ]
        nameless = [each for each in inner if not each.name]
        if len(nameless) != 1 or len(self._gap(function)) != 1 or (parent := nameless[0].parent) is None:
            return []
        around = [key for key, each in self._named.items() if each is parent]
        is_certain = not (parent.is_async and self._has_resumers) and self._observed.runs_under(
            function, around
        )
        return nameless if is_certain else []

    def _callers_of_its_callees(self, function: int) -> list[Declaration] | None:
        return sole_callers(self._outline, set(map(checkable_name, self._observed.callees(function))))

    def _narrowed(self, fitting: list[Declaration], function: int) -> list[Declaration]:
        near = self._near(function) if len(fitting) > 1 else fitting
        return [each for each in fitting if each in near or each.kind == TOP_LEVEL]

    def _gap(self, function: int) -> range:
        """The places in the order that it shares with the other functions between two named ones."""
        first = last = self._in_order.index(function)
        while first and self._in_order[first - 1] not in self._named:
            first -= 1
        while last < len(self._in_order) and self._in_order[last] not in self._named:
            last += 1
        return range(first, last)

    def _near(self, function: int) -> list[Declaration]:
        """The declarations from the named function before it, up to the one after it."""
        gap, order = self._gap(function), self._in_order
        start = self._named[order[gap.start - 1]].anchor if gap.start else 0
        end = self._named[order[gap.stop]].anchor if gap.stop < len(order) else len(self._outline.text.data)
        return [each for each in self._outline.declarations if start <= each.anchor < end]
