"""Follows the workspace's folders, its settings and its files on disk."""

from pathlib import Path

from lsprotocol import types

from hotlens.session.editing.state import EditorState
from hotlens.session.editing.watching import WATCHED_SUFFIXES
from hotlens_lsp.features.symbols import look_for_symbols
from hotlens_lsp.server import HotlensServer, path_of


def register(server: HotlensServer) -> None:
    def roots() -> list[Path]:
        uris = [folder.uri for folder in server.workspace.folders.values()] or [server.workspace.root_uri]
        return [path for uri in uris if uri and (path := path_of(uri))]

    async def configure(settings: object) -> None:
        folders = roots()
        encoding = types.PositionEncodingKind(server.workspace.position_encoding or "utf-16").value

        def apply(state: EditorState) -> bool:
            before = state.roots, state.settings, state.encoding
            state.roots, state.encoding = folders, encoding
            try:
                state.settings = state.settings.updated(settings)
            finally:
                changed = before != (state.roots, state.settings, state.encoding)
                if changed:
                    state.rebuild_workspace()
            return changed and bool(state.traces)

        if await server.work(apply):
            await server.announce_change()
            await look_for_symbols(server)

    async def watch_files(_: object) -> None:
        workspace = server.client_capabilities.workspace
        watching = workspace.did_change_watched_files if workspace else None
        if watching and watching.dynamic_registration:
            pattern = "**/*.{" + ",".join(suffix.removeprefix(".") for suffix in WATCHED_SUFFIXES) + "}"
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(pattern)])
            wish = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([wish]))

    async def files_changed(uris: list[str]) -> None:
        def apply(state: EditorState) -> tuple[bool, bool]:
            state.files_changed([path_of(uri) for uri in uris])
            return bool(state.traces), state.renew_names()

        has_traces, has_new_names = await server.work(apply)
        if has_new_names:
            await server.announce_change()
        if has_traces:
            server.refresh_lenses()
            server.call_change_listeners()
            await look_for_symbols(server)

    server.on_notification(types.INITIALIZE, lambda params: configure(params.initialization_options))
    server.on_notification(
        types.WORKSPACE_DID_CHANGE_CONFIGURATION, lambda params: configure(params.settings)
    )
    server.on_notification(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, lambda _: configure(None))
    server.on_notification(types.INITIALIZED, watch_files)
    server.on_notification(
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
        lambda params: files_changed([change.uri for change in params.changes]),
    )
    server.on_notification(
        types.TEXT_DOCUMENT_DID_SAVE, lambda params: files_changed([params.text_document.uri])
    )
