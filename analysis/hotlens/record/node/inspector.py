"""A connection to the inspector of a Node process, which speaks the DevTools protocol."""

import http.client
import itertools
import json
import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

_ANSWER_SECONDS = 5  # the inspector has a thread of its own, which answers however busy the program is
_POLL_SECONDS = 0.05
_LOOPBACK_OF_ANY = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Address(NamedTuple):
    host: str
    port: int


class GaveUpError(Exception):
    pass


def listening_at(process: psutil.Process) -> set[Address]:
    connections = process.net_connections("tcp")
    return {Address(*each.laddr[:2]) for each in connections if each.status == psutil.CONN_LISTEN}


def session_path(address: Address) -> str | None:
    """If a Node inspector listens there."""
    server = http.client.HTTPConnection(*_reachable(address), timeout=_ANSWER_SECONDS)
    with closing(server), suppress(OSError, http.client.HTTPException, ValueError, LookupError, TypeError):
        server.request("GET", "/json/list")
        target = json.loads(server.getresponse().read(2**20))[0]
        return str(urlsplit(target["webSocketDebuggerUrl"]).path) if target["type"] == "node" else None
    return None


class Inspector:
    """Raises ConnectionError once the connection is lost. A worker is addressed by its session's id."""

    def __init__(self, address: Address, path: str) -> None:
        self.on_event: Callable[[str | None, str, dict[str, Any]], None] = lambda *_: None
        self._numbers = itertools.count(1)
        self._replies: dict[int, dict[str, Any]] = {}
        connection = socket.create_connection(_reachable(address), _ANSWER_SECONDS)
        try:
            self._socket = connect(
                f"ws://localhost:{address.port}{path}",
                sock=connection,
                compression=None,
                max_size=None,
                ping_interval=None,
                close_timeout=1,
            )
        except WebSocketException as error:
            connection.close()
            raise ConnectionError(error) from None

    def send(self, worker: str | None, method: str, **params: Any) -> int:
        """Returns the number of its reply."""
        number = next(self._numbers)
        message = json.dumps({"id": number, "method": method, "params": params})
        if worker is not None:
            self.send(None, "NodeWorker.sendMessageToWorker", sessionId=worker, message=message)
            return number
        try:
            self._socket.send(message)
        except WebSocketException as error:
            raise ConnectionError(error) from None
        return number

    def reply(self, number: int, gives_up: Callable[[], bool]) -> dict[str, Any]:
        """Its result, which is empty for an error."""
        while number not in self._replies:
            if gives_up():
                raise GaveUpError
            self.receive()
        return self._replies.pop(number)

    def has_replied(self, number: int) -> bool:
        return number in self._replies

    def receive(self) -> None:
        """Handles one message, if one comes soon."""
        try:
            message, worker = json.loads(self._socket.recv(_POLL_SECONDS), strict=False), None
        except TimeoutError:
            return
        except WebSocketException as error:
            raise ConnectionError(error) from None
        if message.get("method") == "NodeWorker.receivedMessageFromWorker":
            worker, message = (
                message["params"]["sessionId"],
                json.loads(message["params"]["message"], strict=False),
            )
        if "id" in message:
            self._replies[message["id"]] = message.get("result", {})
        else:
            self.on_event(worker, message["method"], message.get("params", {}))

    def close(self) -> None:
        self._socket.close()


def after(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


def _reachable(address: Address) -> Address:
    return address._replace(host=_LOOPBACK_OF_ANY.get(address.host, address.host))
