"""A report as a comment on a pull request.

Sentences come with a trace's names already in them. A backslash does not stop GitHub from making a mention
of @name, or a link of #12 or of a bare address; only a code span does. So each word that is not plainly
prose or a figure goes into one, which also is how a name reads best.
"""

import re
from collections.abc import Iterator

from hotlens.reports.sharing.results import Changes, ChangeTable, Overview, SharedFinding
from hotlens.wording.text import markdown_code, printable

MOST_BYTES = 60_000  # GitHub refuses a comment of over 65,536 characters
MARK = "<!-- hotlens report -->"

_LONGEST_NAME = 200
_LONGEST_TEXT = 1200
# A remedy's command between backticks is one word, and so is a name with its parameters.
_WORD = re.compile(r"\(?`[^`]+`[.,;:)]*(?!\S)|(?:(?<=[\w>])\([^()]*\)|\S)+")
_PROSE = re.compile(
    r"[^\W_]+(?:['\u2019/-][^\W_]+)*'?|[~<>+-]?\d[\d,]*(?:\.\d+)?[%x\u00d7]?(?:/s)?|\.NET|[·…-]|"
)
_REFERENCE = re.compile(r"(?i:gh-\d)|[A-Z]-\d|(?<![^\W_])[0-9a-fA-F]{7}|^www")  # of an issue or a commit
_CAMEL_CASE = re.compile(r"^(?!JavaScript|TypeScript|PerfView).*[a-z][A-Z][a-z]")


def markdown(overview: Overview) -> str:
    blocks, size = [], 0
    for block in _blocks(overview):
        size += len(block.encode()) + 2
        if size > MOST_BYTES:
            blocks.append("The rest is left out. `hotlens report` prints all of it.")
            break
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def _blocks(overview: Overview) -> Iterator[str]:
    yield MARK
    yield f"## Performance of {_name(overview['trace'])}"
    yield f"**{_text(overview['summary'])}**"
    yield _text(overview["selection"])
    if overview["warning"]:
        yield f"> **Warning:** {_text(overview['warning'])}"
    for number, finding in enumerate(overview["findings"], 1):
        yield from _finding(number, finding)
    if overview["changes"]:
        yield from _changes(overview["changes"])
    if overview["unknown"]:
        gaps = "\n".join(f"- {_text(gap)}" for gap in overview["unknown"])
        yield f"<details><summary>What this trace cannot tell</summary>\n\n{gaps}\n\n</details>"


def _finding(number: int, finding: SharedFinding) -> Iterator[str]:
    yield f"### {number}. {_text(finding['title'], _LONGEST_NAME)}"
    yield _text(finding["summary"])
    where = [f"- **Where:** {_name(finding['place'])}"] if finding["place"] else []
    yield "\n".join(
        [*where, f"- **Try:** {_text(finding['advice'])}", f"- **See:** {_name(finding['command'])}"]
    )


def _changes(changes: Changes) -> Iterator[str]:
    yield f"### Changes since {_name(changes['baseline'])}"
    if changes["whole"]:
        yield f"**The whole:** {_text(changes['whole'])}"
    for table in changes["tables"]:
        yield _table(table)
        if table["isCut"]:
            yield "`hotlens diff` lists more."
    yield from map(_text, changes["remarks"])


def _table(table: ChangeTable) -> str:
    rows = [[table["subject"], *table["headings"]], ["---", *["---:"] * len(table["headings"])]]
    for row in table["rows"]:
        names = [_name(each) for each in (row["name"], row["place"]) if each]
        rows.append([" in ".join(names), *map(_text, row["cells"])])
    return "\n".join(f"| {' | '.join(_in_a_cell(cell) for cell in row)} |" for row in rows)


def _in_a_cell(text: str) -> str:
    return text.replace("|", "\\|")


def _name(text: str) -> str:
    return markdown_code(_clipped(text, _LONGEST_NAME))


def _text(text: str, longest: int = _LONGEST_TEXT) -> str:
    written = " ".join(map(_word, _WORD.findall(_clipped(text, longest))))
    return re.sub(r"^(\d*)([.)-])(?= |$)", r"\1\\\2", written)  # "1." or "-" would begin a list


def _word(word: str) -> str:
    before, middle, after = _without_punctuation(word)
    if _PROSE.fullmatch(middle) and not _REFERENCE.search(middle) and not _CAMEL_CASE.search(middle):
        return re.sub(r"[~<>]", r"\\\g<0>", word)
    return before + markdown_code(re.sub(r"^`([^`]+)`$", r"\1", middle)) + after


def _without_punctuation(word: str) -> tuple[str, str, str]:
    """What belongs to the sentence before it, the word itself, and what belongs to the sentence after it."""
    rest = word.lstrip('("')
    middle = rest.rstrip('.,;:!?")')
    # A call's last bracket is part of its name, as is the end of an unnamed frame such as clr!?
    if rest.startswith("!?", len(middle)):
        middle += "!?"
    while middle.count("(") > middle.count(")") and rest.startswith(")", len(middle)):
        middle += ")"
    return word[: len(word) - len(rest)], middle, rest[len(middle) :]


def _clipped(text: str, longest: int) -> str:
    text = printable(text[: longest + 1])
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
