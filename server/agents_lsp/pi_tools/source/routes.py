"""Find when code runs: the call chain from the extension's start, and whether it always happens."""

from collections.abc import Mapping
from typing import NamedTuple

from agents_lsp.pi_tools.source import conditions
from agents_lsp.pi_tools.source.contexts import Choice, Contexts, call_taking, iterated_by
from agents_lsp.pi_tools.source.evaluator import Evaluator
from agents_lsp.pi_tools.source.modules import Module, is_large
from agents_lsp.pi_tools.source.scopes import binder_node
from agents_lsp.pi_tools.source.values import Binder, Class, Either, Expression, Function, Value, is_opaque
from agents_lsp.syntax import typescript as ts
from agents_lsp.workspace.snapshot import Snapshot

_IMPORTED, _FACTORY, _SESSION_START, _LATER = range(4)
_MAX_ROUTE_LENGTH = 24
_MAX_FUNCTIONS = 300
_MAX_FUNCTIONS_IF_LARGE = 30
_MAX_CALLERS = 12


class Route(NamedTuple):
    phase: int = _LATER
    positions: tuple[int, ...] = ()
    """The source offset of each call and the index of each loop iteration on the way, for sorting."""
    is_certain: bool = False

    @property
    def order(self) -> tuple[int, tuple[int, ...]]:
        return self.phase, self.positions


class Routes:
    def __init__(self, snap: Snapshot, entry: Module, modules: list[Module], contexts: Contexts) -> None:
        self._contexts = contexts
        factory = Evaluator(snap, {}, is_lenient=True).member(entry, "default")
        self._factory = factory.code[:2] if isinstance(factory, Function) else None
        # Imports run before the entry does.
        self._ranks = {module: rank for rank, module in enumerate([*modules[1:], entry])}
        self._default_routes: dict[Binder, Route] = {}
        self._most_functions = _MAX_FUNCTIONS_IF_LARGE if is_large(modules) else _MAX_FUNCTIONS

    def to(self, code: Expression, choices: Mapping[Binder, Choice], depth: int = 0) -> Route | None:
        """The route to the code in this call context, or None if it is unreachable there."""
        reached = conditions.is_reached(self._contexts.evaluator(choices, is_lenient=True), code)
        if reached is False:
            return None
        positions = [code.node.start_byte]
        start: Route | None = Route(_IMPORTED, (self._ranks[code.module],), True)
        for outer in ts.ancestors(code.node):
            if outer.type == "for_in_statement" or ts.counted_list(outer):
                choice = choices.get((code.module, outer))
                positions[:0] = outer.start_byte, choice.iteration if choice else 0
                reached = reached and choice is not None and _is_sure(choice.value)
            elif outer.type in ts.FUNCTIONS or outer.type in ts.CLASSES:
                start = self._into((code.module, binder_node(outer)), choices, depth + 1)
                break
        return start and Route(
            start.phase, (*start.positions, *positions), start.is_certain and bool(reached)
        )

    def _into(self, binder: Binder, choices: Mapping[Binder, Choice], depth: int) -> Route | None:
        if binder == self._factory:
            return Route(_FACTORY, (), True)
        if depth > _MAX_ROUTE_LENGTH:
            return Route()
        if (choice := choices.get(binder)) and choice.use:
            others = {each: value for each, value in choices.items() if each != binder}
            route = self._through(choice.use, others, depth, choice)
            return route and route._replace(positions=(*route.positions, choice.iteration))
        if binder not in self._default_routes and len(self._default_routes) > self._most_functions:
            return Route()
        found = (self._contexts.uses(binder) or [])[:_MAX_CALLERS]
        if len(found) == 1 and choices:
            return self._through(found[0], choices, depth)
        if binder not in self._default_routes:
            # A placeholder, so that recursive calls end.
            self._default_routes[binder] = Route()
            routes = filter(None, (self._through(use, {}, depth) for use in found))
            self._default_routes[binder] = min(
                routes, key=lambda each: (not each.is_certain, each.order), default=Route()
            )
        return self._default_routes[binder]

    def _through(
        self, use: Expression, choices: Mapping[Binder, Choice], depth: int, choice: Choice | None = None
    ) -> Route | None:
        route = self.to(use, choices, depth)
        if route is None:
            return None
        evaluator, holder = self._contexts.evaluator(choices, is_lenient=True), use.node.parent
        if ts.call_of(use.node) or (holder and holder.type == "new_expression"):
            return route._replace(
                is_certain=route.is_certain and isinstance(evaluator.value(use), Function | Class)
            )
        if iterated_by(use.node):
            is_sure = choice is not None and _is_sure(evaluator.member(choice.value, "0"))
            return route._replace(is_certain=route.is_certain and is_sure)
        call = call_taking(use.node)
        if call and ts.text_of(ts.field(ts.field(call, "function"), "property")) == "on":
            is_start = ts.literal_text(ts.arguments_of(call)[0]) == "session_start"
            return Route(
                max(route.phase, _SESSION_START if is_start else _LATER),
                route.positions,
                route.is_certain and is_start,
            )
        return route._replace(is_certain=False)


def _is_sure(element: Value) -> bool:
    return not isinstance(element, Either) and not is_opaque(element)
