"""What can change OpenCode's prompt, but is not shown in ours."""

import re
from collections.abc import Iterable, Iterator

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.opencode import instructions, settings
from agents_lsp.hosts.opencode.globs import NOT_MODELLED, glob
from agents_lsp.hosts.opencode.settings import PLACEHOLDER, is_url, strings
from agents_lsp.hosts.opencode.skills import named_sources
from agents_lsp.hosts.settings import environment, not_shown
from agents_lsp.model.sources import Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.secrets import is_settings

_VARIABLES = ("OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION")
_ADDITIONS = {
    "plugin": "names plugins that can add text",
    "mcp": "names MCP servers that can add text",
    **dict.fromkeys(("references", "reference"), "can add a list of other folders"),
}
_URL = regex(r"(https?://)(.*@)?([^?#]*)(.*)", re.S)


def inexact_reasons(load: Load, sent: Iterable[Source]) -> Iterator[str]:
    snap, start = load.snap, load.start
    for file in settings.layers(snap, start):
        for entry in strings(file.get("instructions")):
            where = f"`instructions` in {snap.label(file.path)}"
            if is_url(entry):
                yield f"{where} names {_shown(entry)}, which OpenCode fetches. It is not fetched here."
            elif PLACEHOLDER.search(entry) or NOT_MODELLED.search(entry):
                yield f"{where} has the entry {code(entry)}, which is not followed here."
    for url in named_sources(snap, start, "urls"):
        yield f"OpenCode fetches skills from {_shown(url)}. They are not fetched here."
    for name in filter(PLACEHOLDER.search, named_sources(snap, start, "paths")):
        yield f"OpenCode looks for skills in {code(name)}, which is not followed here."
    for name in filter(environment(snap).get, _VARIABLES):
        yield f"{code(name)} is set, and can change what OpenCode loads. It is not read here."
    found = load.definitions()
    for source in (*sent, *found.sources):
        if is_settings(source.path) and (match := PLACEHOLDER.search(f"{source.listing} {source.text}")):
            what = f"{code(match[0])} in {snap.label(source.path)}"
            yield f"OpenCode fills in {what}. It could be a secret, so it is left as it is here."
    for skip in found.skipped:
        is_clash = skip.why is Why.NAME_TAKEN and skip.kind is SourceKind.SKILL
        if is_clash and skip.cause and snap.read(skip.cause).text != snap.read(skip.path).text:
            yield f"In some runs OpenCode takes {snap.label(skip.path)} in place of {snap.label(skip.cause)}."


def notes(load: Load) -> Iterator[str]:
    snap, layers = load.snap, settings.layers(load.snap, load.start)
    yield from not_shown(snap, layers, _ADDITIONS)
    for folder in settings.config_folders(snap, load.start):
        if glob(snap, folder, "{plugin,plugins}/*.{ts,js}"):
            yield f"The plugins in {snap.label(folder)} can add text, which is not shown here."
    for entry in instructions.entries(layers):
        count = len(instructions.matches(snap, load.start, entry))
        if not count and not NOT_MODELLED.search(entry):
            yield f"{code(entry)} in `instructions` matches no file."
        elif count > 1 and "*" in entry:
            yield f"The order of the files that match {code(entry)} depends on the disk."


def _shown(url: str) -> str:
    """Whatever stands before an `@`, and the query, can be a credential of any form."""
    match = _URL.fullmatch(url)
    if not match:
        return "a URL"
    scheme, user, place, query = match.groups()
    if user and re.search("[?#]", user):
        return code(f"{scheme}***")
    return code(f"{scheme}{'***@' * bool(user)}{place}{'?***' * bool(query)}")
