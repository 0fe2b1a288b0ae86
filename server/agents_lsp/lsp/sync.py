"""Keeps the session in step with the client's folders and buffers, and the diagnostics with both."""

import asyncio
from collections.abc import Iterable, Sequence

from lsprotocol import types

from agents_lsp.lsp.checker import TYPING_REST_SECONDS, Checker
from agents_lsp.lsp.diagnostics import Publisher
from agents_lsp.lsp.positions import Positions, path_of
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.session import Document, in_real_folder
from agents_lsp.syntax.lines import LineIndex
from agents_lsp.workspace.paths import ancestors, child, parent


def register(server: Server) -> None:
    session, publisher = server.session, Publisher(server)
    checker = Checker(server, publisher)

    due: dict[str, asyncio.Handle] = {}

    def catch_up(document: Document) -> None:
        if session.is_agent:
            # The watcher may not have seen the edit yet, nor the folders that were made for it.
            listings = (child(each, "") for each in ancestors(parent(document.named)))
            checker.take_changes([document.real, document.named, *listings])

    def answer_soon(document: Document) -> None:
        """After the messages that are waiting, so that of several keystrokes only the last is checked."""
        if earlier := due.get(document.spelled):
            earlier.cancel()
        due[document.spelled] = asyncio.get_running_loop().call_soon(answer, document.spelled)

    def answer(spelled: str) -> None:
        del due[spelled]
        if document := session.documents.get(spelled):
            with server.contained(f"checking {spelled}"):
                publisher.publish_at_once(document)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        encoding = server.workspace.position_encoding or session.encoding
        session.encoding = types.PositionEncodingKind(encoding).value
        uris = [folder.uri for folder in params.workspace_folders or ()] or [server.workspace.root_uri or ""]
        session.folders = _folders(uris)
        options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
        server.client_info = params.client_info
        server.has_prompt_view = options.get("promptView") is True
        server.shows_only_errors = options.get("showsOnlyErrors") is True
        session.is_agent = options.get("agent") is True
        server.sends_sources_on_request = options.get("sourcesOnRequest") is True

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        checker.rearrange()
        # The editor may see changes that our own watcher is not told of, as on a network mount.
        if capability(server, "workspace.did_change_watched_files.dynamic_registration"):
            method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
            server.client_register_capability(
                types.RegistrationParams([types.Registration(method, method, options)])
            )

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def change_files(params: types.DidChangeWatchedFilesParams) -> None:
        spelled = filter(None, (path_of(change.uri) for change in params.changes))
        checker.take_changes({in_real_folder(path) for path in spelled})

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
        for spelled in _folders(folder.uri for folder in params.event.removed):
            session.folders.pop(spelled, None)
        session.folders |= _folders(folder.uri for folder in params.event.added)
        checker.rearrange()
        publisher.withdraw_out_of_view()
        for path in (path for repository in session.repositories for path in repository.paths):
            publisher.publish(path)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def open_document(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if spelled := path_of(item.uri):
            document = session.documents[spelled] = Document(item.uri, spelled, item.text, item.version)
            checker.rearrange()
            catch_up(document)
            publisher.publish_at_once(document)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def change_document(params: types.DidChangeTextDocumentParams) -> None:
        if document := session.document(params.text_document.uri):
            text = _changed(document.text, params.content_changes, session.encoding)
            session.edit(document, text, params.text_document.version)
            if session.is_agent:
                checker.restart()
            else:
                checker.restart(TYPING_REST_SECONDS)
            catch_up(document)
            answer_soon(document)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def save_document(params: types.DidSaveTextDocumentParams) -> None:
        # Some file systems send no events.
        if document := session.document(params.text_document.uri):
            checker.take_changes([document.real, document.named])

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def close_document(params: types.DidCloseTextDocumentParams) -> None:
        if document := session.document(params.text_document.uri):
            del session.documents[document.spelled]
            publisher.withdraw(document.spelled, document.uri)
            checker.rearrange()
            publisher.publish(document.named)


def _folders(uris: Iterable[str]) -> dict[str, str]:
    return {path: path for path in map(path_of, uris) if path}


def _changed(text: str, changes: Sequence[types.TextDocumentContentChangeEvent], encoding: str) -> str:
    """We ask for whole texts, but a range must not be taken for one."""
    for change in changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            positions = Positions(LineIndex(text), encoding)
            start, end = positions.offset(change.range.start), positions.offset(change.range.end)
            text = text[:start] + change.text + text[end:]
        else:
            text = change.text
    return text
