"""The server's settings, from initializationOptions or workspace/didChangeConfiguration."""

from dataclasses import dataclass, field, replace

from hotlens.session.native_symbols import checked_servers
from hotlens_lsp.params import Params


@dataclass(frozen=True)
class Settings:
    symbol_paths: list[str] = field(default_factory=list)
    path_map: dict[str, str] = field(default_factory=dict)
    symbol_servers: tuple[str, ...] = ()
    show_addresses: bool = False
    line_heat: bool = True

    def updated(self, raw: object) -> "Settings":
        """Takes the settings bare or under a `hotlens` key. Raises UsageError for a wrong type."""
        if isinstance(raw, dict) and "hotlens" in raw:
            raw = raw["hotlens"]
        # Lua writes an empty table as an array.
        given = (
            {name: value for name, value in raw.items() if value != []}
            if isinstance(raw, dict)
            else raw or None
        )
        params = Params(given, "The hotlens settings")
        result = self
        if isinstance(raw, dict) and "symbolPaths" in raw:
            result = replace(result, symbol_paths=params.items("symbolPaths", str))
        if isinstance(raw, dict) and "symbolServers" in raw:
            result = replace(result, symbol_servers=checked_servers(params.items("symbolServers", str)))
        if isinstance(raw, dict) and "pathMap" in raw:
            pairs = params.optional("pathMap", dict) or {}
            result = replace(
                result, path_map={prefix: Params(pairs).required(prefix, str) for prefix in pairs}
            )
        if isinstance(raw, dict) and "showAddresses" in raw:
            result = replace(result, show_addresses=bool(params.optional("showAddresses", bool)))
        if isinstance(raw, dict) and "lineHeat" in raw:
            result = replace(result, line_heat=params.optional("lineHeat", bool) is not False)
        return result
