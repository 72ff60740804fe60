"""Rust, in the legacy and v0 manglings and as its PDBs spell it."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from tree_sitter import Node

from hotlens.source.languages.named.description import Declaration, Fits, Head, Language, Unit, plain_head
from hotlens.source.languages.named.names import LAMBDA, Name, outside_brackets, without_brackets
from hotlens.source.trees import ancestors, child, text_of

_MANIFEST = "Cargo.toml"
_HASH = re.compile(r"::h[0-9a-f]{16}$|\[[0-9a-f]{4,16}\]")
_CLOSURE = re.compile(
    r"\{\{closure\}\}|\{(closure|async_fn|async_block)#\d+\}|(closure|async_fn|async_block)\$\d+"
)
_UNNAMED_IMPL = re.compile(r"impl\$\d+|\{impl#\d+\}")
_OWN_CRATES = ("bin", "examples", "tests", "benches")
_ANY = "?"


def _type_path(spelled: str) -> list[str]:
    """A reference is another type: the standard library implements many traits for all of them."""
    bare = without_brackets(re.sub(r"^(&('\w+ )?|mut |dyn )+", "", spelled.strip()))
    *outer, last = bare.strip().split("::")
    return [*outer, "&" * spelled.strip().startswith("&") + last]


def _read(recorded: str) -> Name | None:
    path: list[str] = []
    trait = ""
    for part in outside_brackets(_HASH.sub("", recorded), "::"):
        if part.startswith("<impl "):
            *traits, owner = outside_brackets(part[len("<impl ") : -1], " for ")
            path.append(_type_path(owner)[-1])
            trait = _type_path(traits[0])[-1] if traits else ""
        elif part.startswith("<") and not path:
            owner, *traits = outside_brackets(part[1:-1], " as ")
            path += _type_path(owner)
            trait = _type_path(traits[0])[-1] if traits else ""
        elif _UNNAMED_IMPL.fullmatch(part):
            path.append(_ANY)
        elif not part.startswith("<"):
            path.append(LAMBDA if _CLOSURE.fullmatch(part) else without_brackets(part))
    return Name(tuple(path), variant=trait) if len(path) > 1 and re.fullmatch(r"[\w$]+", path[-1]) else None


def _head(node: Node) -> Head | None:
    owner = node.child_by_field_name("type") if node.type == "impl_item" else None
    if owner is None:
        return plain_head(node)
    trait = _type_path(text_of(node.child_by_field_name("trait")))[-1]
    return Head(owner, Name((_type_path(text_of(owner))[-1],), variant=trait))


def _module_paths(path: Path) -> list[tuple[str, ...]]:
    """By Cargo's conventions. A file outside any package is taken for a crate of its own."""
    for folder in path.parents:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            manifest = tomllib.loads((folder / _MANIFEST).read_text("utf-8-sig"))
            targets = manifest["package"], manifest.get("lib", {}), *manifest.get("bin", ())
            crates = [each["name"] for each in targets if "name" in each]
            parts = list(path.relative_to(folder).with_suffix("").parts)
            parts = parts[parts[0] == "src" :]
            if parts[0] in _OWN_CRATES and len(parts) > 1:
                crates, parts = [parts[1]], parts[2:]
            if parts[-1:] == ["mod"] or parts in (["lib"], ["main"]):
                parts.pop()
            return [(crate.replace("-", "_"), *parts) for crate in crates]
    return [(path.stem.replace("-", "_"),)]


def _fitting(unit: Unit) -> Fits:
    modules = _module_paths(unit.path)
    types = {
        name.decode() for name in re.findall(rb"\b(?:struct|enum|union|trait|mod|fn)\s+(\w+)", unit.data)
    }

    def fits(recorded: Name, declaration: Declaration, in_file: bool) -> bool:
        # A trait's default method is named after each type that inherits it.
        is_default = in_file and declaration.name.path[-2:] == (recorded.variant, recorded.path[-1])
        if is_default and any(each.type == "trait_item" for each in ancestors(declaration.node)):
            return True
        for own in (declaration.name.path, declaration.inner_path):
            outer, inner = recorded.path[: -len(own)], recorded.path[-len(own) :]
            if len(inner) != len(own) or any(
                part not in (ours, _ANY) for part, ours in zip(inner, own, strict=True)
            ):
                continue
            if _ANY not in inner and recorded.variant != declaration.name.variant:
                continue
            # A method is named after its type's module, which need not be that of its impl.
            is_imported = own[0] not in types and outer[:1] in [module[:1] for module in modules]
            if outer in modules or is_imported or (in_file and outer):
                return True
        return False

    return fits


RUST = Language(
    "Rust",
    {".rs": "tree_sitter_rust"},
    scopes=("mod_item", "impl_item", "trait_item"),
    functions=("function_item",),
    lambdas=("closure_expression", "async_block"),
    calls=("call_expression",),
    read=_read,
    fitting=_fitting,
    manifest=_MANIFEST,
    head=_head,
    lambda_makers=("macro_invocation",),
    runs_as_lambda=lambda node: "async" in text_of(child(node, "function_modifiers")),
    for_lines="Build with debug information, and print `perf script -F +srcline --full-source-path`.",
)
