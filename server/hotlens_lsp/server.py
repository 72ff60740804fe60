"""The language server's core: the ways onto its work thread, and the one wrapper of all handlers."""

import asyncio
import contextlib
import gc
import logging
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import unquote

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from hotlens.errors import CancelledError, HotlensError, UsageError
from hotlens.session.editing import printable
from hotlens.session.editing.state import EditorState
from hotlens.session.requests import Param, Request, read_params
from hotlens_lsp.protocol import Protocol
from hotlens_lsp.work_thread import Urgency, WorkThread

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[..., Any])

_FILE_URI = re.compile(r"file:(?://(?:localhost(?=/))?)?([^?#]*)", re.IGNORECASE)
_DRIVE = re.compile(r"/?([A-Za-z]:[\\/].*)", re.DOTALL)
_LONGEST_WAIT_SECONDS = 15  # Helix gives a request up after 20
_FREEING_DELAY_SECONDS = 0.5  # the request that replaced a trace holds it until it has answered

_log = logging.getLogger(__name__)


class Served(NamedTuple):
    request: Request
    params: dict[str, Param]


class HotlensServer(LanguageServer):
    def __init__(self) -> None:
        super().__init__("hotlens", version("hotlens"), protocol_cls=Protocol)
        self._state = EditorState()
        self.requests: dict[str, Served] = {}  # with the commands, for the generated files
        self.change_listeners: list[Callable[[], None]] = []  # of the selection, and of the source
        self.named_trace: str | None = None  # by the initialization options
        self.first_opening: asyncio.Task[None] | None = None  # of that trace
        self._notified: dict[str, list[Callable[[Any], Awaitable[None]]]] = {}
        self._session_ids: set[int] = set()
        self._work_thread = WorkThread(lambda: self._state.source_revision)

    @property
    def was_shut_down(self) -> bool:
        return cast(Protocol, self.protocol).was_shut_down

    def work(self, job: Callable[[EditorState], T], urgency: Urgency = Urgency.CHANGE) -> Awaitable[T]:
        """A job sees every edit that was sent before it. The event loop stays free for cancellations."""
        return asyncio.wrap_future(self._work_thread.submit(partial(job, self._state), urgency))

    async def query(
        self, job: Callable[[EditorState], T], urgency: Urgency = Urgency.QUERY, reads_source: bool = True
    ) -> T:
        """For a job that changes nothing and may take long. Others overtake it, but it gets the selection as
        it is now. With `reads_source` it may be run more than once."""
        state = await self.work(EditorState.snapshot)
        return await asyncio.wrap_future(self._work_thread.submit(partial(job, state), urgency, reads_source))

    async def change(self, job: Callable[[EditorState], T]) -> T:
        """As `work`, for a job that changes what is open or selected."""
        result = await self.work(job)
        await self.announce_change()
        return result

    def on_request(self, name: str) -> Callable[[Handler], Handler]:
        """For a custom request, whose params are the keyword arguments of a coroutine."""

        def enter(handle: Handler) -> Handler:
            self.serve(name, entry := Request(handle), entry.params, handle)
            return handle

        return enter

    def on_query(
        self, name: str, is_internal: bool = False, urgency: Urgency = Urgency.QUERY
    ) -> Callable[[Handler], Handler]:
        """The same for a function of the state."""
        ask = self.work if urgency is Urgency.TYPING else self.query

        def enter(answer: Handler) -> Handler:
            entry = Request(answer, is_internal=is_internal)
            self.serve(name, entry, entry.params, lambda **given: ask(partial(answer, **given), urgency))
            return answer

        return enter

    def serve(
        self, name: str, entry: Request, params: dict[str, Param], handle: Callable[..., Awaitable[Any]]
    ) -> None:
        async def reply(raw: Any) -> Any:
            with _as_error_reply():
                return await handle(**read_params(params, raw))

        self.requests[name] = Served(entry, params)
        self.feature(name)(reply)

    def on_command(self, name: str, params_of: str | None = None) -> Callable[[Handler], Handler]:
        """Its one argument is an object of params, or just the first of them. They may be those of a
        request."""

        def enter(handle: Handler) -> Handler:
            async def run(*arguments: Any) -> Any:
                raw, first = arguments[0] if arguments else None, next(iter(params.values()))
                if first.type == int | None and isinstance(raw, str) and raw.isdecimal() and len(raw) < 18:
                    raw = int(raw)  # editors' command lines pass text
                with _as_error_reply(), cast(Protocol, self.protocol).cancellable():
                    given = raw if isinstance(raw, dict) else {first.name: raw}
                    return await handle(**read_params(params, given))

            entry = Request(handle)
            params = self.requests[params_of].params if params_of else entry.params
            self.requests[f"hotlens.server.{name}"] = Served(entry, params)
            self.command(f"hotlens.server.{name}")(run)
            return handle

        return enter

    def on_standard(
        self, method: str, answer: Callable[[EditorState, Any], Any], options: object | None = None
    ) -> None:
        """For a request of LSP itself, whose params pygls has checked."""

        async def reply(params: Any) -> Any:
            # An editor that cannot be told to refresh would keep an empty answer.
            if self.first_opening and not self.first_opening.done():
                await asyncio.wait([self.first_opening], timeout=_LONGEST_WAIT_SECONDS)
            with _as_error_reply():
                return await self.work(lambda state: answer(state, params), Urgency.TYPING)

        self.feature(method, options)(reply)

    def on_notification(self, method: str, handle: Callable[[Any], Awaitable[None]]) -> None:
        """Several features may each have a handler, and these run in turn."""

        async def notified(params: Any) -> None:
            for each in self._notified[method]:
                try:
                    await each(params)
                except HotlensError as error:
                    self.tell(str(error), types.MessageType.Warning)

        if method not in self._notified:
            self.feature(method)(notified)
        self._notified.setdefault(method, []).append(handle)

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
        self.protocol.notify("hotlens/didChange", await self.work(EditorState.describe))
        self.refresh_lenses()
        self.call_change_listeners()
        await self._free_dropped_sessions()

    async def _free_dropped_sessions(self) -> None:
        """They are full of cycles. Python looks for those by the count of objects, and not by their size."""
        held = await self.work(lambda state: {id(each.session) for each in state.traces.values()})
        if self._session_ids - held:
            collect = partial(self._work_thread.submit, gc.collect, Urgency.FINDINGS)
            asyncio.get_running_loop().call_later(_FREEING_DELAY_SECONDS, collect)
        self._session_ids = held

    def call_change_listeners(self) -> None:
        for listener in self.change_listeners:
            listener()

    def refresh_lenses(self) -> None:
        workspace = self.client_capabilities.workspace
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)

    def show_document(self, uri: str, selection: types.Range | None = None, otherwise: str = "") -> None:
        """An editor that cannot be asked to is told `otherwise`."""
        window = self.client_capabilities.window
        if window and window.show_document and window.show_document.support:
            self.window_show_document(types.ShowDocumentParams(uri=uri, take_focus=True, selection=selection))
        elif otherwise:
            self.tell(otherwise)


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
