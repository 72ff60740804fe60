"""Walks a copy of a stack. Only addresses of code come out of it, never the program's data."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from hotlens.symbols.unwinding.rules import (
    FP,
    FRAME_POINTER,
    FRAMELESS,
    IP,
    NOT_CODE,
    OUTERMOST,
    SP,
    UNDESCRIBED,
    Registers,
    Rule,
)

UNKNOWN_FP = -1

_MOST_FRAMES = 512
_LONGEST_CHAIN = 126  # the kernel stops there by default
_MOST_RULES = 200_000
_LARGEST_STACK = 2**28
_SEARCHED_WORDS = 1024
_SIGNAL_FP, _SIGNAL_SP, _SIGNAL_IP = 15, 20, 21  # words of the kernel's ucontext


class _Rules(dict[int, Rule]):
    def __init__(self, find: Callable[[int], Rule]) -> None:
        self._find = find

    def __missing__(self, address: int) -> Rule:
        if len(self) > _MOST_RULES:
            self.clear()
        rule = self._find(address)
        if rule is not NOT_CODE:  # code may yet be loaded there
            self[address] = rule
        return rule


class Unwinder:
    def __init__(self, rule_at: Callable[[int, bool], Rule]) -> None:
        """`rule_at` is given an address, and whether a thread is running there rather than calling."""

        def of_return(address: int) -> Rule:
            rule = rule_at(address - 1, False)  # a call may be its function's last instruction
            return FRAME_POINTER if rule is UNDESCRIBED else rule

        self._running = _Rules(lambda address: rule_at(address, True))
        self._returning = _Rules(of_return)

    def forget(self) -> None:
        self._running.clear()
        self._returning.clear()

    def walk(
        self, registers: Registers, words: Sequence[int], chain: Sequence[int] = ()
    ) -> tuple[list[int], bool]:
        """The addresses, innermost first, and whether they reach the thread's start.

        `words` is the stack from the stack pointer up. `chain` has the return addresses that the frame
        pointers lead to, and takes over where the copy ends.
        """
        ip, sp, fp, returning = registers[IP], registers[SP], registers[FP], self._returning
        base, end = sp, sp + 8 * len(words)
        found, rule = [ip], self._running[ip]
        if rule is UNDESCRIBED or rule is NOT_CODE:
            is_stub = len(words) > 0 and returning[words[0]] is not NOT_CODE
            rule = FRAMELESS if is_stub else FRAME_POINTER
        for _ in range(_MOST_FRAMES):
            register, offset, saved_fp, least_size, _expression, is_signal = rule
            if register == SP:
                frame = sp + offset
            elif register == FP:
                if fp == UNKNOWN_FP:
                    fp = self._find_fp(words, base, sp + least_size - offset)
                frame = fp + offset
            elif rule is OUTERMOST:
                return found, True
            elif is_signal:
                context = (sp - base) >> 3
                if not 0 <= context < len(words) - _SIGNAL_IP:
                    break
                fp, sp, ip = (words[context + each] for each in (_SIGNAL_FP, _SIGNAL_SP, _SIGNAL_IP))
                if (rule := self._running[ip]) is NOT_CODE:
                    break
                rule = FRAMELESS if rule is UNDESCRIBED else rule
                found.append(ip)
                continue
            else:
                known = registers if sp == base else {IP: ip, SP: sp, FP: fp}
                frame = _computed(rule, known, words, base) or self._find_saved_sp(words, base, sp) or fp + 16
            if not base <= sp < frame <= end:
                if frame > end:
                    return self._go_on(found, words, base, registers[FP], fp, chain)
                return found, fp == 0
            slot = (frame - base >> 3) - 1
            ip, sp = words[slot], frame
            # In an epilog the saved value may have been popped already.
            if saved_fp and frame + saved_fp >= base:
                fp = words[slot + 1 + (saved_fp >> 3)]
            if (rule := returning[ip]) is NOT_CODE:
                return found, ip == 0
            found.append(ip)
        return found, False

    def _go_on(
        self, found: list[int], words: Sequence[int], base: int, first_fp: int, fp: int, chain: Sequence[int]
    ) -> tuple[list[int], bool]:
        """The chain holds only if it passes through our frame: native code may use rbp for anything."""
        link, links = first_fp, 0
        while link != fp and 0 <= link - base < 8 * len(words) and links < len(chain):
            link, links = words[link - base >> 3], links + 1
        rest = chain[links:] if link == fp else ()
        found += takewhile(lambda address: self._returning[address] is not NOT_CODE, rest)
        return found, len(rest) > 0 and len(chain) < _LONGEST_CHAIN

    def _find_fp(self, words: Sequence[int], base: int, lowest: int) -> int:
        """Where the caller's rbp and a return address lie side by side. Of a waiting thread, the kernel
        tells only rsp and rip."""
        first = max(lowest - base >> 3, 0)
        for slot in range(first, min(first + _SEARCHED_WORDS, len(words) - 1)):
            points_up = slot == first or 0 < words[slot] - (base + 8 * slot) < _LARGEST_STACK
            if points_up and self._returning[words[slot + 1]] is not NOT_CODE:
                return base + 8 * slot
        return UNKNOWN_FP

    def _find_saved_sp(self, words: Sequence[int], base: int, sp: int) -> int | None:
        """OpenSSL's hashes keep their frame's address just below the stack pointer, where the copy does not
        reach. They also keep it inside the frame: it is the first word that points up at a return address."""
        first = max(sp - base >> 3, 0)
        for slot in range(first, min(first + _SEARCHED_WORDS, len(words))):
            target, misaligned = divmod(words[slot] - base, 8)
            if (
                slot < target < len(words)
                and not misaligned
                and self._returning[words[target]] is not NOT_CODE
            ):
                return words[slot] + 8
        return None


def _computed(rule: Rule, registers: Registers, words: Sequence[int], base: int) -> int | None:
    """The frame address of hand-written code, which may keep it in any register or on the stack."""

    def word_at(address: int) -> int:
        if address < base:
            raise LookupError
        return words[address - base >> 3]

    try:
        if rule.frame_address:
            return rule.frame_address(registers, word_at)
        return registers[rule.register] + rule.offset
    except LookupError:
        return None
