"""Works out the value of an expression as a reader would. What it cannot know is UNKNOWN."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from agents_lsp.hosts.pi.bundle.builtin_tools import BUILTIN_TOOLS
from agents_lsp.hosts.pi.source.modules import Module, imported_by, is_own
from agents_lsp.hosts.pi.source.scopes import Binding
from agents_lsp.hosts.pi.source.values import (
    ABSENT,
    REGISTER,
    UNKNOWN,
    Binder,
    BuiltinTool,
    Either,
    Expression,
    Foreign,
    Function,
    Items,
    Record,
    String,
    UnboundError,
    Value,
    either,
)
from agents_lsp.syntax import typescript
from agents_lsp.syntax.typescript import FUNCTIONS, field, key_name, literal_text, parts, text_of, unwrapped
from agents_lsp.workspace.snapshot import Snapshot

REGISTER_NAME = "registerTool"
PI_PACKAGE = re.compile(r"@[\w-]+/pi-(?:coding-agent|ai|tui|agent-core)(?:/|$)")
_BUILTIN_FACTORY = re.compile(r"create(\w+)Tool(?:Definition)?")
_LITERALS: dict[str, Value] = {"true": True, "false": False, "null": ABSENT, "undefined": ABSENT}
_DEEPEST = 48
_MOST_STEPS = 5_000
_LONGEST_STRING = 1 << 20
_LONGEST_LIST = 5_000


class Evaluator:
    """`assumed` says which call or turn is meant for the functions and loops around the code."""

    def __init__(self, snap: Snapshot, assumed: Mapping[Binder, Value]) -> None:
        self._snap = snap
        self._assumed = assumed
        self._depth = 0
        self._steps = 0

    def value(self, code: Value | Expression) -> Value:
        if not isinstance(code, Expression):
            return code
        self._steps += 1
        if self._depth >= _DEEPEST or self._steps > _MOST_STEPS:
            return UNKNOWN
        self._depth += 1
        try:
            return self._evaluate(code.at(unwrapped(code.node)))
        finally:
            self._depth -= 1

    def member(self, owner: Value, key: str) -> Value:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            return UNKNOWN
        match owner:
            case Record(code):
                return self._property(code, key)
            case Module():
                return self._export(owner, key, set())
            case Items(items) if key.isdecimal():
                return self.value(items[int(key)]) if int(key) < len(items) else ABSENT
            case Either(options):
                # Code that reads a member has ruled out that the owner is absent.
                return either([self.member(each, key) for each in options if each is not ABSENT])
            case Foreign(package, None):
                return Foreign(package, key)
            case BuiltinTool(name) if key == "name":
                return name
        return REGISTER if key == REGISTER_NAME else ABSENT if owner is ABSENT else UNKNOWN

    def field(self, code: Expression, name: str) -> Value:
        node = field(code.node, name)
        return self.value(code.at(node)) if node else UNKNOWN

    def items(self, code: Expression, nodes: list[Node]) -> Value:
        items: list[Value | Expression] = []
        for node in nodes:
            if node.type != "spread_element":
                items.append(code.at(node))
            elif isinstance(spread := self._operand(code.at(node)), Items) and len(items) < _LONGEST_LIST:
                items += spread.items
            else:
                return UNKNOWN
        return Items(tuple(items))

    def _evaluate(self, code: Expression) -> Value:
        node = code.node
        match node.type:
            case "string" | "template_string":
                return self._string(code)
            case "identifier" | "shorthand_property_identifier":
                return self._lookup(code, text_of(node))
            case "object" | "enum_declaration":
                return Record(code)
            case "array":
                return self.items(code, parts(node))
            case "member_expression" | "subscript_expression":
                return self._access(code)
            case "call_expression":
                return self._call(code)
            case "binary_expression":
                return self._binary(code)
            case "ternary_expression":
                return either([self.field(code, "consequence"), self.field(code, "alternative")])
        return Function(code) if node.type in FUNCTIONS else _LITERALS.get(node.type, UNKNOWN)

    def _operand(self, code: Expression) -> Value:
        inner = parts(code.node)
        return self.value(code.at(inner[0])) if inner else ABSENT

    def _string(self, code: Expression) -> Value:
        pieces = []
        for piece in code.node.named_children:
            if piece.type != "template_substitution":
                pieces.append(typescript.piece_text(piece))
            elif isinstance(inner := self._operand(code.at(piece)), String):
                pieces.append(inner.text)
            else:
                return UNKNOWN
        return UNKNOWN if code.node.has_error else _concatenated(pieces, code)

    def _binary(self, code: Expression) -> Value:
        operator, left = text_of(field(code.node, "operator")), self.field(code, "left")
        if operator == "&&":
            return either([ABSENT, self.field(code, "right")])
        if operator in ("??", "||"):
            is_empty = left is False or (isinstance(left, String) and not left.text)
            if left is ABSENT or (operator == "||" and is_empty):
                return self.field(code, "right")
            return UNKNOWN if isinstance(left, Either) else left
        if (
            operator == "+"
            and isinstance(left, String)
            and isinstance(right := self.field(code, "right"), String)
        ):
            return _concatenated([left.text, right.text], code)
        return UNKNOWN

    def _access(self, code: Expression) -> Value:
        index = field(code.node, "index")
        if index and index.type != "number":
            key = computed.text if isinstance(computed := self.value(code.at(index)), String) else None
        else:
            key = text_of(index or field(code.node, "property"))
        if key is None:
            return UNKNOWN
        try:
            found = self.member(self.field(code, "object"), key)
        except UnboundError:
            if key != REGISTER_NAME:
                raise
            return REGISTER
        return REGISTER if key == REGISTER_NAME and not isinstance(found, Function) else found

    def _property(self, code: Expression, key: str) -> Value:
        for item in reversed(parts(field(code.node, "body") or code.node)):
            name = field(item, "key") or field(item, "name") or item
            if item.type == "spread_element":
                if (found := self._spread(self._operand(code.at(item)), key)) is not ABSENT:
                    return found
            elif name.type == "computed_property_name":
                if not isinstance(computed := self._operand(code.at(name)), String):
                    return UNKNOWN
                if computed.text == key:
                    return self.field(code.at(item), "value")
            elif key_name(name) == key:
                return self.value(code.at(field(item, "value") or item))
        return UNKNOWN if code.node.has_error else ABSENT

    def _spread(self, source: Value, key: str) -> Value:
        options = source.options if isinstance(source, Either) else (source,)
        # An object may spread itself by way of others, so this counts as a level.
        self._depth += 1
        try:
            return either([self.member(each, key) for each in options])
        finally:
            self._depth -= 1

    def _lookup(self, code: Expression, name: str) -> Value:
        found = code.module.scopes.find(name, code.node)
        if found is None:
            return UNKNOWN
        scope, binding = found
        if code.module.scopes.is_changed(name, scope):
            return UNKNOWN
        value = self._source_value(code.at(binding.source), binding)
        for key, default in binding.steps:
            value = UNKNOWN if key is None else self.member(value, key)
            if value is ABSENT and default:
                value = self.value(code.at(default))
        return value

    def _source_value(self, code: Expression, binding: Binding) -> Value:
        if binding.is_parameter or code.node.type == "for_in_statement":
            binder = (code.module, code.node)
            value = code.bound.get(binder, self._assumed.get(binder))
            if value is None:
                raise UnboundError(binder)
            return value
        if code.node.type == "import_statement":
            return self._import(code.module, literal_text(field(code.node, "source")))
        return self.field(code, "value") if code.node.type == "variable_declarator" else self.value(code)

    def _import(self, importer: Module, specifier: str | None) -> Value:
        if specifier and is_own(specifier):
            return imported_by(self._snap, importer, specifier) or UNKNOWN
        return Foreign(specifier or "")

    def _export(self, module: Module, name: str, seen: set[tuple[Module, str]]) -> Value:
        if (module, name) in seen or len(seen) > _DEEPEST * 4:
            return UNKNOWN
        seen.add((module, name))
        export = module.exports.get(name)
        if export is None:
            sources = (self._import(module, each) for each in module.star_sources if name != "default")
            found = (self._export(each, name, seen) for each in sources if isinstance(each, Module))
            return next((each for each in found if each is not UNKNOWN), UNKNOWN)
        code = Expression(module, export.node, {})
        if export.name is None:
            return self.value(code)
        if export.source is None:
            self._depth += 1
            try:
                return self._lookup(code, export.name) if self._depth < _DEEPEST else UNKNOWN
            finally:
                self._depth -= 1
        source = self._import(module, export.source)
        if export.name == "*":
            return source
        if isinstance(source, Module):
            return self._export(source, export.name, seen)
        return self.member(source, export.name)

    def _call(self, code: Expression) -> Value:
        callee_node, nodes = field(code.node, "function"), typescript.arguments_of(code.node)
        if callee_node is None:
            return UNKNOWN
        callee_node = unwrapped(callee_node)
        if text_of(callee_node) in ("import", "require"):
            return self._import(code.module, literal_text(nodes[0]) if nodes else None)
        arguments = self.items(code, nodes)
        if text_of(callee_node) == "Object.freeze":
            return self.member(arguments, "0")
        method = text_of(field(callee_node, "property"))
        if method in ("bind", "join", "map", "trim"):
            return self._method(code, self.field(code.at(callee_node), "object"), method, arguments)
        return self._apply(code, self.value(code.at(callee_node)), arguments)

    def _apply(self, code: Expression, callee: Value, arguments: Value) -> Value:
        match callee:
            case Function(function):
                bound = {**function.bound, (function.module, function.node): arguments}
                return either(list(self._results(function._replace(bound=bound))))
            case Foreign(package, str(name)) if PI_PACKAGE.match(package):
                if name == "defineTool":
                    return self.member(arguments, "0")
                if (factory := _BUILTIN_FACTORY.fullmatch(name)) and factory[1].lower() in BUILTIN_TOOLS:
                    return BuiltinTool(String(factory[1].lower(), code))
        return UNKNOWN

    def _method(self, code: Expression, receiver: Value, method: str, arguments: Value) -> Value:
        match receiver, method, arguments:
            case _, "bind", Items((_,)):
                return receiver
            case String(text), "trim", _:
                return String(text.strip(), code)
            case Items(items), "map", Items((mapper,)):
                function = self.value(mapper)
                return Items(tuple(self._apply(code, function, Items((item, UNKNOWN))) for item in items))
            case Items(items), "join", Items((separator,)):
                glue, *values = map(self.value, (separator, *items))
                texts = [each.text for each in values if isinstance(each, String)]
                if isinstance(glue, String) and len(texts) == len(values):
                    return _concatenated([piece for text in texts for piece in (glue.text, text)][1:], code)
        return UNKNOWN

    def _results(self, function: Expression) -> Iterator[Value]:
        body = field(function.node, "body")
        if body is None or body.type != "statement_block":
            yield self.field(function, "body")
            return
        for keyword in function.module.script.mentions("return", body):
            owner = next((each for each in typescript.ancestors(keyword) if each.type in FUNCTIONS), None)
            if keyword.type == "return" and keyword.parent and owner == function.node:
                yield self._operand(function.at(keyword.parent))


def _concatenated(pieces: list[str], origin: Expression) -> Value:
    return String(typescript.joined(pieces), origin) if sum(map(len, pieces)) <= _LONGEST_STRING else UNKNOWN
