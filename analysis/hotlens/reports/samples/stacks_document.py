"""The hottest stacks as plain text, with the function on each line."""

from dataclasses import dataclass

from hotlens.reports.samples.results import HotStacks
from hotlens.wording.text import printable

INDENT = "  "


@dataclass(frozen=True)
class StacksDocument:
    lines: list[str]
    function_on_line: dict[int, int]

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"


def stacks_document(trace_name: str, hot_stacks: HotStacks) -> StacksDocument:
    lines = [f"# Hot stacks of {printable(trace_name)}, innermost frame first", f"# {hot_stacks['summary']}"]
    function_on_line = {}
    for rank, stack in enumerate(hot_stacks["stacks"], 1):
        lines += ["", f"Stack {rank}: {stack['label']}"]
        if parts := stack["breakdown"]:
            lines += [
                printable(f"# {parts['title']}: {row['name']} · {row['label']}") for row in parts["rows"]
            ]
        for frame in reversed(stack["frames"]):
            function_on_line[len(lines)] = frame["id"]
            lines.append(INDENT + printable(frame["name"]))
    return StacksDocument(lines, function_on_line)
