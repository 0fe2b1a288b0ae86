"""Data-flow analysis: every place that a value may come from, where the evaluator seeks one value."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from tree_sitter import Node

from agents_lsp.pi_tools.source.evaluator import Evaluator
from agents_lsp.pi_tools.source.modules import Module, imported_by
from agents_lsp.pi_tools.source.scopes import Binding
from agents_lsp.pi_tools.source.values import (
    Binder,
    Expression,
    Function,
    Items,
    Record,
    String,
    UnboundError,
)
from agents_lsp.syntax import typescript as ts
from agents_lsp.workspace.snapshot import Snapshot

OPTIONS = "systemPromptOptions"
OPTIONS_GETTER = "getSystemPromptOptions"
ANY_KEY = "*"
_NOTHING = ("undefined", "null", "false", "true")
_CLASSES = ("class_declaration", "class")
_ITERATORS = ("forEach", "map", "flatMap", "filter", "find", "findLast", "some", "every")
_MAX_DEPTH = 40
_MAX_STEPS = 50_000


@dataclass(frozen=True)
class EventPart:
    """The event that Pi passes to a hook, or the part of it under these keys."""

    keys: tuple[str, ...]
    at: Expression


@dataclass(frozen=True)
class Opaque:
    """Some part of a value that cannot be read."""

    whole: Expression


Origin: TypeAlias = EventPart | Opaque | Expression
"""A value's source. An Expression here is a literal, a function, or code that cannot be traced."""


