"""Each public name has its row in the manual, and each name and link in the manual leads somewhere."""

import json
import pkgutil
import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import click
import pytest

import hotlens
from hotlens.cli.main import commands
from hotlens.model.notes import SEVERITY_OF_CODE
from hotlens_lsp.app import create_server
from tests.support.manual import USER_PAGES, page_at
from tests.support.paths import ROOT

MANIFEST = json.loads((ROOT / "vscode-client/package.json").read_text(encoding="utf-8"))["contributes"]
EDITOR_COMMANDS = {each["command"]: each["title"] for each in MANIFEST["commands"]}
SETTINGS = MANIFEST["configuration"]["properties"]
HANDLERS = create_server().protocol.fm
NOTIFICATIONS = ["hotlens/didChange"]

pytestmark = pytest.mark.quick
each_page = pytest.mark.parametrize("path", USER_PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())


def rows(page, first_title):
    return page_at(ROOT / "docs" / page).rows(first_title)


def first_column(page, title):
    return sorted(span for row in rows(page, title) for span in row[0].spans)


def flags_in(*texts):
    return {flag for text in texts for flag in re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text)}


def flags_of(command):
    return {flag for each in command.params if isinstance(each, click.Option) for flag in each.opts}


def is_importable(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return False
    return True


def test_each_command_has_a_row_with_its_own_flags():
    shared = flags_in(*first_column("command-line.md", "Option"))
    documented = {}
    for name, *_, options in rows("command-line.md", "Command"):
        documented.setdefault(name.spans[0].split()[0], set()).update(flags_in(*name.spans, *options.spans))
    real = {name: flags_of(command) for name, command in commands.commands.items()}
    assert shared <= real["top"]
    assert documented == {name: flags - shared if shared <= flags else flags for name, flags in real.items()}


def test_each_note_code_has_a_row():
    assert first_column("protocol.md", "Note code") == sorted(SEVERITY_OF_CODE)


def test_each_command_of_the_server_has_a_row():
    assert first_column("protocol.md", "Command") == sorted(HANDLERS.commands)


def test_each_command_of_vs_code_has_a_row_with_its_title():
    documented = [(name.text, title.text) for title, name, _ in rows("editors.md", "Hotlens:")]
    assert sorted(documented) == sorted(EDITOR_COMMANDS.items())


def test_each_setting_has_a_row():
    assert first_column("editors.md", "Setting") == sorted(SETTINGS)


def test_each_name_of_the_python_api_has_a_row_or_a_heading():
    page = page_at(ROOT / "docs/python-api.md")
    places = [*page.headings, *(row[0] for table in page.tables for row in table)]
    assert set(hotlens.__all__) <= {span.partition("(")[0] for cell in places for span in cell.spans}


def test_the_example_of_the_python_api_runs():
    example = page_at(ROOT / "docs/python-api.md").blocks[0].content
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", example], cwd=ROOT)
    assert printed.startswith(b"Orders.Pricing.PriceEngine.Quote(int) CPU ~")


@each_page
def test_the_names_that_a_page_mentions_exist(path):
    known = {*HANDLERS.features, *HANDLERS.commands, *NOTIFICATIONS, *EDITOR_COMMANDS, *SETTINGS}
    mentioned = {span for span in page_at(path).spans if re.fullmatch(r"hotlens(/\w+|(\.\w+)+)", span)}
    assert [name for name in mentioned - known - {"hotlens.vsix"} if not is_importable(name)] == []
    titles = re.findall(r"\*\*Hotlens: (.+?)\*\*", " ".join(path.read_text(encoding="utf-8").split()))
    assert set(titles) - set(EDITOR_COMMANDS.values()) == set()


@each_page
def test_the_command_lines_on_a_page_have_only_real_commands_and_flags(path):
    page = page_at(path)
    scripts = [block.content for block in page.blocks if block.info in ("sh", "console")]
    lines = "\n".join([*page.spans, *scripts])
    # What follows `--` is the recorded program's.
    for name, rest in re.findall(r"(?m)^(?:\$ )?hotlens ([a-z]+)(.*?)(?: -- | [|&#]|$)", lines):
        if (path.name, name) == ("architecture.md", "modules"):
            continue  # its example of how to add a request
        assert name in commands.commands
        assert flags_in(rest) <= flags_of(commands.commands[name]) | {"--help"}, f"hotlens {name}{rest}"


def leads_somewhere(link, page):
    parts = urlsplit(link)
    target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
    is_there = target.is_relative_to(ROOT) and target.exists()
    return is_there and (not parts.fragment or unquote(parts.fragment) in page_at(target).anchors())


@each_page
def test_links_lead_to_a_file_of_the_project_and_to_its_heading(path):
    local = [link for link in page_at(path).links if not urlsplit(link).scheme]
    assert [link for link in local if not leads_somewhere(link, path)] == []


@each_page
def test_no_page_refers_to_the_folder_that_users_lack(path):
    assert not re.findall(r".*\.\.[/\\]shared.*", path.read_text(encoding="utf-8"))
