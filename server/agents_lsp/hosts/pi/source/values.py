"""What an expression can be known to be. Objects and arguments are evaluated only when asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, TypeAlias

from tree_sitter import Node

from agents_lsp.hosts.pi.source.modules import Module

Binder: TypeAlias = tuple[Module, Node]
"""A function or a loop: something that gives its variables a new value each time it runs."""


class Special(Enum):
    UNKNOWN = "only running the code can tell"
    ABSENT = "undefined or null"
    REGISTER = "Pi's registerTool"


class Expression(NamedTuple):
    """Code that has not been evaluated yet."""

    module: Module
    node: Node
    bound: Mapping[Binder, "Value"]
    """The arguments of the calls that led here."""

    def at(self, node: Node) -> "Expression":
        return Expression(self.module, node, self.bound)


@dataclass(frozen=True)
class String:
    text: str
    origin: Expression


@dataclass(frozen=True)
class Record:
    """An object literal or an enum."""

    code: Expression


@dataclass(frozen=True)
class Function:
    code: Expression


@dataclass(frozen=True)
class Items:
    """A list, or the arguments of a call."""

    items: tuple["Value | Expression", ...]


@dataclass(frozen=True)
class Either:
    """One of several values, by a condition that cannot be known."""

    options: tuple["Value", ...]


@dataclass(frozen=True)
class Foreign:
    """A package, or something that it exports."""

    package: str
    """Empty for an import whose name is computed."""
    name: str | None = None


@dataclass(frozen=True)
class BuiltinTool:
    name: String


Value: TypeAlias = (
    Special | bool | String | Record | Function | Items | Either | Foreign | BuiltinTool | Module
)

UNKNOWN, ABSENT, REGISTER = Special.UNKNOWN, Special.ABSENT, Special.REGISTER


class UnboundError(Exception):
    """The value depends on which call, or which turn of a loop, is meant."""

    def __init__(self, binder: Binder) -> None:
        super().__init__()
        self.binder = binder


def either(options: list[Value]) -> Value:
    """The one value that all options share, if they do."""
    texts = {option.text if isinstance(option, String) else None for option in options}
    if all(option == options[0] for option in options) or (len(texts) == 1 and None not in texts):
        return options[0] if options else ABSENT
    return Either(tuple(options))
