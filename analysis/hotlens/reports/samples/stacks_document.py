"""The hottest stacks as plain text, with the function on each line."""

from dataclasses import dataclass

from hotlens.reports.samples.results import HotStacks, StackFrame
from hotlens.wording.text import printable

INDENT = "  "


@dataclass(frozen=True)
class StacksDocument:
    lines: list[str]
    function_on_line: dict[int, int]

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def add_stack(self, outermost_first: list[StackFrame]) -> None:
        for frame in reversed(outermost_first):
            self.function_on_line[len(self.lines)] = frame["id"]
            self.lines.append(INDENT + printable(frame["name"]))


def stacks_document(trace_name: str, hot_stacks: HotStacks) -> StacksDocument:
    lines = [f"# Hot stacks of {printable(trace_name)}, innermost frame first", f"# {hot_stacks['summary']}"]
    document = StacksDocument(lines, {})
    for rank, stack in enumerate(hot_stacks["stacks"], 1):
        lines += ["", f"Stack {rank}: {stack['label']}"]
        if parts := stack["breakdown"]:
            lines += [
                printable(f"# {parts['title']}: {row['name']} · {row['label']}") for row in parts["rows"]
            ]
        document.add_stack(stack["frames"])
    return document
