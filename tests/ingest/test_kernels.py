"""The ingest kernels against plain, slow twins."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hotlens.binary.layout import ABSENT, Field, Layout, Payloads
from hotlens.binary.pairs import Pairs
from hotlens.ingest.address_map import ALWAYS, EVERY_PROCESS, FOREVER, AddressMap, Mapping
from hotlens.ingest.call_trees import build_call_tree
from hotlens.ingest.raw_stacks import RawStacks
from hotlens.ingest.resolving import resolve_stacks
from hotlens.model.stacks import Frames, Role, Stacks


def longs(values):
    return np.array(list(values), np.int64)


def path_to(node, parent, label):
    return [] if node == 0 else [*path_to(parent[node], parent, label), label[node]]


def test_pairs_are_numbered_in_the_order_first_seen():
    firsts, seconds = np.random.default_rng(1).integers(-100, 100, (2, 30_000)) << 56
    numbers = {}
    expected = [numbers.setdefault(pair, len(numbers)) for pair in zip(firsts, seconds, strict=True)]
    assert Pairs().intern(firsts, seconds).tolist() == expected


@given(st.integers(0, 2**32 - 1), st.text("aé中\u0100"), st.sampled_from([4, 8]), st.integers(0, 40))
def test_a_record_holds_the_fields_that_fit(number, text, pointer_size, size):
    fields = [
        number.to_bytes(4, "little"),
        text.encode("utf-16-le") + b"\0\0",
        b"\7".ljust(pointer_size, b"\0"),
    ]
    data = np.frombuffer(bytearray(b"xyz" + b"".join(fields) + bytes(40)), np.uint8)
    layout = Layout(number=Field.U32, text=Field.WIDE_TEXT, pointer=Field.POINTER)
    records = layout.read(Payloads(data, longs([3]), longs([size]), longs([pointer_size])))
    fits = [size >= len(b"".join(fields[: count + 1])) for count in range(3)]
    assert records.numbers("number")[0] == (number if fits[0] else ABSENT)
    assert records.texts("text") == [text if fits[1] else ""]
    assert records.numbers("pointer")[0] == (7 if fits[2] else ABSENT)


# Around zero, where a signed comparison of unsigned addresses would go wrong.
addresses = st.integers(-12, 12)
mappings = st.builds(
    Mapping,
    st.sampled_from([0, 1, EVERY_PROCESS]),
    addresses,
    st.integers(0, 9),
    st.sampled_from([ALWAYS, 2, 4, 6]),
    st.sampled_from([3, 5, 7, FOREVER]),
    st.integers(0, 1),
)
samples = st.tuples(st.integers(0, 8), st.integers(0, 1), st.lists(addresses, max_size=4))


@given(st.lists(mappings, max_size=12), st.lists(samples, min_size=1, max_size=30))
def test_addresses_resolve_at_the_samples_time(mappings, samples):
    def code_at(time, process, address):
        alive = [
            (m.layer, m.from_ns, -m.until_ns, index)
            for index, m in enumerate(mappings)
            if m.process in (process, EVERY_PROCESS)
            and m.from_ns <= time < m.until_ns
            and 0 <= address % 2**64 - m.start % 2**64 < m.size
        ]
        return max(alive)[-1] if alive else None

    address_map, raw = AddressMap(), RawStacks()
    for index, mapping in enumerate(mappings):
        address_map.add(mapping, index)
    times, processes, stacks = zip(*samples, strict=True)
    numbers = [raw.intern(longs(stack), longs([len(stack)]))[0] for stack in stacks]
    resolved = resolve_stacks(raw, address_map, longs(times), longs(processes), longs(numbers))
    for (time, process, stack), node in zip(samples, resolved.sample_stack, strict=True):
        frames = path_to(node, resolved.stacks.parent, resolved.stacks.frame)
        assert [resolved.frame_address[frame] for frame in frames] == stack[::-1]
        codes = [resolved.codes[resolved.frame_code[frame]] for frame in frames]
        assert codes == [code_at(time, process, address) for address in stack[::-1]]


CONTINUATION = 9


def tidied(frames):
    stack, handing_over, in_body = [], False, False
    for function, role in frames:
        if role == Role.FOLDED and stack:
            continue
        if role in (Role.HANDOVER, Role.PLUMBING):
            handing_over |= role == Role.HANDOVER
        elif handing_over:
            stack, handing_over = [CONTINUATION], False
        if not (role == Role.RESUMED_BODY and not in_body and stack[-1:] == [function]):
            stack.append(function)
        in_body = role == Role.RESUMED_BODY
    return stack


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(0, 2), st.sampled_from(list(Role))), min_size=1, max_size=40
    )
)
def test_call_trees_apply_each_frames_role(nodes):
    parent = np.array([-1, *(max(index - back, 0) for index, (back, _, _) in enumerate(nodes))], np.int32)
    _, functions, roles = zip(*nodes, strict=True)
    unused = np.zeros(len(nodes), np.int64)
    frames = Frames(np.array(functions, np.int32), unused, unused, unused, np.array(roles, np.uint8), unused)
    stacks = Stacks(parent, np.arange(-1, len(nodes), dtype=np.int32))
    tree, raw = (build_call_tree(stacks, frames, CONTINUATION, raw) for raw in (False, True))
    for stack in range(len(parent)):
        recorded = path_to(stack, parent, [None, *zip(functions, roles, strict=True)])
        assert path_to(tree.node_of_stack[stack], tree.parent, tree.function) == tidied(recorded)
        kept = [function for function, role in recorded if role != Role.ADDED]
        assert path_to(raw.node_of_stack[stack], raw.parent, raw.function) == kept
    paths = [path_to(node, tree.parent, tree.function) for node in range(len(tree.parent))]
    for node, path in enumerate(paths[1:], 1):
        assert tree.outermost[node] == (path[-1] not in path[:-1])
        assert [other for other, longer in enumerate(paths) if longer[: len(path)] == path] == [
            *range(node, tree.end[node])
        ]
