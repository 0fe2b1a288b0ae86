"""Which declaration a name refers to."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.syntax.typescript import (
    FUNCTIONS,
    Script,
    ancestors,
    field,
    key_name,
    parts,
    text_of,
    wrapped,
)

_BLOCKS = ("program", "statement_block", "switch_case", "switch_default", "for_statement", "ERROR")
_NAMED = ("function_declaration", "generator_function_declaration", "class_declaration", "enum_declaration")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
_MUTATORS = ("push", "unshift", "splice", "pop", "shift")
_DEEPEST_PATTERN = 32


class Step(NamedTuple):
    """One level of destructuring."""

    key: str | None
    """None for a rest element or a computed key."""
    default: Node | None = None


class Binding(NamedTuple):
    source: Node
    """A declarator, a declaration, an import statement, a loop, or the function whose parameter it is."""
    steps: tuple[Step, ...] = ()
    """The way from the source's value to the name's. For a parameter it starts at the list of arguments."""
    is_parameter: bool = False


class Scopes:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._tables: dict[int, dict[str, Binding]] = {}
        self._changed: dict[tuple[int, str], bool] = {}

    def find(self, name: str, at: Node) -> tuple[Node, Binding] | None:
        """The nearest scope that declares the name, and how."""
        for scope in (at, *ancestors(at)):
            if binding := self.declared_in(scope).get(name):
                return scope, binding
        return None

    def declared_in(self, scope: Node) -> dict[str, Binding]:
        if scope.id not in self._tables:
            self._tables[scope.id] = dict(_declarations(scope))
        return self._tables[scope.id]

    def is_changed(self, name: str, scope: Node) -> bool:
        """Whether code assigns to the name, or alters the object or list that it holds."""
        if (scope.id, name) not in self._changed:
            writes = filter(_is_written, self._script.mentions(name, scope))
            self._changed[scope.id, name] = any(
                found[0] == scope for write in writes if (found := self.find(name, write))
            )
        return self._changed[scope.id, name]


def declared_by(statement: Node) -> Iterator[tuple[str, Binding]]:
    if statement.type == "export_statement":
        if declaration := field(statement, "declaration"):
            yield from declared_by(declaration)
    elif statement.type in ("lexical_declaration", "variable_declaration"):
        for declarator in parts(statement):
            yield from _bound(field(declarator, "name"), Binding(declarator))
    elif statement.type in _NAMED:
        yield text_of(field(statement, "name")), Binding(statement)
    elif statement.type == "import_statement":
        yield from _imported(statement)


def _declarations(scope: Node) -> Iterator[tuple[str, Binding]]:
    if scope.type in _BLOCKS:
        for statement in scope.named_children:
            yield from declared_by(statement)
    elif scope.type in FUNCTIONS:
        single = field(scope, "parameter")
        declared = [single] if single else parts(field(scope, "parameters"))
        parameters = [each for each in declared if text_of(field(each, "pattern")) != "this"]
        for index, parameter in enumerate(parameters):
            binding = Binding(scope, (Step(str(index), field(parameter, "value")),), is_parameter=True)
            yield from _bound(field(parameter, "pattern") or parameter, binding)
    elif scope.type == "for_in_statement":
        yield from _bound(field(scope, "left"), Binding(scope))
    elif scope.type == "catch_clause":
        yield from _bound(field(scope, "parameter"), Binding(scope))


def _imported(statement: Node) -> Iterator[tuple[str, Binding]]:
    clauses = (each for each in parts(statement) if each.type == "import_clause")
    for item in (item for clause in clauses for item in parts(clause)):
        if item.type == "identifier":
            yield text_of(item), Binding(statement, (Step("default"),))
        elif item.type == "namespace_import":
            yield from ((text_of(name), Binding(statement)) for name in parts(item))
        else:
            for specifier in parts(item):
                name = field(specifier, "name")
                yield text_of(field(specifier, "alias") or name), Binding(statement, (Step(key_name(name)),))


def _bound(pattern: Node | None, binding: Binding) -> Iterator[tuple[str, Binding]]:
    if pattern is None or len(binding.steps) > _DEEPEST_PATTERN:
        return
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield text_of(pattern), binding
    elif pattern.type in ("assignment_pattern", "object_assignment_pattern") and binding.steps:
        last = binding.steps[-1]._replace(default=field(pattern, "right"))
        yield from _bound(field(pattern, "left"), binding._replace(steps=(*binding.steps[:-1], last)))
    elif pattern.type == "rest_pattern":
        for inner in parts(pattern):
            yield from _bound(inner, binding._replace(steps=(*binding.steps[:-1], Step(None))))
    elif pattern.type in ("object_pattern", "array_pattern"):
        commas = 0
        for item in pattern.children:
            commas += item.type == ","
            is_pair = item.type == "pair_pattern"
            name = field(item, "key" if is_pair else "left") or item
            key = str(commas) if pattern.type == "array_pattern" else key_name(name)
            step = Step(None if name.type == "computed_property_name" else key)
            inner_binding = binding._replace(steps=(*binding.steps, step))
            yield from _bound(field(item, "value") if is_pair else item, inner_binding)


def _is_written(name: Node) -> bool:
    if name.type != "identifier":
        return False
    target = wrapped(name)
    while (parent := target.parent) and field(parent, "object") == target:
        if text_of(field(parent, "property")) in _MUTATORS:
            return True
        target = wrapped(parent)
    if parent is None:
        return False
    return parent.type == "update_expression" or (
        parent.type in _ASSIGNMENTS and field(parent, "left") == target
    )
