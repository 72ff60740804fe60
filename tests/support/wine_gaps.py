"""Fills in for what Wine 8 lacks. Each Python of the tests' Windows imports a copy of this as it starts."""

import _winapi
import os
import sys

vars(_winapi).pop("CopyFile2", None)  # it crashes, and shutil does without it

if "record" in sys.orig_argv:
    import ctypes
    import signal

    import psutil

    _kernel, _kill = ctypes.windll.kernel32, os.kill

    def _opened(pid):
        return ctypes.c_void_p(_winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid))

    def _let_events_in(handle):
        """In a new group Wine ignores every event, and Windows only Ctrl+C."""
        basics, parameters = (ctypes.c_size_t * 6)(), ctypes.c_size_t()
        ctypes.windll.ntdll.NtQueryInformationProcess(handle, 0, basics, ctypes.sizeof(basics), None)
        process_parameters = ctypes.c_void_p(basics[1] + 0x20)  # in the PEB
        _kernel.ReadProcessMemory(handle, process_parameters, ctypes.byref(parameters), 8, None)
        console_flags = ctypes.c_void_p(parameters.value + 0x18)
        _kernel.WriteProcessMemory(handle, console_flags, bytes(4), 4, None)

    def _kill_or_break(pid, number):
        """Does to a group what Windows does for Ctrl+Break: runs CtrlRoutine on a new thread in each."""
        if number != signal.CTRL_BREAK_EVENT:
            return _kill(pid, number)
        routine = ctypes.windll.kernelbase.CtrlRoutine  # at one address in all processes
        for each in [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]:
            _let_events_in(handle := _opened(each))
            _kernel.CreateRemoteThread(handle, None, None, routine, ctypes.c_void_p(number), 0, None)
        return None

    os.kill = _kill_or_break
