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

_LONGEST_CHAIN = 126  # the kernel stops there by default
_MOST_RULES = 200_000
_LARGEST_STACK = 2**28
_SEARCHED_WORDS = 1024
_SIGNAL_FP, _SIGNAL_SP, _SIGNAL_IP = 15, 20, 21  # words of the kernel's ucontext


class Unwinder:
    def __init__(self, rule_at: Callable[[int, bool], Rule], is_code: Callable[[int], bool]) -> None:
        """`rule_at` is given an address, and whether a thread is running there rather than calling. `is_code`
        is quick, and is asked about words that may be anything."""
        self._rule_at, self._is_code = rule_at, is_code
        self._running: dict[int, Rule] = {}
        self._returning: dict[int, Rule] = {}
        # The usual rules again, in words: whether by rbp, the step to the return address, and from it to rbp.
        self._steps: dict[int, tuple[bool, int, int]] = {}

    def forget(self) -> None:
        for known in (self._running, self._returning, self._steps):
            known.clear()

    def walk(
        self, registers: Registers, words: Sequence[int], chain: Sequence[int] = ()
    ) -> tuple[list[int], bool]:
        """The addresses, innermost first, and whether they reach the thread's start.

        `words` is the stack from the stack pointer up. `chain` has the return addresses that the frame
        pointers lead to, and takes over where the copy ends.
        """
        ip, base, fp, steps, count = registers[IP], registers[SP], registers[FP], self._steps, len(words)
        found, rule = [ip], self._of_running(ip)
        if rule is UNDESCRIBED or rule is NOT_CODE:
            rule = FRAMELESS if count and self._is_code(words[0]) else FRAME_POINTER
        slot = -1  # of the last return address. The stack pointer of its frame is one word higher.
        while rule is not OUTERMOST:
            sp = base + 8 * slot + 8
            if rule.is_signal:
                if not slot + 1 + _SIGNAL_IP < count:
                    return found, False
                fp, frame, ip = (words[slot + 1 + each] for each in (_SIGNAL_FP, _SIGNAL_SP, _SIGNAL_IP))
                slot, rule = (frame - base >> 3) - 1, self._of_running(ip)
                if frame <= sp or rule is NOT_CODE:
                    return found, False
                rule = FRAMELESS if rule is UNDESCRIBED else rule
                found.append(ip)
                continue
            if rule.register == SP:
                frame = sp + rule.offset
            elif rule.register == FP:
                if fp == UNKNOWN_FP:
                    fp = self._find_fp(words, base, sp + rule.least_size - rule.offset)
                frame = fp + rule.offset
            else:
                known = registers if slot < 0 else {IP: ip, SP: sp, FP: fp}
                frame = _computed(rule, known, words, base) or self._find_saved_sp(words, base, sp) or fp + 16
            if frame < sp + 8:
                return found, fp == 0
            slot = (frame - base >> 3) - 1
            if slot >= count:
                return self._go_on(found, words, base, registers[FP], fp, chain)
            # In an epilog the saved value may have been popped already.
            if rule.saved_fp < 0 and frame + rule.saved_fp >= base:
                fp = words[slot + 1 + (rule.saved_fp >> 3)]

            # The same steps, for the frames whose rule is known and usual. Nearly all time is spent here.
            while step := steps.get(ip := words[slot]):
                by_fp, size, to_fp = step
                above = (fp - base >> 3) + size if by_fp else slot + size
                if not slot < above + to_fp <= above < count:
                    break
                found.append(ip)
                slot = above
                if to_fp:
                    fp = words[slot + to_fp]

            if (rule := self._of_returning(ip)) is NOT_CODE:
                return found, ip == 0
            found.append(ip)
        return found, True

    def _of_running(self, address: int) -> Rule:
        if not (rule := self._running.get(address)):
            rule = self._rule_at(address, True)
            self._keep(self._running, address, rule)
        return rule

    def _of_returning(self, address: int) -> Rule:
        if not (rule := self._returning.get(address)):
            rule = self._rule_at(address - 1, False)  # a call may be its function's last instruction
            rule = FRAME_POINTER if rule is UNDESCRIBED else rule
            self._keep(self._returning, address, rule)
            if rule.register in (SP, FP):
                by_fp = rule.register == FP
                self._steps[address] = (
                    by_fp,
                    (rule.offset >> 3) - by_fp,
                    rule.saved_fp and (rule.saved_fp >> 3) + 1,
                )
        return rule

    def _keep(self, known: dict[int, Rule], address: int, rule: Rule) -> None:
        if len(known) > _MOST_RULES:
            self.forget()
        if rule is not NOT_CODE:  # code may yet be loaded there
            known[address] = rule

    def _go_on(
        self, found: list[int], words: Sequence[int], base: int, first_fp: int, fp: int, chain: Sequence[int]
    ) -> tuple[list[int], bool]:
        """The chain holds only if it passes through our frame: native code may use rbp for anything."""
        link, links = first_fp, 0
        while link != fp and 0 <= link - base < 8 * len(words) and links < len(chain):
            link, links = words[link - base >> 3], links + 1
        rest = chain[links:] if link == fp else ()
        found += takewhile(
            lambda each: self._is_code(each) and self._of_returning(each) is not NOT_CODE, rest
        )
        return found, len(rest) > 0 and len(chain) < _LONGEST_CHAIN

    def _find_fp(self, words: Sequence[int], base: int, lowest: int) -> int:
        """Where the caller's rbp and a return address lie side by side. Of a waiting thread, the kernel
        tells only rsp and rip."""
        first = max(lowest - base >> 3, 0)
        for slot in range(first, min(first + _SEARCHED_WORDS, len(words) - 1)):
            points_up = slot == first or 0 < words[slot] - (base + 8 * slot) < _LARGEST_STACK
            if points_up and self._is_code(words[slot + 1]):
                return base + 8 * slot
        return UNKNOWN_FP

    def _find_saved_sp(self, words: Sequence[int], base: int, sp: int) -> int | None:
        """OpenSSL's hashes keep their frame's address just below the stack pointer, where the copy does not
        reach. They also keep it inside the frame: it is the first word that points up at a return address."""
        first, end = sp - base >> 3, base + 8 * len(words)
        for slot, word in enumerate(words[first : first + _SEARCHED_WORDS], first):
            if base + 8 * slot < word < end and word % 8 == 0 and self._is_code(words[word - base >> 3]):
                return word + 8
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
