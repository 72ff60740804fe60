"""What the source shows about how the compiler treats a lambda."""

from collections.abc import Sequence
from enum import Enum, auto

from tree_sitter import Node

from hotlens.clr.signatures import KEYWORD_OF_TYPE, Form, Signature, TypeRef
from hotlens.source.languages.csharp.catalog import GlobalUsings
from hotlens.source.languages.csharp.declarations import Declaration, Kind, TypeDeclaration
from hotlens.source.languages.csharp.inference import Inference
from hotlens.source.languages.csharp.matching import can_have_machine, with_signature
from hotlens.source.languages.csharp.sampled import Sampled
from hotlens.source.languages.csharp.syntax import (
    ancestors,
    called_name,
    covers,
    descendants,
    extent_of,
    name_of,
    text_of,
)
from hotlens.source.languages.csharp.type_syntax import can_be, simple_name, with_aliases, without_nullable
from hotlens.source.languages.csharp.variables import variable_at


class Emitted(Enum):
    """Whether a closure becomes a method. An expression tree does not, nor does code compiled out."""

    YES = auto()
    MAYBE = auto()
    NO = auto()


_NEVER_IN_TREES = frozenset({
    "await_expression", "conditional_access_expression", "switch_expression", "throw_expression",
    "tuple_expression", "with_expression", "declaration_expression", "collection_expression", "block",
})  # fmt: skip
# Framework methods and constructors that take delegates and have no overload for expression trees.
_TAKE_DELEGATES = frozenset({
    "Run", "StartNew", "ContinueWith", "QueueUserWorkItem", "For", "ForEach", "ForEachAsync", "GetOrAdd",
    "AddOrUpdate", "ToDictionary", "ToLookup", "RemoveAll", "ConvertAll", "TrueForAll", "FindIndex",
    "Thread", "Task", "Timer", "Lazy", "ThreadLocal", "Func", "Action",
    "MapGet", "MapPost", "MapPut", "MapPatch", "MapDelete", "AddSingleton", "AddScoped", "AddTransient",
})  # fmt: skip
_LINQ_SEQUENCES = frozenset({
    "Where", "Select", "SelectMany", "OrderBy", "OrderByDescending", "ThenBy", "ThenByDescending", "GroupBy",
    "Join", "GroupJoin", "Distinct", "DistinctBy", "Skip", "SkipWhile", "Take", "TakeWhile", "Concat", "Zip",
    "Reverse", "Cast", "OfType", "Union", "Except", "Intersect", "Append", "Chunk",
})  # fmt: skip
_LINQ = _LINQ_SEQUENCES | {
    "Any", "All", "Count", "LongCount", "Sum", "Min", "Max", "MinBy", "MaxBy", "Average", "Aggregate",
    "First", "FirstOrDefault", "Last", "LastOrDefault", "Single", "SingleOrDefault",
}  # fmt: skip
_INTO_MEMORY = frozenset({"ToList", "ToArray", "ToHashSet", "ToDictionary", "AsEnumerable", "AsParallel"})
_IN_MEMORY = frozenset({
    "Enumerable", "String", "List", "IList", "IReadOnlyList", "IEnumerable", "ICollection",
    "HashSet", "Dictionary", "IDictionary", "IReadOnlyDictionary", "ConcurrentDictionary", "Queue", "Stack",
    "ImmutableArray", "ImmutableList", "IGrouping", "IOrderedEnumerable", "IReadOnlyCollection",
})  # fmt: skip
_CONDITIONAL_CLASSES = ("Debug", "Trace", "Contract")
_DELEGATES = ("Func", "Action", "Predicate", "Comparison", "EventHandler", "Delegate")
_WHOLE_CALLS = ("expression_statement", "arrow_expression_clause", "lambda_expression")
_MAX_CHAIN = 64


