"""Asks the client for the source of Pi's extensions, so that it need not send any other code."""

import os
import re
from collections.abc import Iterator

from lsprotocol import types

from agents_lsp.hosts.pi.settings import PROJECT_FOLDER
from agents_lsp.lsp.features.bundles import extension_files
from agents_lsp.lsp.positions import path_of, uri_of
from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.server import Server
from agents_lsp.rules.model import Scope
from agents_lsp.workspace.paths import SCRIPT_SUFFIXES

# These need no sweep to find, and may be git-ignored or in the home folder.
_IN_PI_FOLDERS = f"**/{PROJECT_FOLDER}/**/*{{{','.join(SCRIPT_SUFFIXES)}}}"
_GLOB_SIGN = re.compile(r"[*?\[\]{}]")
_OPTIONS: dict[str, dict[str, object]] = {
    types.TEXT_DOCUMENT_DID_OPEN: {},
    types.TEXT_DOCUMENT_DID_CHANGE: {"syncKind": types.TextDocumentSyncKind.Full.value},
    types.TEXT_DOCUMENT_DID_SAVE: {},
    types.TEXT_DOCUMENT_DID_CLOSE: {},
    types.TEXT_DOCUMENT_HOVER: {},
    types.TEXT_DOCUMENT_DEFINITION: {},
    types.TEXT_DOCUMENT_REFERENCES: {},
    types.TEXT_DOCUMENT_RENAME: {"prepareProvider": True},
    types.TEXT_DOCUMENT_CODE_ACTION: {},
}


def register(server: Server) -> None:
    # A file is never given back: a half-typed import would close and open it again and again.
    asked: set[str] = set()

    def ask_for_new_sources() -> None:
        if not server.sends_sources_on_request:
            return
        uris = (
            server.session.uri_for(path) for each in server.session.repositories for path in _sources(each)
        )
        spelled = {path for path in map(path_of, uris) if path and PROJECT_FOLDER not in path.split(os.sep)}
        if new := sorted({_IN_PI_FOLDERS, *spelled} - asked):
            asked.update(new)
            selector = [{"scheme": "file", "pattern": _pattern(each)} for each in new]
            registrations = [
                types.Registration(
                    f"{method}/{len(asked)}", method, {"documentSelector": selector, **options}
                )
                for method, options in _OPTIONS.items()
            ]
            server.client_register_capability(types.RegistrationParams(registrations))

    def on_checked() -> None:
        with server.contained("finding the source of Pi's extensions"):
            ask_for_new_sources()

    server.on_checked.append(on_checked)


def _sources(repository: Repository) -> Iterator[str]:
    snap = repository.snap
    for scope, folder in ((each.scope, each.folder) for each in repository.subjects):
        if scope is Scope.BUNDLE or (scope is Scope.START and PROJECT_FOLDER in snap.names(folder)):
            yield from extension_files(snap, folder, is_prompt_folder=scope is Scope.BUNDLE)
    # Such as an extension that nothing loads. Its quick fixes need the text.
    yield from (
        path for path in repository.paths if path.endswith(SCRIPT_SUFFIXES) and repository.findings(path)
    )


def _pattern(path: str) -> str | dict[str, str]:
    if path == _IN_PI_FOLDERS:
        return path
    folder, name = os.path.split(path)
    return {"baseUri": uri_of(folder), "pattern": _GLOB_SIGN.sub("?", name)}
