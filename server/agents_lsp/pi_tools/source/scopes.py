"""Name resolution: the declaration that a name refers to, and the code that writes to it."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.syntax import typescript as ts

_MUTATORS = ("push", "unshift", "splice", "pop", "shift", "sort", "reverse")
_PATTERNS = ("array_pattern", "object_pattern", "pair_pattern", "rest_pattern")
_BLOCKS = ("program", "statement_block", "switch_case", "switch_default", "for_statement", "ERROR")
_NAMED = ("function_declaration", "generator_function_declaration", "enum_declaration", *ts.CLASSES)
_MAX_PATTERN_DEPTH = 32


class Write(NamedTuple):
    node: Node
    """The assignment or the call."""
    operation: str
    """An operator, a list's method, `assign` for `Object.assign`, or `argument` for any other call."""
    path: tuple[Node, ...] = ()
    """The accesses that lead from the variable to what is altered."""
    operand: Node | None = None
    """The assigned value, or the argument that is passed."""
    is_sure: bool = False
    """Whether it has always happened by the time that the variable is read."""


def write_at(reference: Node) -> Write | None:
    target, path = ts.wrapped(reference), list[Node]()
    while (parent := target.parent) and ts.field(parent, "object") == target:
        method = ts.text_of(ts.field(parent, "property"))
        if method in _MUTATORS and (call := ts.call_of(parent)):
            return Write(call, method, tuple(path))
        path.append(parent)
        target = ts.wrapped(parent)
    if parent is None:
        return None
    if parent.type.endswith("assignment_expression") and ts.field(parent, "left") == target:
        return Write(
            parent, ts.text_of(ts.field(parent, "operator")) or "=", tuple(path), ts.field(parent, "right")
        )
    if parent.type == "update_expression" or ts.text_of(ts.field(parent, "operator")) == "delete":
        return Write(parent, ts.text_of(ts.field(parent, "operator")), tuple(path))
    if parent.type == "arguments" and (call := parent.parent):
        if ts.text_of(ts.field(call, "function")) == "Object.assign" and ts.arguments_of(call)[0] == target:
            return Write(call, "assign", tuple(path))
        return None if path else Write(call, "argument", operand=target)
    while parent.type in _PATTERNS and parent.parent:
        target, parent = parent, parent.parent
    is_unpacked = parent.type == "assignment_expression" and ts.field(parent, "left") == target
    return Write(parent, "=", tuple(path)) if is_unpacked else None


class Step(NamedTuple):
    """One level of destructuring."""

    key: str | None
    """None for a computed key."""
    default: Node | None = None
    rest_after: tuple[str, ...] | None = None
    """For a rest element, the keys that it leaves out."""


class Binding(NamedTuple):
    source: Node
    """A declarator, a declaration, an import statement, a loop, or the function whose parameter it is."""
    steps: tuple[Step, ...] = ()
    """The destructuring path from the source to the name. A parameter's starts at the argument list."""
    is_parameter: bool = False


class Scopes:
    def __init__(self, script: ts.Script) -> None:
        self._script = script
        self._tables: dict[int, dict[str, Binding]] = {}
        self._found: dict[tuple[int, str], tuple[Node, Binding] | None] = {}
        self._writes: dict[tuple[int, str], list[Write]] = {}

    def find(self, name: str, at: Node) -> tuple[Node, Binding] | None:
        """The nearest scope that declares the name, and the binding there."""
        if (at.id, name) not in self._found:
            scopes = chain([at], ts.ancestors(at))
            found = ((scope, binding) for scope in scopes if (binding := self.declared_in(scope).get(name)))
            self._found[at.id, name] = next(found, None)
        return self._found[at.id, name]

    def declared_in(self, scope: Node) -> dict[str, Binding]:
        if scope.id not in self._tables:
            self._tables[scope.id] = dict(_declarations(scope))
        return self._tables[scope.id]

    def is_changed(self, name: str, scope: Node) -> bool:
        """Whether code assigns to the name, or itself alters the object or list that it holds."""
        return any(write.operation != "argument" for write in self.writes(name, scope))

    def writes(self, name: str, scope: Node) -> list[Write]:
        """Where code assigns to the name, or may alter the object or list that it holds."""
        if (scope.id, name) not in self._writes:
            self._writes[scope.id, name] = [
                write
                for token in self._script.mentions(name, scope)
                if token.type in ("identifier", "shorthand_property_identifier_pattern")
                and (write := write_at(token))
                and (found := self.find(name, token))
                and found[0] == scope
            ]
        return self._writes[scope.id, name]


