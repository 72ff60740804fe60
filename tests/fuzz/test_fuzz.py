"""A few seeded cases of every target. `python3 dev.py fuzz` runs many more."""

import re
from dataclasses import replace

import pytest

from tests.fuzz.cuts import check_part_of
from tests.fuzz.planted import PLANTED
from tests.fuzz.targets import TARGETS, try_case
from tests.support.sessions import note_codes, session_of_bytes

_LARGE_BYTES = 100_000


@pytest.mark.parametrize("name", TARGETS)
def test_damage_gives_a_result_or_one_line(name, tmp_path):
    target = TARGETS[name]
    is_large = len(target.content()) > _LARGE_BYTES
    if not is_large and name != "zip-lzma":  # or else the cases would try nothing but a refusal
        assert try_case(replace(target, damage=lambda content, _: content), 0, tmp_path)
    for seed in range(2 if is_large else 6):
        try_case(target, f"{name} {seed}", tmp_path)


def test_a_speedscope_file_cut_at_any_byte_after_its_first_event_keeps_its_whole_stretches(tmp_path):
    content = PLANTED["evented.speedscope"]()
    whole = session_of_bytes(content, tmp_path).trace
    for length in range(content.index(b'"at": 0}') + 8, len(content)):
        session = session_of_bytes(content[:length], tmp_path)
        check_part_of(session.trace, whole)
        assert session.trace.events == len(re.findall(rb'"at": \d+}', content[:length]))
        assert "truncated" in note_codes(session)
