"""Find where a `context` handler adds messages. Dropping, reordering or editing them does not count."""

from collections.abc import Iterator

from tree_sitter import Node

from agents_lsp.pi_tools.source.changes import Change, Insertion, Write
from agents_lsp.pi_tools.source.flow import (
    ANY_KEY,
    EventPart,
    Flow,
    Opaque,
    Origin,
    descendants,
    functions,
    identity,
    is_literal,
    method_of,
)
from agents_lsp.pi_tools.source.values import Expression
from agents_lsp.syntax import typescript as ts

MESSAGES = "messages"
_COPIERS = ("filter", "slice", "map", "sort", "reverse", "toSorted", "toReversed")
_FIRST_ADDED = {"concat": 0, "toSpliced": 2}


def added_messages(flow: Flow, returned: list[Origin], changes: list[Change]) -> Iterator[Expression]:
    """The code that adds a message. `returned` is what the handler may return as `messages`."""
    assigned = [
        origin
        for each in changes
        if isinstance(each, Write)
        and _holds(each.targets, ())
        and flow.key(each.name, each.name.node) == MESSAGES
        for origin in flow.origins(each.name, each.value)
    ]
    # Pi keeps the list that it passed in, so a new one counts only if it is returned.
    lists = _with_sources(flow, returned + (assigned if _holds(returned, (MESSAGES,)) else []))
    sent = {identity(each) for each in lists} - {None}
    for each in lists:
        if isinstance(each, Expression):
            extends = _is_conversation(flow, [each])
            yield from (each.at(item) for item in _items(flow, each) if _is_new(flow, each, item, extends))
    for change in changes:
        if isinstance(change, Insertion) and (
            _holds(change.targets, (MESSAGES,)) or sent & set(map(identity, change.targets))
        ):
            extends = _is_conversation(flow, change.targets)
            if any(_is_new(flow, change.method, item, extends) for item in change.items):
                yield change.method


def _holds(origins: list[Origin], keys: tuple[str, ...]) -> bool:
    return any(isinstance(each, EventPart) and each.keys == keys for each in origins)


def _is_conversation(flow: Flow, origins: list[Origin]) -> bool:
    return _holds(_with_sources(flow, origins), (MESSAGES,))


def _with_sources(flow: Flow, origins: list[Origin]) -> list[Origin]:
    """The lists, and the lists that they copy items from."""
    found, seen = list(origins), set()
    for each in found:
        if not isinstance(each, Expression) or identity(each) in seen:
            continue
        seen.add(identity(each))
        (receiver, method), arguments = method_of(each.node), ts.arguments_of(each.node)
        sources: list[Node | None] = []
        if each.node.type == "array":
            sources += [item for item in ts.parts(each.node) if item.type == "spread_element"]
        elif method in _COPIERS or method in _FIRST_ADDED:
            sources += [receiver, *(arguments if method == "concat" else ())]
        elif method == "flatMap":
            sources.append(receiver)
            for callback in functions(flow.origins(each, next(iter(arguments), None))):
                found += flow.results(callback)
        elif ts.text_of(ts.field(each.node, "function")) in ("structuredClone", "Array.from"):
            sources += arguments[:1]
        found += [origin for source in sources for origin in flow.origins(each, source)]
    return found


def _items(flow: Flow, built: Expression) -> list[Node]:
    """The items that go into a list, except nested list literals, which are checked separately."""
    first = _FIRST_ADDED.get(method_of(built.node)[1])
    items = ts.parts(built.node) if built.node.type == "array" else []
    items += ts.arguments_of(built.node)[first:] if first is not None else []
    return [item for item in items if not any(map(_is_array, flow.origins(built, item)))]


def _is_new(flow: Flow, code: Expression, item: Node, extends: bool) -> bool:
    """Whether an item is a new message. An opaque one must extend the conversation, not derive from it."""
    origins = flow.origins(code, item)
    for origin in origins + flow.members([each for each in origins if _is_array(each)], ANY_KEY):
        if isinstance(origin, Expression) and origin.node.type == "object":
            kept = [*flow.with_spreads([origin])[1:], *flow.members([origin], "role")]
            is_edit = any(_may_derive(flow, each, set()) for each in kept) or any(
                isinstance(each, EventPart) for each in flow.members([origin], "content")
            )
            if not is_edit and not origin.node.has_error:
                return True
        elif extends and not _is_array(origin) and not _may_derive(flow, origin, set()):
            return True
    return False


def _is_array(origin: Origin) -> bool:
    return is_literal(origin, "array")


def _may_derive(flow: Flow, origin: Origin, seen: set[Node]) -> bool:
    """Whether a value may be made of the messages that are there already."""
    if isinstance(origin, EventPart):
        return True
    code = origin.whole if isinstance(origin, Opaque) else origin
    if code.node in seen:
        return False
    seen.add(code.node)
    if isinstance(origin, Opaque) and code.node.type in ts.FUNCTIONS:
        # Its argument is unknown, but those of the handler and the functions around it hold no messages.
        return not any(code.node in (node, *ts.ancestors(node)) for _, node in flow.handlers)
    # A collection may be filled later.
    if code.node.type == "new_expression" or code.node.has_error or flow.is_exhausted:
        return True
    return any(
        _may_derive(flow, each, seen)
        for node in descendants(code.node)
        if node.type in ("identifier", "shorthand_property_identifier") and not _is_local(code, node)
        for each in flow.origins(code, node)
    )


def _is_local(code: Expression, name: Node) -> bool:
    found = code.module.scopes.find(ts.text_of(name), name)
    return (
        found is not None
        and code.node.start_byte <= found[0].start_byte <= found[0].end_byte <= code.node.end_byte
    )
