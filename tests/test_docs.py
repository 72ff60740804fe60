"""The manual names all that is public, and its example runs."""

import re
import subprocess
import sys

import hotlens
from hotlens.cli.main import commands
from hotlens.model.notes import SEVERITY_OF_CODE
from hotlens_lsp.app import create_server
from tests.support.paths import ROOT


def missing_from(page, names):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return [name for name in names if not re.search(rf"[` ]{re.escape(name)}[` (]", text)]


def test_every_command_and_flag_is_documented():
    flags = {
        flag for c in commands.commands.values() for p in c.params for flag in p.opts if flag.startswith("--")
    }
    assert missing_from("command-line.md", [*commands.commands, *flags]) == []


def test_every_request_and_server_command_is_documented():
    handlers = create_server().protocol.fm
    assert (
        missing_from(
            "protocol.md", [name for name in (*handlers.features, *handlers.commands) if "hotlens" in name]
        )
        == []
    )


def test_every_note_code_is_documented():
    assert missing_from("protocol.md", SEVERITY_OF_CODE) == []


def test_the_python_api_is_documented_and_its_example_runs():
    methods = [
        name
        for name in vars(hotlens.Session)
        if not name.startswith("_") and name not in ("profile", "comparison", "explorer")
    ]
    assert missing_from("python-api.md", [*hotlens.__all__, *methods]) == []
    example = (ROOT / "docs/python-api.md").read_text(encoding="utf-8").split("```")[1].removeprefix("python")
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", example], cwd=ROOT, capture_output=True, check=True
    )
    assert done.stdout.startswith(b"Orders.Pricing.PriceEngine.Quote(int) CPU ~")


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
