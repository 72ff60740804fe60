"""What ran: modules, and the source-level functions in them."""

from dataclasses import dataclass

NO_MODULE = -1


@dataclass(frozen=True, slots=True)
class PdbIdentity:
    """The symbol file that a module was built with."""

    guid: str  # 32 lower-case hex digits, as uuid.UUID(bytes_le=...).hex gives them
    age: int
    path: str  # on the build machine: a hint, never opened as it stands


@dataclass(frozen=True, slots=True)
class Module:
    name: str  # file name without .dll or .exe
    path: str = ""  # on the recorded machine: a hint, never opened as it stands
    pdb: PdbIdentity | None = None


@dataclass(frozen=True, slots=True)
class ClrMethod:
    """A compiled .NET method, spelled as the runtime reports it."""

    type_name: str  # Orders.Storage.Shelf`1[System.__Canon]
    name: str  # <Rank>b__13_1
    signature: str  # instance int64  (int32,class System.String)
    token: int  # MethodDef token; 0 for dynamic methods


@dataclass(frozen=True, slots=True)
class Function:
    """One function as its author sees it, however many compiled bodies it has."""

    name: str  # Orders.Pricing.PriceEngine.Quote(int)
    short_name: str  # PriceEngine.Quote(int)
    module: int = NO_MODULE  # index into Trace.modules
    clr_methods: tuple[ClrMethod, ...] = ()  # its bodies; empty unless it is .NET code
