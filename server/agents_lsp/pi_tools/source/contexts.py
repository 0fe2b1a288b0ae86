"""The calls of a function and the turns of a loop: each gives the code inside other values."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from agents_lsp.pi_tools.source import classes, library, objects, uses
from agents_lsp.pi_tools.source.evaluator import Evaluator
from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.values import (
    UNKNOWN,
    Binder,
    Collection,
    Expression,
    Instance,
    Items,
    UnboundError,
    Value,
)
from agents_lsp.syntax import typescript
from agents_lsp.syntax.typescript import CLASSES, ancestors, call_of, field, method_call, text_of
from agents_lsp.workspace.snapshot import Snapshot

_Answer = TypeVar("_Answer")
_MOST_ATTEMPTS = 2_000
_MOST_ASSUMPTIONS = 12
_MOST_STEPS = 500_000
_MOST_QUESTION_STEPS = 30_000


class Choice(NamedTuple):
    """One call of a function, one instance of a class, or one turn of a loop."""

    value: Value
    use: Expression | None = None
    turn: int = 0


class Contexts:
    def __init__(self, snap: Snapshot, modules: list[Module]) -> None:
        self._snap = snap
        self._modules = modules
        self._uses: dict[Binder, list[Expression] | None] = {}
        self._steps = 0

    def answers(self, question: Callable[[Evaluator], _Answer]) -> Iterator[_Answer]:
        """Ask once for each way of reaching the code that bears on the answer."""
        return (answer for answer, _ in self.cases(question))

    def cases(
        self, question: Callable[[Evaluator], _Answer]
    ) -> Iterator[tuple[_Answer, Mapping[Binder, Choice]]]:
        """Each answer with the way that leads to it. Where there are too many ways, the rest are UNKNOWN."""
        pending: list[Mapping[Binder, Choice]] = [{}]
        last_step = min(_MOST_STEPS, self._steps + _MOST_QUESTION_STEPS)
        for attempt, choices in enumerate(pending):
            if attempt == _MOST_ATTEMPTS or self._steps > last_step:
                yield question(self.evaluator({}, is_lenient=True)), {}
                return
            evaluator = self.evaluator(choices, is_lenient=len(choices) >= _MOST_ASSUMPTIONS)
            try:
                yield question(evaluator), choices
            except UnboundError as unbound:
                binder, options = self._decide(choices, unbound.binder)
                pending += [{**choices, binder: option} for option in options]
            self._steps += evaluator.steps

    def evaluator(self, choices: Mapping[Binder, Choice], *, is_lenient: bool = False) -> Evaluator:
        return Evaluator(
            self._snap, {binder: each.value for binder, each in choices.items()}, is_lenient=is_lenient
        )

    def uses(self, binder: Binder) -> list[Expression] | None:
        """The expressions that stand for a function or a class, or do so for some caller."""
        if binder not in self._uses:
            code = Expression(*binder, {})
            found = uses.candidates(self._modules, code) if self._steps <= _MOST_STEPS else None
            self._uses[binder] = found and [use for use in found if self._may_be(use, code)]
        return self._uses[binder]

    def _may_be(self, use: Expression, code: Expression) -> bool:
        evaluator = self.evaluator({})
        try:
            return uses.stands_for(evaluator, use, code) is not False
        except UnboundError:
            return True
        finally:
            self._steps += evaluator.steps

    def _decide(self, choices: Mapping[Binder, Choice], binder: Binder) -> tuple[Binder, list[Choice]]:
        """The options for this binder, or for an outer one that they depend on."""
        waiting = {binder}
        while True:
            evaluator = self.evaluator(choices, is_lenient=len(waiting) > _MOST_ASSUMPTIONS)
            try:
                return binder, self._options(evaluator, binder)
            except UnboundError as unbound:
                if unbound.binder in waiting:
                    return binder, self._options(self.evaluator(choices, is_lenient=True), binder)
                binder = unbound.binder
                waiting.add(binder)
            finally:
                self._steps += evaluator.steps

    def _options(self, evaluator: Evaluator, binder: Binder) -> list[Choice]:
        code = Expression(*binder, {})
        if code.node.type in typescript.LOOPS:
            counted = typescript.counted_list(code.node)
            whole = evaluator.value(code.at(counted)) if counted else evaluator.field(code, "right")
            is_for_of = text_of(field(code.node, "operator")) != "in"
            items = library.listed(evaluator, whole) if is_for_of else objects.keys(evaluator, whole)
            return [Choice(evaluator.value(item), None, turn) for turn, item in enumerate(items.items)]
        if code.node.type in CLASSES:
            return list(self._instances(evaluator, binder, binder, set())) or [Choice(UNKNOWN)]
        found = self.uses(binder)
        if not found:
            return [Choice(UNKNOWN)]
        options: list[Choice] = []
        for use in found:
            if (is_it := uses.stands_for(evaluator, use, code)) is not False:
                options += _calls(evaluator, use) if is_it else [Choice(UNKNOWN, use)]
        return options

    def _instances(
        self, evaluator: Evaluator, wanted: Binder, derived: Binder, seen: set[Binder]
    ) -> Iterator[Choice]:
        seen.add(derived)
        for use in self.uses(derived) or ():
            holder = use.node.parent
            if holder and holder.type == "extends_clause":
                subclass = next((each for each in ancestors(holder) if each.type in CLASSES), None)
                if subclass and (use.module, subclass) not in seen and len(seen) < _MOST_ASSUMPTIONS**2:
                    yield from self._instances(evaluator, wanted, (use.module, subclass), seen)
            elif holder and holder.type == "new_expression":
                instance = evaluator.value(use.at(holder))
                lineage = classes.lineage(evaluator, instance) if isinstance(instance, Instance) else ()
                given = (each.bound[wanted] for each in lineage if each and each[:2] == wanted)
                yield Choice(next(given, UNKNOWN), use)
            elif field(holder, "object") != use.node:
                yield Choice(UNKNOWN, use)


def _calls(evaluator: Evaluator, use: Expression) -> list[Choice]:
    """The lists of arguments that a function gets at one of its uses."""
    if call := call_of(use.node):
        return [Choice(evaluator.arguments(use.at(call)), use)]
    method, call = method_call(use.node) or ("", None)
    if call and method == "call" and (given := evaluator.arguments(use.at(call))).items:
        return [Choice(Items(given.items[1:], given.items[0], given.is_exact), use)]
    if iterated := uses.iterated_by(use.node):
        whole = evaluator.value(use.at(iterated))
        if isinstance(whole, Collection):
            whole = library.call_method(evaluator, use, whole, "values", Items(()))
        items = library.listed(evaluator, whole).items
        return [Choice(Items((item, UNKNOWN, UNKNOWN)), use, turn) for turn, item in enumerate(items)]
    return [Choice(UNKNOWN, use)]
