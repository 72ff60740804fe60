"""Spells linker names of C++ (MSVC and Itanium) and Rust as their authors would. Loads no numba."""

import re

try:
    import pycxxfilt
except ModuleNotFoundError:  # on Windows on Arm, for which it has no wheels
    pycxxfilt = None  # type: ignore[assignment]

# LLVM's demanglers recurse, and MSVC itself hashes any longer name.
_LONGEST_MANGLED = 4096
_LEGACY_RUST = re.compile(r"_ZN(.+)17h[0-9a-f]{16}E(?:\.[\w.]+)?")
_HALF_DEMANGLED_RUST = re.compile(r"::h[0-9a-f]{16}$|\$(?:LT|RF|u7b|u20)\$")
_RUST_ESCAPES = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}
_CLONE = re.compile(r"(?:\.(?:cold|part|isra|constprop|llvm|lto_priv|localalias)(?:\.\d+)*)+$")
_CONVENTION = re.compile(r"__(?:cdecl|stdcall|thiscall|fastcall|vectorcall|clrcall|regcall) ")
_MSVC_NOISE = re.compile(rf"\b(?:class|struct|union|enum) | __ptr64|{_CONVENTION.pattern}| (?=[*&])")
_OPERATOR = re.compile(r"operator\s*(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?)")
_BRACKET = re.compile(r"([<(\[{`>)\]}'])")


def demangle(name: str) -> str:
    """`geo::Route::scaled(int) const`. Any other name is returned as it is.

    The parts that a compiler splits off a function, such as `.cold`, get that function's name.
    """
    may_change = name.startswith(("?", "_")) or "." in name or "$" in name or "::h" in name
    if len(name) > _LONGEST_MANGLED or not may_change:
        return name
    bare = _CLONE.sub("", name[1:] if name.startswith(("__Z", "__R")) else name)  # macOS adds an underscore
    if rust := _legacy_rust(bare):
        return rust
    if not bare.startswith(("?", "_Z", "_R")):
        # Many tools part a Rust name's path, but leave its escapes and its hash.
        if _HALF_DEMANGLED_RUST.search(bare):
            return _rust_path(re.sub(r"::h[0-9a-f]{16}$", "", bare).split("::")) or name
        return _CLONE.sub("", name) or name
    try:
        spelled = pycxxfilt.demangle(bare) if pycxxfilt else None
    except ValueError:
        return name
    return name if not spelled else _tidy_msvc(spelled) if bare.startswith("?") else spelled


def outline_of(name: str) -> str:
    """The name with whatever is inside brackets blanked, so that its own punctuation can be found."""
    plain = _OPERATOR.sub(lambda found: "o" * len(found[0]), name) if "operator" in name else name
    depth, parts = 0, _BRACKET.split(plain)
    for at in range(1, len(parts), 2):
        opens = parts[at] in "<([{`"
        depth -= not opens and depth > 0
        parts[at] = "_" if depth else parts[at]
        depth += opens
        parts[at + 1] = "_" * len(parts[at + 1]) if depth else parts[at + 1]
    return "".join(parts)


def short_name(name: str) -> str:
    """Its last two parts: `Route::scaled(int) const`."""
    parts = outline_of(name).split("::") if "::" in name else ()
    return name[-len("::".join(parts[-2:])) :] if len(parts) > 2 else name


def _tidy_msvc(spelled: str) -> str:
    """Drops the access, the return type and the calling convention, which precede the name."""
    if convention := _CONVENTION.search(outline_of(spelled)):
        spelled = spelled[convention.end() :]
    return _MSVC_NOISE.sub("", spelled).replace("(void)", "()")


def _legacy_rust(name: str) -> str | None:
    found = _LEGACY_RUST.fullmatch(name)
    rest, parts = found[1] if found else "", []
    while length := re.match(r"\d{1,4}", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return None if rest or not parts else _rust_path(parts)


def _rust_path(parts: list[str]) -> str:
    return re.sub(
        r"\$(?:u([0-7][0-9a-f])|([A-Z]{1,2}))\$",
        lambda escape: chr(int(escape[1], 16)) if escape[1] else _RUST_ESCAPES.get(escape[2], escape[0]),
        "::".join(re.sub(r"^_(?=\$)", "", part).replace("..", "::") for part in parts),
    )
