"""A report as one file of HTML. The script in vscode-client/webview/report draws it from its JSON."""

import base64
import hashlib
import html
import json
from importlib.resources import files

from hotlens.reports.sharing.results import PageContents


def page(contents: PageContents) -> str:
    script, style = (
        files(__package__).joinpath(f"page.generated.{suffix}").read_text(encoding="utf-8")
        for suffix in ("js", "css")
    )
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; "
        "base-uri 'none'; form-action 'none'"
    )
    # Only "<" can end a script element, or begin a comment in it.
    data = json.dumps(contents, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    data = data.replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="hotlens">
<title>Performance of {html.escape(contents["overview"]["trace"])}</title>
<style>{style}</style>
</head>
<body>
<p id="no-script">This report is drawn by its script. Save the file, and open it in a browser.</p>
<script id="contents" type="application/json">{data}</script>
<script>{script}</script>
</body>
</html>
"""


def _allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
