"""File I/O and the health report, over stdio and on the command line."""

import pytest

from tests.support.command_line import hotlens, hotlens_json
from tests.support.etl_io import KEY_RUNDOWN, READ, IoEtl
from tests.support.lsp_client import LspError
from tests.support.paths import ORDERS


def run(client, command, *arguments):
    """The command's result, and the messages that it showed."""
    client.received.clear()
    params = {"command": f"hotlens.server.{command}", "arguments": list(arguments)}
    result = client.request("workspace/executeCommand", params)
    return result, [
        each["params"]["message"] for each in client.received if each.get("method") == "window/showMessage"
    ]


def test_file_io_is_the_same_everywhere_and_its_names_stay_text(client, tmp_path):
    etl, path = IoEtl(), tmp_path / "io.etl"
    etl.transfer(100, READ, 1, 0xA0, 5000, stack=True)
    etl.name(900, KEY_RUNDOWN, 0xA0, "C:\\[red]a\x1b[2J.txt")
    path.write_bytes(etl.bytes())
    client.request("hotlens/open", {"path": str(path)})
    assert client.request("hotlens/fileIo", {"sort": "time"}) == hotlens_json("io", path, "--sort", "time")
    assert sum(client.request("hotlens/ioTimeline", {"buckets": 7})["readBytes"]) == 5000
    with pytest.raises(LspError):
        client.request("hotlens/ioTimeline", {"buckets": 0})
    printed = hotlens("io", path).stdout
    assert "5.0 KB" in printed
    assert "C:\\[red]a\\x1b[2J.txt" in printed
    assert "Store.Load" in printed


def test_opening_warns_only_when_health_matters(client):
    assert run(client, "open", str(ORDERS / "cpu-gc.nettrace"))[1] == []
    (warning,) = run(client, "open", str(ORDERS / "killed.nettrace"))[1]
    assert "cut short" in warning
    report, (message,) = run(client, "showHealth")
    assert report == client.request("hotlens/health", {}) == hotlens_json("health", "killed.nettrace")
    assert all(note["remedy"] in message for note in report["notes"])
    assert report["summary"] in hotlens("health", "killed.nettrace").stdout
