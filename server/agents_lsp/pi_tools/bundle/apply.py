"""What a prompt folder does to the sections of Pi's prompt."""

import re
from collections.abc import Collection, Sequence

from agents_lsp.hosts.pi.sections import PREAMBLE, Section, joined
from agents_lsp.model.prompt import Part
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

PREAMBLE_FILE = "preamble.md"
ROUTING_SECTION = "tool_routing"
_ACTIVE_AGENT = re.compile(r"""<active_agent\s+name=(?:"[^"]*"|'[^']*')\s*/?>""")


def is_subagent(custom_prompt: str) -> bool:
    """Only the custom prompt can say so. In a context file the tag means nothing."""
    return _ACTIVE_AGENT.search(custom_prompt) is not None


def apply_bundle(
    snap: Snapshot, bundle: Bundle, sections: Sequence[Section], active: Collection[str], custom_prompt: str
) -> list[Section]:
    """Routing, exclusions, order and the preamble. The overrides are in the sections already."""
    if not bundle.is_valid:
        return list(sections)
    audience = "subagent" if is_subagent(custom_prompt) else "main"
    by_name = {section.name: section for section in sections}
    if routing := _routing(bundle, audience, active):
        by_name[ROUTING_SECTION] = Section(ROUTING_SECTION, routing)
    if audience == "subagent":
        for excluded in bundle.sections.subagent_exclude:
            by_name.pop(excluded.value, None)
    if not custom_prompt and (
        preamble := text_part(snap, paths.child(bundle.folder, PREAMBLE_FILE), "preamble")
    ):
        by_name[PREAMBLE] = Section(PREAMBLE, [preamble])
    order = dict.fromkeys([PREAMBLE, *(name.value for name in bundle.sections.order), *by_name])
    return [by_name[name] for name in order if name in by_name]


def text_part(snap: Snapshot, path: str, kind: str) -> Part | None:
    """A Markdown file of the folder, trimmed. None if it is missing, unreadable or blank."""
    content = snap.read(path)
    return Part(text, kind, path) if content.is_legible and (text := content.text.strip()) else None


def why_not_applied(snap: Snapshot, bundle: Bundle) -> str | None:
    """One sentence, however many mistakes there are."""
    for file in bundle.config_files:
        for mistake in file.invalid:
            line = snap.lines(file.path).line_of(mistake.span.start) + 1
            place = code(f"{snap.label(file.path)}:{line}")
            return f"The prompt folder changes nothing, as it is invalid at {place}. {mistake.cause}."
    return None


def _routing(bundle: Bundle, audience: str, active: Collection[str]) -> list[Part]:
    lines = [
        [Part("- "), Part(rule.text.value, "routing", bundle.routing.file.path)]
        for rule in bundle.routing.rules
        if (rule.scope is None or rule.scope.value == audience)
        and rule.text.value.strip()
        and all(tool.value in active for tool in rule.tools)
    ]
    return joined("\n", lines)
