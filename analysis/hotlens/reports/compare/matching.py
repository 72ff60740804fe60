"""Which function of one trace is which of another, when they may come from different builds.

Ids, tokens, lambda numbers and line numbers all move between builds, so none of them is in a key.
Functions that share a key are paired in source order, and only if both traces have as many of them.
Anonymous JavaScript functions must also begin alike, since an edit often removes one and adds another.
"""

import functools
import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.checkpoints import with_checkpoints
from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.model.trace import Trace
from hotlens.runtimes.clr.mangling import origin_of
from hotlens.runtimes.v8.perf_map import is_script
from hotlens.source.grouping import grouped_by
from hotlens.source.languages.javascript.files import path_of
from hotlens.source.paths import recorded_parts

UNMATCHED = -1

_ORDINAL = re.compile(r"(?<=\blambda)#\d+| #\d+$")
_COMPARED_CHARACTERS = 60
_UNKNOWN_PARAMETERS = "(...)"


@dataclass(frozen=True)
class Matching:
    in_baseline: Longs  # for each function of the trace, the baseline's, or UNMATCHED
    doubtful: Flags  # unmatched, though it may be one of the baseline's
    doubtful_in_baseline: Flags


def match_functions(baseline: Trace, trace: Trace) -> Matching:
    in_baseline = np.full(len(trace.functions), UNMATCHED)
    doubtful, doubtful_before = (np.zeros(len(each.functions), np.bool_) for each in (trace, baseline))
    if baseline is trace:
        return Matching(np.arange(len(trace.functions)), doubtful, doubtful_before)

    def pair(key: Callable[[Trace, Function], Hashable], fits: Callable[[list[Function]], bool]) -> None:
        """Among those that are still unmatched."""
        free = np.setdiff1d(np.arange(len(baseline.functions)), in_baseline)
        before = _grouped(baseline, free.tolist(), key)
        for each, new in with_checkpoints(
            _grouped(trace, np.flatnonzero(in_baseline == UNMATCHED).tolist(), key).items()
        ):
            old = before.get(each) if each is not None else None
            if old and fits([*(baseline.functions[at] for at in old), *(trace.functions[at] for at in new)]):
                is_certain = len(old) == len(new) and not (
                    key is _key and _is_anonymous(trace.functions[new[0]])
                )
                if is_certain:
                    in_baseline[new] = old
                doubtful[new] = doubtful_before[old] = not is_certain

    unchanged = _unchanged_modules(baseline, trace)

    def exact_key(owner: Trace, function: Function) -> Hashable:
        if (
            function.module == NO_MODULE
            or (build := _build_of(owner.modules[function.module])) not in unchanged
        ):
            return None
        return build, _key(owner, function), _order(function)

    lines_of = functools.cache(lambda source: source.decode().split("\n"))

    def key_with_beginning(owner: Trace, function: Function) -> Hashable:
        """Its first words, or its column where the trace holds no source."""
        if not (script := function.script) or not _is_anonymous(function):
            return None
        source = None if function.module == NO_MODULE else owner.modules[function.module].source
        line = "".join(lines_of(source)[script.line - 1 : script.line]) if source else ""
        return _key(owner, function), line[script.column - 1 :][:_COMPARED_CHARACTERS] or script.column

    pair(exact_key, lambda _: True)
    pair(key_with_beginning, lambda _: True)
    pair(_key_with_folder, lambda _: True)
    pair(_key, lambda _: True)
    pair(_key_of_bundle, lambda group: len(group) == 2)
    # A trace that has only an async method's state machine does not know its parameters.
    pair(_key_without_parameters, lambda group: any(_UNKNOWN_PARAMETERS in each.name for each in group))
    return Matching(in_baseline, doubtful, doubtful_before)


def _grouped(
    trace: Trace, functions: Iterable[int], key: Callable[[Trace, Function], Hashable]
) -> dict[Hashable, list[int]]:
    groups = grouped_by(with_checkpoints(functions), lambda function: key(trace, trace.functions[function]))
    for group in with_checkpoints(groups.values()):
        if len(group) > 1:
            orders = {function: _order(trace.functions[function]) for function in with_checkpoints(group)}
            group.sort(key=orders.__getitem__)
    return groups


def _is_anonymous(function: Function) -> bool:
    return function.script is not None and not function.script.name


def _key(trace: Trace, function: Function) -> tuple[str, str, str]:
    module = "" if function.module == NO_MODULE else trace.modules[function.module].name.casefold()
    if function.script:
        file = "".join(_path_of(trace, function)[-1:])  # the module may be a whole package
        return f"{module}/{file}", function.script.name, "top level" if function.script.is_top_level else ""
    if not function.clr_methods:
        return module, function.name, ""
    name = _ORDINAL.sub("", function.name)
    # What a lambda captures decides which class holds it, and tells it from its neighbours.
    holder = origin_of(function.clr_methods[0]).holder if name != function.name else ""
    return module, name, holder.rstrip("0123456789_#")


def _path_of(trace: Trace, function: Function) -> tuple[str, ...]:
    url = "" if function.module == NO_MODULE else trace.modules[function.module].path
    return recorded_parts(path_of(url).casefold())


def _key_with_folder(trace: Trace, function: Function) -> Hashable:
    """Many files are called index.js."""
    if function.script is None or (_is_anonymous(function) and not function.script.is_top_level):
        return None
    return _key(trace, function), _path_of(trace, function)[-2:]


def _key_of_bundle(trace: Trace, function: Function) -> Hashable:
    """The top level of main.js is that of main.mjs, and of main-4f2a.js."""
    if function.script is None or not function.script.is_top_level or function.module == NO_MODULE:
        return None
    name = trace.modules[function.module].name
    return re.split(r"[.-]", name)[0] if is_script(name) and not name.startswith("node:") else None


def _key_without_parameters(trace: Trace, function: Function) -> Hashable:
    module, name, holder = _key(trace, function)
    return (module, name.partition("(")[0], holder) if function.clr_methods else None


def _order(function: Function) -> tuple[int, int]:
    if function.script:
        return function.script.line, function.script.column
    if not function.clr_methods:
        return 0, 0
    origin = origin_of(function.clr_methods[0])
    if origin.closure_ordinal is not None:
        return origin.member_ordinal or 0, origin.closure_ordinal
    return 0, min(method.token for method in function.clr_methods)


def _build_of(module: Module) -> Hashable:
    return module.pdb.guid if module.pdb else module.source


def _unchanged_modules(baseline: Trace, trace: Trace) -> set[Hashable]:
    return (set(map(_build_of, baseline.modules)) & set(map(_build_of, trace.modules))) - {None}
