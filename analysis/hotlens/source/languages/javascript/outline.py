"""The functions that a JavaScript or TypeScript text declares."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Query

from hotlens.source.grouping import grouped_by
from hotlens.source.languages.javascript.statements import WRAPPERS, does_work
from hotlens.source.parsing import captured, parsed
from hotlens.source.text import SourceText, Utf16Offsets
from hotlens.source.trees import Extent, Offsets, extent_of, text_of
from hotlens.symbols.source_map import Place

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
CLASS = "class"
TOP_LEVEL = "top level"

_FUNCTIONS = (
    "function_declaration function_expression generator_function generator_function_declaration "
    "arrow_function method_definition class class_declaration class_static_block"
)
_NAMING_FIELDS = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "assignment_pattern": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
_GRAMMARS = {"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "tsx"}
_MINIFIED_LINE_LENGTH = 250
_RESUMING_HELPER = re.compile(r"__(awaiter|generator|async|asyncGenerator)[$\d]*\(")
_NO_STATEMENTS = frozenset({"comment", "hash_bang_line", "empty_statement"})


@dataclass(eq=False)
class Declaration:
    """A function, or a class: that stands for its implicit constructor and its field initializers."""

    kind: str  # CLASS, TOP_LEVEL, "get", "set", "constructor" or "function"
    name: str  # its own, or that of what it is assigned to; empty if it has neither
    label: Extent  # where its lens goes
    extent: Extent  # with what it is assigned to
    start: int  # of the function itself
    parameters: int
    body: int
    role: str  # what tells it from its namesakes: whose property it is, or which call it is passed to
    text: SourceText
    body_node: Node
    parent: "Declaration | None" = None
    children: list["Declaration"] = field(default_factory=list)

    @cached_property
    def offsets(self) -> Offsets:
        return *self.label, *self.extent

    @cached_property
    def named_as(self) -> str | None:
        """Equal for two that have the same kind, name and role."""
        return f"{self.kind}\n{self.name}\n{self.role}" if self.name else None

    @property
    def called(self) -> str:
        """The name that V8 knows it by."""
        return self.parent.name if self.kind == "constructor" and self.parent else self.name

    @property
    def anchor(self) -> int:
        """Where V8 puts it."""
        return self.start if self.kind == CLASS else self.parameters

    @property
    def as_written(self) -> "Declaration":
        """For older targets, compilers move an async function's body into functions that they make up."""
        is_made_up = not self.name and _RESUMING_HELPER.fullmatch(self.role)
        return self.parent.as_written if self.parent and is_made_up else self

    @property
    def is_async(self) -> bool:
        return self.kind != CLASS and bool(
            re.search(rb"\basync\b", self.text.data[self.start : self.parameters])
        )

    @property
    def is_generator(self) -> bool:
        return b"*" in self.text.data[self.start : self.parameters]

    @property
    def is_called_at_once(self) -> bool:
        """As in `(() => {})()` and `(function () {}).call(this)`."""
        callee = self.body_node.parent
        while callee and callee.parent and callee.parent.type in (*WRAPPERS, "member_expression"):
            callee = callee.parent
        call = callee.parent if callee else None
        return call is not None and call.child_by_field_name("function") == callee

    @property
    def constructors(self) -> list["Declaration"]:
        return [child for child in self.children if child.kind == "constructor"]

    @property
    def code(self) -> bytes:
        """Without its name."""
        return self.text.data[self.parameters : self.extent[1]]


class Outline:
    def __init__(self, text: SourceText, grammar: str) -> None:
        self.text = text
        language, query = _grammar(grammar)
        self.root = parsed(language, text.data)
        nodes = captured(query, self.root, "declaration")
        declared = filter(None, (_declare(node, text) for node in nodes))
        self.declarations = sorted(declared, key=lambda each: (each.extent[0], -each.extent[1]))
        self.top: list[Declaration] = []
        around: list[Declaration] = []
        for declaration in self.declarations:
            while around and around[-1].extent[1] < declaration.extent[1]:
                around.pop()
            declaration.parent = around[-1] if around else None
            (around[-1].children if around else self.top).append(declaration)
            around.append(declaration)
        self._starts = [each.extent[0] for each in self.declarations]
        self._units = Utf16Offsets(text.data)

    @cached_property
    def is_minified(self) -> bool:
        return is_minified(self.text)

    def parts(self) -> list[Declaration]:
        return self.declarations

    @cached_property
    def by_name(self) -> dict[str, list[Declaration]]:
        """By the name that V8 knows. A class with a constructor is found as that constructor."""
        called = [each for each in self.declarations if each.called and not each.constructors]
        return grouped_by(called, lambda each: each.called)

    def around(self, offset: int | None) -> Iterator[Declaration]:
        """The innermost first."""
        index = -1 if offset is None else bisect_right(self._starts, offset) - 1
        found = self.declarations[index] if index >= 0 else None
        while found and offset is not None:
            if offset < found.extent[1]:
                yield found
            found = found.parent

    def enclosing(self, offset: int | None) -> Declaration | None:
        return next(self.around(offset), None)

    def headed_at(self, place: Place) -> Declaration | None:
        """The declaration that has this place before its body."""
        offset = self.offset(place)
        found = self.enclosing(offset)
        return found if found and offset is not None and offset < found.body else None

    def holder(self, offset: int | None) -> Declaration | None:
        """The function whose body has this offset, or the top level. None in a header, and beyond the
        text."""
        found = self.enclosing(offset)
        if offset is None or (found and (offset < found.body or found.kind == CLASS)):
            return None
        return found or self.top_level

    def statements(self, declaration: Declaration) -> list[Node]:
        """Those directly in its body, or else the expression that is its body."""
        body = declaration.body_node
        if body.type not in ("statement_block", "program"):
            return [body]
        return [each for each in body.named_children if each.type not in _NO_STATEMENTS]

    @cached_property
    def top_level(self) -> Declaration:
        """It is in none of the lists. Its lens goes before the first statement that does any work."""
        statements = self.statements(top_level_of(self.text, self.root, 0))
        first = next((each for each in statements if does_work(each)), next(iter(statements), None))
        return top_level_of(self.text, self.root, first.start_byte if first else 0)

    def offset(self, place: Place) -> int | None:
        line, column = place
        starts = self.text.line_starts
        if not 0 <= line < len(starts) or column < 0:
            return None
        offset = self._units.to_bytes(self._units.of_bytes(starts[line]) + column)
        return offset if offset <= self._line_end(line) else None

    def place(self, offset: int) -> Place:
        line = bisect_right(self.text.line_starts, offset) - 1
        return line, self._units.of_bytes(offset) - self._units.of_bytes(self.text.line_starts[line])

    @cached_property
    def by_line(self) -> dict[int, list[Declaration]]:
        starts = self.text.line_starts
        return grouped_by(self.declarations, lambda each: bisect_right(starts, each.parameters) - 1)

    def _line_end(self, line: int) -> int:
        starts = self.text.line_starts
        return starts[line + 1] - 1 if line + 1 < len(starts) else len(self.text.data)


