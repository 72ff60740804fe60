"""Large profiles whose frames are names: `perf script` text, folded stacks and pprof.

All are samples of one made-up C++ service. As in a real one, a few paths are hot and most stacks are
seen once.
"""

import gzip
import itertools
import random
import re
from typing import NamedTuple

from hotlens.formats.pprof.messages import Profile

_WORDS = re.findall(
    r"\w+",
    "account batch buffer cache channel column cursor decode dispatch encode entry fetch filter flush frame "
    "handle index insert invoice ledger lookup merge order parse plan query queue record render request "
    "resolve route scan schema session shard socket stream table token update value visit worker write",
)
_MODULES = (
    "/srv/shop/bin/shopd",
    "/srv/shop/lib/libstorage.so.3",
    "/usr/lib/x86_64-linux-gnu/libprotobuf.so.32.0.12",
    "/usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30",
)
_LIBC, _KERNEL = "/usr/lib/x86_64-linux-gnu/libc.so.6", "[kernel.kallsyms]"
_LAYERS, _FUNCTIONS_OF_LAYER = 40, 200
_KERNEL_LAYERS, _KERNEL_SHARE = 8, 0.15


class _Function(NamedTuple):
    name: str
    module: str
    file: str
    line: int
    start: int
    callees: list["_Function"]


class _Frame(NamedTuple):
    function: _Function
    offset: int


def _program(draw, first, layers, width, is_kernel):
    """Each function calls a few of the next layers."""
    below = []
    for layer in reversed(range(layers)):
        functions = []
        for _ in range(width):
            space, noun, other, verb, thing = draw.choices(_WORDS, k=5)
            name = f"shop::{space}::{noun.title()}{other.title()}::{verb}_{thing}"
            if draw.random() < 0.2:
                name = name.replace(
                    f"::{verb}_", f"<std::vector<shop::{thing.title()}>, unsigned long>::{verb}_"
                )
            module, start = _MODULES[layer * len(_MODULES) // layers], draw.randrange(2**12, 2**20) * 16
            if is_kernel:
                name, module, start = f"{space}_{verb}_{thing}", _KERNEL, start + 0xFFFFFFFF81000000
            file = f"/build/shop/src/{space}/{noun}.{'c' if is_kernel else 'cc'}"
            callees = draw.choices(below, k=draw.randint(1, 5)) if below else []
            functions.append(_Function(name, module, file, draw.randrange(20, 2000), start, callees))
        below = functions + below[: 2 * width]
    return _Function(first, _KERNEL if is_kernel else _LIBC, "", 0, start + 2**24, below[:5])


def _walk(draw, function):
    stack = []
    while function.callees and (len(stack) < 3 or draw.random() > 0.03):
        site = min(int(draw.expovariate(1.2)), len(function.callees) - 1)
        stack.append(_Frame(function, 0x1D + 0x2B * site))
        function = function.callees[site]
    return [*stack, _Frame(function, 3 * int(draw.expovariate(0.2)))]


def _stacks():
    """Outermost first, without end."""
    draw = random.Random(1)
    program = _program(draw, "start_thread", _LAYERS, _FUNCTIONS_OF_LAYER, is_kernel=False)
    kernel = _program(draw, "entry_SYSCALL_64_after_hwframe", _KERNEL_LAYERS, 80, is_kernel=True)
    while True:
        yield _walk(draw, program) + (_walk(draw, kernel) if draw.random() < _KERNEL_SHARE else [])


def perf_text(_, target):
    """200 MB, of 16 threads on 8 cores."""
    draw, time_us = random.Random(2), 5_040_618_895
    with target.open("w", newline="\n") as file:
        for stack in _stacks():
            time_us += draw.randrange(500)
            who = f"shopd 17483/{17483 + draw.randrange(16)} [{draw.randrange(8):03}]"
            period = draw.randrange(2_000_000, 3_000_000)
            frames = (
                f"\t{each.start + offset:16x} {each.name}+{offset:#x} ({each.module})\n"
                for each, offset in reversed(stack)
            )
            file.write(f"{who} {time_us / 1e6:12.6f}: {period:10} cycles:P: \n{''.join(frames)}\n")
            if file.tell() > 200e6:
                return


def folded_stacks(_, target):
    """200 MB of distinct stacks, in the order in which stackcollapse-perf prints them."""
    counts, size = {}, 0
    for stack in _stacks():
        line = ";".join(["shopd", *(each.name for each, _ in stack)])
        size += 0 if line in counts else len(line) + 3
        counts[line] = counts.get(line, 0) + 1
        if size > 200e6:
            break
    with target.open("w", newline="\n") as file:
        file.writelines(f"{line} {count}\n" for line, count in sorted(counts.items()))


def pprof(_, target):
    """A million samples with a thread's label, summed by stack and gzipped."""
    profile, draw = Profile(duration_nanos=600 * 10**9, period=10**7), random.Random(2)
    strings, mappings, functions, locations, counts = {"": 0}, {}, {}, {}, {}

    def text(value):
        return strings.setdefault(value, len(strings))

    def location(frame):
        each, offset = frame
        if each.module not in mappings:
            mappings[each.module] = profile.mapping.add(id=len(mappings) + 1, filename=text(each.module)).id
        if each.start not in functions:
            functions[each.start] = profile.function.add(
                id=len(functions) + 1, name=text(each.name), filename=text(each.file), start_line=each.line
            ).id
        if (address := each.start + offset) not in locations:
            added = profile.location.add(
                id=len(locations) + 1, mapping_id=mappings[each.module], address=address
            )
            added.line.add(function_id=functions[each.start], line=each.line + offset // 8)
            locations[address] = added.id
        return locations[address]

    for stack in itertools.islice(_stacks(), 1_000_000):
        key = draw.randrange(16), *map(location, reversed(stack))
        counts[key] = counts.get(key, 0) + 1
    profile.sample_type.add(type=text("samples"), unit=text("count"))
    profile.sample_type.add(type=text("cpu"), unit=text("nanoseconds"))
    for (thread, *stack), count in counts.items():
        label = {"key": text("thread"), "str": text(f"worker-{thread}")}
        profile.sample.add(location_id=stack, value=[count, count * profile.period], label=[label])
    profile.string_table.extend(each.encode() for each in strings)
    target.write_bytes(gzip.compress(profile.SerializeToString(), 6))


def million_functions(_, target):
    """Folded stacks, of which each ends in a function of its own."""
    draw = random.Random(1)
    with target.open("w", newline="\n") as file:
        for number in range(1_000_000):
            space, noun, verb = draw.choices(_WORDS, k=3)
            callers = f"main;shop::{space}::run;shop::{space}::{noun.title()}::dispatch"
            count = int(draw.paretovariate(1.5))
            file.write(f"{callers};shop::{space}::{noun.title()}{number}::{verb} {count}\n")


def deep_stacks(_, target):
    """Folded stacks of a recursive parser, up to 16,000 frames deep."""
    draw = random.Random(1)
    with target.open("w", newline="\n") as file:
        for _ in range(20):
            frames = (
                f"shop::Parser::parse_{word}" for word in draw.choices(_WORDS, k=draw.randint(8000, 16000))
            )
            file.write(f"main;{';'.join(frames)} {draw.randrange(1, 100)}\n")
