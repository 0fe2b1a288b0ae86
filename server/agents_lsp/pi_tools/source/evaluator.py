"""Evaluate TypeScript expressions statically. Anything that needs a real run is UNKNOWN."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from tree_sitter import Node

from agents_lsp.pi_tools.source import conditions, library, objects, variables
from agents_lsp.pi_tools.source.modules import Module, imported_by, is_own
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    REGISTER,
    UNKNOWN,
    Binder,
    Class,
    Either,
    Expression,
    External,
    Function,
    Items,
    Record,
    String,
    UnboundError,
    Value,
    either,
    is_opaque,
    options_of,
    present,
)
from agents_lsp.syntax import typescript as ts
from agents_lsp.workspace.snapshot import Snapshot

_Result = TypeVar("_Result")
REGISTER_NAME = "registerTool"
_LITERALS: dict[str, Value] = {"true": True, "false": False, "null": ABSENT, "undefined": ABSENT}
_MAX_DEPTH = 64
_MAX_STEPS = 5_000
_MAX_CONDITION_STEPS = 40
_MAX_EXPORT_CHAIN = 200


class Evaluator:
    """Evaluates expressions. `assumed` gives the arguments of enclosing functions and items of loops."""

    def __init__(self, snap: Snapshot, assumed: Mapping[Binder, Value], *, is_lenient: bool = False) -> None:
        self._snap = snap
        self._assumed = assumed
        self._is_lenient = is_lenient
        """Whether a value that depends on the caller is UNKNOWN rather than an UnboundError."""
        self._depth = 0
        self.steps = 0
        self._last_step = _MAX_STEPS
        self.in_condition = False
        """Whether a condition is being evaluated."""
        self.open_writes: set[Node] = set()
        """The assignments being evaluated, to detect one that depends on itself."""

    def value(self, code: Value | Expression) -> Value:
        if not isinstance(code, Expression):
            return code
        return self.deeper(self._evaluate, code.at(ts.unwrapped(code.node)))

    def member(self, owner: Value, key: str) -> Value:
        return self.deeper(objects.member, self, owner, key)

    def deeper(self, work: Callable[..., Value], *arguments: object) -> Value:
        """Run `work` within the depth and step limits, so that cycles and huge inputs end as UNKNOWN."""
        self.steps += 1
        if self._depth >= _MAX_DEPTH or self.steps > self._last_step:
            return UNKNOWN
        self._depth += 1
        try:
            return work(*arguments)
        except RecursionError:
            return UNKNOWN
        finally:
            self._depth -= 1

    def leniently(self, work: Callable[[], _Result]) -> _Result:
        """Run `work` with caller-dependent values as UNKNOWN, which saves a search for callers."""
        before, self._is_lenient = self._is_lenient, True
        try:
            return work()
        finally:
            self._is_lenient = before

    def as_condition(self, work: Callable[[], Value], *, is_lenient: bool = True) -> Value:
        """Evaluate a condition, with few steps, as most conditions depend on run-time state anyway."""
        before = self.in_condition, self._last_step
        self.in_condition, self._last_step = True, min(self._last_step, self.steps + _MAX_CONDITION_STEPS)
        try:
            return self.leniently(work) if is_lenient else work()
        finally:
            self.in_condition, self._last_step = before

    def bound(self, code: Expression) -> Value:
        """The arguments of a function or class, or the current item of a loop."""
        binder = (code.module, code.node)
        value = code.bound.get(binder, self._assumed.get(binder))
        if value is None and not self._is_lenient:
            raise UnboundError(binder)
        return UNKNOWN if value is None else value

    def field(self, code: Expression, name: str) -> Value:
        node = ts.field(code.node, name)
        return self.value(code.at(node)) if node else UNKNOWN

    def operand(self, code: Expression) -> Value:
        inner = ts.parts(code.node)
        return self.value(code.at(inner[0])) if inner else ABSENT

    def items(self, code: Expression, nodes: list[Node]) -> Items:
        return library.concatenated(
            library.listed(self, self.operand(code.at(node)))
            if node.type == "spread_element"
            else Items((code.at(node),))
            for node in nodes
        )

    def arguments(self, call: Expression) -> Items:
        given = self.items(call, ts.arguments_of(call.node))
        callee = ts.field(call.node, "function")
        owner = ts.field(ts.unwrapped(callee), "object") if callee else None
        return Items(given.items, call.at(owner) if owner else UNKNOWN, given.is_exact)

    def key(self, access: Expression) -> str | None:
        """The member that `a.b` or `a[b]` names."""
        index = ts.field(access.node, "index")
        if index and index.type != "number":
            return computed.text if isinstance(computed := self.value(access.at(index)), String) else None
        return ts.text_of(index or ts.field(access.node, "property"))

    def apply(self, code: Expression, callee: Value, arguments: Value) -> Value:
        match callee:
            case Function(function):
                bound = {**function.bound, (function.module, function.node): arguments}
                return either(self._results(function._replace(bound=bound)))
            case Either():
                return either(self.apply(code, each, arguments) for each in present(callee))
            case External():
                return library.call_external(self, code, callee, arguments)
        return UNKNOWN

    def imported(self, importer: Module, specifier: str | None) -> Value:
        if specifier and is_own(specifier):
            return imported_by(self._snap, importer, specifier) or UNKNOWN
        return External(specifier or "")

    def required(self, importer: Module, specifier: str | None) -> Value:
        found = self.imported(importer, specifier)
        if isinstance(found, Module) and found.assigned and not found.exports:
            return self.value(Expression(found, found.assigned, {}))
        return found

    def export(self, module: Module, name: str, seen: set[tuple[Module, str]]) -> Value:
        if (module, name) in seen or len(seen) > _MAX_EXPORT_CHAIN:
            return UNKNOWN
        seen.add((module, name))
        export = module.exports.get(name)
        if export is None and module.assigned:
            whole = self.value(Expression(module, module.assigned, {}))
            return whole if name == "default" else self.member(whole, name)
        if export is None:
            sources = (self.imported(module, each) for each in module.star_sources if name != "default")
            found = (self.export(each, name, seen) for each in sources if isinstance(each, Module))
            return next((each for each in found if each is not UNKNOWN), UNKNOWN)
        code = Expression(module, export.node, {})
        if export.name is None:
            return self.value(code)
        if export.source is None:
            return variables.lookup(self, code, export.name)
        source = self.imported(module, export.source)
        if export.name == "*":
            return source
        if isinstance(source, Module):
            return self.export(source, export.name, seen)
        return self.member(source, export.name)

    def _evaluate(self, code: Expression) -> Value:
        node = code.node
        match node.type:
            case "string" | "template_string":
                return self._string(code)
            case "identifier" | "shorthand_property_identifier":
                return variables.lookup(self, code, ts.text_of(node))
            case "this":
                return objects.this(self, code)
            case "object" | "enum_declaration":
                return Record(code)
            case "array":
                return self.items(code, ts.parts(node))
            case "member_expression" | "subscript_expression":
                return self._access(code)
            case "call_expression":
                return self._call(code)
            case "new_expression":
                return objects.construct(self, code)
            case "assignment_expression":
                return self.field(code, "right")
            case "unary_expression":
                return conditions.unary(self, code)
            case "binary_expression":
                return self._binary(code)
            case "ternary_expression":
                holds = conditions.truth(self, code, ts.field(node, "condition"))
                if holds is None and ts.literal_text(ts.field(node, "consequence")):
                    # A choice between names is worth a search for callers.
                    condition = self.as_condition(lambda: self.field(code, "condition"), is_lenient=False)
                    holds = conditions.truth_of(condition)
                branches = (("consequence", True), ("alternative", False))
                return either(self.field(code, name) for name, when in branches if holds in (when, None))
        if node.type in ts.CLASSES:
            return Class(code)
        return Function(code) if node.type in ts.FUNCTIONS else _LITERALS.get(node.type, UNKNOWN)

    def _string(self, code: Expression) -> Value:
        pieces = [
            self.operand(code.at(piece))
            if piece.type == "template_substitution"
            else String(ts.piece_text(piece), code)
            for piece in code.node.named_children
        ]
        return UNKNOWN if code.node.has_error else library.joined(pieces, code)

    def _binary(self, code: Expression) -> Value:
        operator = ts.text_of(ts.field(code.node, "operator"))
        if operator == "+":
            return library.joined([self.field(code, "left"), self.field(code, "right")], code)
        if operator == "&&":
            holds = conditions.truth(self, code, ts.field(code.node, "left"))
            if holds is False:
                return False
            return either([*([] if holds else [False]), self.field(code, "right")])
        if operator not in ("??", "||"):
            return conditions.compare(self, code, operator)
        left = options_of(self.field(code, "left"))
        kept = [
            each
            for each in left
            if each is not ABSENT and (operator == "??" or conditions.truth_of(each) is not False)
        ]
        falls_back = len(kept) < len(left) or any(map(is_opaque, kept))
        return either([*kept, *([self.field(code, "right")] if falls_back else [])])

    def _access(self, code: Expression) -> Value:
        index = ts.field(code.node, "index")
        if index and (counter := code.module.scopes.find(ts.text_of(index), index)):
            counted = ts.counted_list(counter[0])
            if counted and ts.text_of(counted) == ts.text_of(ts.field(code.node, "object")):
                return self.bound(code.at(counter[0]))
        key = self.key(code)
        if key is None:
            return UNKNOWN
        if key != REGISTER_NAME:
            return self.member(self.field(code, "object"), key)
        is_on_this = ts.text_of(ts.field(code.node, "object")) == "this"
        owner = (
            self.field(code, "object") if is_on_this else self.leniently(lambda: self.field(code, "object"))
        )
        found = self.leniently(lambda: self.member(owner, REGISTER_NAME))
        return found if isinstance(found, Function) else REGISTER

    def _call(self, code: Expression) -> Value:
        callee_node = ts.field(code.node, "function")
        if callee_node is None or self.in_condition:
            return UNKNOWN
        callee = code.at(ts.unwrapped(callee_node))
        name = ts.text_of(callee.node) if callee.node.type not in ts.FUNCTIONS else ""
        if name in ("import", "require"):
            specifier = ts.literal_text(next(iter(ts.arguments_of(code.node)), None))
            return (self.imported if name == "import" else self.required)(code.module, specifier)
        arguments = self.arguments(code)
        if name in objects.GLOBAL_FUNCTIONS:
            return objects.GLOBAL_FUNCTIONS[name](self, arguments)
        method = ts.text_of(ts.field(callee.node, "property"))
        if method in library.METHODS:
            receivers = present(self.field(callee, "object"))
            return either(library.call_method(self, code, each, method, arguments) for each in receivers)
        return self.apply(code, self.value(callee), arguments)

    def _results(self, function: Expression) -> Iterator[Value]:
        body = ts.field(function.node, "body")
        if body is None or body.type != "statement_block":
            yield self.field(function, "body")
            return
        if ts.has_keyword(function.node, "*"):
            yield UNKNOWN
            return
        for keyword in function.module.script.exits("return", function.node):
            if self.steps > self._last_step:
                yield UNKNOWN
                return
            statement = function.at(keyword.parent or keyword)
            if conditions.is_reached(self, statement) is not False:
                yield self.operand(statement)
        last = ts.parts(body)[-1:]
        if not last or last[0].type not in (
            "return_statement",
            "throw_statement",
            "try_statement",
            "switch_statement",
        ):
            yield ABSENT
