"""Reads the Markdown pages as GitHub shows them."""

import functools
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support.paths import ROOT

USER_PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
    ROOT / "vscode-client/README.md",
]


_LINKS = ("link_open", "image")


class Cell(NamedTuple):
    text: str
    spans: list[str]
    """Its code spans."""


class Page:
    def __init__(self, path):
        self.tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
        inline = [child for token in self.tokens for child in token.children or ()]
        self.links = [each.attrs.get("href") or each.attrs["src"] for each in inline if each.type in _LINKS]
        self.spans = [each.content for each in inline if each.type == "code_inline"]
        self.blocks = [each for each in self.tokens if each.type == "fence"]
        self.headings = [
            _cell(token) for before, token in pairwise(self.tokens) if before.type == "heading_open"
        ]
        self.tables = []
        """Each is a list of rows, of which the first holds the titles."""
        for before, token in pairwise(self.tokens):
            if token.type == "thead_open":
                self.tables.append([])
            elif token.type == "tr_open":
                self.tables[-1].append([])
            elif before.type in ("th_open", "td_open"):
                self.tables[-1][-1].append(_cell(token))

    def rows(self, first_title):
        """Of the tables whose first column has this title."""
        return [row for titles, *rows in self.tables if titles[0].text == first_title for row in rows]

    def anchors(self):
        names = Counter(re.sub(r"[^\w -]", "", each.text.lower()).replace(" ", "-") for each in self.headings)
        return {*names, *(f"{name}-{n}" for name, count in names.items() for n in range(1, count))}


page_at = functools.cache(Page)


def _cell(inline):
    parts = [each for each in inline.children if each.type in ("text", "code_inline")]
    spans = [each.content for each in parts if each.type == "code_inline"]
    return Cell("".join(each.content for each in parts), spans)
