"""The pygls server that features register with. A failure in one handler is reported and ends there."""

import asyncio
import inspect
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, EnumType
from functools import wraps
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import FeatureRequestError, JsonRpcException, JsonRpcInternalError
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from agents_lsp import __version__
from agents_lsp.lsp.progress import Progress
from agents_lsp.lsp.scratch import ScratchFolder
from agents_lsp.lsp.session import Session
from agents_lsp.syntax.display import printable
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.cancellation import stop_if_cancelled
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs

NAME = "agents-lsp"
_Handler = TypeVar("_Handler", bound=Callable[..., Any])


class Server(LanguageServer):
    """Handlers run on the event loop, and only they may touch the session and its snapshots."""

    def __init__(self, inputs: Inputs) -> None:
        # With incremental sync, pygls miscounts lines after a form feed or U+2028.
        super().__init__(
            NAME, __version__, types.TextDocumentSyncKind.Full, converter_factory=_lenient_converter
        )
        self.session = Session(inputs._replace(checkpoint=stop_if_cancelled))
        self.scratch = ScratchFolder()
        self.rule_pages: dict[str, types.CodeDescription | None] = {}
        self.on_exit: list[Callable[[], None]] = [self.cancel_requests, self.scratch.remove]
        self.on_checked: list[Callable[[], None]] = []
        """Called whenever all diagnostics have caught up with a change."""
        self.client_info: types.ClientInfo | None = None
        self.has_prompt_view = False
        self.shows_only_errors = False
        self.sends_sources_on_request = False
        self._logged: set[str] = set()
        self._shown: set[types.MessageType] = set()

    def feature(self, feature_name: str, options: Any | None = None) -> Callable[[_Handler], _Handler]:
        register = super().feature(feature_name, options)
        return lambda handler: register(self._guarded(feature_name, handler))

    def command(self, command_name: str, title: str | None = None) -> Callable[[_Handler], _Handler]:
        """For a handler that is `async`. With a title it shows progress if it takes long."""
        register = super().command(command_name)
        return lambda handler: register(self._awaited(command_name, title, handler))

    def long_feature(
        self, feature_name: str, title: str, options: Any | None = None
    ) -> Callable[[_Handler], _Handler]:
        """The handler returns its answer, or an `async` function that works it out while progress is shown.

        An `async` handler would start only after the edits queued behind it, and misread its position.
        """
        register = super().feature(feature_name, options)

        def in_two_steps(handler: Callable[[Any], Any]) -> Any:
            # pygls runs the handlers that a generator yields, and sends back their results.
            def steps(params: Any) -> Generator[Any, Any, Any]:
                with self._as_response_error(feature_name):
                    rest = handler(params)
                if not callable(rest):
                    return rest
                return (yield self._awaited(feature_name, title, rest), (), {})

            return register(steps)

        return in_two_steps

    def cancel_requests(self) -> None:
        for answer in [*self.protocol._request_futures.values()]:
            answer.cancel()

    def report(self, message: str, level: types.MessageType = types.MessageType.Error) -> None:
        """Each message is logged once. Only the first of its level interrupts the user."""
        self.log_once(message, level)
        if level not in self._shown:
            self._shown.add(level)
            self.window_show_message(types.ShowMessageParams(level, f"{NAME}: {printable(redact(message))}"))

    def log_once(self, message: str, level: types.MessageType) -> None:
        if message not in self._logged:
            self._logged.add(message)
            self.window_log_message(types.LogMessageParams(level, printable(redact(message))))

    @contextmanager
    def contained(self, activity: str) -> Iterator[None]:
        """For work that no request waits for."""
        with suppress(JsonRpcException), self._as_response_error(activity):
            yield

    def report_server_error(self, error: Exception, source: Any) -> None:
        if source is not FeatureRequestError and not isinstance(error.__context__, JsonRpcException):
            self.log(f"A message could not be handled ({type(error.__context__ or error).__name__}).")

    def log(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Warning, printable(redact(message))))

    def _guarded(self, activity: str, handler: Callable[..., Any]) -> Any:
        @wraps(handler)
        async def awaited(*arguments: Any) -> Any:
            with self._as_response_error(activity):
                return await handler(*arguments)

        @wraps(handler)
        def called(*arguments: Any) -> Any:
            with self._as_response_error(activity):
                return handler(*arguments)

        return awaited if inspect.iscoroutinefunction(handler) else called

    def _awaited(self, activity: str, title: str | None, handler: Callable[..., Any]) -> Any:
        """For a request's second step. If the request is cancelled, pygls answers but lets that run on."""

        @wraps(handler)
        async def awaited(*arguments: Any) -> Any:
            task, request = asyncio.current_task(), self.protocol.msg_id
            assert task and request is not None
            if (answer := self.protocol._request_futures.get(request)) is None:
                raise asyncio.CancelledError
            progress = Progress(self, title, answer.cancel) if title else None
            answer.add_done_callback(lambda _: task.cancel())
            try:
                with self._as_response_error(activity):
                    return await handler(*arguments)
            finally:
                if progress:
                    progress.end()

        return awaited

    @contextmanager
    def _as_response_error(self, activity: str) -> Iterator[None]:
        try:
            yield
        except JsonRpcException:
            raise
        except RefusalError as error:
            raise JsonRpcException(redact(str(error)), types.LSPErrorCodes.RequestFailed.value) from None
        except Exception as error:
            # The error's own text is left out: it could quote a file.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{frame.name}, line {frame.lineno}"
            message = f"Internal error in {activity} ({type(error).__name__} in {place})."
            self.report(message)
            raise JsonRpcInternalError(message) from None


def _lenient_converter() -> Any:
    """A newer client may send values that we do not know. They stay plain, and equal none of ours."""

    def member(value: Any, kind: type[Enum]) -> Any:
        return next((each for each in kind if each.value == value), value)

    converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, EnumType):
            converter.register_structure_hook(kind, member)
    return converter


def capability(server: Server, path: str) -> Any:
    """A dotted path into the client's capabilities; None if it is not declared."""
    found: Any = server.client_capabilities
    for name in path.split("."):
        found = found and getattr(found, name)
    return found


def can_do_files(server: Server, operation: str) -> bool:
    """Whether a workspace edit may "create" or "rename" a file."""
    return operation in (capability(server, "workspace.workspace_edit.resource_operations") or ())
