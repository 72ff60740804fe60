"""A trace's .NET functions, read back into the terms of their source."""

from dataclasses import dataclass, replace
from functools import cached_property

from hotlens.checkpoints import with_checkpoints
from hotlens.model.code import Function
from hotlens.model.function_table import FunctionTable
from hotlens.runtimes.clr.mangling import ENTRY_WRAPPER, Origin, Role, TypeName, origin_of, written_signature
from hotlens.runtimes.clr.signatures import Signature
from hotlens.runtimes.clr.spelling import split_interface
from hotlens.symbols.portable_pdb import PortablePdb, SequencePoint


@dataclass(eq=False)
class Sampled:
    index: int
    function: Function
    origin: Origin

    @property
    def name(self) -> str:
        """Of the member that it is or lies in, without an explicit interface."""
        return split_interface(self.origin.member)[1]

    @property
    def is_constructor(self) -> bool:
        return self.name in (".ctor", ".cctor")

    @cached_property
    def signature(self) -> Signature | None:
        """None if the trace has only the function's state machine."""
        signatures = (written_signature(method, origin_of(method)) for method in self.function.clr_methods)
        return next((signature for signature in signatures if signature), None)

    @cached_property
    def machine(self) -> Origin | None:
        return next((origin for origin in map(origin_of, self.function.clr_methods) if origin.machine), None)

    @property
    def member_ordinal(self) -> int | None:
        return (self.machine or self.origin).member_ordinal

    def points(self, pdb: PortablePdb) -> list[SequencePoint]:
        for method in sorted(self.function.clr_methods, key=lambda method: method.name != "MoveNext"):
            if points := pdb.sequence_points(pdb.state_machine_body(method.token) or method.token):
                return points
        return []


def sampled_by_module(functions: FunctionTable) -> dict[int, dict[TypeName, list[Sampled]]]:
    """Leaves out what nobody wrote: closure set-up and the entry point's wrapper."""
    by_module: dict[int, dict[TypeName, list[Sampled]]] = {}
    for index, function in with_checkpoints(functions.among(functions.is_managed)):
        origin = origin_of(function.clr_methods[0])
        if origin.role is not Role.CLOSURE_SETUP and origin.member != ENTRY_WRAPPER:
            by_type = by_module.setdefault(function.module, {})
            by_type.setdefault(origin.owner, []).append(Sampled(index, function, origin))
    return by_module


def as_declared(name: TypeName) -> TypeName:
    """The name that an outline gives the type."""
    return replace(name, file="") if name.file else name
