"""The kernels against plain twins."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hotlens.formats.v8log.lines import Tick, WholeLines, split_lines
from hotlens.formats.v8log.positions import innermost, look_up
from hotlens.formats.v8log.script_text import script_units
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.model.stacks import Role
from tests.support.shop import log_text


def test_ticks_are_those_that_splitting_at_commas_gives():
    text = log_text("node10-shop")
    rows = [line.split(",") for line in text.splitlines() if line.startswith("tick,")]
    lines = split_lines(bytearray(text.encode()))
    columns = [Tick.PC, Tick.TIME_US, Tick.IS_EXTERNAL, Tick.TOS, Tick.STATE]
    assert lines.ticks[:, columns].astype(np.uint64).tolist() == [
        [int(field, 0) for field in row[1:6]] for row in rows
    ]
    assert lines.callers.tolist() == [int(field, 16) for row in rows for field in row[6:] if field != "0x0"]
    assert len(lines.kind) + len(rows) == text.count("\n")


@given(
    st.lists(
        st.lists(st.sampled_from([b"tick,", b"0x", b"1", b"0", b"F", b",", b"\r", b"\n", b"o", b"\xff"])).map(
            b"".join
        )
    )
)
def test_any_bytes_in_any_chunks_lose_no_line(chunks):
    found = [split_lines(text) for text in WholeLines(chunks)]
    expected = [line for line in b"".join(chunks).split(b"\n")[:-1] if line.rstrip(b"\r")]
    assert sum(len(lines.ticks) + len(lines.kind) for lines in found) == len(expected)


def plain_look_up(table, offset):
    entries = re.findall(r"([CF])(\d*)O(\d+)(?:I(\d+))?", table)
    inlinings = [entry for entry in entries if entry[0] == "F"]
    before = [entry for entry in entries if entry[0] == "C" and int(entry[1]) <= offset]
    _, _, position, inlining = before[-1] if before else ("", "", -1, "")
    chain = []
    while inlining:
        _, function, call, inlining = inlinings[int(inlining)]
        chain.append((int(function or -1), int(position)))
        position = call
    return [(-1, int(position)), *reversed(chain)]


def test_positions_are_those_that_a_plain_search_gives():
    records = [
        line.split(",") for line in log_text("node24-shop").split("\n") if line.startswith("code-source-info")
    ]
    tables = [record[5] + record[6] for record in records]
    generator = np.random.default_rng(1)
    table, offset = generator.integers(len(tables), size=500), generator.integers(3000, size=500)
    found = zip(
        *(column.tolist() for column in look_up([each.encode() for each in tables], table, offset)),
        strict=True,
    )
    expected = [
        (row, *level) for row in range(500) for level in plain_look_up(tables[table[row]], offset[row])
    ]
    assert list(found) == expected and len(expected) > 520
    for each, offsets in zip(tables, generator.integers(3000, size=(200, 4)).tolist(), strict=False):
        last = [plain_look_up(each, offset)[-1] for offset in offsets]
        assert list(zip(*innermost(each.encode(), offsets), strict=True)) == last


@given(st.lists(st.sampled_from([*'\\\\xxun,"fF0gé😀', "\\x", "\\u", "ffffff", "d83d", "2C"])).map("".join))
def test_a_script_is_what_replacing_its_escapes_gives(field):
    def unescaped(found):
        return found[3].replace("n", "\n") if found[3] else chr(int(found[1] or found[2], 16))

    text = re.sub(r'\\(?:x(?:ffffff)?([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([n\\,"]))', unescaped, field)
    assert script_units(field.encode()).tobytes() == text.encode("utf-16-le", "surrogatepass")


@given(st.lists(st.lists(st.integers(0, 3), max_size=6), min_size=1))
def test_named_stacks_give_back_their_frames(stacks):
    named = NamedStacks()
    frames = named.frames([function for stack in stacks for function in stack])
    numbers = named.add(Runs.end_to_end(frames, np.array([len(stack) for stack in stacks])))
    borrowed = named.borrow(numbers, np.array([True, True, False, False]))
    tree, table = named.tables()

    def path(node, column):
        return [*path(tree.parent[node], column), column[tree.frame[node]]] if node else []

    assert len(set(numbers.tolist())) == len(set(map(tuple, stacks)))
    for stack, number, copy in zip(stacks, numbers, borrowed, strict=True):
        assert path(number, table.function) == stack
        kept = max((level + 1 for level, function in enumerate(stack) if function < 2), default=0)
        assert path(copy, table.function) == stack[:kept]
        assert path(copy, table.role) == [Role.ADDED] * kept
