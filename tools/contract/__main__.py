"""`python3 dev.py generate`. With --check it writes nothing, and fails if a file is stale."""

import re
import sys
from pathlib import Path

from hotlens_lsp.app import create_server
from tools.contract import reference
from tools.contract.report_page import page_assets
from tools.contract.typescript import client_types, report_types

ROOT = Path(__file__).parents[2]


def generated_files() -> dict[Path, str]:
    served = create_server().requests
    pages = {
        ROOT / "docs/protocol.md": reference.protocol_sections(served),
        ROOT / "docs/command-line.md": reference.command_sections(),
        ROOT / "docs/python-api.md": reference.api_sections(),
    }
    files = {page: _filled(page.read_text(encoding="utf-8"), sections) for page, sections in pages.items()}
    files[ROOT / "vscode-client/src/server/protocol.generated.ts"] = client = client_types(served)
    return files | {ROOT / "vscode-client/webview/report/contents.generated.ts": report_types(client)}


def page_files() -> dict[Path, str]:
    folder = ROOT / "analysis/hotlens/reports/sharing"
    return {folder / f"page.generated.{suffix}": text for suffix, text in page_assets().items()}


def _filled(page: str, sections: dict[str, str]) -> str:
    marked = r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(marked, lambda found: f"{found[1]}{sections[found[2]]}\n{found[3]}", page, flags=re.DOTALL)


if __name__ == "__main__":
    for path, text in (generated_files() | page_files()).items():
        if "--check" not in sys.argv:
            path.write_text(text, encoding="utf-8", newline="\n")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path.relative_to(ROOT)} is stale. Run: python3 dev.py generate")
