"""Rules out the overloads that a call's arguments cannot fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from tree_sitter import Node

from hotlens.runtimes.clr.signatures import KEYWORD_OF_TYPE, Form
from hotlens.source.languages.csharp.declarations import Declaration, Parameter
from hotlens.source.languages.csharp.inference import Inference, Typed
from hotlens.source.languages.csharp.syntax import LAMBDAS, name_of, parts
from hotlens.source.languages.csharp.type_syntax import NULLABLE, simple_name, without_nullable
from hotlens.source.trees import child

_TO_REAL = "float double decimal"
_WIDENS_TO = {
    "sbyte": f"short int long nint {_TO_REAL}",
    "byte": f"short ushort int uint long ulong nint nuint {_TO_REAL}",
    "short": f"int long nint {_TO_REAL}",
    "ushort": f"int uint long ulong nint nuint {_TO_REAL}",
    "char": f"ushort int uint long ulong nint nuint {_TO_REAL}",
    # A constant also narrows, and syntax does not tell which names are constants.
    "int": f"sbyte byte short ushort uint long ulong nint nuint {_TO_REAL}",
    "uint": f"long ulong nuint {_TO_REAL}",
    "long": f"ulong {_TO_REAL}",
    "ulong": _TO_REAL,
    "nint": f"long {_TO_REAL}",
    "nuint": f"ulong {_TO_REAL}",
    "float": "double",
}


class Fit(IntEnum):
    NO = 0
    MAYBE = 1
    EXACT = 2


@dataclass(frozen=True)
class Argument:
    type: Typed | None
    syntax: str = ""  # the kind of its expression
    label: str = ""
    by_reference: bool = False


class Overloads:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    def arguments(self, argument_list: Node | None, where: Declaration) -> list[Argument]:
        found = []
        for argument in parts(argument_list):
            value = parts(argument)[-1] if parts(argument) else argument
            typed = self._inference.type_of(value, where)
            typed = None if typed is None or typed.is_type_name else typed
            label = name_of(argument.child_by_field_name("name"))
            found.append(Argument(typed, value.type, label, child(argument, "ref", "out", "in") is not None))
        return found

    def choose(
        self, methods: Sequence[Declaration], arguments: Sequence[Argument], type_arguments: int = 0
    ) -> tuple[list[Declaration], Fit]:
        """The methods that the call may mean, and how well the best of them fits."""
        fits = {method: self._fit_of(method, arguments, type_arguments) for method in methods}
        best = max(fits.values(), default=Fit.NO)
        return [method for method, fit in fits.items() if fit == best != Fit.NO], best

    def fit(self, argument: Argument, parameter: Typed) -> Fit:
        wanted = KEYWORD_OF_TYPE.get(without_nullable(parameter.type).name, "")
        if argument.type is None:
            if argument.syntax == "null_literal":
                accepts_null = wanted in ("", "string", "object") or parameter.type.name == NULLABLE
                return Fit.MAYBE if accepts_null else Fit.NO
            return Fit.NO if argument.syntax in LAMBDAS and wanted not in ("", "object") else Fit.MAYBE
        if self._is_same(argument.type, parameter):
            return Fit.EXACT
        given = KEYWORD_OF_TYPE.get(without_nullable(argument.type.type).name, "")
        if "object" in (given, wanted):  # `dynamic` reads as object
            return Fit.MAYBE
        if given and wanted:
            return Fit.MAYBE if wanted in (given, *_WIDENS_TO.get(given, "").split()) else Fit.NO
        if given or wanted:
            other = parameter if given else argument.type
            declared = self._inference.resolve(other)
            converts = any(part.named("op_Implicit") or child(part.node, "base_list") for part in declared)
            if without_nullable(other.type).form is Form.ARRAY or (declared and not converts):
                return Fit.NO
        return Fit.MAYBE

    def _is_same(self, ours: Typed, theirs: Typed) -> bool:
        left, right = ours.type, theirs.type
        is_same_form = (left.form, left.number) == (right.form, right.number)
        if not is_same_form or left.form not in (Form.NAMED, Form.ARRAY):
            return False
        if simple_name(left) != simple_name(right) or len(left.arguments) != len(right.arguments):
            return False
        names = [[part.name for part in self._inference.resolve(each)[:1]] for each in (ours, theirs)]
        shorter, longer = sorted((f".{left.name}", f".{right.name}"), key=len)
        return (
            names[0] == names[1]
            and (bool(names[0]) or longer.endswith(shorter))
            and all(
                self._is_same(Typed(one, ours.written_in), Typed(other, theirs.written_in))
                for one, other in zip(left.arguments, right.arguments, strict=True)
            )
        )

    def _fit_of(self, method: Declaration, arguments: Sequence[Argument], type_arguments: int) -> Fit:
        parameters = method.parameters or []
        if type_arguments and type_arguments != len(method.generics):
            return Fit.NO
        pairs = _pair(arguments, parameters)
        if pairs is None:
            return Fit.NO
        is_plain = len(arguments) == len(parameters) and len(method.generics) == type_arguments
        fits = [Fit.EXACT if is_plain else Fit.MAYBE]
        for argument, parameter in pairs:
            declared = self._inference.written(parameter.type, method.scope, method.owner)
            fit = self.fit(argument, declared)
            if argument.by_reference != parameter.by_reference:  # only `in` may be left out
                fit = Fit.NO if argument.by_reference else min(fit, Fit.MAYBE)
            elif parameter.is_params and fit is not Fit.EXACT and declared.type.arguments:
                element = self.fit(argument, Typed(declared.type.arguments[0], method.owner))
                fit = min(max(fit, element), Fit.MAYBE)
            fits.append(fit)
        return min(fits)


def _pair(
    arguments: Sequence[Argument], parameters: Sequence[Parameter]
) -> list[tuple[Argument, Parameter]] | None:
    pairs = []
    for place, argument in enumerate(arguments):
        if argument.label:
            takers = [each for each in parameters if each.name == argument.label]
        else:
            takers = [*parameters[place : place + 1], *(each for each in parameters if each.is_params)]
        if not takers:
            return None
        pairs.append((argument, takers[0]))
    given = {parameter.name for _, parameter in pairs}
    is_complete = all(each.name in given or each.is_optional or each.is_params for each in parameters)
    return pairs if is_complete else None
