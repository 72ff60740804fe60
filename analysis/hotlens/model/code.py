"""What ran: modules, and the source-level functions in them."""

from dataclasses import dataclass, field
from enum import IntEnum

NO_MODULE = -1


@dataclass(frozen=True, slots=True)
class PdbIdentity:
    """The symbol file that a module was built with."""

    guid: str  # 32 lower-case hex digits, as uuid.UUID(bytes_le=...).hex gives them
    age: int
    path: str  # on the build machine: a hint, never opened as it stands


@dataclass(frozen=True, slots=True)
class Module:
    name: str  # file name without .dll or .exe; of a script in an npm package, that package
    path: str = ""  # on the recorded machine: a hint, never opened as it stands
    pdb: PdbIdentity | None = None
    source: bytes | None = field(default=None, repr=False)  # a script as it ran, in UTF-8, if recorded
    is_image: bool = False  # its unnamed frames have its row as their body, and their offset in it
    code_ends: tuple[int, ...] = ()  # the file offset at which each mapping of its code ends, if recorded
    source_map: bytes | None = field(default=None, repr=False)  # a script's, if recorded apart from its text


@dataclass(frozen=True, slots=True)
class ClrMethod:
    """A compiled .NET method, spelled as the runtime reports it."""

    type_name: str  # Orders.Storage.Shelf`1[System.__Canon]
    name: str  # <Rank>b__13_1
    signature: str  # instance int64  (int32,class System.String)
    token: int  # MethodDef token; 0 for dynamic methods
    is_inlined: bool = False  # this body is a copy inside other methods
    is_hidden: bool = False  # and that copy cannot be told from the code around it, so it has no frames


@dataclass(frozen=True, slots=True)
class Deoptimization:
    """Optimized code was thrown away, `count` times for this reason at this place."""

    reason: str
    kind: str
    place: str
    count: int


@dataclass(frozen=True, slots=True)
class ScriptFunction:
    """A JavaScript function, as V8 reports it. Its place is that of its parameters."""

    name: str  # empty if anonymous; may be inferred, as in `exports.below`
    line: int  # from 1; 0 if unknown
    column: int  # from 1, in UTF-16 units; 0 if unknown
    deoptimizations: tuple[Deoptimization, ...] = ()
    running: tuple[tuple[int, int], ...] | None = None
    """Where the engine tells only which statements ran: their lines and columns. Its place is the first."""

    @property
    def is_top_level(self) -> bool:
        """Whether it is the script's own code, outside any function."""
        return not self.name and (self.line, self.column) in ((0, 0), (1, 1)) and self.running is None


class Tier(IntEnum):
    """The `body` of a frame of a ScriptFunction: how V8 ran it."""

    UNKNOWN = 0
    UNOPTIMIZED = 1  # before V8 had an interpreter
    INTERPRETED = 2
    BASELINE = 3
    MAGLEV = 4
    OPTIMIZED = 5
    INLINED = 6


TIERS = len(Tier)
"""Where a source map makes one function of several, the frames of each have their own range of bodies: those
of the function that had the id `n` places further on begin at `n * TIERS`."""


@dataclass(frozen=True, slots=True)
class Origin:
    """What a recording or a symbol file says of a function's source. Its lens goes by this."""

    name: str  # demangled and without its module: geo::Grid<int>::at(int) const, main.(*Cart).Add
    file: str = ""  # on the build machine: a hint, never opened as it stands
    line: int = 0  # any line of the function in that file, from 1; 0 if unknown
    checksum: str = ""  # of the file as it was built: hashlib's name, a colon and lower-case hex
    last_line: int = 0  # the last that was seen running, where only its name tells a function from others


@dataclass(frozen=True, slots=True)
class Function:
    """One function as its author sees it, however many compiled bodies it has."""

    name: str  # Orders.Pricing.PriceEngine.Quote(int)
    short_name: str  # PriceEngine.Quote(int)
    module: int = NO_MODULE  # index into Trace.modules
    clr_methods: tuple[ClrMethod, ...] = ()  # its bodies; empty unless it is .NET code
    script: ScriptFunction | None = None
    origin: Origin | None = None  # of code that is neither .NET's nor V8's
