"""Prefixes that run a command with fewer rights, while it can still read this checkout."""

import os
import sys

IS_ROOT = sys.platform == "linux" and os.geteuid() == 0

WITHOUT_PRIVILEGES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if IS_ROOT else ()

_REFUSE = """
import ctypes, os, struct, sys
load, equal, give = 0x20, 0x15, 0x06
perf_event_open, fail_with_eperm, allow = 298, 0x50001, 0x7FFF0000
steps = [(load, 0, 0, 0), (equal, 0, 1, perf_event_open), (give, 0, 0, fail_with_eperm), (give, 0, 0, allow)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
no_new_privileges, seccomp, by_filter = 38, 22, 2
prctl, zeros = ctypes.CDLL(None).prctl, [ctypes.c_long(0)] * 3
assert prctl(no_new_privileges, ctypes.c_long(1), *zeros) == 0
assert prctl(seccomp, ctypes.c_long(by_filter), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""
WITHOUT_PERF_EVENTS = (sys.executable, "-c", _REFUSE)
"""As under a container's default profile."""
