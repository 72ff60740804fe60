"""Headless Neovim, configured with the very text that docs/editors.md gives."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.editor.tools import require, unavailable
from tests.editor.workbench import line_of
from tests.support.paths import ROOT

SESSION = Path(__file__).with_name("neovim_session.lua")


def test_lenses_hover_lens_command_and_hot_stacks(orders, trace_cache, tmp_path):
    neovim = require("nvim")
    if subprocess.run([neovim, "--headless", "--clean", "+execute 'cquit' !has('nvim-0.12')"]).returncode:
        unavailable("Neovim is older than 0.12")
    [documented] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text("utf-8"), re.DOTALL)
    configuration, report = tmp_path / "init.lua", tmp_path / "report.json"
    configuration.write_text(documented, "utf-8")
    engine = orders / "src/Pricing/PriceEngine.cs"
    quote = line_of(engine, "public long Quote(int id)")
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "HOTLENS_CACHE_DIR": str(trace_cache),
        "XDG_STATE_HOME": str(tmp_path),
    }
    arguments = [configuration, engine, str(quote), "cpu-gc.nettrace", report]
    command = [neovim, "--headless", "--clean", "-n", "-l", SESSION, *arguments]
    subprocess.run(command, cwd=orders, env=environment, stdin=subprocess.DEVNULL, check=True, timeout=600)

    seen = json.loads(report.read_text("utf-8"))
    assert re.fullmatch(r"CPU ~[\d.]+% · .+ total · .+ self · \d+ samples", seen["lenses"][str(quote)])
    assert str(line_of(engine, "Refund(")) not in seen["lenses"]
    assert seen["severity"] == "INFO"
    assert "PriceEverything" in seen["hover"]
    assert any("PriceEverything" in choice for choice in seen["choices"])
    caller = line_of(orders / "src/Program.cs", "static long PriceEverything")
    assert seen["caller"] == {"file": "Program.cs", "line": caller}
    assert "PriceEverything" in seen["frame_hover"]
    assert seen["definition"] == {"file": "PriceEngine.cs", "line": quote}
