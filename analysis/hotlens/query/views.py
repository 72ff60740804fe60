"""Other ways to look at the same samples: grouped, folded, focused, or only the user's code.

A view turns a Trace into another Trace, so every query works on it, and it holds under any filter.
Its call tree may have siblings of the same function: merging them would cost a sort at every depth.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from hotlens.binary.columns import Flags, Indexes
from hotlens.checkpoints import checkpoint
from hotlens.errors import UsageError
from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.model.function_table import FunctionTable
from hotlens.model.stacks import ROOT, CallTree
from hotlens.model.trace import Trace
from hotlens.query.profile import outermost_in_groups
from hotlens.runtimes.v8.names import BUILT_IN, clipped, file_name
from hotlens.runtimes.v8.packages import package_of

Grouping = Literal["function", "namespace", "module", "package"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
RUNTIME = "(runtime)"


@dataclass(frozen=True, kw_only=True)
class View:
    """Applied in the order of its fields, so `fold` and `focus` name groups if there are any."""

    only_mine: bool = False  # keeps the workspace's functions, and those that they call directly
    group: Grouping = "function"
    fold: tuple[int, ...] = ()  # charged to their callers
    focus: int | None = None  # becomes the root; stacks without it are left out

    @property
    def is_grouped(self) -> bool:
        return self.group != "function"


@dataclass(frozen=True)
class Viewed:
    trace: Trace  # any view but the plain one adds a function, for the stacks of which it leaves nothing
    hidden: int | None  # that function, where it is not to be shown
    own: Flags  # for each function: it is, or holds, code of the workspace
    group_of: Indexes | None = None  # for each function of the original trace


def apply_view(trace: Trace, raw_stacks: bool, view: View, own: Flags) -> Viewed:
    if view.group not in GROUPINGS:
        raise UsageError(f"group must be one of: {', '.join(GROUPINGS)}")
    tree, functions = trace.raw_calls if raw_stacks else trace.calls, trace.functions
    if view == View():
        return Viewed(trace, None, own)
    if view.only_mine:
        is_own = np.append(own, False)[tree.function]
        tree = keep_nodes(tree, is_own | is_own[tree.parent])
    group_of = None
    if view.is_grouped:
        functions, group_of = groups(trace, view.group)
        own = np.bincount(group_of[own], minlength=len(functions)) > 0
        tree = replace(tree, function=np.append(group_of, np.int32(-1))[tree.function])
    for function in (*view.fold, *(() if view.focus is None else (view.focus,))):
        if not 0 <= function <= len(functions):
            raise UsageError(f"The view has no function with the id {function}")
    if view.fold:
        tree = keep_nodes(tree, ~np.isin(tree.function, view.fold))
    if view.is_grouped:
        tree = keep_nodes(tree, tree.function != tree.function[tree.parent])
    if view.focus is not None:
        tree = keep_nodes(tree, within(tree, tree.function == view.focus))
    if view.only_mine or view.is_grouped or view.focus is not None:
        # These can drop or merge the outer call of a recursion, and keep an inner one.
        tree = replace(tree, outermost=outermost_nodes(tree))
    tree = _with_rest(tree, len(functions))
    rest = "(other code)" if view.only_mine else "(folded)"
    viewed = replace(
        trace, functions=functions.followed_by([Function(rest, rest)]), calls=tree, raw_calls=tree
    )
    return Viewed(viewed, None if view.focus is None else len(functions), np.append(own, False), group_of)


def within(tree: CallTree, chosen: Flags) -> Flags:
    """The chosen nodes and all that lie under them."""
    covered_until = np.maximum.accumulate(np.where(chosen, tree.end, 0))
    return np.arange(len(chosen)) < covered_until


def nearest_kept(parent: Indexes, kept: Flags) -> Indexes:
    """For each node the nearest kept one at or above it, or the root. Each round doubles the reach."""
    checkpoint()
    nearest = np.where(kept, np.arange(len(kept), dtype=np.int32), parent)
    nearest[ROOT] = ROOT
    unsettled = np.flatnonzero(nearest[nearest] != nearest)
    while len(unsettled):
        checkpoint()
        further = nearest[unsettled] = nearest[nearest[unsettled]]
        unsettled = unsettled[nearest[further] != further]
    return nearest


def keep_nodes(tree: CallTree, kept: Flags) -> CallTree:
    """The samples and children of every other node go to its nearest kept ancestor."""
    kept[ROOT] = True
    kept_before = np.append(0, np.cumsum(kept)).astype(np.int32)
    place = kept_before[nearest_kept(tree.parent, kept)]
    checkpoint()
    parent = place[tree.parent[kept]]
    parent[ROOT] = -1
    end = kept_before[tree.end[kept]]
    return CallTree(parent, tree.function[kept], end, tree.outermost[kept], place[tree.node_of_stack])


def outermost_nodes(tree: CallTree) -> Flags:
    checkpoint()
    function = tree.function[1:]
    # numpy sorts 16-bit keys in linear time.
    keys = function.astype(np.uint16) if function.max(initial=0) < 2**16 else function
    nodes = 1 + np.argsort(keys, kind="stable")
    outermost = np.zeros(len(tree.parent), np.bool_)
    outermost[nodes] = outermost_in_groups(tree, nodes, tree.function[nodes].astype(np.int64))
    return outermost


def _with_rest(tree: CallTree, function: int) -> CallTree:
    """The root has no samples of its own, so those that a view left there get a node."""
    node = np.int32(len(tree.parent))
    end = np.append(tree.end, node + np.int32(1))
    end[ROOT] = node + 1
    return CallTree(
        np.append(tree.parent, np.int32(ROOT)),
        np.append(tree.function, np.int32(function)),
        end,
        np.append(tree.outermost, True),
        np.where(tree.node_of_stack == ROOT, node, tree.node_of_stack),
    )


def groups(trace: Trace, grouping: Grouping) -> tuple[FunctionTable, Indexes]:
    numbers: dict[str, int] = {}
    group_of = np.zeros(len(trace.functions), np.int32)
    for row, function in enumerate(trace.functions):
        module = function.name if function.module == NO_MODULE else trace.modules[function.module].name
        name = (_namespace(function) if grouping == "namespace" else "") or module
        if grouping == "package" and function.script and function.module != NO_MODULE:
            name = _package(trace.modules[function.module])
        group_of[row] = numbers.setdefault(name, len(numbers))
    return FunctionTable.of([Function(name, name) for name in numbers]), group_of


def _package(script: Module) -> str:
    """A script's module is named after its npm package, and after its file if it is in none."""
    if script.path.startswith(BUILT_IN):
        return RUNTIME
    is_of_none = script.name == clipped(file_name(script.path)) and not package_of(script.path)
    return "(application)" if is_of_none else script.name


def _namespace(function: Function) -> str:
    if function.clr_methods:
        return re.split(r"[+`\[<]", function.clr_methods[0].type_name, maxsplit=1)[0].rpartition(".")[0]
    qualified = re.search(r"(\w+)::", function.name.partition("(")[0])
    return qualified[1] if qualified else ""
