"""The client's types."""

from hotlens.session.editing.results import DidChangeParams
from hotlens.session.requests import REQUIRED, camel_case
from hotlens_lsp.server import Served
from tools.contract.schema import Schema


def client_types(served: dict[str, Served]) -> str:
    schema, lines = (
        Schema(),
        ["// Written by `python3 dev.py generate`. Do not edit.", "", "export interface Requests {"],
    )
    for name, (entry, params) in served.items():
        if name.startswith("hotlens/"):
            fields = "; ".join(
                f"{camel_case(key)}{'' if param.default is REQUIRED else '?'}: {schema.spell(param.type)}"
                for key, param in params.items()
            )
            shape = f"{{ {fields} }}" if fields else "object"
            lines.append(
                f"  {name.removeprefix('hotlens/')}: "
                f"{{ params: {shape}; result: {schema.spell(entry.result)} }};"
            )
    lines.append("}")
    schema.spell(DidChangeParams)
    for name, record in schema.records.items():
        extends = f" extends {', '.join(record.bases)}" if record.bases else ""
        fields = "".join(f"  {each.name}{'?' * each.is_optional}: {each.type};\n" for each in record.fields)
        lines += ["", f"export interface {name}{extends} {{\n{fields}}}"]
    return "\n".join(lines) + "\n"
