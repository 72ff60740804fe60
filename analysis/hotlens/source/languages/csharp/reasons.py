"""The answers to "Why is there no lens here?": a cause, and a remedy where there is one."""

from hotlens.clr.mangling import Role
from hotlens.source.languages.csharp.anchoring import Doubt
from hotlens.source.languages.csharp.build import Build
from hotlens.source.languages.csharp.declarations import Declaration, Kind
from hotlens.source.languages.csharp.sampled import Sampled

COPY = (
    "This file is under bin, obj, node_modules or a hidden folder, so it counts as a copy. Open the original."
)
OUTSIDE = "There is no method here. Put the cursor in a method, accessor, operator, local function or lambda."
SYNTAX_ERROR = (
    "This code cannot be outlined, because the file has a syntax error. Lenses return once it is fixed."
)
SKIPPED_BRANCH = (
    "This #if branch is not read, because it cannot stand beside the first one. "
    "Put whole members or statements in each branch."
)
EXPRESSION_TREE = (
    "This lambda is an expression tree, which is data. Its cost is with the code that evaluates it."
)
NO_SAMPLES = "The trace has no samples in"
NO_DOTNET = "The trace has no named .NET methods with samples. See its notes for how to record them."


def bound(is_stale: bool) -> str:
    if is_stale:
        return "This has a lens. It is marked stale, because the file has changed since the traced build."
    return "This has a lens."


def doubt(kind: Doubt, function: Sampled, build: Build) -> str:
    name = function.function.short_name
    if build.pdb:
        remedy = "Check out the source that was built, or record again."
    else:
        remedy = (
            f"Put {build.module.name}.pdb from the traced build beside the trace or under the symbol paths."
        )
    match kind:
        case Doubt.SIGNATURE:
            return f"The sampled {name} has another signature, so the source seems to have changed. {remedy}"
        case Doubt.OVERLOADS:
            return (
                f"The sampled {name} is ambiguous: the runtime reports several declarations alike. {remedy}"
            )
        case Doubt.MACHINE:
            return f"The sampled {name} is ambiguous: the trace does not say which overload it is. {remedy}"
        case Doubt.MIXED:
            return (
                f"The samples of {name} and of the overload that it calls are mixed, because the JIT inlined "
                "one into the other. Record with tiered compilation on."
            )
        case Doubt.CLOSURES:
            return f"The sampled {name} is ambiguous: more than one lambda or query clause fits it. {remedy}"
        case Doubt.CHANGED:
            return f"The sampled {name} fits nothing here, so the method seems to have changed. {remedy}"


def edited(function: Sampled) -> str:
    name = function.function.short_name
    if function.origin.role is Role.MEMBER:
        cause = f"The signature differs from that of the sampled {name}, or is declared twice."
    else:
        cause = f"The sampled {name} cannot be told from other code after the edits to this method."
    return f"{cause} Undo the edit, or build and record again."


def not_sampled(declaration: Declaration, is_type_sampled: bool) -> str:
    if declaration.kind is Kind.INITIALIZER:
        return "An initializer runs as part of the constructors, so its cost is on their lenses."
    if not declaration.bodies and declaration.kind is Kind.METHOD:
        return "This declaration has no body. The cost is on the methods that implement it."
    if not declaration.bodies and declaration.kind is Kind.ACCESSOR:
        return "This accessor has no body: it is abstract, or so small that the JIT inlines it."
    subject = "this code" if is_type_sampled else f"any method of {declaration.owner.name.nesting[-1][0]}"
    return f"{NO_SAMPLES} {subject}: it did not run, or ran too briefly."
