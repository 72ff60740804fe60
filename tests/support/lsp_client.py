"""A plain JSON-RPC client for the real server over stdio. It sends whatever it is given, valid or not."""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading

TIMEOUT_SECONDS = 120

CAPABILITIES = {
    "workspace": {"codeLens": {"refreshSupport": True}},
    "window": {"showDocument": {"support": True}},
}


class LspError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class LspClient:
    def __init__(self, environment=None, command=(sys.executable, "-m", "hotlens_lsp")):
        environment = {**os.environ, **(environment or {})}
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self.received = []
        self.choose = lambda actions: None
        self._incoming = queue.Queue()
        self._ids = itertools.count(1)
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.process.kill()

    def initialize(self, root=None, options=None, **capabilities):
        params = {
            "processId": None,
            "rootUri": root and root.as_uri(),
            "capabilities": {**CAPABILITIES, **capabilities},
            "initializationOptions": options,
        }
        result = self.request("initialize", params)
        self.notify("initialized", {})
        return result

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method, params):
        self.send({"method": method, "params": params})

    def start(self, method, params=None):
        request_id = next(self._ids)
        self.send({"id": request_id, "method": method, **({} if params is None else {"params": params})})
        return request_id

    def result_of(self, request_id):
        reply = self.take(lambda message: message.get("id") == request_id and "method" not in message)
        if "error" in reply:
            raise LspError(reply["error"])
        return reply["result"]

    def has_result_of(self, request_id):
        arrived = [*self.received, *filter(None, self._incoming.queue.copy())]
        return any(message.get("id") == request_id and "method" not in message for message in arrived)

    def request(self, method, params=None):
        return self.result_of(self.start(method, params))

    def command(self, name, *arguments):
        params = {"command": f"hotlens.server.{name}", "arguments": list(arguments)}
        return self.request("workspace/executeCommand", params)

    def next_params(self, method):
        return self.take(lambda message: message.get("method") == method).get("params")

    def take(self, wanted):
        """Removes and returns the first such message, waiting for it if need be."""
        while not any(map(wanted, self.received)):
            message = self._incoming.get(timeout=TIMEOUT_SECONDS)
            assert message is not None, "the server ended"
            self.received.append(message)
            if "method" in message and "id" in message:
                self.send({"id": message["id"], "result": self._answer(message)})
        return self.received.pop(next(index for index, found in enumerate(self.received) if wanted(found)))

    def open_document(self, path, text=None):
        text = path.read_text(encoding="utf-8") if text is None else text
        document = {"uri": path.as_uri(), "languageId": "", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        return text

    def lenses(self, path):
        return self.request("textDocument/codeLens", {"textDocument": {"uri": path.as_uri()}})

    def at(self, method, uri, line, character):
        params = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
        return self.request(f"textDocument/{method}", params)

    def _answer(self, request):
        if request["method"] == "window/showMessageRequest":
            return self.choose(request["params"]["actions"])
        return {"success": True} if request["method"] == "window/showDocument" else None

    def _read(self):
        def refuse(constant):
            raise ValueError(f"{constant} is not JSON")

        with self.process.stdout as output:
            length = 0
            while line := output.readline():
                if line.startswith(b"Content-Length"):
                    length = int(line.split(b":")[1])
                elif not line.strip():
                    self._incoming.put(json.loads(output.read(length), parse_constant=refuse))
        self._incoming.put(None)