class Flow:
    """Traces values to their origins. `evaluator` gives the arguments of the functions around `site`."""

    def __init__(self, snap: Snapshot, evaluator: Evaluator, site: Node | None = None) -> None:
        self.handlers: set[Binder] = set()
        """The functions whose first parameter is the event."""
        self._snap = snap
        self._evaluator = evaluator
        self._around = set(ts.ancestors(site)) if site else set()
        self._open: set[tuple[Node, int]] = set()
        self._steps = 0

    @property
    def is_exhausted(self) -> bool:
        return self._steps > _MAX_STEPS

    def spend(self) -> bool:
        """Take one step, if any is left."""
        self._steps += 1
        return not self.is_exhausted

    def origins(self, code: Expression, node: Node | None) -> list[Origin]:
        """The origins of a node in the same function as `code`. `undefined` and the like have none."""
        if node is None:
            return []
        code = code.at(ts.unwrapped(node))
        if (visit := (code.node, id(code.bound))) in self._open:
            return []
        if len(self._open) > _MAX_DEPTH or not self.spend():
            return [Opaque(code)]
        self._open.add(visit)
        try:
            return list(self._origins(code))
        finally:
            self._open.remove(visit)

    def members(self, owners: Iterable[Origin], key: str) -> list[Origin]:
        found: list[Origin] = []
        for owner in self.with_spreads(owners):
            if isinstance(owner, EventPart):
                found.append(EventPart((*owner.keys, key), owner.at))
            elif isinstance(owner, Opaque):
                found.append(owner)
            elif owner.node.type in ("object", "class_body"):
                for name, value in properties(owner.node):
                    found += self.origins(owner, value) if key in (ANY_KEY, self.key(owner, name)) else ()
            elif owner.node.type == "array":
                items = ts.parts(owner.node)
                for item in items[int(key) : int(key) + 1] if key.isdecimal() else items * (key == ANY_KEY):
                    found += self.origins(owner, item)
            else:
                found.append(Opaque(owner))
        return found

    def with_spreads(self, objects: Iterable[Origin]) -> list[Origin]:
        """The objects, and all that they take their members from."""
        found = list(objects)
        seen: set[Node] = set()
        for each in found:
            if isinstance(each, Expression) and each.node.type == "object" and each.node not in seen:
                seen.add(each.node)
                for item in ts.parts(each.node):
                    found += self.origins(each, item) if item.type == "spread_element" else ()
        return found

    def key(self, code: Expression, name: Node) -> str:
        """The text of a property's name or of an index."""
        if name.type.endswith(("property_identifier", "number")):
            return ts.text_of(name)
        try:
            value = Evaluator(self._snap, {}).value(code.at(key_expression(name)))
        except UnboundError:
            return ANY_KEY
        return value.text if isinstance(value, String) else ANY_KEY

    def callees(self, call: Expression) -> list[Expression]:
        """The functions of the extension that a call may run, each with its arguments."""
        arguments = Items(tuple(map(call.at, ts.arguments_of(call.node))))
        return [
            each._replace(bound={**each.bound, (each.module, each.node): arguments})
            for each in functions(self.origins(call, ts.field(call.node, "function")))
        ]

    def results(self, function: Expression) -> list[Origin]:
        body = ts.field(function.node, "body")
        if body is None or body.type != "statement_block":
            return self.origins(function, body)
        return [
            origin
            for keyword in function.module.script.mentions("return", body)
            if keyword.type == "return" and ts.function_around(keyword) == function.node
            for value in ts.parts(keyword.parent)[:1]
            for origin in self.origins(function, value)
        ]

    def _origins(self, code: Expression) -> Iterable[Origin]:
        node = code.node
        match node.type:
            case "identifier" | "shorthand_property_identifier":
                return self._variable(code)
            case "member_expression" | "subscript_expression" if name := accessed_name(node):
                if (key := self.key(code, name)) == OPTIONS:
                    return [EventPart((OPTIONS,), code)]
                owners = self.origins(code, ts.field(node, "object"))
                is_module = any(isinstance(each, Expression) and _is_name(each.node) for each in owners)
                return (self._evaluated(code) if is_module else []) or self.members(owners, key)
            case "call_expression":
                return self._call(code)
            case "ternary_expression":
                return self._all(code, [ts.field(node, "consequence"), ts.field(node, "alternative")])
            case "binary_expression" if (operator := ts.text_of(ts.field(node, "operator"))) in (
                "&&",
                "||",
                "??",
            ):
                return self._all(
                    code, [None if operator == "&&" else ts.field(node, "left"), ts.field(node, "right")]
                )
            case "spread_element" | "sequence_expression" | "assignment_expression":
                return self._all(code, ts.parts(node)[-1:])
            case "unary_expression" if ts.text_of(ts.field(node, "operator")) == "void":
                return []
            case "this":
                holder = next(
                    (each for each in ts.ancestors(node) if each.type in ("class_body", "object")), node
                )
                return [code.at(holder)]
            case "new_expression":
                made = self.origins(code, ts.field(node, "constructor"))
                return [each for each in made if is_literal(each, "class_body")] or [code]
            case kind if kind in _CLASSES:
                return [code.at(ts.field(node, "body") or node)]
        return [] if node.type in _NOTHING else [code]

    def _all(self, code: Expression, nodes: Iterable[Node | None]) -> list[Origin]:
        return [origin for node in nodes for origin in self.origins(code, node)]

    def _variable(self, code: Expression) -> list[Origin]:
        name, scopes = ts.text_of(code.node), code.module.scopes
        found = scopes.find(name, code.node)
        if found is None:
            return [code]
        scope, binding = found
        origins = self._declared(code, binding)
        for token in code.module.script.mentions(name, scope) if scopes.is_changed(name, scope) else ():
            holder = token.parent
            is_assigned = holder and "assignment_expr" in holder.type and ts.field(holder, "left") == token
            if is_assigned and scopes.find(name, token) == found:
                origins += self.origins(code, ts.field(holder, "right"))
        return origins

    def _declared(self, code: Expression, binding: Binding) -> list[Origin]:
        source, keys = binding.source, [step.key for step in binding.steps]
        origins: list[Origin]
        if OPTIONS in keys:
            origins, keys = [EventPart((OPTIONS,), code)], keys[keys.index(OPTIONS) + 1 :]
        elif source.type == "import_statement":
            return self._imported(code, binding)
        elif binding.is_parameter:
            if source in self._around and (given := self._given(code)):
                return given
            origins, keys = self._argument(code, source, keys[0] if keys else None), keys[1:]
        elif source.type == "for_in_statement":
            origins = self.members(self.origins(code, ts.field(source, "right")), ANY_KEY)
        else:
            origins = self.origins(
                code, ts.field(source, "value") if source.type == "variable_declarator" else source
            )
        for key in keys:
            origins = self.members(origins, key or ANY_KEY)
        return origins

    def _argument(self, code: Expression, function: Node, index: str | None) -> list[Origin]:
        binder = (code.module, function)
        arguments = code.bound.get(binder)
        if isinstance(arguments, Items):
            given = [each for each in arguments.items if isinstance(each, Expression)]
            chosen = given[int(index) : int(index) + 1] if index else given
            return [origin for each in chosen for origin in self.origins(each, each.node)]
        if binder in self.handlers and index in ("0", None):
            return [EventPart((), code)]
        holder = ts.wrapped(function).parent
        receiver, method = method_of(holder.parent) if holder and holder.parent else (None, "")
        if method in _ITERATORS and index == "0":
            return self.members(self.origins(code, receiver), ANY_KEY)
        if method == "then":
            return self.origins(code, receiver)
        return [Opaque(code.at(function))]

    def _imported(self, code: Expression, binding: Binding) -> list[Origin]:
        module = imported_by(
            self._snap, code.module, ts.literal_text(ts.field(binding.source, "source")) or ""
        )
        export = module.exports.get(binding.steps[0].key or "") if module and binding.steps else None
        if module and export and export.source is None:
            there = Expression(module, export.node, {})
            if export.name is None:
                return self.origins(there, export.node)
            declared = module.scopes.declared_in(module.script.root).get(export.name)
            if declared and declared.source.type != "import_statement":
                return self._declared(there, declared)
        return self._evaluated(code) or [code]

    def _evaluated(self, code: Expression) -> list[Origin]:
        """Resolve a name with the evaluator, which follows namespaces and re-exports."""
        try:
            return _code_of(Evaluator(self._snap, {}).value(code))
        except UnboundError:
            return []

    def _given(self, parameter: Expression) -> list[Origin]:
        return _code_of(self._evaluator.value(parameter))

    def _call(self, code: Expression) -> list[Origin]:
        (receiver, method), arguments = method_of(code.node), ts.arguments_of(code.node)
        if method == OPTIONS_GETTER:
            return [EventPart((OPTIONS,), code)]
        if method == "bind":
            return self.origins(code, receiver)
        if (ts.text_of(receiver), method) in (
            ("Object", "assign"),
            ("Object", "freeze"),
            ("Promise", "resolve"),
        ):
            return self._all(code, arguments)
        if called := self.callees(code):
            return [origin for each in called for origin in self.results(each)]
        if method in ("then", "catch", "finally"):
            callbacks = functions(self._all(code, arguments if method != "finally" else []))
            passed = self.origins(code, receiver) if method != "then" else []
            return passed + [origin for each in callbacks for origin in self.results(each)]
        return [code]


