"""Binds the sampled functions of one type to declarations in the baselines of its files.

A member is found by its name and signature. A closure (a lambda, local function or query clause) is harder,
because the compiler gives a lambda only a number: `<Total>b__4_1` is closure 1 of member 4.

    int Total(Item[] items) {
    #if DEBUG
        Array.ForEach(items, a => a.Check());                    // 0, if it was built
    #endif
        return items.Where(b => b.InStock).Count(c => c.IsNew);  // 0 or 1, and 1 or 2
    }

Sampled alone, closure 1 may be `b` or `c`, and gets no lens. With closure 2 beside it, that can only be `c`,
which leaves `b`. The steps, of which each may end in a Refusal rather than a guess:

1. `_bind_member`, `_bind_closure_by_position`: by signature, and by the PDB where it proves the text.
2. `_bind_families`: a *family* is the functions that share a member's name and number. Which overload is it?
3. `_solve`: which of that member's closures fit each function's signature (ClosureFacts) and number
   (Numbering), and leave one for each of the others (`narrow`)?
4. `_by_shape`: in a file that changed, the PDB's points must also lie on the closure, some lines up or down.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from hotlens.runtimes.clr.mangling import Role, TypeName
from hotlens.source.languages.csharp.build import Baseline
from hotlens.source.languages.csharp.catalog import GlobalUsings
from hotlens.source.languages.csharp.closure_facts import ClosureFacts
from hotlens.source.languages.csharp.declarations import Declaration, Kind, TypeDeclaration
from hotlens.source.languages.csharp.matching import can_have_machine, members_named, with_signature
from hotlens.source.languages.csharp.numbering import Numbering, narrow
from hotlens.source.languages.csharp.points import closure_at, extents_of, shifts_onto_closures
from hotlens.source.languages.csharp.sampled import Sampled, as_declared
from hotlens.source.languages.csharp.syntax import parts
from hotlens.source.paths import recorded_name
from hotlens.source.trees import Extent, child, descendants
from hotlens.symbols.portable_pdb import PortablePdb


class Doubt(Enum):
    SIGNATURE = auto()  # no member of the name has the sampled signature
    OVERLOADS = auto()  # several have
    MACHINE = auto()  # only a state machine was recorded, and several overloads have one
    MIXED = auto()  # the function holds the samples of two overloads
    CLOSURES = auto()  # several closures fit
    CHANGED = auto()  # the member's closures are not those of the build


@dataclass(frozen=True)
class Refusal:
    function: Sampled
    doubt: Doubt
    suspects: Sequence[Declaration]


@dataclass
class Anchors:
    bound: dict[Sampled, Declaration] = field(default_factory=dict)
    refused: list[Refusal] = field(default_factory=list)


class Anchoring:
    def __init__(
        self,
        name: TypeName,
        functions: Sequence[Sampled],
        baselines: Sequence[Baseline],
        pdb: PortablePdb | None,
        usings: GlobalUsings,
    ) -> None:
        self._functions, self._aliases = functions, usings.aliases
        self._baselines = {baseline.outline: baseline for baseline in baselines}
        self._parts = [
            part
            for outline in self._baselines
            for part in outline.parts_named.get(as_declared(name), ())
            if _is_file_local(part) == bool(name.file)
        ]
        self._facts = ClosureFacts(self._parts, usings)
        self._points = {function: function.points(pdb) if pdb else [] for function in functions}
        self._anchors = Anchors()

    def run(self) -> Anchors:
        families: dict[str, dict[int | None, list[Sampled]]] = {}
        for function in self._functions:
            if function.origin.role is Role.MEMBER:
                self._bind_member(function)
            else:
                self._bind_closure_by_position(function)
            by_ordinal = families.setdefault(function.origin.member, {})
            by_ordinal.setdefault(function.member_ordinal, []).append(function)
        settled = {*self._anchors.bound, *(refusal.function for refusal in self._anchors.refused)}
        for by_ordinal in families.values():
            if not all(settled.issuperset(family) for family in by_ordinal.values()):
                self._bind_families(by_ordinal, settled)
        return self._anchors

    def _settle(self, function: Sampled, candidates: Sequence[Declaration], doubt: Doubt) -> None:
        if len(candidates) == 1:
            self._anchors.bound[function] = candidates[0]
        else:
            self._refuse(function, doubt, candidates)

    def _refuse(self, function: Sampled, doubt: Doubt, suspects: Sequence[Declaration]) -> None:
        self._anchors.refused.append(Refusal(function, doubt, suspects))

    def _members_of(self, function: Sampled) -> list[Declaration]:
        members = members_named(function, self._parts, self._aliases)
        if function.name in (".ctor", ".cctor"):  # their points may all be in another part's initializers
            return members
        documents = {point.document for point in self._points[function] if point.document.has_checksum}
        # A file that is known to be another cannot hold the code, only a partial member's definition.
        members = [
            member
            for member in members
            if not (documents and member.bodies)
            or self._baselines[member.owner.outline].document in (None, *documents)
        ]
        files = {recorded_name(document.path) for document in documents}
        return [member for member in members if self._file_of(member) in files] or members

    def _file_of(self, declaration: Declaration) -> str:
        return self._baselines[declaration.owner.outline].path.name.casefold()

    def _extents(self, function: Sampled, baseline: Baseline) -> list[Extent]:
        """The function's code in this file, if the file is the built one."""
        points = [point for point in self._points[function] if point.document == baseline.document]
        return extents_of(points, baseline.outline.text) or []

    def _bind_member(self, function: Sampled) -> None:
        members = self._members_of(function)
        extents = {
            outline: self._extents(function, baseline) for outline, baseline in self._baselines.items()
        }
        placed = [member for member in members if any(map(member.holds, extents[member.owner.outline]))]
        fitting = with_signature(function, members, self._aliases) if function.signature else []
        machines = [member for member in members if can_have_machine(function, member)]
        if function.machine and machines and len(fitting) == 1 and fitting[0] not in (placed or machines):
            # The starter was inlined into this overload. If that does nothing else, the cost is the callee's.
            if not _only_forwards(fitting[0]):
                self._refuse(function, Doubt.MIXED, [*fitting, *machines])
                return
            fitting = []
        elif function.signature and not fitting and not placed:
            # The compiler adds overloads of these to a record, so a stranger is no sign of change.
            is_record = any(part.node.type == "record_declaration" for part in self._parts)
            is_generated = is_record and function.name in (".ctor", "Equals", "Deconstruct")
            self._refuse(function, Doubt.SIGNATURE, [] if is_generated else members)
            return
        if placed or fitting:
            self._settle(function, placed or fitting, Doubt.OVERLOADS)

    def _bind_closure_by_position(self, function: Sampled) -> None:
        for outline, baseline in self._baselines.items():
            if extents := self._extents(function, baseline):
                members = (each for part in self._parts if part.outline is outline for each in part.members)
                closure = closure_at(extents, [each for member in members for each in member.closures])
                if closure and closure.name == function.origin.local_name:
                    self._anchors.bound[function] = closure
                else:
                    self._refuse(function, Doubt.CHANGED, [])
                return

    def _bind_families(self, by_ordinal: dict[int | None, list[Sampled]], settled: set[Sampled]) -> None:
        numbered = {ordinal: family for ordinal, family in by_ordinal.items() if ordinal is not None}
        options = {ordinal: self._possible_members(family) for ordinal, family in numbered.items()}
        narrowed = narrow({key: found for key, found in options.items() if found}, int, _is_written_before)
        for ordinal, family in numbered.items():
            self._bind_family(family, narrowed.get(ordinal, []), settled)
        for function in by_ordinal.get(None, ()):
            if function not in settled:
                self._bind_family([function], self._possible_members([function]), settled)

    def _possible_members(self, family: Sequence[Sampled]) -> list[Declaration]:
        members = self._members_of(family[0])
        for function in family:
            bound = self._anchors.bound.get(function)
            if bound and bound.member.kind is not Kind.INITIALIZER:
                return [bound.member]
        if len(members) == 1:
            return members
        for function in family:
            if function.origin.role is Role.MEMBER:
                members = [member for member in members if can_have_machine(function, member)]
            else:
                members = [member for member in members if self._fitting(function, member)]
        return members

    def _bind_family(
        self, family: Sequence[Sampled], members: list[Declaration], settled: set[Sampled]
    ) -> None:
        closures = [function for function in family if function.origin.role is not Role.MEMBER]
        solutions = [self._solve(closures, member) for member in members]
        for function in family:
            if function in settled:
                continue
            if function.origin.role is Role.MEMBER:
                machines = [member for member in members if can_have_machine(function, member)]
                self._settle(function, machines, Doubt.MACHINE)
                continue
            found = list(dict.fromkeys(each for solution in solutions for each in solution[function]))
            # The last lambda of a `from` or `join` may hold the code of the `select` after it.
            is_unproven = bool(found) and found[0].node.type in ("from_clause", "join_clause")
            if found and all(solution[function] for solution in solutions) and not is_unproven:
                self._settle(function, found, Doubt.CLOSURES)
            else:
                around = (each for member in self._members_of(function) for each in self._closures_of(member))
                suspects = [each for each in around if each.name == function.origin.local_name]
                self._refuse(function, Doubt.CLOSURES if found else Doubt.CHANGED, suspects)

    def _solve(self, functions: Sequence[Sampled], member: Declaration) -> dict[Sampled, list[Declaration]]:
        """The closures of this member that each function can be."""
        fitting = {function: self._fitting(function, member) for function in functions}
        numbering = Numbering(self._closures_of(member), self._facts.may_be_left_out)
        options = {
            function: [closure for closure in closures if number in numbering.numbers_of(closure)]
            for function, closures in fitting.items()
            if (number := function.origin.closure_ordinal) is not None
        }
        solution = fitting | narrow(
            options, lambda each: each.origin.closure_ordinal or 0, numbering.precedes
        )
        # The file is known to have changed, so the numbers may be off: the shape of the code must agree.
        moved = [function for function in functions if self._points[function]]
        if moved:
            solution |= self._by_shape(moved, member, fitting, solution)
        for function, closures in fitting.items():
            if function.origin.local_name and len(closures) == 1:
                solution[function] = closures
        return solution

    def _by_shape(
        self,
        functions: Sequence[Sampled],
        member: Declaration,
        fitting: dict[Sampled, list[Declaration]],
        numbered: dict[Sampled, list[Declaration]],
    ) -> dict[Sampled, list[Declaration]]:
        holders = dict.fromkeys(closure.member for closure in self._closures_of(member))
        landings = {
            function: {
                shift: closure
                for holder in holders
                for shift, closure in shifts_onto_closures(self._points[function], holder).items()
                if closure in fitting[function]
            }
            for function in functions
        }
        common = set.intersection(*(set(shifts) for shifts in landings.values()))
        found = {
            function: list(dict.fromkeys(shifts[shift] for shift in common or shifts))
            for function, shifts in landings.items()
        }
        lambdas = [closure for closure in self._closures_of(member) if not closure.name]
        sampled = [function for function in functions if not function.origin.local_name]
        if len(lambdas) == len(sampled) == 1:  # the only lambda, which may have been edited
            found = {function: closures or numbered[function] for function, closures in found.items()}
        claims = Counter(closures[0] for closures in found.values() if len(closures) == 1)
        return {
            function: [] if len(closures) == 1 and claims[closures[0]] > 1 else closures
            for function, closures in found.items()
        }

    def _fitting(self, function: Sampled, member: Declaration) -> list[Declaration]:
        return [closure for closure in self._closures_of(member) if self._facts.can_be(function, closure)]

    def _closures_of(self, member: Declaration) -> list[Declaration]:
        """Each constructor gets its own copy of the initializers, unless it calls `this(...)`."""
        chains = any(body.type == "constructor_initializer" and child(body, "this") for body in member.bodies)
        if member.name not in (".ctor", ".cctor") or chains:
            return member.closures
        initializers = [each for part in self._parts for each in part.initializers(member.name == ".cctor")]
        return [closure for each in (*initializers, member) for closure in each.closures]


def _is_file_local(part: TypeDeclaration) -> bool:
    return _is_file_local(part.outer) if part.outer else "file" in part.modifiers


def _is_written_before(first: Declaration, second: Declaration) -> bool:
    return first.owner is second.owner and first.extent < second.extent


def _only_forwards(member: Declaration) -> bool:
    body = member.bodies[-1] if member.bodies else None
    statements = parts(body)
    is_one_call = len(statements) == 1 and statements[0].type in ("invocation_expression", "return_statement")
    return (
        is_one_call
        and not member.is_state_machine
        and sum(node.type == "invocation_expression" for node in descendants(statements[0])) == 1
    )
