"""What a thread is doing, as far as the name of its innermost method tells."""

import re
from enum import IntEnum

from hotlens.model.code import ClrMethod
from hotlens.runtimes.clr.frame_roles import is_safe_point, qualified_name


class Doing(IntEnum):
    UNKNOWN = 0
    WAITING = 1
    WORKING = 2
    AS_CALLER = 3  # a stub or a frame without a name
    WORKING_UNLESS_CALLER_WAITS = 4


_WAITS = re.compile(
    r"""System\.Threading\.(
        Thread::(<?Sleep|<?Join|<?Yield|UninterruptibleSleep|<?ReentrantWait)
      | Monitor::(<?Wait|<?ObjWait|Enter|TryEnter|ReliableEnter)
      | Lock::(Enter|TryEnter)
      | (WaitHandle|Condition|ManualResetEventSlim|SemaphoreSlim|CountdownEvent)
        ::<?(Wait(?!Async)|SignalAndWait)
      | LowLevel(LifoSemaphore|SpinWaiter|Monitor|Lock)::<?Wait
      | WaitSubsystem.*::(Wait|Sleep|UninterruptibleSleep)
      | SpinWait::Spin
      | Tasks\.Task::(SpinThenBlockingWait|InternalWait)
    )
    | Interop\+(Sys|Kernel32|Winsock|User32|NtDll|HttpApi)::<?(
        \w*Wait\w* | Poll | [sS]elect | [aA]ccept | Connect | WSAConnect | Receive\w* | recv\w* | WSARecv\w*
      | Read(Stdin|File|ConsoleInput|Console)? | Sleep\w* | GetQueuedCompletionStatus\w* | GetMessage\w*
      | GetHostEntryForName | GetAddrInfo\w* | FSync | FlushFileBuffers | ConnectNamedPipe
    )\b""",
    re.VERBOSE,
)

# Native code that computes and never blocks. The sampler marks it external, as it does a wait.
_NATIVE_WORK = re.compile(
    r"""Interop\+(ZLib|zlib|Brotli|Zstd|Crypto|BCrypt|AppleCrypto|Globalization)::
    | System\.IO\.Compression\.(Deflater|Inflater|ZLibNative|Brotli(En|De)coder|Crc32Helper)[:+]
    | System\.Security\.Cryptography\.(?!Cng|CapiHelper|CryptoStream)\w+[:+]
    | System\.Buffer::_*(Memmove|ZeroMemory|BulkMove)
    | System\.GC::<?Allocate""",
    re.VERBOSE,
)


def doing_in(method: ClrMethod | None) -> Doing:
    if method is None or method.name.startswith("IL_STUB_PInvoke"):
        return Doing.AS_CALLER
    name = qualified_name(method)
    if is_safe_point(method) or re.match(r"System\.Threading\.Thread::<?(Long)?SpinWait", name):
        return Doing.WORKING_UNLESS_CALLER_WAITS
    if _WAITS.match(name):
        return Doing.WAITING
    return Doing.WORKING if _NATIVE_WORK.match(name) else Doing.UNKNOWN
