"""Makes functions of the .NET methods among a profile's frames."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hotlens.ingest.builder import Symbol, TraceBuilder
from hotlens.model.code import Function, Module
from hotlens.named_frames.call import Call
from hotlens.named_frames.stacks import PackedStacks
from hotlens.runtimes.clr.frame_roles import role_of, starts_state_machine
from hotlens.runtimes.clr.methods import ManagedCode
from hotlens.runtimes.clr.names import group_methods, is_state_machine_body
from hotlens.runtimes.clr.perf_map import as_jitted


def managed_symbols(builder: TraceBuilder, calls: Sequence[Call], stacks: PackedStacks) -> dict[int, Symbol]:
    """By the number of each call that has a method."""
    codes = {
        number: ManagedCode(Module(call.module), call.method)
        for number, call in enumerate(calls)
        if call.method
    }
    respelled = as_jitted(
        (code for number, code in codes.items() if calls[number].is_precompiled),
        (code for number, code in codes.items() if not calls[number].is_precompiled),
    )
    codes = {number: respelled.get(code, code) for number, code in codes.items()}
    kickoffs = _kickoffs(codes, len(calls), stacks)
    by_module: dict[Module, list[ManagedCode]] = defaultdict(list)
    for code in dict.fromkeys(codes.values()):
        assert isinstance(code.module, Module)
        by_module[code.module].append(code)
    symbols = {}
    for module, members in by_module.items():
        index = {code: position for position, code in enumerate(members)}
        started = {index[body]: index[stub] for body, stub in kickoffs if body in index and stub in index}
        row = builder.module(Module(module.name, module.name))
        for group in group_methods([code.method for code in members], started):
            methods = tuple(members[member].method for member in group.members)
            function = builder.add_function(Function(group.name, group.short_name, row, methods))
            for body, member in enumerate(group.members):
                symbols[members[member]] = Symbol(function, body, role_of(methods[body]))
    return {number: symbols[code] for number, code in codes.items()}


def _kickoffs(
    codes: dict[int, ManagedCode], count: int, stacks: PackedStacks
) -> list[tuple[ManagedCode, ManagedCode]]:
    """State machines, each with the method that a stack shows starting it. `count` is that of all calls."""
    starts = {number for number, code in codes.items() if starts_state_machine(code.method)}
    bodies = {number for number, code in codes.items() if is_state_machine_body(code.method)}
    pairs = set()
    for stack in stacks.holding(np.isin(np.arange(count), list(starts))) if starts else ():
        stub, is_starting = -1, False
        for number in stack:
            if is_starting and number in bodies and stub in codes:
                pairs.add((number, stub))
            is_starting = number in starts
            stub = stub if is_starting else number
    return [(codes[body], codes[stub]) for body, stub in sorted(pairs)]
