"""Event-loop blocks."""

from hotlens.cli.tables.function_cells import FunctionCell, function_cell, with_module
from hotlens.cli.tables.printing import (
    print_frames,
    print_line,
    print_paragraph,
)
from hotlens.reports.blocks.results import BlockFrame, LoopBlocks
from hotlens.session.session import Session
from hotlens.wording.units import format_ms

_CALLERS, _CALLEES = 4, 3


def blocks(result: LoopBlocks, session: Session) -> None:
    print_paragraph(result["summary"], "bold")
    for block in result["blocks"]:
        chosen = block["filter"]
        flags = [f"--{name} {value}" for name in ("process", "thread") if (value := chosen[name]) is not None]
        flags.append(f"--from {chosen['fromMs']:.3f} --to {chosen['toMs']:.3f}")
        print_line()
        print_paragraph(block["label"], "bold")
        print_line(f"  {' '.join(flags)}", "dim")
        stack = block["stack"][::-1]
        named = [frame["id"] for frame in stack].index(block["function"]["id"]) if block["function"] else 0
        shown = stack[max(named - _CALLEES, 0) : named + _CALLERS + 1]
        print_frames([_cell(frame, session) for frame in shown])
    if result["remedy"]:
        print_line()
        print_paragraph(result["remedy"], "dim")


def _cell(frame: BlockFrame, session: Session) -> FunctionCell:
    cell = function_cell(session, frame["id"], f"{format_ms(frame['ms']):>9}  ")
    module = frame["module"]
    return with_module(cell, module) if module and not cell.place and module not in cell.name else cell
