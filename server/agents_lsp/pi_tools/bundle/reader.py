"""Read and validate the JSONC files of a prompt folder."""

import os
from collections.abc import Collection
from typing import NamedTuple

from agents_lsp.syntax import jsonc
from agents_lsp.syntax.display import closest, code, listed
from agents_lsp.syntax.jsonc import Member, Node, NodeKind
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT

SCHEMA_KEY = "$schema"
_KIND_NAMES = {"object": "an object", "list": "a list", "string": "a string", "number": "a number"}


class Text(NamedTuple):
    value: str
    span: Span


class Invalid(NamedTuple):
    """A mistake that keeps the whole prompt folder from applying."""

    path: str
    span: Span
    cause: str
    remedy: str
    earlier: Span | None = None
    """The first use of a repeated key."""


class UnknownKey(NamedTuple):
    path: str
    span: Span
    key: str
    effect: str
    """Completes "The key is unknown, so ..."."""
    known: tuple[str, ...]
    meant: str | None


class ConfigFile(NamedTuple):
    path: str
    exists: bool
    invalid: tuple[Invalid, ...]
    unknown_keys: tuple[UnknownKey, ...]


@query
def jsonc_of(snap: Snapshot, path: str) -> jsonc.Document:
    content = snap.read(path)
    return jsonc.parse(content.text if content.is_legible else "")


class Reader:
    """Reads JSONC values and collects errors. It reports none after a syntax error, as those are guesses."""

    def __init__(self, snap: Snapshot, path: str) -> None:
        self._path = path
        self._exists = snap.entry(path).kind not in ABSENT
        self._invalid: list[Invalid] = []
        self._unknown_keys: list[UnknownKey] = []
        self.document = jsonc_of(snap, path)
        name = code(os.path.basename(path))
        if self._exists and (fault := snap.read(path).fault):
            self._invalid.append(Invalid(path, Span(0, 0), f"{name} is {fault.cause}", fault.remedy))
        elif error := self.document.error:
            cause = f"{name} is not valid JSONC: {error.cause}"
            self._invalid.append(Invalid(path, error.span, cause, error.remedy))
        for first, again in self.document.duplicates:
            self.repeated(first, again)

    def finish(self) -> ConfigFile:
        return ConfigFile(self._path, self._exists, tuple(self._invalid), tuple(self._unknown_keys))

    def reject(self, node: Node, cause: str, remedy: str, span: Span | None = None) -> None:
        if self._is_certain(node):
            self._invalid.append(Invalid(self._path, span or node.span, cause, remedy))

    def repeated(self, first: Member, again: Member) -> None:
        if not self._is_certain(again.value):
            return
        cause = f"The key {code(again.key)} is already set"
        if first.key != again.key:
            cause += f" as {code(first.key)}"
        self._invalid.append(Invalid(self._path, again.span, cause, "Keep one of the two", first.span))

    def expect(self, node: Node, kind: NodeKind, what: str, example: str) -> bool:
        if node.kind != kind:
            found = _KIND_NAMES.get(node.kind) or code(
                "null" if node.value is None else str(node.value).lower()
            )
            wanted = _KIND_NAMES.get(kind, "`true` or `false`")
            self.reject(node, f"{what} is {found} and not {wanted}", f"Write it like `{example}`")
        return node.kind == kind

    def text(self, node: Node | None, what: str) -> Text | None:
        if node is None or not self.expect(node, "string", what, '"text"'):
            return None
        return Text(str(node.value), node.span)

    def texts(self, node: Node | None, what: str) -> tuple[Text, ...] | None:
        if node is None or not self.expect(node, "list", what, '["first", "second"]'):
            return None
        return tuple(text for item in node.items if (text := self.text(item, f"An item of {what}")))

    def unknown(self, member: Member, known: Collection[str], effect: str = "it has no effect") -> None:
        if self._is_certain(member.value):
            meant = closest(member.key, known)
            self._unknown_keys.append(
                UnknownKey(self._path, member.span, member.key, effect, tuple(known), meant)
            )

    def allow_only(self, node: Node, *known: str) -> None:
        for member in node.members:
            if member.key not in known and member.key != SCHEMA_KEY:
                self.unknown(member, known)

    def _is_certain(self, node: Node) -> bool:
        # A missing bracket is detected late, but makes everything after its opening partner unreliable.
        error = self.document.error
        return node.is_intact and (error is None or node.span.end <= error.span.start)


def choices(names: Collection[str]) -> str:
    return listed([code(name) for name in names], "or")
