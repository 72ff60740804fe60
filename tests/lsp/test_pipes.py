"""Messages arrive whole, whatever happens to the server while it writes."""

import json
import os
import select
import subprocess
import sys

import psutil
import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="a signal cuts the write short")
def test_an_unbuffered_server_that_is_paused_finishes_its_reply():
    long_id = "x" * 1_000_000  # more than a pipe holds
    params = {"processId": None, "capabilities": {}}
    body = json.dumps({"jsonrpc": "2.0", "id": long_id, "method": "initialize", "params": params}).encode()
    with subprocess.Popen(
        [sys.executable, "-m", "hotlens_lsp"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONUNBUFFERED": "1"},
    ) as server:
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()
        select.select([server.stdout], [], [], 120)
        psutil.Process(server.pid).suspend()
        os.waitpid(server.pid, os.WUNTRACED)
        psutil.Process(server.pid).resume()
        output, _ = server.communicate(timeout=120)
    assert json.loads(output.partition(b"\r\n\r\n")[2])["id"] == long_id