def parameters_of(function: Node) -> list[Node]:
    single = ts.field(function, "parameter")
    declared = [single] if single else ts.parts(ts.field(function, "parameters"))
    return [each for each in declared if ts.text_of(ts.field(each, "pattern")) != "this"]


def binder_node(function: Node) -> Node:
    """The node that binds a function's arguments: for a constructor its class, as fields share them."""
    body = function.parent if is_constructor(function) else None
    return body.parent if body and body.parent and body.type == "class_body" else function


def is_constructor(node: Node) -> bool:
    return node.type == "method_definition" and ts.text_of(ts.field(node, "name")) == "constructor"


def declared_by(statement: Node) -> Iterator[tuple[str, Binding]]:
    if statement.type == "export_statement":
        if declaration := ts.field(statement, "declaration"):
            yield from declared_by(declaration)
    elif statement.type in ("lexical_declaration", "variable_declaration"):
        for declarator in ts.parts(statement):
            yield from _bound(ts.field(declarator, "name"), Binding(declarator))
    elif statement.type in _NAMED:
        yield ts.text_of(ts.field(statement, "name")), Binding(statement)
    elif statement.type == "import_statement":
        yield from _imported(statement)


def _declarations(scope: Node) -> Iterator[tuple[str, Binding]]:
    if scope.type in _BLOCKS:
        for statement in scope.named_children:
            yield from declared_by(statement)
    elif scope.type in ts.FUNCTIONS:
        for index, parameter in enumerate(parameters_of(scope)):
            binding = Binding(scope, (Step(str(index), ts.field(parameter, "value")),), is_parameter=True)
            yield from _bound(ts.field(parameter, "pattern") or parameter, binding)
    elif scope.type == "for_in_statement":
        yield from _bound(ts.field(scope, "left"), Binding(scope))
    elif scope.type == "catch_clause":
        yield from _bound(ts.field(scope, "parameter"), Binding(scope))


def _imported(statement: Node) -> Iterator[tuple[str, Binding]]:
    for required in (each for each in ts.parts(statement) if each.type == "import_require_clause"):
        yield ts.text_of(ts.parts(required)[0]), Binding(required)
    clauses = (each for each in ts.parts(statement) if each.type == "import_clause")
    for item in (item for clause in clauses for item in ts.parts(clause)):
        if item.type == "identifier":
            yield ts.text_of(item), Binding(statement, (Step("default"),))
        elif item.type == "namespace_import":
            yield from ((ts.text_of(name), Binding(statement)) for name in ts.parts(item))
        else:
            for specifier in ts.parts(item):
                name = ts.field(specifier, "name")
                yield (
                    ts.text_of(ts.field(specifier, "alias") or name),
                    Binding(statement, (Step(ts.key_name(name)),)),
                )


def _bound(pattern: Node | None, binding: Binding) -> Iterator[tuple[str, Binding]]:
    if pattern is None or len(binding.steps) > _MAX_PATTERN_DEPTH:
        return
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield ts.text_of(pattern), binding
    elif pattern.type in ("assignment_pattern", "object_assignment_pattern") and binding.steps:
        last = binding.steps[-1]._replace(default=ts.field(pattern, "right"))
        yield from _bound(ts.field(pattern, "left"), binding._replace(steps=(*binding.steps[:-1], last)))
    elif pattern.type == "rest_pattern":
        holder = pattern.parent if pattern.parent and pattern.parent.type == "object_pattern" else None
        taken = tuple(
            ts.key_name(ts.field(each, "key") or ts.field(each, "left") or each) for each in ts.parts(holder)
        )
        steps = (*binding.steps[:-1], *(last._replace(rest_after=taken) for last in binding.steps[-1:]))
        for inner in ts.parts(pattern):
            yield from _bound(inner, binding._replace(steps=steps))
    elif pattern.type in ("object_pattern", "array_pattern"):
        commas = 0
        for item in pattern.children:
            commas += item.type == ","
            is_pair = item.type == "pair_pattern"
            name = ts.field(item, "key" if is_pair else "left") or item
            key = str(commas) if pattern.type == "array_pattern" else ts.key_name(name)
            step = Step(None if name.type == "computed_property_name" else key)
            inner_binding = binding._replace(steps=(*binding.steps, step))
            yield from _bound(ts.field(item, "value") if is_pair else item, inner_binding)
