"""A few seeded cases of every target. `python3 dev.py fuzz` runs many more."""

from dataclasses import replace

import pytest

from tests.fuzz.targets import TARGETS, try_case

_LARGE_BYTES = 100_000


@pytest.mark.parametrize("name", TARGETS)
def test_damage_gives_a_result_or_one_line(name, tmp_path):
    target = TARGETS[name]
    is_large = len(target.content()) > _LARGE_BYTES
    if not is_large and name != "zip-lzma":  # or else the cases would try nothing but a refusal
        assert try_case(replace(target, damage=lambda content, _: content), 0, tmp_path)
    for seed in range(2 if is_large else 6):
        try_case(target, f"{name} {seed}", tmp_path)
