"""Charges the cost of libraries and runtimes to the user's code that called them.

With the stacks main;parse;JSON.parse (5 samples) and main;sort;compare (2), of which main, parse and compare
are the user's, parse causes 5, compare 2 and main nothing. Each sample is charged once, so the parts add up.
"""

from collections.abc import Collection

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.model.stacks import ROOT, CallTree, Role
from hotlens.model.trace import Trace
from hotlens.query.profile import Amounts, Profile
from hotlens.query.views import nearest_kept
from hotlens.runtimes.clr.frame_roles import is_applications, is_framework
from hotlens.runtimes.v8.names import BUILT_IN

NO_FRAME = -1

_GENERATED_TYPES = ("dynamicClass", "ILStubClass", "Interop", "Microsoft.Win32.")


def charged_nodes(tree: CallTree, own: Collection[int]) -> Indexes:
    """For each node, the innermost at or above it that is of one of the `own` functions, or else the root."""
    return nearest_kept(tree.parent, np.isin(tree.function, list(own)))


def caused_by_function(profile: Profile, own: Collection[int]) -> Amounts:
    """Each function's self cost, and that of all below it up to the next of `own`. Zero for the others."""
    tree, count = profile.tree, len(profile.scope.trace.functions)
    is_own = np.zeros(count + 1, np.bool_)
    is_own[list(own)] = True
    nodes = np.flatnonzero(is_own.take(tree.function) & (profile.node_total.samples > 0))
    function, total = tree.function[nodes], profile.node_total.take(nodes)
    inner, outer = _nested(nodes, tree.end[nodes])
    below, passed_on = total.grouped(function, count), total.take(inner).grouped(function[outer], count)
    return Amounts(below.weight - passed_on.weight, below.samples - passed_on.samples)


def _nested(nodes: Longs, ends: Indexes) -> tuple[Longs, Longs]:
    """The places of those nodes that lie under another, and of the nearest such: the last before them that is
    one less deep."""
    place = np.arange(len(nodes))
    depth = place - np.searchsorted(np.sort(ends), nodes, "right")
    by_depth, inner = np.sort(depth << 32 | place), np.flatnonzero(depth)
    return inner, by_depth[np.searchsorted(by_depth, depth[inner] - 1 << 32 | inner) - 1] & 0xFFFFFFFF


def charged_frames(trace: Trace, tree: CallTree, own: Collection[int]) -> Indexes:
    """For each stack, the frame that `charged_nodes` means, or NO_FRAME. A frame has a line."""
    left_out = Role.ADDED if tree is trace.raw_calls and tree is not trace.calls else Role.FOLDED
    is_own: Flags = np.isin(trace.frames.function, list(own)) & (trace.frames.role != left_out)
    stack = nearest_kept(np.maximum(trace.stacks.parent, ROOT), np.append(is_own, False)[trace.stacks.frame])
    # The call tree cuts a continuation from the stack that it ran on, whose frames then did not cause it.
    node = charged_nodes(tree, own)[tree.node_of_stack]
    is_same = (node != ROOT) & (tree.node_of_stack[stack] == node)
    return np.where(is_same, trace.stacks.frame[stack], NO_FRAME).astype(np.int32)


def authored_functions(trace: Trace) -> list[int]:
    """Those that `is_authored` holds for."""
    functions = trace.functions
    is_written = np.array([*map(_is_written_script, trace.modules), False])[functions.module]
    chosen = functions.is_script & is_written
    for row, function in functions.among(functions.is_managed):
        chosen[row] = is_authored(trace, function)
    rows: list[int] = np.flatnonzero(chosen).tolist()
    return rows


def _is_written_script(module: Module) -> bool:
    return not (module.path or BUILT_IN[0]).startswith(BUILT_IN)


def is_authored(trace: Trace, function: Function) -> bool:
    """JavaScript or .NET code of the program or of a library, and not of its runtime."""
    if function.script and function.module != NO_MODULE:
        return _is_written_script(trace.modules[function.module])
    if is_applications(function, trace.modules):
        return True
    # Perf maps and exported profiles have a method's name, and no token.
    types = [method.type_name for method in function.clr_methods if not method.token]
    return bool(types) and not is_framework(types[0]) and not types[0].startswith(_GENERATED_TYPES)
