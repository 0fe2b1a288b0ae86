"""Find code that an extension runs but that is not analysed, such as the packages that it wraps."""

import os
from collections.abc import Iterator

from tree_sitter import Node

from agents_lsp.pi_tools.source.contexts import Contexts
from agents_lsp.pi_tools.source.evaluator import Evaluator
from agents_lsp.pi_tools.source.library import PI_PACKAGE
from agents_lsp.pi_tools.source.model import Place, Unresolved
from agents_lsp.pi_tools.source.modules import Module, imported_by, is_own
from agents_lsp.pi_tools.source.scopes import parameters_of
from agents_lsp.pi_tools.source.values import UNKNOWN, Expression, External, Function, Value, present
from agents_lsp.syntax import typescript as ts
from agents_lsp.workspace.paths import SCRIPT_SUFFIXES
from agents_lsp.workspace.snapshot import Snapshot

_USUAL_NAME = "pi"
_HOLDERS = ("object", "pair", "spread_element", "ternary_expression")
_COPIERS = ("Proxy", "Object.create", "Object.assign", "Object.freeze")
_MAY_BE_INTERFACE = ("object", "new_expression", "identifier")


def unread_code(snap: Snapshot, entry: Module, modules: list[Module]) -> list[Unresolved]:
    """Packages that the extension wraps, and files of its own that cannot be read."""
    found = []
    factory = Evaluator(snap, {}, is_lenient=True).member(entry, "default")
    exported = export.node if (export := entry.exports.get("default")) else entry.assigned
    if isinstance(factory, External) and exported:
        found.append(Unresolved(entry.place(exported), factory.package or None))
    for module in modules:
        for specifier, node in module.imports.items():
            is_script = os.path.splitext(specifier)[1] in ("", *SCRIPT_SUFFIXES)
            if is_own(specifier) and is_script and not imported_by(snap, module, specifier):
                found.append(Unresolved(module.place(node)))
    tracker = _ApiTracker(snap, modules)
    if isinstance(factory, Function):
        tracker.enter(factory, 0)
    return found + list(tracker.handovers())


class _ApiTracker:
    """Follows Pi's API object, and the proxies built around it, to the packages that receive it."""

    def __init__(self, snap: Snapshot, modules: list[Module]) -> None:
        self._snap = snap
        self._modules = modules
        self._contexts = Contexts(snap, modules)
        self._names: list[tuple[Module, str, Node | None]] = [(each, _USUAL_NAME, None) for each in modules]
        self._known = set(self._names)

    def enter(self, function: Function, position: int) -> None:
        module, node = function.code.module, function.code.node
        for parameter in parameters_of(node)[position : position + 1]:
            self._add(module, ts.field(parameter, "pattern") or parameter, node)

    def handovers(self) -> Iterator[Unresolved]:
        for module, name, scope in self._names:
            for token in module.script.mentions(name, scope):
                if token.type in ("identifier", "shorthand_property_identifier"):
                    yield from self._outward(module, token)

    def _add(self, module: Module, name: Node | None, scope: Node | None = None) -> None:
        if name is None or name.type != "identifier" or ts.text_of(name) == _USUAL_NAME:
            return
        declared = module.scopes.find(ts.text_of(name), name)
        key = (module, ts.text_of(name), scope or (declared[0] if declared else None))
        if key not in self._known:
            self._known.add(key)
            self._names.append(key)

    def _outward(self, module: Module, node: Node) -> Iterator[Unresolved]:
        while holder := (node := ts.wrapped(node)).parent:
            if holder.type == "variable_declarator" and ts.field(holder, "value") == node:
                self._add(module, ts.field(holder, "name"))
            elif holder.type == "assignment_expression" and ts.field(holder, "right") == node:
                self._add(module, ts.field(holder, "left"))
            if holder.type in _HOLDERS and ts.field(holder, "condition") != node:
                node = holder
            elif holder.type == "arguments" and (call := holder.parent):
                callee = ts.field(call, "function") or ts.field(call, "constructor")
                if callee is None:
                    return
                if ts.text_of(callee) not in _COPIERS:
                    callees = self._callees(Expression(module, callee, {}))
                    for value in callees:
                        if isinstance(value, External) and _may_be_extension(value.package):
                            yield Unresolved(self._place(module, call, value.package), value.package or None)
                        elif isinstance(value, Function) and node.type not in _HOLDERS:
                            self.enter(value, _position(call, node))
                    if not any(map(_may_proxy, callees)):
                        return
                node = call
            else:
                return

    def _place(self, module: Module, call: Node, package: str) -> Place:
        """Where to report a package: its import if another module has that, else the call."""
        importer = next((each for each in (module, *self._modules) if package in each.imports), module)
        return module.place(call) if importer is module else importer.place(importer.imports[package])

    def _callees(self, callee: Expression) -> list[Value]:
        if ts.text_of(ts.field(callee.node, "property")) in ("call", "apply"):
            callee = callee.at(ts.field(callee.node, "object") or callee.node)
        value = Evaluator(self._snap, {}, is_lenient=True).value(callee)
        # A parameter or a loop variable may hold a different package for each caller or iteration.
        is_open = value == External("", "default") or (value is UNKNOWN and callee.node.type == "identifier")
        values = self._contexts.answers(lambda evaluator: evaluator.value(callee)) if is_open else [value]
        return [option for each in values for option in present(each)]


def _position(call: Node, argument: Node) -> int:
    given = [ts.wrapped(ts.unwrapped(each)) for each in ts.arguments_of(call)]
    is_call_method = ts.text_of(ts.field(ts.field(call, "function"), "property")) == "call"
    return given.index(argument) - is_call_method if argument in given else len(given)


def _may_proxy(value: Value) -> bool:
    """Whether a function may return a proxy of the API object that it was given."""
    if not isinstance(value, Function):
        return value is UNKNOWN or isinstance(value, External)
    script, function = value.code.module.script, value.code.node
    results = [each for keyword in script.exits("return", function) for each in ts.parts(keyword.parent)]
    return any(
        (result := ts.unwrapped(each)).type in _MAY_BE_INTERFACE
        or ts.text_of(ts.field(result, "function")) in _COPIERS
        for each in results or filter(None, [ts.field(function, "body")])
    )


def _may_be_extension(specifier: str) -> bool:
    return not (is_own(specifier) or specifier.startswith("node:") or PI_PACKAGE.match(specifier))
