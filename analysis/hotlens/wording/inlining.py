"""Whether the JIT copied a .NET method into its callers."""

from collections.abc import Sequence

from hotlens.model.trace import Trace


def is_inlined(trace: Trace, functions: Sequence[int]) -> bool | None:
    """None where the trace cannot tell."""
    marks = [method.is_inlined for each in functions for method in trace.functions[each].clr_methods]
    return any(marks) or (False if marks and not trace.has_note("no-inline-data") else None)


def is_hidden(trace: Trace, functions: Sequence[int]) -> bool:
    copies = [
        method for each in functions for method in trace.functions[each].clr_methods if method.is_inlined
    ]
    return bool(copies) and all(method.is_hidden for method in copies)


def inlined_mark(trace: Trace, functions: Sequence[int]) -> str:
    """Ends a lens."""
    if is_hidden(trace, functions):
        return " · inlined: the rest is in its callers"
    return " · inlined" if is_inlined(trace, functions) else ""
