import re

import pytest
from markdown_it import MarkdownIt

from hotlens.reports.sharing.markdown import MOST_BYTES, markdown
from hotlens.wording.text import printable
from tests.support.command_line import hotlens, hotlens_json
from tests.support.hostile_text import NAMES
from tests.support.manual import Page
from tests.support.paths import ROOT

PARSER = MarkdownIt().enable(["table", "strikethrough"])
# What GitHub makes a mention, a link, an emoji or a formula of, unless it is code.
LIVE_ON_GITHUB = re.compile(r"[@$]|#\d|GH-\d|[0-9a-f]{7}|://|www\.|:\w+:")


def overview(text, findings=1):
    finding = dict.fromkeys(("title", "summary", "advice", "place", "command"), text)
    row = {"name": text, "place": text, "grew": True, "cells": ["+5%"]}
    table = {"subject": "Function", "headings": ["Change"], "rows": [row] * findings, "isCut": False}
    return {
        **dict.fromkeys(("trace", "selection", "warning"), text),
        "summary": "Some findings.",
        "findings": [finding] * findings,
        "changes": {"baseline": text, "whole": text, "remarks": [text], "tables": [table]},
        "unknown": [text],
    }


def inline_tokens(document):
    return [token.children for token in PARSER.parse(document) if token.type == "inline"]


def structure(document):
    tokens = [each for token in PARSER.parse(document) for each in (token, *(token.children or ()))]
    return [each.type for each in tokens if each.type not in ("text", "code_inline")]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_wherever_it_stands(name):
    document, plain = markdown(overview(name)), markdown(overview("PLAIN"))
    assert structure(document) == structure(plain)

    def shown(text):
        return ["".join(each.content for each in tokens) for tokens in inline_tokens(text)]

    assert shown(document) == [line.replace("PLAIN", printable(name)) for line in shown(plain)]
    prose = [each.content for tokens in inline_tokens(document) for each in tokens if each.type == "text"]
    assert list(filter(LIVE_ON_GITHUB.search, prose)) == []


def test_names_and_commands_are_code_and_the_sentence_is_not():
    sentence = "Shop.Quote(int, string) takes ~12% (1.2 s) in clr!?. Run `hotlens record --goal gc`."
    written = "`Shop.Quote(int, string)` takes \\~12% (1.2 s) in `clr!?`. Run `hotlens record --goal gc`."
    assert written in markdown(overview(sentence)).splitlines()


@pytest.mark.parametrize(
    "text", ["`" * 100_000, "語@ " * 100_000, "(a" * 100_000], ids=["ticks", "wide", "open"]
)
def test_it_fits_a_comment_whatever_the_names(text):
    document = markdown(overview(text, findings=10))
    assert len(document.encode()) < MOST_BYTES + 100 and "### 3. " in document


def test_a_regression_is_listed_with_its_line_and_the_figures_of_diff(tmp_path):
    file = tmp_path / "report.md"
    done = hotlens(
        "report", "slower.nettrace.gz", "--baseline", "cpu-gc.nettrace", "--basis", "rate", "-o", file
    )
    assert (done.returncode, done.stdout) == (0, "")
    name, change, *_ = Page(file).rows("Function, with its callees")[0]
    assert name.spans == ["PriceEngine.Quote(string)", "src/Pricing/PriceEngine.cs:57"]
    diff = hotlens_json("diff", "cpu-gc.nettrace", "slower.nettrace.gz", "--basis", "rate")
    assert change.text == next(
        f"{row['change']:+.0%}" for row in diff["functions"] if row["shortName"] == name.spans[0]
    )
    assert str(ROOT) not in file.read_text(encoding="utf-8")
