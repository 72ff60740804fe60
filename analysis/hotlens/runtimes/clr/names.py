"""Gathers a module's compiled methods into the functions that their author wrote, and names them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hotlens.model.code import ClrMethod
from hotlens.runtimes.clr.mangling import Origin, Role, open_type_name, origin_of, written_signature
from hotlens.runtimes.clr.signatures import KEYWORD_OF_TYPE, Form, parse_signature
from hotlens.runtimes.clr.spelling import spell

_SEQUENCES = ("IEnumerable", "IEnumerator")


@dataclass(frozen=True)
class MethodGroup:
    name: str
    short_name: str
    members: tuple[int, ...]  # indexes into the methods given


def is_state_machine_body(method: ClrMethod) -> bool:
    """Whether this is the MoveNext of an async or iterator method, lambda or local function."""
    if method.name != "MoveNext":
        return False
    return bool(origin_of(method).machine) or "+VB$StateMachine_" in method.type_name


def is_async_body(method: ClrMethod) -> bool:
    """An iterator's MoveNext returns whether there is an item, and an async method's nothing."""
    return is_state_machine_body(method) and "bool" not in method.signature.partition("(")[0]


def group_methods(methods: Sequence[ClrMethod], kickoffs: Mapping[int, int]) -> list[MethodGroup]:
    """Put each method of one module in exactly one group.

    `kickoffs` maps a state machine's body to the method that was seen starting it. A machine whose
    starter is in doubt stays a group of its own, named `Type.Method(...)`.
    """
    origins = [origin_of(method) for method in methods]
    by_identity: dict[object, list[int]] = defaultdict(list)
    for index, (method, origin) in enumerate(zip(methods, origins, strict=True)):
        by_identity[_identity(method, origin)].append(index)
    groups = list(by_identity.values())

    for machine, starter in _Starters(methods, origins, groups, kickoffs).pairs():
        groups[starter] += groups[machine]
        groups[machine] = []
    return _named(methods, origins, [members for members in groups if members])


def _identity(method: ClrMethod, origin: Origin) -> object:
    if origin.machine:
        return origin.machine
    if origin.role is Role.CLOSURE_SETUP:
        return origin.owner
    return open_type_name(method.type_name), method.name, method.signature, method.token


class _Starters:
    """Pairs state machines with the methods that start them.

    A machine's name tells its method's name but not which overload. The real starter is often missing
    from a trace, because it is small and gets inlined: into `Foo(x) => Foo(x, default)`, for one.
    """

    def __init__(
        self,
        methods: Sequence[ClrMethod],
        origins: Sequence[Origin],
        groups: Sequence[Sequence[int]],
        kickoffs: Mapping[int, int],
    ) -> None:
        self._methods, self._groups = methods, groups
        self._method_of = [methods[members[0]] for members in groups]
        self._origin_of = [origins[members[0]] for members in groups]
        self._machines: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._namesakes: dict[tuple[str, str], list[int]] = defaultdict(list)
        group_of = {}
        for group, members in enumerate(groups):
            origin = self._origin_of[group]
            (self._machines if origin.machine else self._namesakes)[origin.starter].append(group)
            group_of.update(dict.fromkeys(members, group))
        self._seen: dict[int, set[int]] = defaultdict(set)
        for body, starter in kickoffs.items():
            if body in group_of and starter in group_of:
                self._seen[group_of[body]].add(group_of[starter])
        # Optimized code always inlines these constructors. If one was compiled, the module's methods
        # first run without inlining, so a wrapper that ran has brought its callee into the trace.
        self._starts_unoptimized = any(
            method.name == ".ctor" and not method.is_inlined and (origin.machine or origin.holder)
            for method, origin in zip(methods, origins, strict=True)
        )

    def pairs(self) -> list[tuple[int, int]]:
        found = []
        for starter, machines in self._machines.items():
            chosen = {machine: self._starter_of(machine, starter) for machine in machines}
            claims = Counter(chosen.values())
            found += [
                (machine, own) for machine, own in chosen.items() if own is not None and claims[own] == 1
            ]
        return found

    def _starter_of(self, machine: int, starter: tuple[str, str]) -> int | None:
        namesakes, machines = self._namesakes.get(starter, []), self._machines[starter]
        if self._origin_of[machine].role is not Role.MEMBER or starter[1].startswith("<"):
            return namesakes[0] if len(namesakes) == 1 else None  # generated names have no overloads
        able = [group for group in namesakes if self._can_start(group, machine)]
        seen = [group for group in able if group in self._seen[machine]]
        if len(seen) == 1:
            taken = {group for other in machines if other != machine for group in self._seen[other]}
            rivals = [group for group in able if group != seen[0] and group not in taken]
            may_be_wrapper = any(self._width(rival) >= self._width(seen[0]) for rival in rivals)
            return None if may_be_wrapper else seen[0]
        is_ordered = len(able) == 1 or all(self._method_of[each].token for each in able)
        if len(able) == len(machines) and self._starts_unoptimized and is_ordered:
            # Every starter is here, and both ordinals and tokens follow the order of the source.
            machines = sorted(machines, key=lambda each: self._origin_of[each].member_ordinal or 0)
            able.sort(key=lambda each: self._method_of[each].token)
            return able[machines.index(machine)]
        return None

    def _width(self, group: int) -> int:
        signature = parse_signature(self._method_of[group].signature)
        return len(signature.parameters) if signature else 0

    def _can_start(self, group: int, machine: int) -> bool:
        signature = parse_signature(self._method_of[group].signature)
        if signature is None or signature.returns.form is not Form.NAMED:
            return False
        is_generic = bool(self._origin_of[machine].machine_arity)
        if signature.tells_generic and signature.generic != is_generic:
            return False
        if any(parameter.form is Form.REFERENCE for parameter in signature.parameters):
            return False
        returned = signature.returns.name
        is_sequence = returned.rpartition(".")[2] in _SEQUENCES
        for method in (self._methods[member] for member in self._groups[machine]):
            if method.name == "MoveNext" and (body := parse_signature(method.signature)):
                if body.returns.name == "System.Boolean":
                    return is_sequence
                return not is_sequence and KEYWORD_OF_TYPE.get(returned, "void") == "void"
        return is_sequence or "Async" in returned or "Task" in returned


def _named(
    methods: Sequence[ClrMethod], origins: Sequence[Origin], groups: Sequence[Sequence[int]]
) -> list[MethodGroup]:
    def names_of(group: int, qualified: bool) -> tuple[str, str]:
        first = groups[group][0]
        return spell(origins[first], written_signature(methods[first], origins[first]), qualified)

    names = [names_of(group, qualified=False) for group in range(len(groups))]
    for clashing in _clashes(names):
        spelled = [names_of(group, qualified=True) for group in clashing]
        if len(set(spelled)) > 1:
            for group, both in zip(clashing, spelled, strict=True):
                names[group] = both
    taken = {name for name, _ in names}
    for clashing in _clashes(names):
        # Tokens follow the order of the source.
        clashing.sort(key=lambda group: methods[groups[group][0]].token)
        number = 1
        for group in clashing[1:]:
            name, short = names[group]
            number += 1
            while f"{name} #{number}" in taken:
                number += 1
            names[group] = f"{name} #{number}", f"{short} #{number}"
    return [MethodGroup(*name, tuple(members)) for name, members in zip(names, groups, strict=True)]


def _clashes(names: Sequence[tuple[str, str]]) -> list[list[int]]:
    by_name: dict[str, list[int]] = defaultdict(list)
    for group, (name, _) in enumerate(names):
        by_name[name].append(group)
    return [groups for groups in by_name.values() if len(groups) > 1]