def functions(origins: Iterable[Origin]) -> list[Expression]:
    return [each for each in origins if isinstance(each, Expression) and each.node.type in ts.FUNCTIONS]


def is_literal(origin: Origin, kind: str) -> bool:
    return isinstance(origin, Expression) and origin.node.type == kind


def identity(origin: Origin) -> tuple[Module, Node] | None:
    """A key that is equal for two origins that are the same object."""
    return (origin.module, origin.node) if isinstance(origin, Expression) else None


def properties(literal: Node) -> Iterator[tuple[Node, Node]]:
    """The names and values that an object or a class spells out."""
    for item in ts.parts(literal):
        if item.type == "shorthand_property_identifier":
            yield item, item
        elif item.type != "ERROR" and (name := ts.field(item, "key") or ts.field(item, "name")):
            yield name, ts.field(item, "value") or item


def accessed_name(access: Node) -> Node | None:
    """The `b` of `a.b` or `a[b]`."""
    return ts.field(access, "property") or ts.field(access, "index")


def key_expression(name: Node) -> Node:
    return next(iter(ts.parts(name)), name) if name.type == "computed_property_name" else name


def method_of(call: Node) -> tuple[Node | None, str]:
    """The receiver and the name of a method that is called."""
    callee = ts.field(call, "function")
    callee = ts.unwrapped(callee) if callee else None
    return ts.field(callee, "object"), ts.key_name(accessed_name(callee)) if callee else ""


def descendants(top: Node) -> Iterator[Node]:
    pending = [top]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def _is_name(node: Node) -> bool:
    return node.type == "identifier"


def _code_of(value: object) -> list[Origin]:
    return [value.code] if isinstance(value, Function | Record) else []
