"""The explanation of a GC pause: the document that editors show, fitted to the terminal."""

import re
from itertools import groupby

from hotlens.cli.tables.function_cells import function_cell
from hotlens.cli.tables.printing import new_console, print_frames, print_line, print_paragraph, print_table
from hotlens.reports.explain.document import pause_document
from hotlens.reports.explain.results import PauseVerdict
from hotlens.session.session import Session

_Line = tuple[str, int | None]
"""Its text, and its function if it is a frame."""


def explain(result: PauseVerdict, session: Session) -> None:
    document = pause_document(result)
    text = [(line, document.function_on_line.get(number)) for number, line in enumerate(document.lines)]
    sections = [list(group) for is_filled, group in groupby(text, lambda line: bool(line[0])) if is_filled]
    for number, section in enumerate(sections):
        if number:
            print_line()
        if not section[0][0].startswith("# "):
            _print_prose([line for line, _ in section])
            continue
        (heading, _), *body = section
        print_paragraph(heading.removeprefix("# "), "bold")
        if body and not body[0][0].startswith("- "):
            headings, *rows = (re.split(" {2,}", line) for line, _ in body)
            print_table(headings, rows, headings[:1], headings[:1])
        else:
            _print_list(body, session)


def _print_list(body: list[_Line], session: Session) -> None:
    for is_prose, group in groupby(body, lambda line: line[1] is None):
        if is_prose:
            _print_prose([line for line, _ in group])
        else:
            print_frames([function_cell(session, function) for _, function in group if function is not None])


def _print_prose(wrapped: list[str]) -> None:
    unwrapped = re.sub(r"\n(?!- ) *", " ", "\n".join(wrapped)).split("\n")
    for each in unwrapped if new_console().is_terminal else wrapped:
        print_paragraph(each)
