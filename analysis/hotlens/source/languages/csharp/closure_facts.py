"""What the source shows about how the compiler treats a lambda."""

from collections.abc import Sequence
from functools import cache

from tree_sitter import Node

from hotlens.runtimes.clr.signatures import Form, Signature, TypeRef
from hotlens.source.grouping import grouped_by
from hotlens.source.languages.csharp.catalog import GlobalUsings
from hotlens.source.languages.csharp.declarations import Declaration, Kind, TypeDeclaration
from hotlens.source.languages.csharp.inference import Inference, target_type
from hotlens.source.languages.csharp.matching import can_have_machine, with_signature
from hotlens.source.languages.csharp.sampled import Sampled
from hotlens.source.languages.csharp.syntax import attributes_of, called_name, name_of
from hotlens.source.languages.csharp.type_syntax import can_be, simple_name, with_aliases, without_nullable
from hotlens.source.languages.csharp.variables import variable_at
from hotlens.source.trees import ancestors, covers, descendants, extent_of, text_of

_CONDITIONAL_CLASSES = ("Debug", "Trace", "Contract")
_WHOLE_CALLS = ("expression_statement", "arrow_expression_clause", "lambda_expression")


class ClosureFacts:
    """Looks only at the files that declare one type, so its answers do not change when others do."""

    def __init__(self, parts: Sequence[TypeDeclaration], usings: GlobalUsings) -> None:
        types = (each for outline in dict.fromkeys(part.outline for part in parts) for each in outline.types)
        known = grouped_by(types, lambda each: each.name.nesting[-1][0])
        self._aliases = usings.aliases
        self._inference = Inference(lambda name, _: known.get(name, ()), lambda _: usings)
        self.may_be_left_out, self._captures = cache(self._is_optional), cache(self._captures_variable)

    def _is_optional(self, closure: Declaration) -> bool:
        """Whether `#if` or a conditional method may have kept it from the build."""
        branches, member = closure.owner.outline.parsed.conditional, closure.member.extent
        in_branch = any(covers(each, closure.extent) and not covers(each, member) for each in branches)
        return in_branch or self._is_in_conditional_call(closure)

    def is_expression_tree(self, closure: Declaration) -> bool:
        """Known only where its type is written. A tree takes a number like any lambda, but is no method."""
        target = self._target(closure) if closure.kind is Kind.LAMBDA else None
        if target and simple_name(target) in ("Expression", "LambdaExpression"):
            return True
        return closure.parent is not None and self.is_expression_tree(closure.parent)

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
        if self.is_expression_tree(closure) or (signature and not self._fits_target(closure, signature)):
            return False
        if origin.closure_ordinal is None:  # an old compiler, which places lambdas differently
            return True
        if "static" in closure.modifiers:
            return origin.holder.startswith("<>c") and "DisplayClass" not in origin.holder
        return "DisplayClass" in origin.holder or not self._captures(closure)

    def _callees(self, receiver: Node | None, name: Node, where: Declaration) -> list[Declaration]:
        inference = self._inference
        local = [] if receiver else inference.local_functions(name, where)
        return local or [
            method
            for typed in inference.receivers(receiver, where)
            for part in inference.resolve(typed)
            for method in part.named(name_of(name))
        ]

    def _is_in_conditional_call(self, closure: Declaration) -> bool:
        where = closure.parent or closure
        for call in ancestors(closure.node):
            if not covers(closure.member.extent, extent_of(call)):
                break
            receiver, name = called_name(call) if call.type == "invocation_expression" else (None, None)
            if name is None or call.parent is None or call.parent.type not in _WHOLE_CALLS:
                continue
            if text_of(receiver).rpartition(".")[2] in _CONDITIONAL_CLASSES:
                return True
            for callee in self._callees(receiver, name, where):
                if "partial" in callee.modifiers or "Conditional" in attributes_of(callee.node):
                    return True
        return False

    def _target(self, closure: Declaration) -> TypeRef | None:
        """The type that the lambda is converted to, where the source writes it next to the lambda."""
        holder, where = closure.node.parent, closure.parent or closure
        if holder and holder.type == "assignment_expression":
            assigned = self._inference.type_of(holder.child_by_field_name("left"), where)
            return without_nullable(assigned.type) if assigned and not assigned.is_type_name else None
        written = target_type(closure.node, where)
        return without_nullable(with_aliases(where.scope.read(written), self._aliases)) if written else None

    def _fits_target(self, closure: Declaration, signature: Signature) -> bool:
        target = self._target(closure)
        if target is None or simple_name(target) not in ("Func", "Action"):
            return True
        returns = [signature.returns] if simple_name(target) == "Func" else []
        is_void = signature.returns.name == "System.Void"
        if signature.returns.form is not Form.UNKNOWN and bool(returns) == is_void:
            return False
        reported = [*signature.parameters, *returns]
        return len(reported) == len(target.arguments) and all(
            can_be(ours, theirs, any_generic=True)
            for ours, theirs in zip(target.arguments, reported, strict=True)
        )

    def _captures_variable(self, closure: Declaration) -> bool:
        """Whether it surely uses a variable of an enclosing function."""
        names = (node for body in closure.bodies for node in descendants(body) if node.type == "identifier")
        return any(self._is_capture(name, closure) for name in names)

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
