"""Makes source-level functions of the managed code that stacks run through."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from hotlens.ingest.builder import Symbol, TraceBuilder
from hotlens.ingest.resolving import ResolvedStacks
from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.runtimes.clr.frame_roles import role_of, starts_state_machine
from hotlens.runtimes.clr.methods import ManagedCode
from hotlens.runtimes.clr.names import group_methods, is_state_machine_body


def managed_symbols(
    builder: TraceBuilder, known: Sequence[ManagedCode], resolved: ResolvedStacks
) -> dict[Hashable, Symbol]:
    """`known` holds unsampled methods too: a state machine's stub may never be on a stack."""
    sampled = {code for code in resolved.codes if isinstance(code, ManagedCode)}
    by_module: dict[Module | int, list[ManagedCode]] = defaultdict(list)
    sampled_types = {_outermost_type(code) for code in sampled}
    for code in known:
        if _outermost_type(code) in sampled_types:
            by_module[code.module].append(code)

    kickoffs = _kickoffs(resolved)
    symbols: dict[Hashable, Symbol] = {}
    for module, codes in by_module.items():
        module_index = builder.module(module) if isinstance(module, Module) else NO_MODULE
        index = {code: position for position, code in enumerate(codes)}
        started = {index[body]: index[stub] for body, stub in kickoffs if body in index and stub in index}
        for group in group_methods([code.method for code in codes], started):
            members = [codes[member] for member in group.members]
            if sampled.isdisjoint(members):
                continue
            methods = tuple(code.method for code in members)
            function = builder.add_function(Function(group.name, group.short_name, module_index, methods))
            for body, code in enumerate(members):
                symbols[code] = Symbol(function, body, role_of(code.method))
    return symbols


def _outermost_type(code: ManagedCode) -> str:
    """All the bodies of a source function lie within one such type."""
    return code.method.type_name.partition("[")[0].partition("+")[0]


def _kickoffs(resolved: ResolvedStacks) -> list[tuple[ManagedCode, ManagedCode]]:
    """State machines, each with the method that a stack shows starting it."""
    managed = {number: code for number, code in enumerate(resolved.codes) if isinstance(code, ManagedCode)}
    is_body = np.zeros(len(resolved.codes) + 1, np.bool_)
    is_start = np.zeros(len(resolved.codes) + 1, np.bool_)
    for number, code in managed.items():
        is_body[number] = is_state_machine_body(code.method)
        is_start[number] = starts_state_machine(code.method)

    parent = resolved.stacks.parent
    node_code = np.append(resolved.frame_code, -1)[resolved.stacks.frame]
    bodies = np.flatnonzero(is_body[node_code] & is_start[node_code[parent]])
    stubs = parent[bodies]
    while (inside_start := is_start[node_code[stubs]]).any():
        stubs = np.where(inside_start, parent[stubs], stubs)
    pairs = np.unique(np.stack([node_code[bodies], node_code[stubs]], axis=1), axis=0).tolist()
    return [(managed[body], managed[stub]) for body, stub in pairs if stub in managed]
