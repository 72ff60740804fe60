"""How to step from one frame to its caller's.

The *frame address* is the stack pointer as it was before the call, so the return address lies just below it.
After `push rbp; sub rsp, 32` the rule is `Rule(SP, 48, -16)`: the frame address is rsp + 48, and the caller's
rbp lies 16 bytes below that.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

# As DWARF numbers them.
FP, SP, IP = 6, 7, 16


class Registers(Protocol):
    def __getitem__(self, number: int, /) -> int: ...


Expression = Callable[[Registers, Callable[[int], int]], int]
"""Is given the known registers and a reader of stack words. Raises LookupError where either falls short."""


class Rule(NamedTuple):
    register: int
    offset: int
    saved_fp: int  # from the frame address; 0 while rbp still holds the caller's value
    least_size: int = 0  # of a frame that is found by rbp, for when rbp is not known
    frame_address: Expression | None = None  # in place of register and offset
    is_signal: bool = False  # the kernel made this frame, and it holds the interrupted code's registers


FRAMELESS = Rule(SP, 8, 0)
FRAME_POINTER = Rule(FP, 16, -16, 16)
OUTERMOST = Rule(-1, 0, 0)
UNDESCRIBED = Rule(-2, 0, 0)
"""Code without unwind data, such as the runtime's stubs."""
NOT_CODE = Rule(-3, 0, 0)
