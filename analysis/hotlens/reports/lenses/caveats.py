"""What the sampler and the JIT's inlining do to a .NET method's figures, as paragraphs of its hover."""

from collections.abc import Sequence

from hotlens.model.notes import RUNTIME_SAMPLER_ERROR
from hotlens.model.trace import Metric, Sampler, Trace
from hotlens.recipes.remedies import record_inlining
from hotlens.wording.inlining import is_hidden, is_inlined

_INLINED = (
    "**Inlined:** the JIT copied this method into callers, and those copies count here. The few "
    "instructions at their edges may count for the code beside them."
)
_HIDDEN = (
    "**Inlined:** the JIT copied this method into callers and kept no trace of where. Those copies count as "
    "the callers' self cost, on the lines that call it. This figure has only the calls that were not inlined."
)
_MAY_HIDE = (
    "**May hide inlined code:** this trace does not say what the JIT inlined. Small methods that this one "
    "calls may count as its self cost, and its own cost may be in its callers'."
)
_NO_SYSTEM_CALLS = (
    "Time in system calls is not in this figure, because the recording could not sample the kernel."
)


def sampling_caveats(trace: Trace, metric: Metric, functions: Sequence[int]) -> list[str]:
    if not any(trace.functions[each].clr_methods for each in functions):
        return []
    parts = [_HIDDEN if is_hidden(trace, functions) else _INLINED] if is_inlined(trace, functions) else []
    if metric.sampler == Sampler.RUNTIME:
        parts.append(f"**Estimate:** {RUNTIME_SAMPLER_ERROR}")
    elif metric.sampler == Sampler.KERNEL_WITHOUT_SYSTEM_CALLS and metric.id != "blocked":
        parts.append(_NO_SYSTEM_CALLS)
    if trace.has_note("no-inline-data"):
        parts.append(f"{_MAY_HIDE} {record_inlining(trace)}")
    return parts
