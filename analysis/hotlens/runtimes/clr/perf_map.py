"""Reads the names that the runtime and crossgen give managed code in perf maps, into the spelling of the
runtime's events, so that the same grouping and the same lenses apply.

    instance int32 [Shop] Shop.Cart::Add(class [Lib]Lib.Item)[OptimizedTier1]      compiled by the JIT
    System.Int32 Shop.Cart::Add(Lib.Item)                                          precompiled
    Shop!Shop.Cart.Add(class Lib.Item)                                             exported by TraceEvent

None has a token. None says that a method is generic, and only the first whether it is static.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from hotlens.model.code import ClrMethod, Module
from hotlens.runtimes.clr.methods import ManagedCode
from hotlens.runtimes.clr.signatures import UNTOLD_GENERIC, UNTOLD_INSTANCE, TypeRef, parse_signature

_LONGEST_NAME = 8192
_JITTED = re.compile(
    r"(?P<returns>.+?) \[(?P<assembly>[^\[\]]+)\] (?P<type>.+?)::(?P<name>[^(]+)(?P<rest>\(.*)"
)
_PRECOMPILED = re.compile(r"(?P<head>.+?)::(?P<name>[^(]+)\((?P<parameters>.*)\)")
# .NET 10 cuts the end off a line that is not ASCII, so the next line may follow its tier.
_TIER = re.compile(r"(?<=\))\[[A-Z].*")
_MODIFIER = re.compile(r" mod(?:req|opt)\([^()]*\)")
_SCOPE = re.compile(r"\b(class|valuetype) (?:\[[^\[\]]+\])?(?:[^ ,()/]+/)*")
_PRIMITIVE = re.compile(r"(?<![\w.])(?<!class )(?<!valuetype )(?:uint(?=8|16|32|64|\b)|char\b|typedref\b)")
_EVENT_WORDS = {"uint": "unsigned int", "char": "wchar", "typedref": "refany"}
_TYPE_NAME = re.compile(r"(?:[\w.`]+[+/])*([\w.`]+)")
_EXPORTED = re.compile(r"([^!]+)!([^()]+)(\(.*\))")
_MARKS = re.compile(r"[<>\[\].+`]")
_ASSEMBLY_FILE = re.compile(r"([^/]+?)(?:\.ni)?\.dll$")
_INSTANCE_ARGUMENTS = re.compile(r"(?<=\w)<(.*)>$")


def jitted_method(symbol: str) -> ManagedCode | None:
    found = " [" in symbol and len(symbol) < _LONGEST_NAME and _JITTED.fullmatch(_TIER.sub("", symbol))
    if not found:
        return None
    types = _SCOPE.sub(r"\1 ", _MODIFIER.sub("", f"{found['returns']}  {found['rest']}"))
    types = _PRIMITIVE.sub(lambda word: _EVENT_WORDS[word[0]], types)
    signature = f"{'generic' if '!!' in types else UNTOLD_GENERIC} {types}"
    return ManagedCode(Module(found["assembly"]), ClrMethod(found["type"], found["name"], signature, 0))


def is_replacement(symbol: str) -> bool:
    """Whether the code takes over a running call, whose first frame then stays on the stack below it."""
    return symbol.endswith("OSR]")


def tidied_method(symbol: str) -> ManagedCode | None:
    """stackcollapse-perf cuts a name at its parameters, so overloads are not told apart."""
    found = None if "(" in symbol else jitted_method(f"{symbol}()")
    return found and found._replace(method=replace(found.method, signature=""))


def precompiled_in(symbol: str, path: str) -> ManagedCode | None:
    """None unless the file is an assembly and the name has a return type, which one of C++ lacks."""
    assembly = _ASSEMBLY_FILE.search(path) if ".dll" in path else None
    is_managed = assembly and re.match(r"[\w`]+\.\S+(?:, \S+)* [\w.<]", symbol)
    return precompiled_method(symbol, assembly[1]) if assembly and is_managed else None


def exported_method(label: str) -> ManagedCode | None:
    found = _EXPORTED.fullmatch(label) if "!" in label else None
    if (
        found is None
        or "::" in found[2].replace("global::", "")
        or (dot := _dot_before_method(found[2])) <= 0
    ):
        return None
    module, name, parameters = found.groups()
    # The return type is left out, and with it whether the method is static or generic.
    signature = f"{UNTOLD_INSTANCE} {'generic' if '!!' in parameters else UNTOLD_GENERIC} ? {parameters}"
    method = ClrMethod(name[:dot], name[dot + 1 :], signature, 0)
    return ManagedCode(Module(re.sub(r"\.(il|ni)$", "", module)), method)


def precompiled_method(symbol: str, assembly: str) -> ManagedCode | None:
    found = len(symbol) < _LONGEST_NAME and _PRECOMPILED.fullmatch(symbol)
    if not found:
        return None
    returns, _, type_name = found["head"].replace(", ", ",").rpartition(" ")
    type_name = re.sub(r"(?<=[0-9])<(.*)>$", r"[\1]", type_name).replace("/", "+")
    name = _INSTANCE_ARGUMENTS.sub("", found["name"])
    types = _TYPE_NAME.sub(r"class \1", f"{returns or 'System.Void'}  ({found['parameters']})")
    signature = f"{UNTOLD_INSTANCE} {'generic ' * (name != found['name'])}{types}"
    return ManagedCode(Module(assembly), ClrMethod(type_name, name, signature, 0))


def as_jitted(
    precompiled: Iterable[ManagedCode], jitted: Iterable[ManagedCode]
) -> dict[ManagedCode, ManagedCode]:
    """Gives a precompiled method the signature of its later tiers, which makes them one function."""
    signatures: dict[object, set[str]] = defaultdict(set)
    for code in jitted:
        signatures[_key(code)].add(code.method.signature)
    return {
        code: code._replace(method=replace(code.method, signature=min(found)))
        for code in precompiled
        if len(found := signatures[_key(code)]) == 1
    }


def _key(code: ManagedCode) -> object:
    method, signature = code.method, parse_signature(code.method.signature)
    types = signature and (signature.generic, *map(_shape, (signature.returns, *signature.parameters)))
    return code.module, method.type_name, method.name, types


def _shape(used: TypeRef) -> object:
    return used.form, used.name, used.number, *map(_shape, used.arguments)


def _dot_before_method(name: str) -> int:
    """A method's name can hold dots, as `.ctor` and an explicit implementation's do."""
    depth, last, is_past_namespace = 0, -1, False
    for mark in _MARKS.finditer(name):
        if mark[0] in "<[>]":
            depth += 1 if mark[0] in "<[" else -1
        elif depth == 0 and mark[0] != ".":
            is_past_namespace = True
        elif depth == 0:
            if is_past_namespace or name[mark.end() :] in (".ctor", ".cctor"):
                return mark.start()
            last = mark.start()
    return last
