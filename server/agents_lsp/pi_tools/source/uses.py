"""The expressions that may stand for a function or a class, found by its names."""

from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from agents_lsp.pi_tools.source.evaluator import Evaluator
from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.values import (
    UNKNOWN,
    Class,
    Expression,
    Function,
    options_of,
)
from agents_lsp.syntax import typescript
from agents_lsp.syntax.typescript import arguments_of, call_of, field, key_name, text_of, unwrapped, wrapped

_MOST_MENTIONS = 1_000
_NAME_FIELDS = {
    "variable_declarator": "name",
    "pair": "key",
    "public_field_definition": "name",
    "assignment_expression": "left",
}
_NO_USES = ("import_specifier", "import_clause", "export_specifier", "export_statement", "type_query")
_REFERENCES = ("identifier", "shorthand_property_identifier")


def candidates(modules: list[Module], code: Expression) -> list[Expression] | None:
    """None if there are too many to look at."""
    whole = wrapped(code.node)
    holder = whole.parent
    name = field(holder, _NAME_FIELDS[holder.type]) if holder and holder.type in _NAME_FIELDS else None
    name = field(name, "property") or name or field(code.node, "name")
    is_in_place = code.node.type in ("arrow_function", "function_expression", "class")
    if is_in_place and holder and holder.type not in (*_NAME_FIELDS, "export_statement"):
        return [code.at(whole)]
    found = list(islice(_mentions(modules, code, name), _MOST_MENTIONS))
    return None if len(found) == _MOST_MENTIONS else found


def stands_for(evaluator: Evaluator, use: Expression, code: Expression) -> bool | None:
    """None if it is a call of a method of that name on something unreadable."""
    options = options_of(evaluator.value(use))
    if any(isinstance(each, Function | Class) and each.code[:2] == code[:2] for each in options):
        return True
    holder = wrapped(code.node).parent
    is_method = holder is not None and holder.type in (
        "class_body",
        "object",
        "pair",
        "public_field_definition",
    )
    return (
        None
        if is_method and UNKNOWN in options and field(use.node, "object") and call_of(use.node)
        else False
    )


def call_taking(callback: Node) -> Node | None:
    holder = callback.parent
    return holder.parent if holder and holder.type == "arguments" else None


def iterated_by(callback: Node) -> Node | None:
    """The `list` of `list.forEach(callback)`."""
    call = call_taking(callback)
    callee = field(call, "function")
    is_loop = text_of(field(callee, "property")) in ("forEach", "map", "flatMap")
    return field(callee, "object") if call and is_loop and arguments_of(call)[0] == callback else None


def _mentions(modules: list[Module], code: Expression, name: Node | None) -> Iterator[Expression]:
    names = _exported_names(modules, code, key_name(name))
    is_member = name is not None and name.type.endswith("property_identifier")
    for module in modules if is_member or names else [code.module]:
        words = sorted(({key_name(name)} | names | _local_names(module, names)) - {""})
        for word in words:
            for token in module.script.mentions(word):
                holder, use = token.parent, typescript.reference_at(token)
                if holder is None or token == name or holder.type in _NO_USES:
                    continue
                if holder.type == "pair_pattern" and field(holder, "key") == token:
                    words += {text_of(field(holder, "value"))} - {*words}
                elif (token.type in _REFERENCES or field(holder, "property") == token) and not _only_names(
                    module, use
                ):
                    yield Expression(module, use, {})


def _exported_names(modules: list[Module], code: Expression, own: str) -> set[str]:
    module = code.module

    def is_it(node: Node) -> bool:
        inner = unwrapped(node)
        return inner == code.node or (inner.type == "identifier" and text_of(inner) == own)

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
        or text_of(field(field(declaration, "value"), "function")) == "require"
    )


def _only_names(module: Module, use: Node) -> bool:
    """Whether the mention declares or exports the function, and so gives it no arguments."""
    holder = use.parent
    if (
        holder is None
        or holder.type == "pair_pattern"
        or use in (field(holder, "name"), field(holder, "left"))
    ):
        return True
    exported = [module.assigned, *(each.node for each in module.exports.values())]
    return use in exported or (holder.type == "object" and holder == module.assigned)
