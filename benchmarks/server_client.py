"""An editor that is as light as can be, so that the time measured is the server's."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

_CAPABILITIES = {"textDocument": {"hover": {"contentFormat": ["markdown"]}, "publishDiagnostics": {}}}
_QUIET_SECONDS = 0.5


class Editor:
    def __init__(self, command: list[str], root: Path, file: Path, home: str) -> None:
        """Returns once the file has its first diagnostics."""
        # Built afresh, so that no variable turns off Python's bytecode cache or points at a real agent.
        env = {"PATH": os.environ["PATH"], "HOME": home}
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        self.process = psutil.Process(self._child.pid)
        start = {"processId": os.getpid(), "rootUri": root.as_uri(), "capabilities": _CAPABILITIES}
        self._ask("initialize", start)
        self._send(method="initialized", params={})
        self.open(file)

    def open(self, file: Path) -> None:
        """Make it the file that is edited, and wait for its diagnostics. Earlier ones stay open."""
        self.text, self._uri, self._version = file.read_text(encoding="utf-8"), file.as_uri(), 0
        item = {"uri": self._uri, "languageId": "markdown", "version": 0, "text": self.text}
        self._send(method="textDocument/didOpen", params={"textDocument": item})
        self.first_diagnostics = self.diagnostics()

    def __enter__(self) -> "Editor":
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.communicate()

    def edit(self, *texts: str) -> list[Any]:
        """Several texts are sent without waiting, and the diagnostics are those of the last."""
        for text in texts:
            self._version += 1
            document = {"uri": self._uri, "version": self._version}
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self._send(method="textDocument/didChange", params=change)
        return self.diagnostics()

    def lenses(self) -> Any:
        return self._ask("textDocument/codeLens", {"textDocument": {"uri": self._uri}})

    def hover(self, line: int, character: int) -> Any:
        position = {"line": line, "character": character}
        return self._ask("textDocument/hover", {"textDocument": {"uri": self._uri}, "position": position})

    def outline(self, file: Path, host: str | None) -> Any:
        argument = {"uri": file.as_uri(), "host": host}
        return self._ask(
            "workspace/executeCommand", {"command": "agentsLsp.promptOutline", "arguments": [argument]}
        )

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return float(times.user + times.system)

    def settle(self) -> None:
        """Wait until the background work is done. Each request drains what the server has sent."""
        before = -1.0
        while self.cpu_seconds() - before > _QUIET_SECONDS / 10:
            before = self.cpu_seconds()
            self.hover(0, 0)
            time.sleep(_QUIET_SECONDS)

    def diagnostics(self) -> list[Any]:
        """Wait for the next ones of the file as it is now."""

        def is_ours(message: dict[str, Any]) -> bool:
            params = message.get("params") or {}
            return (params.get("uri"), params.get("version")) == (self._uri, self._version)

        return list(self._receive(is_ours)["params"]["diagnostics"])

    def _ask(self, method: str, params: dict[str, Any]) -> Any:
        self._send(id=method, method=method, params=params)
        return self._receive(lambda message: message.get("id") == method)["result"]

    def _send(self, **message: Any) -> None:
        assert self._child.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._child.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._child.stdin.flush()

    def _receive(self, is_wanted: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
        assert self._child.stdout
        length = 0
        while line := self._child.stdout.readline():
            if line.startswith(b"Content-Length:"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                message: dict[str, Any] = json.loads(self._child.stdout.read(length))
                if is_wanted(message):
                    return message
        raise SystemExit("The server ended without an answer.")
