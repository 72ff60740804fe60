"""Names the code that ticks landed in, and expands places in it into frames."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Longs
from hotlens.formats.v8log.code import Code, Library, Script
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.positions import OWN_FUNCTION, look_up
from hotlens.formats.v8log.recorder_notes import shown_url
from hotlens.formats.v8log.script_text import as_text, script_units
from hotlens.formats.v8log.spelling import split_function, text_of
from hotlens.ingest.builder import UNKNOWN_CODE, TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.ingest.resolving import ResolvedStacks
from hotlens.model.code import NO_MODULE, Deoptimization, Module, Tier
from hotlens.model.stacks import Role
from hotlens.runtimes.v8.functions import Functions
from hotlens.runtimes.v8.names import BUILT_IN, file_name
from hotlens.runtimes.v8.tasks.events import Call

# Node 24 adds ' to code that is specialized to one closure.
_TIERS = {
    b"": Tier.UNOPTIMIZED,
    b"~": Tier.INTERPRETED,
    b"^": Tier.BASELINE,
    b"+": Tier.MAGLEV,
    b"*": Tier.OPTIMIZED,
}
_FIRST_WITH_INTERPRETER = (5, 9)
_GLUE = re.compile(
    r"Trampoline|Adaptor|^(JS|C)Entry|^JS(Construct|Builtins|RunMicro)|^(Call|Construct)|^Interpreter|^Baseline"
)
_NO_SCRIPT = _NO_FRAME = -1


class _Symbol(NamedTuple):
    function: int
    tier: int = Tier.UNKNOWN  # in a library, its row in the modules
    script: int = _NO_SCRIPT  # into Symbols._line_ends
    role_as_leaf: int = Role.PLAIN
    role_as_caller: int = Role.PLAIN


class Symbols:
    def __init__(self, builder: TraceBuilder, functions: Functions, isolates: Sequence[Isolate]) -> None:
        self._builder, self._functions, self._isolates = builder, functions, isolates
        self._symbol = functools.cache(self._name)
        self._in_script: dict[tuple[int, bytes, int | None], tuple[int, int]] = {}
        self._scripts: dict[Script | str, tuple[int, int]] = {}
        self._of_name: dict[tuple[int, str], set[int]] = defaultdict(set)
        self._line_ends: list[Longs] = []
        self._script_of_url: list[dict[str, Script]] = [
            {text_of(script.url): script for script in isolate.scripts.values()} for isolate in isolates
        ]
        self._ids_of_url: list[dict[str, list[int]]] = [defaultdict(list) for _ in isolates]
        for ids, isolate in zip(self._ids_of_url, isolates, strict=True):
            for number, script in isolate.scripts.items():
                ids[text_of(script.url)].append(number)
        self._functions_in = functools.cache(self._find_functions)
        self.unknown_states: set[str] = set()

    def runs(
        self,
        named: NamedStacks,
        resolved: ResolvedStacks,
        rows: Longs,
        are_leaves: bool,
        role: Role | None = None,
    ) -> Runs:
        """For each of these rows of the resolved frames its function, then those inlined at its address."""
        numbers, code_of_row = np.unique(resolved.frame_code[rows], return_inverse=True)
        codes = [resolved.codes[number] for number in numbers.tolist()]
        # A return address lies just past its call. The interpreter points at the call itself.
        is_past = [not are_leaves and isinstance(code, Code) and code.state != b"~" for code in codes]
        offset = resolved.frame_offset[rows] - np.array(is_past, np.int64)[code_of_row]
        tables = [code.positions if isinstance(code, Code) else b"" for code in codes]
        row, inlined, position = look_up(tables, code_of_row, offset)

        keys, owner_of_level = np.unique(code_of_row[row] << 41 | inlined + 1, return_inverse=True)
        owners = [_owner(codes[key >> 41], key % 2**41 - 1) for key in keys.tolist()]
        symbols = _table(map(self._symbol, owners), len(_Symbol._fields))
        function, tier, script, as_leaf, as_caller = symbols[owner_of_level].T
        extents = _table(map(_extent, owners), 2)[owner_of_level]
        is_inside = (extents[:, 0] <= position) & (position <= extents[:, 1])
        is_library = np.array([isinstance(owner, Library) for owner in owners], np.bool_)[owner_of_level]
        is_own = np.diff(row, prepend=-1) > 0
        # Inlined functions are given by address. One that does not hold the position has been replaced.
        kept = (is_own | is_inside) & (function != _NO_FRAME)
        own_role = role if role is not None else as_leaf if are_leaves else as_caller
        frames = named.frames(
            function[kept],
            body=np.where(is_own, tier, Tier.INLINED)[kept],
            role=np.where(is_own, own_role, Role.ADDED)[kept],
            line=self._lines(np.where(is_inside, script, _NO_SCRIPT), position)[kept],
            address=np.where(is_library, resolved.frame_address[rows][row], 0)[kept],
            offset=np.where(
                is_library, resolved.frame_offset[rows][row], np.where(is_inside, position, UNKNOWN)
            )[kept],
        )
        return Runs.end_to_end(frames, np.bincount(row[kept], minlength=len(rows)))

    def named_in_script(self, isolate: Isolate, script_id: int, name: str) -> tuple[int, set[int]]:
        """The script's module, and its functions of that name that are in any tick."""
        if (script := isolate.scripts.get(script_id)) is None:
            return NO_MODULE, set()
        module, _ = self._script(text_of(script.url), script)
        return module, set(self._of_name[module, name])

    def call_at(self, named: NamedStacks, isolate: Isolate, url: str, position: int) -> Call:
        """The frame of the innermost function that holds this position of a script."""
        codes, extents = self._functions_in(isolate.number, url)
        # Where a function begins, the one around it makes it.
        holds = ((extents[:, 0] < position) | (extents[:, 0] == 0)) & (position < extents[:, 1])
        if not holds.any():
            return Call(_NO_FRAME, False, _NO_FRAME)
        symbol = self._symbol(codes[np.where(holds, extents[:, 1] - extents[:, 0], 2**62).argmin()])
        line = UNKNOWN
        if symbol.script != _NO_SCRIPT:
            line = int(np.searchsorted(self._line_ends[symbol.script], position)) + 1
        frame, lone = named.frames(symbol.function, line=[line, UNKNOWN], offset=[position, UNKNOWN]).tolist()
        return Call(frame, not shown_url(url).startswith(BUILT_IN), lone)

    def deoptimizations(self) -> dict[int, tuple[Deoptimization, ...]]:
        counts: dict[int, Counter[tuple[str, str, str]]] = defaultdict(Counter)
        for isolate in self._isolates:
            for code, causes in isolate.deoptimizations.items():
                for (kind, place, reason), count in causes.items():
                    innermost = file_name(text_of(place).partition(">")[0].removeprefix("<"))
                    key = text_of(reason), text_of(kind).removeprefix("deopt-"), innermost
                    counts[self._symbol(code).function][key] += count
        return {
            function: tuple(Deoptimization(*key, count) for key, count in counted.most_common())
            for function, counted in counts.items()
        }

    def _find_functions(self, isolate: int, url: str) -> tuple[list[Code], Longs]:
        codes = self._isolates[isolate].code_of_extent
        found = [code for script in self._ids_of_url[isolate].get(url, ()) for code in codes[script].values()]
        return found, _table(map(_extent, found), 2)

    def _name(self, code: Hashable) -> _Symbol:
        if isinstance(code, Library):
            name = re.sub(r"(?i)\.(exe|dll)$", "", file_name(code.path))
            # V8 logs each mapping as starting where the file would, so its length is a file offset.
            mapped = (each for isolate in self._isolates for each in isolate.libraries)
            ends = tuple(
                sorted({(each.end - each.start) % 2**63 for each in mapped if each.path == code.path})
            )
            module = self._builder.module(Module(name, code.path, is_image=True, code_ends=ends))
            function = self._functions.without_source(f"{name}!?", module)
            return _Symbol(function, module, role_as_caller=Role.FOLDED)
        if not isinstance(code, Code):
            return _Symbol(self._builder.placeholder(UNKNOWN_CODE), role_as_caller=Role.FOLDED)
        if code.state is not None:
            key = code.isolate, code.name, code.script_id
            if key not in self._in_script:
                self._in_script[key] = self._script_function(code)
            function, script = self._in_script[key]
            return _Symbol(function, self._tier(code.state, self._isolates[code.isolate]), script)
        kind, name = text_of(code.kind), text_of(code.name)
        # A bytecode handler is its caller, being interpreted. Raw stacks follow node --prof-process,
        # which sees it that way only outside a library.
        if kind == "BytecodeHandler" and not code.is_in_library:
            return _Symbol(_NO_FRAME)
        function = self._functions.without_source(f"{kind}: {name}")
        if kind == "BytecodeHandler":
            return _Symbol(function, role_as_leaf=Role.FOLDED, role_as_caller=Role.FOLDED)
        return _Symbol(function, role_as_caller=Role.FOLDED if _GLUE.search(name) else Role.PLAIN)

    def _tier(self, state: bytes, isolate: Isolate) -> Tier:
        tier = _TIERS.get(state.rstrip(b"'"), Tier.UNKNOWN)
        if tier is Tier.UNKNOWN:
            self.unknown_states.add(text_of(state))
        if tier is Tier.INTERPRETED and (isolate.version or (0, 0)) < _FIRST_WITH_INTERPRETER:
            return Tier.UNOPTIMIZED
        return tier

    def _script_function(self, code: Code) -> tuple[int, int]:
        name, url, line, column = split_function(text_of(code.name))
        scripts = self._isolates[code.isolate].scripts
        script = (
            self._script_of_url[code.isolate].get(url)
            if code.script_id is None
            else scripts.get(code.script_id)
        )
        # The script's own record settles where the name ends and the URL begins.
        logged = text_of(script.url) if script and script.url else None
        if logged is not None and (whole := f"{name} {url}").endswith(f" {logged}"):
            name, url = whole[: -len(logged) - 1], logged
        module, lines = self._script(url, script)
        function = self._functions.in_script(module, name, line, column)
        self._of_name[module, name].add(function)
        return function, lines

    def _script(self, url: str, script: Script | None) -> tuple[int, int]:
        key = script or url
        if key not in self._scripts:
            self._scripts[key] = self._add_script(shown_url(url), script.text if script else None)
        return self._scripts[key]

    def _add_script(self, url: str, text: bytes | None) -> tuple[int, int]:
        if text is None:
            return self._functions.module(url), _NO_SCRIPT
        units = script_units(text)
        self._line_ends.append(np.flatnonzero(units == ord("\n")))
        source = None if url.startswith(BUILT_IN) else as_text(units).encode()
        return self._functions.module(url, source), len(self._line_ends) - 1

    def _lines(self, script: Longs, position: Longs) -> Longs:
        line = np.full(len(script), UNKNOWN)
        order = np.argsort(script, kind="stable")
        bounds = np.searchsorted(script[order], np.arange(len(self._line_ends) + 1)).tolist()
        for ends, first, last in zip(self._line_ends, bounds, bounds[1:], strict=False):
            line[order[first:last]] = np.searchsorted(ends, position[order[first:last]]) + 1
        return line


def is_javascript(resolved: ResolvedStacks) -> Flags:
    """For each resolved frame."""
    flags = [isinstance(code, Code) and code.state is not None for code in resolved.codes]
    return np.array(flags, np.bool_)[resolved.frame_code]


def _table(rows: Iterable[tuple[int, ...]], width: int) -> Longs:
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, width)


def _owner(code: Hashable, inlined: int) -> Hashable:
    if inlined == OWN_FUNCTION or not isinstance(code, Code):
        return code
    return code.inlined[inlined] if inlined < len(code.inlined) else None


def _extent(code: Hashable) -> tuple[int, int]:
    if isinstance(code, Code) and code.extent and 0 <= code.extent[0] <= code.extent[1] < 2**40:
        return code.extent
    return 0, -2
