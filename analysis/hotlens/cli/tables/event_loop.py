"""Event-loop blocks."""

from hotlens.cli.tables.printing import print_line
from hotlens.reports.blocks.results import LoopBlocks
from hotlens.wording.units import format_ms

_CALLERS, _CALLEES = 4, 3


def blocks(result: LoopBlocks) -> None:
    print_line(result["summary"], "bold")
    for block in result["blocks"]:
        chosen = block["filter"]
        flags = [f"--{name} {value}" for name in ("process", "thread") if (value := chosen[name]) is not None]
        flags.append(f"--from {chosen['fromMs']:.3f} --to {chosen['toMs']:.3f}")
        print_line()
        print_line(block["label"], "bold")
        print_line(f"  {' '.join(flags)}", "dim")
        stack = block["stack"][::-1]
        named = [frame["id"] for frame in stack].index(block["function"]["id"]) if block["function"] else 0
        for frame in stack[max(named - _CALLEES, 0) : named + _CALLERS + 1]:
            module = (
                f" ({frame['module']})" if frame["module"] and frame["module"] not in frame["name"] else ""
            )
            print_line(f"  {format_ms(frame['ms']):>9}  {frame['name']}{module}")
    if result["remedy"]:
        print_line()
        print_line(result["remedy"], "dim")
