"""Find an extension's effects on the prompt, without running it."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.pi_tools.source.changes import Change, Escape, Insertion, Write, changes_in, writes_of
from agents_lsp.pi_tools.source.contexts import Contexts
from agents_lsp.pi_tools.source.evaluator import Evaluator
from agents_lsp.pi_tools.source.flow import (
    ANY_KEY,
    OPTIONS,
    OPTIONS_GETTER,
    EventPart,
    Flow,
    Opaque,
    Origin,
    functions,
    identity,
    key_expression,
    method_of,
)
from agents_lsp.pi_tools.source.messages import MESSAGES, added_messages
from agents_lsp.pi_tools.source.model import Place
from agents_lsp.pi_tools.source.modules import Module, is_used, load, reachable
from agents_lsp.pi_tools.source.routes import Route, Routes
from agents_lsp.pi_tools.source.values import Expression, String
from agents_lsp.syntax import typescript as ts
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_START, _CONTEXT = "before_agent_start", "context"
_DISCOVER = "resources_discover"
_HOOKS = (_START, _CONTEXT, _DISCOVER, "context_with_system", "before_provider_request")
_MAX_HOOKS = 200
_MAX_EMITTERS = 20
_FORCE, _SECTIONS = "forceSystemPrompt", "sections"
_API_NAME = re.compile(r"(?:\b(?:pi|api)|Pi|Api|API)$")
# Code that is handed one of these cannot change the prompt through it.
_TEXT_OPTIONS = ("customPrompt", _FORCE, "appendSystemPrompt", "cwd")
_CONDITIONS = ("if_statement", "switch_statement", "ternary_expression", "binary_expression", "catch_clause")


class Kind(Enum):
    RETURNS_PROMPT = "returns `systemPrompt` from a `before_agent_start` handler"
    FORCES_PROMPT = "sets `forceSystemPrompt`"
    WRITES_SECTION = "writes a section"
    ADDS_MESSAGES = "adds messages in the `context` hook"
    UNREAD = "may change the prompt in a way that the source does not show"


class Effect(NamedTuple):
    kind: Kind
    place: Place
    name: str = ""
    """The section's name, or for UNREAD the cause: a hook, an option or a function."""
    text: str | None = None
    """The section's text, if it is constant."""
    is_certain: bool = False
    """Whether the handler itself writes the section unconditionally."""


@query
def effects_of(snap: Snapshot, entry_path: str) -> tuple[Effect, ...]:
    """The effects of an entry file and its relative imports. Wrapped packages are not analysed."""
    entry = load(snap, entry_path)
    if entry is None:
        return (Effect(Kind.UNREAD, Place(entry_path, Span(0, 0)), "an unreadable file"),)
    reader = _Reader(snap, reachable(snap, entry))
    effects: dict[tuple[Kind, Place, str, str | None], Effect] = {}
    for effect in reader.effects():
        effects.setdefault(effect[:4], effect)
    return tuple(effects.values())


