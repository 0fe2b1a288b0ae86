"""Completion and hover in `.agents-lsp.toml`, from its schema."""

import os

from lsprotocol import types

from agents_lsp.hosts.registry import HOSTS
from agents_lsp.lsp.markup import Markup
from agents_lsp.lsp.positions import Positions, path_of
from agents_lsp.lsp.session import Session, in_real_folder
from agents_lsp.rules.index import documented_rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.toml_words import Role, Word, words_in
from agents_lsp.workspace.config_schema import Schema, expected_by, schema_at
from agents_lsp.workspace.names import RULE_IDS
from agents_lsp.workspace.snapshot import CONFIG_NAME

_KEYS = (Role.HEADER, Role.KEY)


def config_at(session: Session, uri: str) -> Positions | None:
    """None for any other file."""
    spelled = path_of(uri)
    if spelled is None or os.path.basename(spelled) != CONFIG_NAME:
        return None
    return session.positions(session.repository_of(spelled).snap, in_real_folder(spelled))


def complete_setting(
    positions: Positions, position: types.Position, *, after_space: bool
) -> types.CompletionList | None:
    word, siblings = _word_at(positions, position)
    # A space before a key is only indentation.
    if word is None or (after_space and word.role in _KEYS and not _is_inline(positions, word)):
        return None
    is_key = word.role in _KEYS
    items = [
        types.CompletionItem(
            name,
            kind=types.CompletionItemKind.Property if is_key else types.CompletionItemKind.Value,
            detail=_meaning(word, name),
            sort_text=f"{rank:04}",
            filter_text=name,
            text_edit=types.TextEdit(positions.range(word.span), text),
        )
        for rank, (name, text) in enumerate((_keys if is_key else _values)(word, siblings).items())
    ]
    # Neovim closes a complete list at the first hyphen.
    return types.CompletionList(True, items) if items else None


def describe_setting(page: Markup, positions: Positions, position: types.Position) -> types.Range | None:
    word, _ = _word_at(positions, position)
    if word is None or not word.text or not (meaning := _meaning(word, word.text)):
        return None
    page.title(word.text, f"· {meaning}")
    if word.role in _KEYS and (schema := schema_at((*word.parents, word.text))):
        page.paragraph(f"It takes {expected_by(schema)}.")
    if word.text in RULE_IDS:
        page.paragraph(f"The rule's default level is {code(documented_rule(word.text).severity.value)}.")
    return positions.range(word.span)


def _word_at(positions: Positions, position: types.Position) -> tuple[Word | None, list[Word]]:
    """With the other words of its table or list."""
    cursor = positions.offset(position)
    words = [*words_in(positions.lines.text, cursor)]
    word = next((each for each in words if each.span.start <= cursor <= each.span.end), None)
    return word, [each for each in words if word and each is not word and each.parents == word.parents]


def _is_inline(positions: Positions, word: Word) -> bool:
    return positions.lines.text[: word.span.start].rstrip(" \t").endswith(("{", ","))


def _keys(word: Word, siblings: list[Word]) -> dict[str, str]:
    """Each name that may stand here, with the text to write for it."""
    # Only dotted keys can add to a table that is there.
    may_add = word.role is Role.KEY and word.follower != "="
    taken = {
        each.text for each in siblings if not (may_add and each.role is Role.KEY and each.follower == ".")
    }
    found = {}
    for name, schema in schema_at(word.parents).get("properties", {}).items():
        is_table = schema.get("type") == "object"
        if name in taken or not (is_table or (word.role is Role.KEY and word.follower != ".")):
            continue
        ending = "]" if word.role is Role.HEADER else "." if is_table else " = "
        is_ended = word.follower in ("]", "=", ".") or (word.quote and not word.is_unclosed)
        found[name] = name + word.quote * word.is_unclosed + ("" if is_ended else ending)
    return found


def _values(word: Word, siblings: list[Word]) -> dict[str, str]:
    schema, taken = schema_at(word.parents), {each.text for each in siblings}
    if schema.get("type") == "boolean" and not word.quote:
        return {name: name for name in ("true", "false")}
    lacks_list = "items" in schema and word.role is Role.VALUE
    if (lacks_list and word.quote) or ("items" not in schema and word.role is Role.ITEM):
        return {}
    form = "{}" + word.quote * word.is_unclosed if word.quote else '["{}"]' if lacks_list else '"{}"'
    return {name: form.format(name) for name in _choices(schema) if name not in taken}


def _choices(schema: Schema) -> list[str]:
    return [*schema.get("items", schema).get("enum", ())]


def _meaning(word: Word, name: str) -> str | None:
    parent = schema_at(word.parents)
    if name in (parent.get("properties", ()) if word.role in _KEYS else _choices(parent)):
        if name in RULE_IDS:
            return documented_rule(name).summary
        if word.parents == ("hosts",):
            return HOSTS[name].title
    return schema_at((*word.parents, name)).get("description") if word.role in _KEYS else None
