"""The tables of the protocol page, the command-line page and the Python API's page."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import get_args

import click
import msgspec

from hotlens.cli.main import commands
from hotlens.cli.trace_command import SHARED_OPTIONS
from hotlens.reports.lenses.results import AnnotatedSource, LensData
from hotlens.session.editing.results import DidChangeParams
from hotlens.session.requests import REQUESTS, REQUIRED, Param, Request, camel_case
from hotlens_lsp.server import Served
from tools.contract.schema import Schema

_SHARED_PARAMS = ("trace_id", "filter")


def protocol_sections(served: dict[str, Served]) -> dict[str, str]:
    schema = Schema()

    def typed(spelled: str) -> str:
        return re.sub(
            r"\w+", lambda w: f"[{w[0]}](#{w[0].lower()})" if w[0] in schema.records else w[0], spelled
        )

    def section(name: str, entry: Served) -> str:
        shared = [f"`{camel_case(key)}`" for key in entry.params if key in _SHARED_PARAMS]
        command = next((each.command for each in REQUESTS if each.name == name), None)
        facts = [f"Result: {typed(schema.spell(entry.request.result))}."]
        facts += [f"Takes {' and '.join(shared)}."] * bool(shared) + [f"Command: `{command}`."] * bool(
            command
        )
        rows = [
            (
                f"`{camel_case(key)}`",
                typed(schema.spell(param.type).removesuffix(" | null")),
                _default(param),
                f"{param.help} {_bounds(param)}",
            )
            for key, param in entry.params.items()
            if key not in _SHARED_PARAMS
        ]
        table = _table(("Param", "Type", "Default", "Meaning"), rows)
        return f"### {name}\n\n{entry.request.description}\n\n{' '.join(facts)}\n\n{table}".strip()

    def command_row(name: str, entry: Served) -> tuple[str, ...]:
        params = (
            f"`{camel_case(key)}{'' if each.default is REQUIRED else '?'}`"
            for key, each in entry.params.items()
        )
        return (
            f"`{name}`",
            ", ".join(params),
            entry.request.description,
            typed(schema.spell(entry.request.result)),
        )

    public = {name: entry for name, entry in served.items() if not entry.request.is_internal}
    requests = [section(name, entry) for name, entry in public.items() if name.startswith("hotlens/")]
    rows = [command_row(name, entry) for name, entry in public.items() if not name.startswith("hotlens/")]
    for hint in (DidChangeParams, LensData, AnnotatedSource):
        schema.spell(hint)
    types = []
    for name, record in schema.records.items():
        bases = f"The fields of {', '.join(map(typed, record.bases))}, and:" if record.bases else ""
        fields = [
            (f"`{each.name}{'?' * each.is_optional}`", typed(each.type), each.text) for each in record.fields
        ]
        parts = (f"### {name}", record.text, bases, _table(("Field", "Type", "Meaning"), fields))
        types.append("\n\n".join(filter(None, parts)))
    return {
        "requests": "\n\n".join(requests),
        "commands": _table(("Command", "Params", "Does", "Result"), rows),
        "types": "\n\n".join(types),
    }


def command_sections() -> dict[str, str]:
    def usage(parameter: click.Parameter) -> str:
        is_flag = isinstance(parameter, click.Option) and parameter.is_flag
        value = "" if is_flag else parameter.make_metavar(click.Context(commands))
        return f"`{' '.join(filter(None, (', '.join(parameter.opts), value)))}`"

    def row(name: str, command: click.Command) -> tuple[str, ...]:
        arguments = [each.human_readable_name for each in command.params if isinstance(each, click.Argument)]
        options = [
            each for each in command.params if isinstance(each, click.Option) and each not in SHARED_OPTIONS
        ]
        described = next((each.description for each in REQUESTS if each.command == name), command.help or "")
        return (
            f"`{' '.join([name, *arguments])}`",
            described.partition("\n\n")[0],
            ", ".join(map(usage, options)),
        )

    return {
        "commands": _table(
            ("Command", "Shows or does", "Its own options"),
            (row(*each) for each in commands.commands.items()),
        ),
        "options": _table(("Option", "Meaning"), ((usage(each), each.help or "") for each in SHARED_OPTIONS)),
    }


def api_sections() -> dict[str, str]:
    def row(entry: Request) -> tuple[str, str]:
        params, result = entry.params.values(), entry.result.__name__
        required = [each.name for each in params if not each.is_option]
        options = [f"{each.name}={each.default!r}".replace("'", '"') for each in params if each.is_option]
        listed = ", ".join([*required, *["*"] * bool(options), *options])
        return f"`{entry.function.__name__}({listed})`", f"[`{result}`](protocol.md#{result.lower()})"

    return {
        "methods": _table(("Method", "Returns"), (row(each) for each in REQUESTS if not each.is_internal))
    }


def _default(param: Param) -> str:
    if param.default is REQUIRED:
        return "required"
    return "" if param.default in (None, msgspec.UNSET, (), "") else f"`{json.dumps(param.default)}`"


def _bounds(param: Param) -> str:
    limits = [each for each in get_args(param.type) if isinstance(each, msgspec.Meta) and each.le]
    return "".join(f"From {each.ge} to {each.le:,}." for each in limits)


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    table = [titles, ["---"] * len(titles), *lines] if lines else []
    return "\n".join(f"| {' | '.join(row)} |" for row in table)
