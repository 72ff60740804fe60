"""The bounds on input that hold for several formats. docs/limits.md lists them with all the others.

None is on the number of events. Each stops a small file from costing what a huge one would.
"""

from hotlens.errors import TraceError

MOST_UNPACKED_BYTES = 256 * 2**30
MOST_DOCUMENT_BYTES = 2 * 2**30
MOST_ZIP_MEMBERS = 20_000
DEEPEST_STACK = 2**14

_MOST_RATIO = 500  # deflate reaches 1,032 on zeros
_BYTES_AT_ANY_RATIO = 32 * 2**20
_BYTES_PAST_RATIO = 128 * 2**20  # in one stretch of a stream
_MOST_FRAMES_PER_BYTE = 32
_FRAMES_OF_ANY_FILE = 2**22
_UNPACK_IT = "if it is sound, unpack it first"


class Unpacking:
    """Follows one stream. What packed badly at its start does not buy gigabytes of zeros after it."""

    def __init__(self) -> None:
        self._least_excess = 0
        self.stretch_excess = 0
        """How many bytes more than the ratio allows have come, in the worst stretch that ends here."""

    def advance(self, packed: int, unpacked: int) -> None:
        check_unpacking(packed, unpacked)
        excess = unpacked - _MOST_RATIO * packed
        self._least_excess = min(self._least_excess, excess)
        self.stretch_excess = excess - self._least_excess
        if self.stretch_excess > _BYTES_PAST_RATIO:
            raise TraceError(
                f"part of it unpacks to over {_MOST_RATIO} times its size, unlike any real trace; "
                f"{_UNPACK_IT}"
            )


def check_unpacking(packed: int, unpacked: int, remedy: str = _UNPACK_IT) -> None:
    if unpacked > max(_BYTES_AT_ANY_RATIO, _MOST_RATIO * packed):
        raise TraceError(f"it unpacks to over {_MOST_RATIO} times its size, unlike any real trace; {remedy}")
    if unpacked > MOST_UNPACKED_BYTES:
        raise TraceError(f"it unpacks to over {MOST_UNPACKED_BYTES >> 30} GiB; {remedy}")


def check_document(size: int) -> None:
    """For a format that is parsed whole, in memory."""
    if size > MOST_DOCUMENT_BYTES:
        raise TraceError(
            f"it is over {MOST_DOCUMENT_BYTES >> 30} GiB, too much for its format; record a shorter one"
        )


def check_depth(frames: int) -> None:
    if frames > DEEPEST_STACK:
        raise TraceError(f"it has a stack of over {DEEPEST_STACK:,} frames, unlike any real trace")


def check_expansion(frames: int, file_bytes: int) -> None:
    """For a format in which a few bytes can stand for a long stack, which is then spelled out."""
    if frames > _FRAMES_OF_ANY_FILE + _MOST_FRAMES_PER_BYTE * file_bytes:
        raise TraceError("its stacks are far deeper than those of any real profile of its size")
