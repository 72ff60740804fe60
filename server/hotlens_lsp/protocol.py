"""Mends pygls: every request gets a reply, custom params arrive as plain JSON, and edits are left to us."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
    lsp_method,
)

from hotlens_lsp.output import Output

_log = logging.getLogger(__name__)


class _Rejected:
    def __init__(self, message_id: Any, reason: str) -> None:
        self.id = message_id
        self.reason = reason


class Protocol(LanguageServerProtocol):
    def __init__(self, server: Any, converter: Any) -> None:
        super().__init__(server, converter)
        self._set_unstructuring = partial(converter.register_unstructure_hook, JsonRPCResponseMessage)
        self._commands: dict[object, asyncio.Task[Any] | None] = {}  # those that run, by request

    def set_writer(self, writer: Any, include_headers: bool = True) -> None:
        output: Any = Output(writer)
        self._set_unstructuring(output.unstructure)
        super().set_writer(output, include_headers=False)

    @property
    def was_shut_down(self) -> bool:
        return self._shutdown

    @contextmanager
    def cancellable(self) -> Iterator[None]:
        """For the task of a command. When that is cancelled, pygls replies and lets it run on."""
        self._commands[request := self.msg_id] = asyncio.current_task()
        try:
            yield
        finally:
            self._commands.pop(request, None)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> Iterator[Any]:
        """pygls would rewrite its whole copy for each range. We never read that copy, since it takes a form
        feed or U+2028 for a line break."""
        yield self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE], (params,), None

    def structure_message(self, data: dict[str, Any]) -> Any:
        method = data.get("method")
        if "jsonrpc" not in data or not isinstance(method, str):
            return super().structure_message(data)
        is_request = "id" in data
        if self.get_message_type(method) is None:
            if is_request:
                return JsonRPCRequestMessage(data["id"], method, data["jsonrpc"], data.get("params"))
            return JsonRPCNotification(method, data["jsonrpc"], data.get("params"))
        try:
            return super().structure_message(data)
        except JsonRpcException:
            return _Rejected(data.get("id"), f"The params of {method} do not follow the protocol")

    def handle_message(self, message: Any) -> None:
        if isinstance(message, _Rejected):
            self._refuse(message.id, types.ErrorCodes.InvalidParams, message.reason)
        elif isinstance(message, dict):
            self._refuse(message.get("id"), types.ErrorCodes.InvalidRequest, "Not a JSON-RPC 2.0 message")
        elif hasattr(message, "method") and hasattr(message, "id") and self._shutdown:
            self._refuse(message.id, types.ErrorCodes.InvalidRequest, "The server has been shut down")
        elif self._workspace is None and getattr(message, "method", None) not in (
            types.INITIALIZE,
            types.EXIT,
        ):
            code = types.ErrorCodes.ServerNotInitialized
            self._refuse(getattr(message, "id", None), code, "Send initialize first")
        else:
            super().handle_message(message)
            if isinstance(message, types.CancelNotification) and (
                task := self._commands.get(message.params.id)
            ):
                task.cancel()

    def _refuse(self, message_id: Any, code: int, reason: str) -> None:
        if message_id is None:
            _log.warning("Ignored a notification: %s", reason)
        else:
            self._send_data(
                {"jsonrpc": "2.0", "id": message_id, "error": {"code": int(code), "message": reason}}
            )
