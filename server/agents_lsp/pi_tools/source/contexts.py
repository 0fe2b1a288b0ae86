"""Find a function's callers, and evaluate code once for each call or loop iteration that reaches it."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from tree_sitter import Node

from agents_lsp.pi_tools.source import library, objects
from agents_lsp.pi_tools.source.evaluator import Evaluator
from agents_lsp.pi_tools.source.modules import NON_USES, Module
from agents_lsp.pi_tools.source.values import (
    UNKNOWN,
    Binder,
    Class,
    Collection,
    Expression,
    Function,
    Instance,
    Items,
    UnboundError,
    Value,
    options_of,
)
from agents_lsp.syntax import typescript as ts
from agents_lsp.workspace.snapshot import Snapshot

_Answer = TypeVar("_Answer")
_MAX_ATTEMPTS = 2_000
_MAX_ASSUMPTIONS = 12
_MAX_STEPS = 500_000
_MAX_QUESTION_STEPS = 30_000
_MAX_MENTIONS = 1_000
_NAME_FIELDS = {
    "variable_declarator": "name",
    "pair": "key",
    "public_field_definition": "name",
    "assignment_expression": "left",
}
_REFERENCES = ("identifier", "shorthand_property_identifier")


class Choice(NamedTuple):
    """One call of a function, one instance of a class, or one iteration of a loop."""

    value: Value
    use: Expression | None = None
    iteration: int = 0


class Contexts:
    def __init__(self, snap: Snapshot, modules: list[Module]) -> None:
        self._snap = snap
        self._modules = modules
        self._uses: dict[Binder, list[Expression] | None] = {}
        self._steps = 0

    def answers(self, question: Callable[[Evaluator], _Answer]) -> Iterator[_Answer]:
        """Evaluate `question` once for each call context that affects its answer."""
        return (answer for answer, _ in self.cases(question))

    def cases(
        self, question: Callable[[Evaluator], _Answer]
    ) -> Iterator[tuple[_Answer, Mapping[Binder, Choice]]]:
        """Each answer with its call context. Past the limits, the remaining contexts give UNKNOWN."""
        pending: list[Mapping[Binder, Choice]] = [{}]
        last_step = min(_MAX_STEPS, self._steps + _MAX_QUESTION_STEPS)
        for attempt, choices in enumerate(pending):
            if attempt == _MAX_ATTEMPTS or self._steps > last_step:
                yield question(self.evaluator({}, is_lenient=True)), {}
                return
            evaluator = self.evaluator(choices, is_lenient=len(choices) >= _MAX_ASSUMPTIONS)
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
        """The expressions that refer to a function or a class, in at least one call context."""
        if binder not in self._uses:
            code = Expression(*binder, {})
            found = _candidate_uses(self._modules, code) if self._steps <= _MAX_STEPS else None
            self._uses[binder] = found and [use for use in found if self._may_be(use, code)]
        return self._uses[binder]

    def _may_be(self, use: Expression, code: Expression) -> bool:
        evaluator = self.evaluator({})
        try:
            return _refers_to(evaluator, use, code) is not False
        except UnboundError:
            return True
        finally:
            self._steps += evaluator.steps

    def _decide(self, choices: Mapping[Binder, Choice], binder: Binder) -> tuple[Binder, list[Choice]]:
        """The options for this binder, or for an outer one that they depend on."""
        waiting = {binder}
        while True:
            evaluator = self.evaluator(choices, is_lenient=len(waiting) > _MAX_ASSUMPTIONS)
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
        if code.node.type in ts.LOOPS:
            counted = ts.counted_list(code.node)
            whole = evaluator.value(code.at(counted)) if counted else evaluator.field(code, "right")
            is_for_of = ts.text_of(ts.field(code.node, "operator")) != "in"
            items = library.listed(evaluator, whole) if is_for_of else objects.keys(evaluator, whole)
            return [
                Choice(evaluator.value(item), None, iteration) for iteration, item in enumerate(items.items)
            ]
        if code.node.type in ts.CLASSES:
            return list(self._instances(evaluator, binder, binder, set())) or [Choice(UNKNOWN)]
        found = self.uses(binder)
        if not found:
            return [Choice(UNKNOWN)]
        options: list[Choice] = []
        for use in found:
            if (is_it := _refers_to(evaluator, use, code)) is not False:
                options += _calls(evaluator, use) if is_it else [Choice(UNKNOWN, use)]
        return options

    def _instances(
        self, evaluator: Evaluator, wanted: Binder, derived: Binder, seen: set[Binder]
    ) -> Iterator[Choice]:
        seen.add(derived)
        for use in self.uses(derived) or ():
            holder = use.node.parent
            if holder and holder.type == "extends_clause":
                subclass = next((each for each in ts.ancestors(holder) if each.type in ts.CLASSES), None)
                if subclass and (use.module, subclass) not in seen and len(seen) < _MAX_ASSUMPTIONS**2:
                    yield from self._instances(evaluator, wanted, (use.module, subclass), seen)
            elif holder and holder.type == "new_expression":
                instance = evaluator.value(use.at(holder))
                lineage = objects.lineage(evaluator, instance) if isinstance(instance, Instance) else ()
                given = (each.bound[wanted] for each in lineage if each and each[:2] == wanted)
                yield Choice(next(given, UNKNOWN), use)
            elif ts.field(holder, "object") != use.node:
                yield Choice(UNKNOWN, use)


def call_taking(callback: Node) -> Node | None:
    holder = callback.parent
    return holder.parent if holder and holder.type == "arguments" else None


def iterated_by(callback: Node) -> Node | None:
    """The `list` of `list.forEach(callback)`."""
    call = call_taking(callback)
    callee = ts.field(call, "function")
    is_loop = ts.text_of(ts.field(callee, "property")) in ("forEach", "map", "flatMap")
    return ts.field(callee, "object") if call and is_loop and ts.arguments_of(call)[0] == callback else None


def _calls(evaluator: Evaluator, use: Expression) -> list[Choice]:
    """The lists of arguments that a function gets at one of its uses."""
    if call := ts.call_of(use.node):
        return [Choice(evaluator.arguments(use.at(call)), use)]
    method, call = ts.method_call(use.node) or ("", None)
    if call and method == "call" and (given := evaluator.arguments(use.at(call))).items:
        return [Choice(Items(given.items[1:], given.items[0], given.is_exact), use)]
    if iterated := iterated_by(use.node):
        whole = evaluator.value(use.at(iterated))
        if isinstance(whole, Collection):
            whole = library.call_method(evaluator, use, whole, "values", Items(()))
        items = library.listed(evaluator, whole).items
        return [
            Choice(Items((item, UNKNOWN, UNKNOWN)), use, iteration) for iteration, item in enumerate(items)
        ]
    return [Choice(UNKNOWN, use)]


def _candidate_uses(modules: list[Module], code: Expression) -> list[Expression] | None:
    """The expressions that may refer to a function or class, by name. None if there are too many."""
    whole = ts.wrapped(code.node)
    holder = whole.parent
    name = ts.field(holder, _NAME_FIELDS[holder.type]) if holder and holder.type in _NAME_FIELDS else None
    name = ts.field(name, "property") or name or ts.field(code.node, "name")
    is_in_place = code.node.type in ("arrow_function", "function_expression", "class")
    if is_in_place and holder and holder.type not in (*_NAME_FIELDS, "export_statement"):
        return [code.at(whole)]
    found = list(islice(_mentions(modules, code, name), _MAX_MENTIONS))
    return None if len(found) == _MAX_MENTIONS else found


def _refers_to(evaluator: Evaluator, use: Expression, code: Expression) -> bool | None:
    """Whether `use` refers to `code`. None for a same-named method call on an unknown receiver."""
    options = options_of(evaluator.value(use))
    if any(isinstance(each, Function | Class) and each.code[:2] == code[:2] for each in options):
        return True
    holder = ts.wrapped(code.node).parent
    is_method = holder is not None and holder.type in (
        "class_body",
        "object",
        "pair",
        "public_field_definition",
    )
    return (
        None
        if is_method and UNKNOWN in options and ts.field(use.node, "object") and ts.call_of(use.node)
        else False
    )


def _mentions(modules: list[Module], code: Expression, name: Node | None) -> Iterator[Expression]:
    names = _exported_names(modules, code, ts.key_name(name))
    is_member = name is not None and name.type.endswith("property_identifier")
    for module in modules if is_member or names else [code.module]:
        words = sorted(({ts.key_name(name)} | names | _local_names(module, names)) - {""})
        for word in words:
            for token in module.script.mentions(word):
                holder, use = token.parent, ts.reference_at(token)
                if holder is None or token == name or holder.type in NON_USES:
                    continue
                if holder.type == "pair_pattern" and ts.field(holder, "key") == token:
                    words += {ts.text_of(ts.field(holder, "value"))} - {*words}
                elif (
                    token.type in _REFERENCES or ts.field(holder, "property") == token
                ) and not _is_declaration(module, use):
                    yield Expression(module, use, {})


def _exported_names(modules: list[Module], code: Expression, own: str) -> set[str]:
    module = code.module

    def is_it(node: Node) -> bool:
        inner = ts.unwrapped(node)
        return inner == code.node or (inner.type == "identifier" and ts.text_of(inner) == own)

    names = {key for key, each in module.exports.items() if each.name == own or is_it(each.node)}
    if module.assigned:
        names.add("default" if is_it(module.assigned) else own)
    renames = [(each.name, key) for other in modules for key, each in other.exports.items() if each.source]
    while more := {new for old, new in renames if old in names} - names:
        names |= more
    return names


def _local_names(module: Module, exported: set[str]) -> set[str]:
    return {
        alias
        for alias, binding in (module.scopes.declared_in(module.script.root).items() if exported else ())
        if (
            binding.steps[-1].key in exported
            if binding.steps
            else "default" in exported and _is_require(binding.source)
        )
    }


def _is_require(declaration: Node) -> bool:
    return (
        declaration.type == "import_require_clause"
        or ts.text_of(ts.field(ts.field(declaration, "value"), "function")) == "require"
    )


def _is_declaration(module: Module, use: Node) -> bool:
    """Whether the mention declares or exports the function, and so gives it no arguments."""
    holder = use.parent
    if (
        holder is None
        or holder.type == "pair_pattern"
        or use in (ts.field(holder, "name"), ts.field(holder, "left"))
    ):
        return True
    exported = [module.assigned, *(each.node for each in module.exports.values())]
    return use in exported or (holder.type == "object" and holder == module.assigned)
