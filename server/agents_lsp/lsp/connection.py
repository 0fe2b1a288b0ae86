"""The JSON-RPC transport over standard input and output, from `initialize` to `exit`.

pygls's own loop leaves a request with invalid params unanswered, jams on a header in lower case,
and cannot be stopped while it waits for input.
"""

import asyncio
import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import psutil
from lsprotocol import types
from lsprotocol.types import ErrorCodes
from pygls.exceptions import JsonRpcException

from agents_lsp.lsp.progress import offered_token
from agents_lsp.lsp.server import Server

_CLIENT_CHECK_SECONDS = 2


class Connection:
    def __init__(self, server: Server, source: BinaryIO, sink: BinaryIO) -> None:
        self._server, self._source, self._sink = server, source, sink
        self._loop = asyncio.get_running_loop()
        self._ended = asyncio.Event()
        self._is_initialized = False
        self._is_shut_down = False

    async def run(self) -> int:
        """Serve until the client leaves. Returns the exit code."""
        self._server.protocol.set_writer(self)
        threading.Thread(target=self._read, name="input", daemon=True).start()
        try:
            await self._ended.wait()
        finally:
            for clean_up in self._server.on_exit:
                clean_up()
        return 0 if self._is_shut_down else 1

    def write(self, data: bytes) -> None:
        try:
            self._sink.write(data)
            self._sink.flush()
        except OSError:
            self.close()

    def close(self) -> None:
        self._ended.set()

    def _read(self) -> None:
        # The loop raises RuntimeError once it is closed.
        with suppress(RuntimeError):
            try:
                with suppress(OSError, MemoryError, OverflowError):
                    for body in _message_bodies(self._source):
                        self._loop.call_soon_threadsafe(self._receive, body)
            finally:
                self._loop.call_soon_threadsafe(self.close)

    def _receive(self, body: bytes) -> None:
        try:
            data = json.loads(body.decode(errors="replace"))
        except (ValueError, RecursionError):
            self._reply_with_error({"id": None}, ErrorCodes.ParseError, "The message is not valid JSON.")
            return
        if not _is_json_rpc(data):
            about = data if isinstance(data, dict) else {"id": None}
            self._reply_with_error(about, ErrorCodes.InvalidRequest, "The message is not JSON-RPC 2.0.")
        elif data.get("method") == types.EXIT:
            self.close()
        elif self._is_shut_down and "method" in data:
            self._reply_with_error(data, ErrorCodes.InvalidRequest, "The server has been shut down.")
        elif not self._is_initialized and data.get("method") != types.INITIALIZE:
            self._reply_with_error(data, ErrorCodes.ServerNotInitialized, "Send `initialize` first.")
        else:
            self._dispatch(data)

    def _dispatch(self, data: dict[str, Any]) -> None:
        protocol, method = self._server.protocol, data.get("method")
        try:
            message = protocol.structure_message({"params": None, **data} if method else data)
        except JsonRpcException:
            self._reply_with_error(data, ErrorCodes.InvalidParams, f"The params of {method} are not valid.")
            return
        offered_token.set(getattr(getattr(message, "params", None), "work_done_token", None))
        with self._server.contained(str(method)):
            protocol.handle_message(message)
        # pygls would keep a future for each notification, 2 kB a keystroke, for ever.
        futures = protocol._request_futures
        for key in [key for key, future in futures.items() if future.done()]:
            del futures[key]
        if method == types.SHUTDOWN:
            self._is_shut_down = True
        elif method == types.INITIALIZE:
            self._is_initialized = True
            # A client in another container names a process that we cannot see.
            if (client := self._server.process_id) and client > 0 and psutil.pid_exists(client):
                self._exit_with_client(client)

    def _reply_with_error(self, data: dict[str, Any], code: ErrorCodes, message: str) -> None:
        if "id" in data:
            reply = {"jsonrpc": "2.0", "id": data["id"], "error": {"code": code.value, "message": message}}
            body = json.dumps(reply).encode()
            self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        elif self._is_initialized and not self._is_shut_down:
            self._server.log(message)

    def _exit_with_client(self, client: int) -> None:
        if psutil.pid_exists(client):
            self._loop.call_later(_CLIENT_CHECK_SECONDS, self._exit_with_client, client)
        else:
            self.close()


def _is_json_rpc(data: Any) -> bool:
    return (
        isinstance(data, dict)
        and data.get("jsonrpc") == "2.0"
        and isinstance(data.get("method", ""), str)
        and isinstance(data.get("id"), int | str | None)
    )


def _message_bodies(source: BinaryIO) -> Iterator[bytes]:
    length = None
    while line := source.readline():
        name, _, value = line.partition(b":")
        if name.strip().lower() == b"content-length" and value.strip().isdigit():
            length = int(value)
        elif length is not None and not line.strip():
            yield source.read(length)
            length = None
