"""The evaluator's abstract values. Members and arguments are evaluated lazily."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

from tree_sitter import Node

from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.scopes import Write

_MAX_OPTIONS = 64

Binder: TypeAlias = tuple[Module, Node]
"""A function, a class or a loop: something that gives its variables a new value each time it runs."""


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
    receiver: "Value | Expression" = Special.UNKNOWN
    """The `this` of a call."""
    is_exact: bool = True
    """False if an item may be missing or stand for many, so that positions mean nothing."""


@dataclass(frozen=True)
class Class:
    code: Expression


@dataclass(frozen=True)
class Instance:
    of: Class
    arguments: "Value"


@dataclass(frozen=True)
class Collection:
    """A `Map` or a `Set`, identified by its `new` expression."""

    code: Expression


@dataclass(frozen=True)
class Merged:
    """The members of several objects, as `Object.assign` or a rest pattern leaves them."""

    sources: tuple["Value", ...]
    omitted: tuple[str, ...] = ()


@dataclass(frozen=True)
class Patched:
    """An object and the writes to its members."""

    base: "Value"
    writes: tuple[Write, ...]
    context: Expression


@dataclass(frozen=True)
class Either:
    """One of several values, by a condition that cannot be known."""

    options: tuple["Value", ...]


@dataclass(frozen=True)
class External:
    """A package, or something that it exports."""

    package: str
    """Empty for an import whose name is computed."""
    name: str | None = None


@dataclass(frozen=True)
class BuiltinTool:
    name: String
    is_listed: bool = True
    """Most of Pi's `createXTool` functions drop the definition's snippet and guidelines."""


Value: TypeAlias = (
    Special
    | bool
    | String
    | Record
    | Function
    | Items
    | Either
    | External
    | BuiltinTool
    | Module
    | Class
    | Instance
    | Collection
    | Merged
    | Patched
)

UNKNOWN, ABSENT, REGISTER = Special.UNKNOWN, Special.ABSENT, Special.REGISTER


_Result = TypeVar("_Result")


class SupportsEval(Protocol):
    """`Evaluator` as its helper modules see it. They call back into it, but cannot import it."""

    in_condition: bool
    open_writes: set[Node]

    def value(self, code: Value | Expression) -> Value: ...
    def member(self, owner: Value, key: str) -> Value: ...
    def deeper(self, work: Callable[..., Value], *arguments: object) -> Value: ...
    def leniently(self, work: Callable[[], _Result]) -> _Result: ...
    def as_condition(self, work: Callable[[], Value]) -> Value: ...
    def bound(self, code: Expression) -> Value: ...
    def field(self, code: Expression, name: str) -> Value: ...
    def operand(self, code: Expression) -> Value: ...
    def arguments(self, call: Expression) -> Items: ...
    def key(self, access: Expression) -> str | None: ...
    def apply(self, code: Expression, callee: Value, arguments: Value) -> Value: ...
    def imported(self, importer: Module, specifier: str | None) -> Value: ...
    def required(self, importer: Module, specifier: str | None) -> Value: ...
    def export(self, module: Module, name: str, seen: set[tuple[Module, str]]) -> Value: ...


class UnboundError(Exception):
    """Raised when a value depends on which call or loop iteration is meant."""

    def __init__(self, binder: Binder) -> None:
        super().__init__()
        self.binder = binder


def either(options: Iterable[Value]) -> Value:
    """The union of the options: a single value if they all agree, else an `Either`."""
    distinct: list[Value] = []
    for option in (each for value in options for each in options_of(value)):
        if len(distinct) == _MAX_OPTIONS:
            return Either((*distinct, UNKNOWN))
        if not any(_is_same(option, each) for each in distinct):
            distinct.append(option)
    return Either(tuple(distinct)) if len(distinct) > 1 else distinct[0] if distinct else ABSENT


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Either) else (value,)


def present(value: Value) -> tuple[Value, ...]:
    """The options that remain once code has ruled out that the value is missing."""
    return tuple(each for each in options_of(value) if each is not ABSENT and each is not False)


def is_opaque(value: Value) -> bool:
    """Whether the value could be anything, including undefined."""
    return (
        value is UNKNOWN
        or isinstance(value, External)
        or (isinstance(value, Patched) and is_opaque(value.base))
    )


def _is_same(one: Value, other: Value) -> bool:
    return one.text == other.text if isinstance(one, String) and isinstance(other, String) else one == other
