"""A scripted editor that talks to a real server over stdio. Every wait has a timeout."""

import asyncio
import json
import re
import sys
import time
from pathlib import Path

from lsprotocol import types
from pytest_lsp import make_test_lsp_client

from agents_lsp.lsp.positions import path_of

TIMEOUT = 20
SERVE = (sys.executable, "-m", "agents_lsp", "serve", "--stdio")
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
SEVERITIES = {1: "error", 2: "warning", 3: "info"}


class Editor:
    """Files are named as `Repository.path` names them, or by an absolute path."""

    def __init__(self, repo):
        self.repo = repo
        self.client = make_test_lsp_client()
        self.capabilities = None
        self._versions = {}
        self._texts = {}

    async def start(
        self,
        folders=(".",),
        encoding="utf-32",
        markup="markdown",
        command=SERVE,
        capabilities=None,
        options=None,
    ):
        await self.client.start_io(*command, env=self.repo.environ(), cwd=self.repo.home)
        capabilities = capabilities or types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=[encoding]),
            text_document=types.TextDocumentClientCapabilities(
                hover=types.HoverClientCapabilities(content_format=[types.MarkupKind(markup)]),
                publish_diagnostics=types.PublishDiagnosticsClientCapabilities(related_information=True),
            ),
        )
        params = types.InitializeParams(
            capabilities, workspace_folders=self._folders(folders) or None, initialization_options=options
        )
        self.capabilities = (await self.answer(self.client.initialize_session(params))).capabilities

    async def stop(self):
        try:
            await self.answer(self.client.shutdown_session())
        finally:
            if self.process.returncode is None:
                self.process.kill()
            await self.client.stop()

    @property
    def process(self):
        return self.client._server

    def uri(self, name):
        return self.repo.path(str(name)).as_uri()

    def open(self, name, text=None):
        text = self.repo.path(str(name)).read_bytes().decode() if text is None else text
        self._versions[name], self._texts[self.repo.path(str(name))] = 1, (name, text)
        item = types.TextDocumentItem(self.uri(name), "markdown", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, name, text):
        self._versions[name] += 1
        self._texts[self.repo.path(str(name))] = (name, text)
        document = types.VersionedTextDocumentIdentifier(self._versions[name], self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, name):
        self._texts.pop(self.repo.path(str(name)), None)
        document = types.TextDocumentIdentifier(self.uri(name))
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    def change_folders(self, added=(), removed=()):
        event = types.WorkspaceFoldersChangeEvent(self._folders(added), self._folders(removed))
        self.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))

    async def hover(self, name, line, character):
        params = types.HoverParams(
            types.TextDocumentIdentifier(self.uri(name)), types.Position(line, character)
        )
        return await self.answer(self.client.text_document_hover_async(params))

    async def hover_text(self, name, line=0, character=0):
        return (await self.hover(name, line, character)).contents.value

    async def request(self, method, params):
        return await self.answer(self.client.protocol.send_request_async(method, params))

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def apply(self, edit):
        """Carry out a workspace edit and save. Positions are in the encoding that was agreed."""
        for uri, changes in (edit.changes or {}).items():
            self.apply_to(uri, changes)
        for change in edit.document_changes or ():
            if isinstance(change, types.TextDocumentEdit):
                self.apply_to(change.text_document.uri, change.edits)
            elif isinstance(change, types.CreateFile):
                self.repo.write(path_of(change.uri), "")
            else:
                Path(path_of(change.new_uri)).parent.mkdir(parents=True, exist_ok=True)
                Path(path_of(change.old_uri)).rename(path_of(change.new_uri))

    def apply_to(self, uri, changes):
        path = Path(path_of(uri))
        name, text = self._texts.get(path) or (None, path.read_bytes().decode())
        # An editor that opens a file for the edit hides its BOM.
        bom = "\ufeff" if name is None and text.startswith("\ufeff") else ""
        text = text.removeprefix(bom)
        codec, unit = CODECS[self.capabilities.position_encoding]
        lines = [line.encode(codec) for line in re.split(r"(?<=\n)", text)]
        data = b"".join(lines)
        for change in sorted(changes, key=place)[::-1]:
            ends = (change.range.start, change.range.end)
            start, end = (sum(map(len, lines[: each.line])) + each.character * unit for each in ends)
            data = data[:start] + change.new_text.encode(codec) + data[end:]
        path.write_bytes((bom + data.decode(codec)).encode())
        if name is not None:
            self.type(name, data.decode(codec))

    async def execute(self, command, *arguments):
        params = types.ExecuteCommandParams(command, list(arguments))
        return await self.answer(self.client.workspace_execute_command_async(params))

    @property
    def diagnostics(self):
        return {Path(path_of(uri)): list(found) for uri, found in self.client.diagnostics.items()}

    async def shows(self, name, *codes):
        """Wait until the file's diagnostics have just these codes, and return them."""
        path = self.repo.path(str(name))
        await self.until(
            lambda: path in self.diagnostics and [d.code for d in self.diagnostics[path]], [*codes]
        )
        return self.diagnostics[path]

    async def agrees_with_check(self):
        """Wait until all diagnostics equal the command's findings, and return those. Needs UTF-32."""
        fields = ("path", "rule", "severity", "message", "line", "column", "end_line", "end_column")
        done = self.repo.run("check", "--format", "json")
        assert done.returncode in (0, 1), done.stderr
        findings = json.loads(done.stdout)["findings"]
        expected = sorted(tuple(finding[field] for field in fields) for finding in findings)
        await self.until(self._as_findings, expected)
        return expected

    async def until(self, observe, expected=True):
        deadline = time.monotonic() + TIMEOUT
        while (seen := observe()) != expected and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        assert seen == expected, f"{seen} is not {expected}; log: {self.client.log_messages}"

    async def answer(self, awaitable):
        return await asyncio.wait_for(awaitable, TIMEOUT)

    def _folders(self, names):
        return [types.WorkspaceFolder(self.uri(name), str(name)) for name in names]

    def _as_findings(self):
        return sorted(
            (
                path.relative_to(self.repo.root).as_posix(),
                each.code,
                SEVERITIES[each.severity],
                each.message,
                *(number + 1 for number in place(each)),
            )
            for path, found in self.diagnostics.items()
            for each in found
        )


def place(ranged):
    start, end = ranged.range.start, ranged.range.end
    return start.line, start.character, end.line, end.character
