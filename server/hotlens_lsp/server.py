"""The language server's core: its work thread, and the one wrapper that all handlers go through."""

import asyncio
import contextlib
import logging
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import unquote

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from hotlens.errors import CancelledError, HotlensError, UsageError
from hotlens.wording.text import printable
from hotlens_lsp.protocol import Protocol
from hotlens_lsp.state import State

T = TypeVar("T")

_FILE_URI = re.compile(r"file:(?://(?:localhost(?=/))?)?([^?#]*)", re.IGNORECASE)
_DRIVE = re.compile(r"/?([A-Za-z]:[\\/].*)", re.DOTALL)

_log = logging.getLogger(__name__)


class HotlensServer(LanguageServer):
    def __init__(self) -> None:
        super().__init__("hotlens", version("hotlens"), protocol_cls=Protocol)
        self._state = State()
        self._work_thread = ThreadPoolExecutor(1, "hotlens-work")

    @property
    def was_shut_down(self) -> bool:
        return cast(Protocol, self.protocol).was_shut_down

    def work(self, job: Callable[[State], T]) -> Awaitable[T]:
        """Jobs run one at a time and in order, so a request sees every edit that was sent before it,
        while the event loop stays free for cancellations."""
        return asyncio.wrap_future(self._work_thread.submit(job, self._state))

    def on_request(
        self, method: str, handle: Callable[[Any], Awaitable[Any]], options: object | None = None
    ) -> None:
        async def reply(params: Any) -> Any:
            with _as_error_reply():
                return await handle(params)

        self.feature(method, options)(reply)

    def on_query(
        self, method: str, answer: Callable[[State, Any], Any], options: object | None = None
    ) -> None:
        self.on_request(method, lambda params: self.work(lambda state: answer(state, params)), options)

    def on_notification(self, method: str, handle: Callable[[Any], Awaitable[None]]) -> None:
        async def notified(params: Any) -> None:
            try:
                await handle(params)
            except HotlensError as error:
                self.tell(str(error), types.MessageType.Warning)

        self.feature(method)(notified)

    def on_command(self, name: str, handle: Callable[[Any], Awaitable[Any]]) -> None:
        """`handle` gets the command's first argument, or None."""

        async def run(*arguments: Any) -> Any:
            with _as_error_reply():
                return await handle(arguments[0] if arguments else None)

        self.command(f"hotlens.server.{name}")(run)

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(type=kind, message=_plain(message)))

    async def ask(self, message: str, choices: list[str]) -> str | None:
        """None if the user chose nothing."""
        actions = [types.MessageActionItem(title=title) for title in choices]
        question = types.ShowMessageRequestParams(types.MessageType.Info, _plain(message), actions)
        answer = await self.window_show_message_request_async(question)
        return answer.title if answer else None

    async def announce_change(self) -> None:
        """Tell the client what is open and selected now, and have it redraw its lenses."""
        self.protocol.notify("hotlens/didChange", await self.work(State.describe))
        self.refresh_lenses()

    def refresh_lenses(self) -> None:
        workspace = self.client_capabilities.workspace
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)

    def show_document(self, uri: str, selection: types.Range | None = None) -> Future[Any] | None:
        window = self.client_capabilities.window
        if not (window and window.show_document and window.show_document.support):
            return None
        return self.window_show_document(
            types.ShowDocumentParams(uri=uri, take_focus=True, selection=selection)
        )


def _plain(message: str) -> str:
    """Editors turn [text](command:...) in a message into a link."""
    return printable(message).replace("](", "] (")


@contextlib.contextmanager
def _as_error_reply() -> Iterator[None]:
    try:
        yield
    except HotlensError as error:
        codes = {
            UsageError: types.ErrorCodes.InvalidParams,
            CancelledError: types.LSPErrorCodes.RequestCancelled,
        }
        code = codes.get(type(error), types.LSPErrorCodes.RequestFailed)
        raise JsonRpcException(printable(str(error)), int(code)) from None
    except Exception as error:
        _log.exception("A request failed")
        message = f"hotlens hit an internal error ({printable(repr(error))}). Its log has the details."
        raise JsonRpcException(message, int(types.ErrorCodes.InternalError)) from None


def path_of(uri: str) -> Path | None:
    """None for a document that is no file, such as an untitled one."""
    path = path_text(uri)
    return Path(path) if path and "\0" not in path else None


def path_text(uri: str) -> str | None:
    """pygls's own loses names that are not UTF-8, and takes `localhost` and `C:` for other machines."""
    found = _FILE_URI.match(uri)
    if found is None:
        return None
    path = unquote(found[1], sys.getfilesystemencoding(), "surrogateescape")
    if on_drive := _DRIVE.fullmatch(path):
        return on_drive[1]
    return path if path.startswith("/") or not path else f"//{path}"