class ClosureFacts:
    """Looks only at the files that declare one type, so its answers do not change when others do."""

    def __init__(self, parts: Sequence[TypeDeclaration], usings: GlobalUsings) -> None:
        known = [each for outline in dict.fromkeys(part.outline for part in parts) for each in outline.types]
        self._aliases = usings.aliases
        self._inference = Inference(
            lambda name, _: [each for each in known if each.name.nesting[-1][0] == name], lambda _: usings
        )
        self._emitted: dict[Declaration, Emitted] = {}
        self._captures: dict[Declaration, bool] = {}

    def emitted(self, closure: Declaration) -> Emitted:
        if closure not in self._emitted:
            states = [self._emitted_itself(closure)]
            if closure.parent and closure.parent.parent:
                states.append(self.emitted(closure.parent))
            self._emitted[closure] = max(states, key=lambda state: state.value)
        return self._emitted[closure]

    def can_be(self, function: Sampled, closure: Declaration) -> bool:
        """Whether the function's name, signature and holder allow it to come from this closure."""
        origin, signature = function.origin, function.signature
        if origin.local_name != closure.name or not can_have_machine(function, closure):
            return False
        if closure.kind is Kind.QUERY_CLAUSE:
            return signature is None or len(signature.parameters) in (1, 2)
        if not with_signature(function, [closure], self._aliases):
            return False
        if closure.kind is Kind.LOCAL_FUNCTION:
            return True
        if self.emitted(closure) is Emitted.NO or (signature and not self._fits_target(closure, signature)):
            return False
        if origin.closure_ordinal is None:  # an old compiler, which places lambdas differently
            return True
        if "static" in closure.modifiers:
            return origin.holder.startswith("<>c") and "DisplayClass" not in origin.holder
        return "DisplayClass" in origin.holder or not self._captures_variable(closure)

    def _emitted_itself(self, closure: Declaration) -> Emitted:
        if closure.kind is Kind.QUERY_CLAUSE:
            return Emitted.MAYBE
        state = self._as_delegate(closure)
        branches = closure.owner.outline.parsed.conditional
        member = closure.member.extent
        in_branch = any(covers(each, closure.extent) and not covers(each, member) for each in branches)
        if state is Emitted.YES and (in_branch or self._is_in_conditional_call(closure)):
            return Emitted.MAYBE
        return state

    def _as_delegate(self, closure: Declaration) -> Emitted:
        if closure.node.type != "lambda_expression" or "async" in closure.modifiers or not closure.bodies:
            return Emitted.YES
        body = closure.bodies[0]
        if body.type == "assignment_expression" or any(
            each.type in _NEVER_IN_TREES for each in descendants(body)
        ):
            return Emitted.YES
        holder = closure.node.parent
        if holder and holder.type == "argument":
            return self._as_argument(holder, closure)
        if holder and holder.type == "lambda_expression" and closure.parent:
            outer = self._target(closure.parent)
            return _state_of(outer.arguments[-1]) if outer and outer.arguments else Emitted.MAYBE
        if holder and holder.type == "assignment_expression" and holder.children[1].type in ("+=", "-="):
            return Emitted.YES
        target = self._target(closure)
        return _state_of(target) if target else Emitted.MAYBE

    def _as_argument(self, argument: Node, closure: Declaration) -> Emitted:
        call = argument.parent.parent if argument.parent else None
        where = closure.parent or closure
        if call and call.type == "object_creation_expression":
            created = where.scope.read(call.child_by_field_name("type"))
            return Emitted.YES if simple_name(created) in _TAKE_DELEGATES else Emitted.MAYBE
        receiver, name = called_name(call) if call else (None, None)
        if name is None:
            return Emitted.MAYBE
        if callees := self._callees(receiver, name, where):
            written = [each.scope.read(one.type) for each in callees for one in each.parameters or ()]
            states = {_state_of(each) for each in written if each.name not in KEYWORD_OF_TYPE}
            return states.pop() if len(states) == 1 else Emitted.MAYBE
        is_linq = name_of(name) in _LINQ and self._is_in_memory(receiver, where)
        return Emitted.YES if is_linq or name_of(name) in _TAKE_DELEGATES else Emitted.MAYBE

    def _callees(self, receiver: Node | None, name: Node, where: Declaration) -> list[Declaration]:
        inference = self._inference
        local = [] if receiver else inference.local_functions(name, where)
        return local or [
            method
            for typed in inference.receivers(receiver, where)
            for part in inference.resolve(typed)
            for method in part.named(name_of(name))
        ]

    def _is_in_memory(self, sequence: Node | None, where: Declaration) -> bool:
        """Whether LINQ on this expression is LINQ to objects, as opposed to IQueryable."""
        for _ in range(_MAX_CHAIN):
            if sequence is None:
                return False
            if typed := self._inference.type_of(sequence, where):
                written = without_nullable(typed.type)
                return written.form is Form.ARRAY or simple_name(written) in _IN_MEMORY
            if sequence.type == "identifier":
                variable = variable_at(sequence, where.member)
                sequence = variable.value if variable else None
            elif sequence.type == "invocation_expression":
                sequence, name = called_name(sequence)
                if name_of(name) not in _LINQ_SEQUENCES:
                    return name_of(name) in _INTO_MEMORY or text_of(sequence) == "Enumerable"
            else:
                return sequence.type == "implicit_array_creation_expression"
        return False

    def _is_in_conditional_call(self, closure: Declaration) -> bool:
        where = closure.parent or closure
        for call in ancestors(closure.node):
            if not covers(where.extent, extent_of(call)):
                break
            receiver, name = called_name(call) if call.type == "invocation_expression" else (None, None)
            if name is None or call.parent is None or call.parent.type not in _WHOLE_CALLS:
                continue
            if text_of(receiver).rpartition(".")[2] in _CONDITIONAL_CLASSES:
                return True
            for callee in self._callees(receiver, name, where):
                attributes = [text_of(each) for each in callee.node.children if each.type == "attribute_list"]
                if "partial" in callee.modifiers or any("Conditional" in each for each in attributes):
                    return True
        return False

    def _target(self, closure: Declaration) -> TypeRef | None:
        """The type that the lambda is converted to, where the source writes it next to the lambda."""
        holder, where = closure.node.parent, closure.parent or closure
        written = None
        if holder and holder.type == "variable_declarator" and holder.parent:
            written = holder.parent.child_by_field_name("type")
        elif holder and holder.type == "property_declaration":
            written = holder.child_by_field_name("type")
        elif holder and holder.type in ("return_statement", "arrow_expression_clause"):
            written = None if where.is_state_machine else where.returns
        elif holder and holder.type == "assignment_expression":
            assigned = self._inference.type_of(holder.child_by_field_name("left"), where)
            return without_nullable(assigned.type) if assigned and not assigned.is_type_name else None
        return without_nullable(with_aliases(where.scope.read(written), self._aliases)) if written else None

    def _fits_target(self, closure: Declaration, signature: Signature) -> bool:
        target = self._target(closure)
        if target is None or simple_name(target) not in ("Func", "Action"):
            return True
        returns = [signature.returns] if simple_name(target) == "Func" else []
        if bool(returns) == (signature.returns.name == "System.Void"):
            return False
        reported = [*signature.parameters, *returns]
        return len(reported) == len(target.arguments) and all(
            can_be(ours, theirs, any_generic=True)
            for ours, theirs in zip(target.arguments, reported, strict=True)
        )

    def _captures_variable(self, closure: Declaration) -> bool:
        """Whether it surely uses a variable of an enclosing function."""
        if closure not in self._captures:
            uses = (
                node for body in closure.bodies for node in descendants(body) if node.type == "identifier"
            )
            self._captures[closure] = any(self._is_capture(use, closure) for use in uses)
        return self._captures[closure]

    def _is_capture(self, use: Node, closure: Declaration) -> bool:
        variable = variable_at(use, closure.member)
        if variable is None or variable.is_constant or covers(closure.extent, variable.scope):
            return False
        parent = use.parent
        if parent is None or parent.child_by_field_name("name") == use:
            return False
        if parent.type in ("subpattern", "anonymous_object_creation_expression", "with_initializer"):
            return False
        if parent.parent and parent.parent.type == "initializer_expression":
            return False
        if any(covers(each, extent_of(use)) for each in closure.owner.outline.parsed.conditional):
            return False
        calls = (called_name(each) for each in ancestors(use) if each.type == "invocation_expression")
        return not any(
            name_of(name) == "nameof" or text_of(receiver) in _CONDITIONAL_CLASSES for receiver, name in calls
        )


def _state_of(target: TypeRef) -> Emitted:
    name = simple_name(without_nullable(target))
    if name in ("Expression", "LambdaExpression"):
        return Emitted.NO
    return Emitted.YES if name in _DELEGATES else Emitted.MAYBE