class _Reader:
    def __init__(self, snap: Snapshot, modules: list[Module]) -> None:
        self._snap = snap
        self._modules = modules
        self._contexts = Contexts(snap, modules)
        self._routes = Routes(snap, modules[0], modules, self._contexts)

    def effects(self) -> Iterator[Effect]:
        for module in self._modules:
            if module.script.root.has_error:
                yield Effect(Kind.UNREAD, Place(module.path, Span(0, 0)), "a syntax error")
            for call in self._calls(module, "setActiveTools"):
                if self._is_used(call):
                    yield _unread(call, "setActiveTools")
        registrations = self._registrations()
        hooks = [self._registered(call) for call in registrations[:_MAX_HOOKS]]
        for _, found in sorted(hooks, key=lambda each: each[0].order):
            yield from found
        yield from (_unread(call, "a hook") for call in registrations[_MAX_HOOKS:][:1])
        # Search for the options by name too, as a handler's registration may be untraceable.
        for module in self._modules:
            tokens = (
                each for word in (OPTIONS, OPTIONS_GETTER, _FORCE) for each in module.script.mentions(word)
            )
            for function, token in {ts.function_around(each): each for each in tokens}.items():
                if function and self._is_used(Expression(module, token, {})):
                    flow = Flow(self._snap, Evaluator(self._snap, {}))
                    yield from self._options(flow, changes_in(flow, Expression(module, function, {})))

    def _registered(self, call: Expression) -> tuple[Route, list[Effect]]:
        """The route to an `on` call, and its handler's effects, which are certain only if the route is."""
        cases = list(self._contexts.cases(partial(self._hook, call)))
        effects = [effect for found, _ in cases for effect in found]
        if not any(effect.is_certain for effect in effects):
            return Route(), effects
        routes = [self._routes.to(call, choices) or Route() for _, choices in cases]
        is_certain = all(route.is_certain for route in routes)
        return routes[0], [each._replace(is_certain=each.is_certain and is_certain) for each in effects]

    def _registrations(self) -> list[Expression]:
        """The calls of `on` that may be for a hook of interest, the likeliest first."""
        named, on_api, others = list[Expression](), list[Expression](), list[Expression]()
        for call in (each for module in self._modules for each in self._calls(module, "on")):
            arguments, receiver = ts.arguments_of(call.node), ts.text_of(method_of(call.node)[0])
            # `pi.events` is a bus between extensions, on which any name may travel.
            if len(arguments) < 2 or receiver.endswith("events"):
                continue
            if (hook := ts.literal_text(ts.unwrapped(arguments[0]))) in _HOOKS:
                named.append(call)
            elif hook is None:
                (on_api if _API_NAME.search(receiver) else others).append(call)
        # Bundled libraries have many event emitters, and resolving each one's names searches the file.
        return named + on_api + others[:_MAX_EMITTERS]

    def _calls(self, module: Module, name: str) -> Iterator[Expression]:
        for token in module.script.mentions(name):
            if call := ts.call_of(ts.reference_at(token)):
                yield Expression(module, call, {})

    def _is_used(self, code: Expression) -> bool:
        return is_used(self._snap, self._modules, code.module, code.node)

    def _hook(self, call: Expression, evaluator: Evaluator) -> list[Effect]:
        arguments, receiver = ts.arguments_of(call.node), ts.text_of(method_of(call.node)[0])
        hook, at = evaluator.value(call.at(arguments[0])), call.at(arguments[0])
        if not isinstance(hook, String):
            return [_unread(at, "a hook")] if _API_NAME.search(receiver) and self._is_used(call) else []
        if hook.text not in _HOOKS:
            return []
        if not (self._is_used(call) and self._is_used(hook.origin if _is_argument(hook.origin) else call)):
            return []
        flow = Flow(self._snap, evaluator, call.node)
        given = flow.origins(call, arguments[1])
        effects = [_unread(at, hook.text)] if len(functions(given)) < len(given) else []
        for handler in _handlers(flow, given):
            flow.handlers.add((handler.module, handler.node))
            effects += self._handler(flow, hook.text, at, handler)
        return effects + [_unread(at, hook.text)] * flow.is_exhausted

    def _handler(self, flow: Flow, hook: str, at: Expression, handler: Expression) -> Iterator[Effect]:
        results = flow.with_spreads(flow.results(handler))
        changes = list(changes_in(flow, handler))
        returned = {identity(each) for each in results} - {None}
        members = [
            *writes_of(flow, [], results),
            *(each for each in changes if returned & set(map(identity, each.targets))),
        ]
        writes = [(flow.key(each.name, each.name.node), each) for each in members if isinstance(each, Write)]
        values = [(key, each, flow.origins(each.name, each.value)) for key, each in writes]
        if hook == _START:
            for key, write, origins in values:
                if key == "systemPrompt" and origins:
                    yield Effect(Kind.RETURNS_PROMPT, _place(write.name))
                elif key == ANY_KEY:
                    yield _unread(write.name, hook)
            for result in results:
                # The event has a `systemPrompt` too.
                if isinstance(result, EventPart) and not result.keys:
                    yield Effect(Kind.RETURNS_PROMPT, _place(result.at))
            yield from (_unread(each.at, hook) for each in members if isinstance(each, Escape))
            yield from self._options(flow, changes, handler.node)
        elif hook == _CONTEXT:
            lists = [origin for key, _, origins in values if key == MESSAGES for origin in origins]
            lists += flow.members([each for each in results if isinstance(each, EventPart)], MESSAGES)
            yield from (
                Effect(Kind.ADDS_MESSAGES, _place(each)) for each in added_messages(flow, lists, changes)
            )
        elif hook == _DISCOVER:
            if len(writes) < len(members) or any(key in ("skillPaths", ANY_KEY) for key, _ in writes):
                yield _unread(at, hook)
        elif results or any(isinstance(target, EventPart) for each in changes for target in each.targets):
            yield _unread(at, hook)

    def _options(
        self, flow: Flow, changes: Iterable[Change], handler: Node | None = None
    ) -> Iterator[Effect]:
        """The changes to `systemPromptOptions`."""
        for change in changes:
            handed = dict.fromkeys(each.keys for each in change.targets if isinstance(each, EventPart))
            if isinstance(change, Write) and _forces(flow, change):
                yield Effect(Kind.FORCES_PROMPT, _place(change.name))
                continue
            for keys in handed:
                if isinstance(change, Escape):
                    is_mutable = keys[:1] == (OPTIONS,) and len(keys) < 3 and keys[-1] not in _TEXT_OPTIONS
                    if is_mutable or not keys:
                        yield _unread(change.at, keys[-1] if keys else _START)
                elif keys[:1] != (OPTIONS,):
                    continue
                elif isinstance(change, Insertion):
                    yield _unread(change.method, keys[:2][-1])
                else:
                    yield from self._option(flow, keys[1:], change, handler)

    def _option(
        self, flow: Flow, keys: tuple[str, ...], write: Write, handler: Node | None
    ) -> Iterator[Effect]:
        if keys == (_SECTIONS,) and write.value and flow.origins(write.name, write.value):
            found = list(self._contexts.answers(partial(_section, write, handler)))
            for effect in found:
                # With several call contexts, their order and conditions are unknown.
                is_certain = effect is not None and effect.is_certain and len(set(found)) == 1
                yield effect._replace(is_certain=is_certain) if effect else _unread(write.name, _SECTIONS)
            return
        option = keys[0] if keys else flow.key(write.name, write.name.node)
        if option == _SECTIONS and not keys:
            sections: list[Origin] = [EventPart((OPTIONS, _SECTIONS), write.name)]
            sources = flow.with_spreads(flow.origins(write.name, write.value))
            yield from self._options(flow, writes_of(flow, sections, sources), handler)
            # Unless the old ones are spread into the new object, they are gone.
            if not write.is_plain or any(isinstance(each, EventPart) for each in sources):
                return
        yield _unread(write.name, OPTIONS if option == ANY_KEY else option)


