"""Which declaration a name refers to."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.pi_tools.source.writes import Write, write_at
from agents_lsp.syntax.typescript import (
    CLASSES,
    FUNCTIONS,
    Script,
    ancestors,
    field,
    key_name,
    parts,
    text_of,
)

_BLOCKS = ("program", "statement_block", "switch_case", "switch_default", "for_statement", "ERROR")
_NAMED = ("function_declaration", "generator_function_declaration", "enum_declaration", *CLASSES)
_DEEPEST_PATTERN = 32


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
    """The way from the source's value to the name's. For a parameter it starts at the list of arguments."""
    is_parameter: bool = False


class Scopes:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._tables: dict[int, dict[str, Binding]] = {}
        self._found: dict[tuple[int, str], tuple[Node, Binding] | None] = {}
        self._writes: dict[tuple[int, str], list[Write]] = {}

    def find(self, name: str, at: Node) -> tuple[Node, Binding] | None:
        """The nearest scope that declares the name, and how."""
        if (at.id, name) not in self._found:
            scopes = chain([at], ancestors(at))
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
    single = field(function, "parameter")
    declared = [single] if single else parts(field(function, "parameters"))
    return [each for each in declared if text_of(field(each, "pattern")) != "this"]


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
        for index, parameter in enumerate(parameters_of(scope)):
            binding = Binding(scope, (Step(str(index), field(parameter, "value")),), is_parameter=True)
            yield from _bound(field(parameter, "pattern") or parameter, binding)
    elif scope.type == "for_in_statement":
        yield from _bound(field(scope, "left"), Binding(scope))
    elif scope.type == "catch_clause":
        yield from _bound(field(scope, "parameter"), Binding(scope))


def _imported(statement: Node) -> Iterator[tuple[str, Binding]]:
    for required in (each for each in parts(statement) if each.type == "import_require_clause"):
        yield text_of(parts(required)[0]), Binding(required)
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
        holder = pattern.parent if pattern.parent and pattern.parent.type == "object_pattern" else None
        taken = tuple(key_name(field(each, "key") or field(each, "left") or each) for each in parts(holder))
        steps = (*binding.steps[:-1], *(last._replace(rest_after=taken) for last in binding.steps[-1:]))
        for inner in parts(pattern):
            yield from _bound(inner, binding._replace(steps=steps))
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
