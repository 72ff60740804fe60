"""The settings that an editor sends."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from hotlens.session.native_symbols import checked_servers
from hotlens.session.requests import camel_case, checked


@dataclass(frozen=True)
class Settings:
    symbol_paths: tuple[str, ...] = ()
    path_map: dict[str, str] = field(default_factory=dict)
    symbol_servers: tuple[str, ...] = ()
    show_addresses: bool = False
    line_heat: bool = True
    diagnostics: bool = True

    def updated(self, raw: object) -> "Settings":
        """Takes the settings bare or under a `hotlens` key. Raises UsageError for a wrong type."""
        given, changes = checked("The hotlens settings", _unwrapped(raw) or {}, dict[str, Any]), {}
        for each in fields(self):
            if (name := camel_case(each.name)) in given:
                is_reset = given[name] in (None, [])  # Lua writes an empty table as an array
                changes[each.name] = (
                    getattr(Settings(), each.name) if is_reset else checked(name, given[name], each.type)
                )
        result = replace(self, **changes)
        return replace(result, symbol_servers=checked_servers(result.symbol_servers))


def named_trace(raw: object) -> str | None:
    """The trace that the initialization options name, beside the settings."""
    given = _unwrapped(raw)
    path: str | None = checked("trace", given.get("trace"), str | None) if isinstance(given, dict) else None
    return path


def _unwrapped(raw: object) -> object:
    return raw["hotlens"] if isinstance(raw, dict) and "hotlens" in raw else raw