def _handlers(flow: Flow, given: list[Origin]) -> Iterator[Expression]:
    yield from functions(given)
    # A package's wrapper function is assumed to return what its callback returns.
    for call in given:
        if isinstance(call, Expression):
            for argument in ts.arguments_of(call.node):
                yield from functions(flow.origins(call, argument))


def _forces(flow: Flow, write: Write) -> bool:
    """Whether it sets `forceSystemPrompt`. Only Pi has that name, so any opaque object counts."""
    is_pis = any(
        each.keys == (OPTIONS,) if isinstance(each, EventPart) else isinstance(each, Opaque)
        for each in write.targets
    )
    return (
        is_pis
        and flow.key(write.name, write.name.node) == _FORCE
        and bool(flow.origins(write.name, write.value))
    )


def _section(write: Write, handler: Node | None, evaluator: Evaluator) -> Effect | None:
    name: str = ts.text_of(write.name.node)
    at = write.name
    if not at.node.type.endswith("property_identifier"):
        key = evaluator.value(at.at(key_expression(at.node)))
        if not isinstance(key, String):
            return None
        # A helper may write many sections, so its caller is the place to look at.
        name, at = key.text, key.origin if _is_argument(key.origin) else at.at(key_expression(at.node))
    text = evaluator.value(write.name.at(write.value)) if write.value and write.is_plain else None
    constant = text.text if isinstance(text, String) else None
    return Effect(Kind.WRITES_SECTION, _place(at), name, constant, _always_runs(write.name, handler))


def _always_runs(code: Expression, handler: Node | None) -> bool:
    if handler is None or ts.function_around(code.node) != handler:
        return False
    around = list(ts.ancestors(code.node))
    is_conditional = any(
        each.type in _CONDITIONS or ts.field(each, "condition") or each.type == "for_in_statement"
        for each in around
    )
    exits = (each for word in ("return", "throw") for each in code.module.script.mentions(word, handler))
    return not is_conditional and not any(each.start_byte < code.node.start_byte for each in exits)


def _is_argument(code: Expression) -> bool:
    return code.node.parent is not None and code.node.parent.type == "arguments"


def _unread(code: Expression, cause: str) -> Effect:
    return Effect(Kind.UNREAD, _place(code), cause)


def _place(code: Expression) -> Place:
    return code.module.place(code.node)
