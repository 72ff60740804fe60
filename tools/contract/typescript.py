"""The client's types."""

import re

from hotlens.reports.sharing.results import PageContents
from hotlens.session.editing.results import DidChangeParams
from hotlens.session.requests import REQUIRED, camel_case
from hotlens_lsp.server import Served
from tools.contract.schema import Record, Schema

_HEADING = "// Written by `python3 dev.py generate`. Do not edit."


def client_types(served: dict[str, Served]) -> str:
    schema, lines = (
        Schema(),
        [_HEADING, "", "export interface Requests {"],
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
    return "\n".join([*lines, *_interfaces(schema.records)]) + "\n"


def report_types(client: str) -> str:
    """Of the HTML report. `client` is the text of the client's types, which these build on."""
    schema = Schema()
    schema.spell(PageContents)
    own = {name: record for name, record in schema.records.items() if f"interface {name} " not in client}
    declared = "\n".join(_interfaces(own))
    used = sorted(name for name in schema.records.keys() - own.keys() if re.search(rf"\b{name}\b", declared))
    return f'{_HEADING}\nimport type {{ {", ".join(used)} }} from "../../src/server/protocol";\n{declared}\n'


def _interfaces(records: dict[str, Record]) -> list[str]:
    lines = []
    for name, record in records.items():
        extends = f" extends {', '.join(record.bases)}" if record.bases else ""
        fields = "".join(f"  {each.name}{'?' * each.is_optional}: {each.type};\n" for each in record.fields)
        lines += ["", f"export interface {name}{extends} {{\n{fields}}}"]
    return lines
