"""The calls of a function and the turns of a loop: each gives the code inside other values."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

from tree_sitter import Node

from agents_lsp.hosts.pi.source.evaluator import Evaluator
from agents_lsp.hosts.pi.source.modules import Module
from agents_lsp.hosts.pi.source.values import (
    UNKNOWN,
    Binder,
    Expression,
    Function,
    Items,
    UnboundError,
    Value,
)
from agents_lsp.syntax import typescript
from agents_lsp.syntax.typescript import field, parts, text_of
from agents_lsp.workspace.snapshot import Snapshot

_Answer = TypeVar("_Answer")
_MOST_ATTEMPTS = 2_000
_MOST_ASSUMPTIONS = 12
_MOST_MENTIONS = 1_000
_NAME_FIELDS = {"variable_declarator": "name", "pair": "key"}
_NO_USES = ("import_specifier", "import_clause", "export_specifier", "export_statement", "type_query")


class Contexts:
    def __init__(self, snap: Snapshot, modules: list[Module]) -> None:
        self._snap = snap
        self._modules = modules
        self._uses: dict[Binder, list[Expression] | None] = {}

    def answers(self, question: Callable[[Evaluator], _Answer]) -> Iterator[_Answer | None]:
        """Ask once for each way of reaching the code that bears on the answer. None stands for too many."""
        pending: list[Mapping[Binder, Value]] = [{}]
        for attempt, assumed in enumerate(pending):
            if attempt == _MOST_ATTEMPTS or len(assumed) > _MOST_ASSUMPTIONS:
                yield None
                return
            try:
                yield question(Evaluator(self._snap, assumed))
            except UnboundError as unbound:
                binder, options = self._decide(assumed, unbound.binder)
                pending += [{**assumed, binder: option} for option in options]

    def _decide(self, assumed: Mapping[Binder, Value], binder: Binder) -> tuple[Binder, list[Value]]:
        """The options for this binder, or for an outer one that they depend on."""
        for _ in range(_MOST_ASSUMPTIONS):
            try:
                return binder, self._options(Evaluator(self._snap, assumed), binder)
            except UnboundError as unbound:
                binder = unbound.binder
        return binder, [UNKNOWN]

    def _options(self, evaluator: Evaluator, binder: Binder) -> list[Value]:
        code = Expression(*binder, {})
        if code.node.type == "for_in_statement":
            is_for_of = text_of(field(code.node, "operator")) == "of"
            return _elements(evaluator, evaluator.field(code, "right") if is_for_of else UNKNOWN)
        if binder not in self._uses:
            self._uses[binder] = self._find_uses(code)
        uses = self._uses[binder]
        return [option for use in uses for option in _arguments(evaluator, use)] if uses else [UNKNOWN]

    def _find_uses(self, function: Expression) -> list[Expression] | None:
        """The expressions that stand for the function. None if there are too many to look at."""
        whole = typescript.wrapped(function.node)
        holder = whole.parent
        name = field(holder, _NAME_FIELDS.get(holder.type, "name")) if holder else None
        name = name or field(function.node, "name")
        if name is None and holder and holder.type != "export_statement":
            return [function.at(whole)]
        mentions = list(islice(self._mentions(function, name), _MOST_MENTIONS))
        if len(mentions) == _MOST_MENTIONS:
            return None
        return [use for use in mentions if self._may_be(use, function)]

    def _mentions(self, function: Expression, name: Node | None) -> Iterator[Expression]:
        own = text_of(name)
        exported = {
            "default",
            own,
            *(key for key, each in function.module.exports.items() if each.name == own),
        }
        for module in self._modules:
            bindings = module.scopes.declared_in(module.script.root).items()
            aliases = {alias for alias, each in bindings if each.steps and each.steps[-1].key in exported}
            for word in sorted((aliases | exported) - {"", "default"}):
                for token in module.script.mentions(word):
                    is_use = token != name and token.parent and token.parent.type not in _NO_USES
                    if is_use and token.type.endswith("identifier"):
                        yield Expression(module, typescript.reference_at(token), {})

    def _may_be(self, use: Expression, function: Expression) -> bool:
        try:
            value = Evaluator(self._snap, {}).value(use)
        except UnboundError:
            return False
        return isinstance(value, Function) and value.code[:2] == function[:2]


def _arguments(evaluator: Evaluator, use: Expression) -> list[Value]:
    """The lists of arguments that a function gets at one of its uses."""
    if call := typescript.call_of(use.node):
        return [evaluator.items(use, typescript.arguments_of(call))]
    holder = use.node.parent
    callee = field(holder.parent, "function") if holder and parts(holder)[:1] == [use.node] else None
    if callee and text_of(field(callee, "property")) in ("forEach", "map"):
        elements = _elements(evaluator, evaluator.field(use.at(callee), "object"))
        return [Items((element, UNKNOWN, UNKNOWN)) for element in elements]
    return [UNKNOWN]


def _elements(evaluator: Evaluator, value: Value) -> list[Value]:
    return [evaluator.value(item) for item in value.items] if isinstance(value, Items) else [UNKNOWN]
