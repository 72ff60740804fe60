from typing import Literal, TypedDict

ModuleStatus = Literal["resolved", "exports", "pending", "not-found", "mismatch", "unreadable", "no-identity"]
SymbolSource = Literal["pdb", "exports", "elf"]


class WantedPdb(TypedDict):
    name: str | None
    key: str  # its GUID and age, as symbol stores write them


class ModuleSymbols(TypedDict):
    name: str  # as recorded, like `path` and `pdb`
    path: str
    pdb: WantedPdb | None
    status: ModuleStatus  # `no-identity` if the trace does not say which build it is
    source: SymbolSource | None
    file: str | None  # the one that was used
    samples: int  # of the first metric, that end in the module
    namedSamples: int  # how many of those have a name
    reasons: list[str]  # why each file and server failed
    remedy: str | None
    title: str  # the status in a word or two
    label: str  # the status in sentences


class SymbolStatus(TypedDict):
    pending: bool  # the search is still going on
    moduleCount: int
    label: str
    modules: list[ModuleSymbols]  # hottest first
