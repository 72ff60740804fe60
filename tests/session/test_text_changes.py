"""An editor's changes, against a plain model that counts from the start of the text for each."""

import random
import re

import pytest

from hotlens.session.editing.text_changes import changed

PIECES = ["a", "bc", " ", "é", "中", "🔥", "\n", "\n", "\r\n", "\r", "\f", "\v", "\x85", "\u2028", "\ud800"]
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def some_text(draw, most):
    return "".join(draw.choices(PIECES, k=draw.randrange(most)))


def points_of(text, encoding):
    """Each offset with its point, and points past the ends of lines and of the text."""
    codec, unit = UNITS[encoding]
    lines = list(re.finditer(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)", text))
    if text and text[-1] not in "\r\n":
        lines.pop()
    for number, line in enumerate(lines):
        for column in range(len(line[1]) + 1):
            character = len(line[1][:column].encode(codec, "replace")) // unit
            yield line.start() + column, {"line": number, "character": character}
        yield line.end(1), {"line": number, "character": 999}
    yield len(text), {"line": len(lines) + 1, "character": 0}


@pytest.mark.parametrize("encoding", UNITS)
def test_many_changes_at_once_give_what_each_in_turn_would(encoding):
    draw = random.Random(1)
    for _ in range(300):
        first = text = some_text(draw, 20)
        changes = []
        for _ in range(8):
            points, new_text = list(points_of(text, encoding)), some_text(draw, 4)
            at = draw.randrange(len(points))
            (start, start_point), (end, end_point) = points[at], draw.choice(points[at : at + 8])
            if draw.random() < 0.03:
                changes.append((None, text := some_text(draw, 20)))
            else:
                changes.append(({"start": start_point, "end": end_point}, new_text))
                text = text[:start] + new_text + text[end:]
        assert changed(first, changes, encoding) == text
