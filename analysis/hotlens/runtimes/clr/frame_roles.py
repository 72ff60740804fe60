"""Which of the runtime's own methods are artefacts on a stack."""

import re
from collections.abc import Sequence

from hotlens.model.code import NO_MODULE, ClrMethod, Function, Module
from hotlens.model.stacks import Role
from hotlens.runtimes.clr.names import is_state_machine_body

# The sampler stops threads at safe points, so these show as leaves without having cost anything.
_SAFE_POINT = re.compile(r"System\.Threading\.Thread::<?PollGC")

_BUILDER_START = re.compile(
    r"System\.Runtime\.CompilerServices\.\w*Async\w*MethodBuilder[^:+]*::(Start|MoveNext)$"
)

_HANDOVER = re.compile(
    r"""System\.Threading\.Tasks\.(
        Task::(RunContinuations|FinishContinuations)
      | \w*AwaitTaskContinuation::(Run|RunOrScheduleAction|RunCallback)
      | Sources\.ManualResetValueTaskSourceCore.*::(SignalCompletion|InvokeContinuation\w*)
    )$
    | System\.Runtime\.CompilerServices\.(
        .*StateMachineBox.*::(MoveNext|ExecutionContextCallback|ExecuteFromThreadPool|.*\.Execute)
      | AsyncMethodBuilderCore\+MoveNextRunner::(Run|InvokeMoveNext)
    )$""",
    re.VERBOSE,
)

_PLUMBING = re.compile(
    r"System\.Runtime\.CompilerServices\.|System\.Threading\.(Tasks\.(?!Parallel|Dataflow)|\w+[:+`]|Channels\.\w*AsyncOperation)"
)


def role_of(method: ClrMethod) -> Role:
    if is_state_machine_body(method):
        return Role.RESUMED_BODY
    if not method.type_name.startswith("System."):
        return Role.PLAIN
    name = qualified_name(method)
    if _SAFE_POINT.match(name) or _BUILDER_START.match(name):
        return Role.FOLDED
    if _HANDOVER.match(name):
        return Role.HANDOVER
    return Role.PLUMBING if _PLUMBING.match(name) else Role.PLAIN


def is_framework(module: str) -> bool:
    return module.startswith(("System.", "Microsoft.AspNetCore", "Microsoft.Extensions.", "mscorlib"))


def is_applications(function: Function, modules: Sequence[Module]) -> bool:
    """Managed code that someone wrote, and not for .NET itself. Without its module, its namespace tells."""
    written = [method for method in function.clr_methods if method.token]
    return bool(written) and not is_framework(
        written[0].type_name if function.module == NO_MODULE else modules[function.module].name
    )


def starts_state_machine(method: ClrMethod) -> bool:
    return _BUILDER_START.match(qualified_name(method)) is not None and method.name == "Start"


def is_safe_point(method: ClrMethod) -> bool:
    return _SAFE_POINT.match(qualified_name(method)) is not None


def qualified_name(method: ClrMethod) -> str:
    """Type::Method, without the type's arguments."""
    return f"{method.type_name.partition('[')[0]}::{method.name}"
