"""The cache command."""

import json
from typing import TypedDict

import click

from hotlens.store.cache import SECTIONS, cache_root, clear, own_files, spare_kernels
from hotlens.wording.units import format_bytes


class _Section(TypedDict):
    id: str
    files: int
    bytes: int
    maxBytes: int | None


@click.command()
@click.option("--clear", "clears", is_flag=True, help="Empty it first.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def cache(clears: bool, as_json: bool) -> None:
    """What the cache holds."""
    if clears:
        clear()
    root = cache_root()
    rows = {
        section.holds: _row(
            name, [each.st_size for each in own_files(name, root / name).values()], section.max_bytes
        )
        for name, section in SECTIONS.items()
    }
    if kernels := spare_kernels():
        rows["Compiled readers"] = _row("readers", [path.stat().st_size for path in kernels], None)
    total = sum(row["bytes"] for row in rows.values())
    if as_json:
        click.echo(json.dumps({"folder": str(root), "bytes": total, "sections": list(rows.values())}))
        return
    from hotlens.cli.tables.printing import print_line, print_table  # rich is slow to import

    print_line(f"{format_bytes(total)} in {root}")
    cells = [
        (
            holds,
            row["files"],
            format_bytes(row["bytes"]),
            format_bytes(row["maxBytes"]) if row["maxBytes"] else "",
        )
        for holds, row in rows.items()
    ]
    print_table(["Holds", "Files", "Size", "Trimmed to"], cells, ["Holds"])


def _row(name: str, sizes: list[int], max_bytes: int | None) -> _Section:
    return {"id": name, "files": len(sizes), "bytes": sum(sizes), "maxBytes": max_bytes}
