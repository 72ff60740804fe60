"""Unwind rules against binutils' reading of the same file, and the walk on planted stacks."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from hotlens.symbols.native.elf import ElfFile
from hotlens.symbols.unwinding.eh_frame import EhFrame
from hotlens.symbols.unwinding.rules import FP, FRAME_POINTER, FRAMELESS, IP, NOT_CODE, OUTERMOST, SP, Rule
from hotlens.symbols.unwinding.walk import UNKNOWN_FP, Unwinder
from tests.editor.tools import require

BASE = 0x7000_0000
RULES = {0x100: FRAMELESS, 0x200: FRAME_POINTER, 0x300: Rule(SP, 32, -16), 0x400: OUTERMOST}


def rule_at(address, _):
    return RULES.get(address & ~0xFF, NOT_CODE)


def walk(ip, fp, words, chain=()):
    """Twice, because known rules take another path."""
    unwinder = Unwinder(rule_at, lambda address: address & ~0xFF in RULES)
    first, second = (unwinder.walk({IP: ip, SP: BASE, FP: fp}, words, chain) for _ in range(2))
    assert first == second
    return first


# A frameless leaf, under a function that keeps data in rbp, under two that have frame pointers.
STACK = [0x310, 0x155, 7, BASE + 48, 0x210, 9, BASE + 72, 0x220, 5, 0, 0x410]


def test_stale_return_addresses_and_data_stay_out():
    assert walk(0x110, 12345, STACK) == ([0x110, 0x310, 0x210, 0x220, 0x410], True)
    assert walk(0x110, 12345, [*STACK[:4], 0xDA7A, *STACK[5:]]) == ([0x110, 0x310], False)


def test_frame_pointers_take_over_where_the_copy_ends_only_if_they_pass_through_it():
    chain = [0x220, 0x410]
    assert walk(0x110, BASE + 48, STACK[:6], chain) == ([0x110, 0x310, 0x210, 0x220, 0x410], True)
    assert walk(0x110, 12345, STACK[:6], chain) == ([0x110, 0x310, 0x210], False)


def test_a_waiting_thread_is_unwound_without_its_rbp():
    assert walk(0x110, UNKNOWN_FP, [0x210, 3, 4, BASE + 48, 0x220, 9, 0, 0x410]) == (
        [0x110, 0x210, 0x220, 0x410],
        True,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads this process's C library")
def test_every_rule_of_the_c_library_is_the_one_that_readelf_gives():
    library = re.search(r"/\S+/libc\.so\S*", Path("/proc/self/maps").read_text())[0]
    listing = subprocess.run([require("readelf"), "-wNF", library], capture_output=True, text=True).stdout
    content = Path(library).read_bytes()
    frames, ((offset, address, _),) = EhFrame(content), ElfFile(content).code
    theirs, ours = [], []
    for entry in listing.split("\n\n"):
        head, columns, *rows = [*entry.splitlines(), "", ""]
        for row in filter(None, rows if " FDE " in head else ()):
            cells = dict(zip(columns.split(), re.sub(r" \(\w+\)", "", row).split(), strict=True))
            place, saved = int(cells["LOC"], 16), cells.get("rbp", "u")
            found = re.fullmatch(r"(rsp|rbp)\+(\d+)", cells["CFA"])
            if found and place < int(head.rpartition("..")[2], 16) and cells["ra"] == "c-8":
                saved_fp = int(saved[1:]) if saved[0] == "c" else 0
                theirs.append((SP if found[1] == "rsp" else FP, int(found[2]), saved_fp))
                ours.append(frames.rule_at(place - address + offset)[:3])
    assert len(theirs) > 5000 and ours == theirs