def top_level_of(text: SourceText, root: Node, lens: int) -> Declaration:
    return Declaration(TOP_LEVEL, "", (lens, lens), (0, len(text.data)), 0, 0, 0, "", text, root)


def is_minified(text: SourceText) -> bool:
    code = text.data.partition(b"//# sourceMappingURL=data:")[0]
    breaks = np.flatnonzero(np.frombuffer(code, np.uint8) == ord("\n"))
    lengths = np.diff(breaks, prepend=-1, append=len(code)) - 1
    return 2 * int(lengths[lengths > _MINIFIED_LINE_LENGTH].sum()) > len(code)


def outliner_for(file_name: str) -> Callable[[SourceText], Outline]:
    suffix = file_name.lower().rpartition(".")[2]
    return _outliner(_GRAMMARS.get(suffix, "javascript"))


@cache
def _outliner(grammar: str) -> Callable[[SourceText], Outline]:
    """One function for each grammar, because a Version remembers results by function."""
    return lambda text: Outline(text, grammar)


@cache
def _grammar(name: str) -> tuple[Language, Query]:
    loaders = {
        "javascript": tree_sitter_javascript.language,
        "typescript": tree_sitter_typescript.language_typescript,
        "tsx": tree_sitter_typescript.language_tsx,
    }
    language = Language(loaders[name]())
    kinds = _FUNCTIONS.split() + ([] if name == "javascript" else ["abstract_class_declaration"])
    return language, Query(language, f"[{' '.join(f'({kind})' for kind in kinds)}] @declaration")


def _declare(node: Node, text: SourceText) -> Declaration | None:
    body, name = node.child_by_field_name("body"), node.child_by_field_name("name")
    if body is None:
        return None
    words = {child.type: child for child in node.children if not child.is_named}
    parameters = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
    start = next(child for child in node.children if child.type not in ("decorator", "comment"))
    kind = "function"
    if "class" in words:
        kind = CLASS
    elif node.type == "method_definition":
        is_constructor = text_of(name) == "constructor" and node.parent and node.parent.type == "class_body"
        kind = "constructor" if is_constructor else kind
        kind = next((word for word in ("get", "set") if word in words), kind)

    holder, target = _holder(node)
    first = holder.start_byte if holder and (target or holder.type == "export_statement") else node.start_byte
    role = _role(holder, target)
    if target and target.type == "member_expression":
        target = target.child_by_field_name("property")
    if target and target.type.endswith("pattern"):
        target = None
    named = name or target
    label = named or (parameters if node.type == "arrow_function" and "async" not in words else None) or start
    return Declaration(
        kind=kind,
        name=text_of(named).strip("'\""),
        label=extent_of(label),
        extent=(first, node.end_byte),
        start=start.start_byte,
        parameters=(parameters or body).start_byte,
        body=body.start_byte,
        role=role + " static" * ("static" in words),
        text=text,
        body_node=body,
    )


def _holder(node: Node) -> tuple[Node | None, Node | None]:
    """What the function stands in, and the name that this gives it."""
    holder = node.parent
    while holder and holder.type in WRAPPERS:
        holder = holder.parent
    if holder is None or holder.type not in _NAMING_FIELDS:
        return holder, None
    return holder, holder.child_by_field_name(_NAMING_FIELDS[holder.type])


def _role(holder: Node | None, target: Node | None) -> str:
    if holder is None:
        return ""
    if target and target.type == "member_expression":
        return text_of(target.child_by_field_name("object"))[:100]
    if holder.type == "arguments" and (call := holder.parent):
        callee = call.child_by_field_name("function") or call.child_by_field_name("constructor")
        name = callee and (callee.child_by_field_name("property") or callee)
        first = holder.named_child(0)
        # As in app.get("/orders", ...) and it("adds", ...).
        title = text_of(first) if first and first.type == "string" else ""
        return f"{text_of(name) if name and not name.child_count else ''}({title[:100]}"
    literal = holder.parent if holder.type == "pair" else holder
    if literal and literal.type == "object":
        return re.sub(r"\s+", "", text_of(_holder(literal)[1]))[:100]
    return ""
