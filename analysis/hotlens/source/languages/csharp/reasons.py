"""The answers to "Why is there no lens here?": a cause, and a remedy where there is one."""

from pathlib import Path

from hotlens.runtimes.clr.mangling import Role
from hotlens.source.languages.csharp.anchoring import Doubt
from hotlens.source.languages.csharp.build import Build
from hotlens.source.languages.csharp.declarations import Declaration, Kind
from hotlens.source.languages.csharp.sampled import Sampled

COPY = (
    "This file is under bin, obj, node_modules or a hidden folder, so it counts as a copy. Open the original."
)
OUTSIDE = "There is no method here. Put the cursor in a method, accessor, operator, local function or lambda."
SYNTAX_ERROR = (
    "This code cannot be outlined: the file has a syntax error, or syntax that the parser does not know. "
    "Lenses return once it parses."
)
SKIPPED_BRANCH = (
    "This #if branch is not read, because it cannot stand beside the first one. "
    "Put whole members or statements in each branch."
)
EXPRESSION_TREE = (
    "This lambda is an expression tree, which is data. Its cost is with the code that evaluates it."
)
NO_DOTNET = "The trace has no samples in named .NET methods. Check its notes if it is of a .NET program."
INITIALIZER = "An initializer runs as part of the constructors, so its cost is on their lenses."

_RESTORE = "Check out the source that was built, or record again."
_DOUBTS = {
    Doubt.SIGNATURE: "The sampled {name} fits no declaration of that name, so its signature seems to have "
    "changed. {restore}",
    Doubt.OVERLOADS: "The sampled {name} is ambiguous: the runtime reports several declarations alike. "
    "{remedy}",
    Doubt.MACHINE: "The sampled {name} is ambiguous: the trace does not say which overload it is. {remedy}",
    Doubt.MIXED: "The samples of {name} and of the overload that it calls are mixed, because the JIT inlined "
    "one into the other. Record with tiered compilation on.",
    Doubt.CLOSURES: "The sampled {name} is ambiguous: more than one lambda or query clause fits it. {remedy}",
    Doubt.CHANGED: "The sampled {name} fits nothing here, so the method seems to have changed. {remedy}",
}


def bound(is_stale: bool) -> str:
    if is_stale:
        return "This has a lens. It is marked stale, because the file has changed since the traced build."
    return "This has a lens."


def doubt(kind: Doubt, function: Sampled, build: Build) -> str:
    name = function.function.short_name
    supply = f"Put {build.module.name}.pdb from the traced build beside the trace or under the symbol paths."
    return _DOUBTS[kind].format(name=name, remedy=_RESTORE if build.pdb else supply, restore=_RESTORE)


def edited(function: Sampled) -> str:
    name = function.function.short_name
    if function.origin.role is Role.MEMBER:
        cause = f"The signature differs from that of the sampled {name}, or is declared twice."
    else:
        cause = f"The sampled {name} cannot be told from other code after the edits to this method."
    return f"{cause} Undo the edit, or build and record again."


def in_another_part(path: Path) -> str:
    return f"This type has a part in {path.name}, and the lens of its constructor is there."


def description_of(declaration: Declaration) -> str:
    owner = declaration.owner.name.nesting[-1][0]
    match declaration.kind:
        case Kind.IMPLICIT_CONSTRUCTOR | Kind.INITIALIZER:
            return f"{'the static' if 'static' in declaration.modifiers else 'a'} constructor of {owner}"
        case Kind.METHOD | Kind.LOCAL_FUNCTION:
            is_plain = not declaration.name.startswith("op_") and declaration.name != "Finalize"
            is_alone = len(declaration.owner.named(declaration.name)) < 2
            if not is_plain:
                return "this method"
            return declaration.name if is_alone else f"this overload of {declaration.name}"
        case Kind.TOP_LEVEL:
            return "these top-level statements"
        case _:
            return f"this {declaration.kind.name.lower().replace('_', ' ')}"


def without_body(declaration: Declaration) -> str | None:
    """For a declaration that does not compile to managed code of its own."""
    if declaration.bodies or declaration.kind not in (Kind.METHOD, Kind.ACCESSOR):
        return None
    if "extern" in declaration.modifiers:
        return "This declaration has no body. Its cost is in native code, and in the totals of its callers."
    if "abstract" in declaration.modifiers or declaration.owner.node.type == "interface_declaration":
        return "This declaration has no body. Any cost is on the members that implement it."
    return None
