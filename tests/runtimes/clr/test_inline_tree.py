"""Where the addresses of one compiled body belong. The tree is that of

Round() { Lap(); sum += Encode(); Lap(); Check(Parse()); }
"""

from hotlens.runtimes.clr.inline_tree import InlineTree, Mark, Node

ROUND, LAP, ENCODE, SECOND_LAP, PARSE = range(5)
NODES = [
    Node(-1, "Round", [(1, "Lap"), (10, "Encode"), (20, "Lap"), (30, "Parse"), (35, "Check")], True),
    Node(ROUND, "Lap", [(0, "Now")], True),
    Node(ROUND, "Encode", [(3, "new"), (8, "ToHex")], True),
    Node(ROUND, "Lap", [(0, "Now")], True),
    Node(ROUND, "Parse", [(4, "Split")], True),
]
MARKS = [
    Mark(0, LAP, 0),
    Mark(10, LAP, 6),
    Mark(50, SECOND_LAP, 0),
    Mark(60, SECOND_LAP, 6),
    Mark(70, PARSE, 0),
]


def places(*addresses, nodes=NODES):
    return list(InlineTree(nodes, MARKS).places(addresses))


def called(name):
    return {name, "Invoke"}


def test_a_running_address_goes_by_its_mark():
    assert places((12, set()), (55, set())) == [[(ROUND, 1), (LAP, 6)], [(ROUND, 20), (SECOND_LAP, 0)]]


def test_a_call_goes_by_its_callee():
    assert places((5, called("Now")), (20, {"new"}), (30, called("ToHex")), (55, called("Now"))) == [
        [(ROUND, 1), (LAP, 0)],
        [(ROUND, 10), (ENCODE, 3)],
        [(ROUND, 10), (ENCODE, 8)],
        [(ROUND, 20), (SECOND_LAP, 0)],
    ]


def test_a_call_after_an_inlined_argument_is_the_callers():
    assert places((75, called("Split")), (90, called("Check"))) == [[(ROUND, 30), (PARSE, 4)], [(ROUND, 35)]]


def test_a_callee_that_was_reached_by_a_jump_takes_the_next_call():
    assert places((30, called("HexOfSpan"))) == [[(ROUND, 10), (ENCODE, 8)]]


def test_a_stray_sample_in_the_runtime_does_not_move_a_call():
    assert places((30, {*called("HexOfSpan"), "new"})) == [[(ROUND, 10), (ENCODE, 8)]]


def test_without_il_a_doubtful_call_is_the_common_callers():
    bare = [node._replace(calls=[], is_described=False) for node in NODES]
    assert places((5, called("Now")), (30, called("ToHex")), nodes=bare) == [
        [(ROUND, -1), (LAP, 0)],
        [(ROUND, -1)],
    ]
