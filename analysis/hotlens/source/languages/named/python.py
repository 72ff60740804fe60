"""Python. A recorded name is a qualified name, or before Python 3.11 only its last part."""

from hotlens.source.languages.named.description import Declaration, Language
from hotlens.source.languages.named.names import LAMBDA, Name


def _read(recorded: str) -> Name | None:
    *outer, last = recorded.replace("<lambda>", LAMBDA).split(".")
    if not last.isidentifier() and last != LAMBDA:
        return None
    return Name((*(part for part in outer if not part.startswith("<")), last))


def _fits(recorded: Name, declaration: Declaration, in_file: bool) -> bool:
    return recorded.path in (declaration.name.path, declaration.name.path[-1:])


PYTHON = Language(
    "Python",
    dict.fromkeys((".py", ".pyw"), "tree_sitter_python"),
    scopes=("class_definition",),
    functions=("function_definition",),
    lambdas=("lambda",),
    calls=("call",),
    read=_read,
    fitting=lambda unit: _fits,
    needs_file=True,
    for_lines="Record with py-spy 0.4.4 or later on Python 3.11 or later, whose names include the class.",
)
