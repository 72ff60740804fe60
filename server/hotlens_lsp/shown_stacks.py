"""What the lines of a hot-stacks file stand for. It is kept beside the file, since an editor shows that
again after a restart."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from hotlens.query.filter import Filter
from hotlens.reports.samples.stacks_document import StacksDocument
from hotlens_lsp.shown_files import write_beside, write_shown_file


@dataclass(frozen=True)
class ShownStacks:
    trace_key: str  # see OpenTrace.key
    filter: Filter
    document: StacksDocument
    names: dict[int, str]  # of its functions, whose ids may mean others once other symbols are found


def write_stacks(stem: str, shown: ShownStacks) -> Path:
    path = write_shown_file(stem, ".hotstacks", shown.document.text, shown.trace_key)
    document = shown.document
    record = [shown.trace_key, asdict(shown.filter), document.lines]
    write_beside(
        path, ".json", json.dumps([*record, [*document.function_on_line.items()], [*shown.names.items()]])
    )
    return path


def read_stacks(path: Path) -> ShownStacks | None:
    if path.suffix == ".hotstacks":
        with suppress(OSError, ValueError, TypeError):
            key, chosen, lines, functions, names = json.loads(path.with_suffix(".json").read_bytes())
            return ShownStacks(key, Filter(**chosen), StacksDocument(lines, dict(functions)), dict(names))
    return None
