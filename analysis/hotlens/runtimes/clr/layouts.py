"""The CLR events that hotlens reads. Source: ClrEtwAll.man in dotnet/runtime."""

from enum import IntEnum

from hotlens.binary.layout import Field, Layout


class Provider(IntEnum):
    """The rundown provider reuses event ids with other meanings."""

    RUNTIME = 0
    RUNDOWN = 1


PROVIDER_OF_NAME = {
    "microsoft-windows-dotnetruntime": Provider.RUNTIME,
    "microsoft-windows-dotnetruntimerundown": Provider.RUNDOWN,
}


class GcEvent(IntEnum):
    START = 1
    END = 2
    RESTART_END = 3
    HEAP_STATS = 4
    SUSPEND_END = 8
    SUSPEND_BEGIN = 9
    JOIN = 203
    PER_HEAP_HISTORY = 204
    GLOBAL_HEAP_HISTORY = 205


class Sighting(IntEnum):
    """What an event says of the life of a method or module."""

    LOADED = 0
    UNLOADED = 1
    PRESENT = 2  # listed by a rundown


METHOD_EVENTS = {
    (Provider.RUNTIME, 143): Sighting.LOADED,
    (Provider.RUNTIME, 144): Sighting.UNLOADED,
    (Provider.RUNDOWN, 143): Sighting.PRESENT,
    (Provider.RUNDOWN, 144): Sighting.PRESENT,
}
MODULE_EVENTS = {
    (Provider.RUNTIME, 152): Sighting.LOADED,
    (Provider.RUNTIME, 153): Sighting.UNLOADED,
    (Provider.RUNDOWN, 153): Sighting.PRESENT,
    (Provider.RUNDOWN, 154): Sighting.PRESENT,
}
CLOSING_RUNDOWN_METHOD = (Provider.RUNDOWN, 144)
RUNTIME_INFORMATION_EVENTS = {(Provider.RUNTIME, 187), (Provider.RUNDOWN, 187)}

METHOD_HEAD = Layout(
    method_id=Field.U64, module_id=Field.U64, start=Field.U64, size=Field.U32, token=Field.U32
)
METHOD = Layout(
    method_id=Field.U64,
    module_id=Field.U64,
    start=Field.U64,
    size=Field.U32,
    token=Field.U32,
    flags=Field.U32,
    type_name=Field.WIDE_TEXT,
    name=Field.WIDE_TEXT,
    signature=Field.WIDE_TEXT,
)
DYNAMIC_METHOD_FLAG = 0x1

MODULE = Layout(
    module_id=Field.U64,
    assembly_id=Field.U64,
    flags=Field.U32,
    reserved=Field.U32,
    il_path=Field.WIDE_TEXT,
    native_path=Field.WIDE_TEXT,
    clr_instance=Field.U16,
    pdb_guid=Field.GUID,
    pdb_age=Field.U32,
    pdb_path=Field.WIDE_TEXT,
)

RUNTIME_INFORMATION = Layout(
    clr_instance=Field.U16,
    sku=Field.U16,
    library_version=Field.U64,
    major=Field.U16,
)

# Version 0, from .NET Framework 2, has a reason in place of the generation, and nothing after it.
GC_START = Layout(number=Field.U32, generation=Field.U32, reason=Field.U32, type=Field.U32)
GC_END = Layout(number=Field.U32)
# Version 0 has a 16-bit reason; later ones have 32 bits, of which the low half says it all.
SUSPEND_BEGIN = Layout(reason=Field.U16)
GLOBAL_HEAP_HISTORY = Layout(
    youngest_desired=Field.U64,
    heap_count=Field.U32,
    generation=Field.U32,
    reductions=Field.U32,
    reason=Field.U32,
    mechanisms=Field.U32,
)

SUSPEND_FOR_GC = 1
SUSPEND_FOR_GC_PREP = 6

GC_TYPES = {0: "blocking", 1: "background", 2: "foreground"}
GC_REASONS = {
    0: "alloc-small",
    1: "induced",
    2: "low-memory",
    3: "empty",
    4: "alloc-large",
    5: "out-of-space-small",
    6: "out-of-space-large",
    7: "induced-not-forced",
    8: "internal",
    9: "induced-low-memory",
    10: "induced-compacting",
    11: "host-low-memory",
    12: "provisional-mode-full",
    13: "host-low-memory-blocking",
    14: "background-tuning-small",
    15: "background-tuning-large",
    16: "background-stepping",
    17: "induced-aggressive",
}
