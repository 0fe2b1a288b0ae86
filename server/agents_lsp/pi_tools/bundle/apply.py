"""The text files of a prompt folder, and what the folder does to the sections of Pi's prompt."""

from collections.abc import Collection, Sequence

from agents_lsp.hosts.pi.builtins import is_subagent
from agents_lsp.hosts.pi.sections import PREAMBLE, Section, joined
from agents_lsp.model.prompt import Part
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.frontmatter import COMMON
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT

PREAMBLE_FILE = "preamble.md"
ROUTING_SECTION = "tool_routing"
SUBAGENT_PREAMBLE = f"subagent/{PREAMBLE_FILE}"
_AGENTS_FOLDER = "subagent/agents"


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


def subagent_names(snap: Snapshot, bundle: Bundle) -> list[str]:
    names = snap.names(paths.resolve(bundle.folder, _AGENTS_FOLDER))
    return sorted(name.removesuffix(".md") for name in names if name.endswith(".md") and name[0] != ".")


def subagent_file(bundle: Bundle, name: str) -> str:
    return paths.resolve(bundle.folder, f"{_AGENTS_FOLDER}/{name}.md")


def subagent_prompt(snap: Snapshot, bundle: Bundle, name: str) -> list[Part]:
    """The custom prompt that a runner gives the subagent."""
    folder, known = paths.resolve(bundle.folder, _AGENTS_FOLDER), subagent_names(snap, bundle)
    if name not in known:
        advice = f"; use {listed([*map(code, known)], 'or')}" if known else ""
        raise RefusalError(f"There is no subagent {code(name)} in {snap.label(folder)}{advice}.")
    content = snap.read(path := subagent_file(bundle, name))
    if content.fault and not content.is_legible:
        raise RefusalError(f"{snap.label(path)} is {content.fault.cause}. {content.fault.remedy}.")
    body = content.text[COMMON.body_start(content.text) :].strip()
    parts = (
        Part(f'<active_agent name="{name}"/>'),
        text_part(snap, paths.resolve(bundle.folder, SUBAGENT_PREAMBLE), "preamble"),
        Part(body, "subagent", path) if body else None,
    )
    return joined("\n\n", ([part] for part in parts if part))


def preamble_files(snap: Snapshot, bundle: Bundle) -> list[str]:
    named = (paths.resolve(bundle.folder, name) for name in (PREAMBLE_FILE, SUBAGENT_PREAMBLE))
    return [path for path in named if snap.entry(path).kind not in ABSENT]


def text_files(snap: Snapshot, bundle: Bundle) -> list[str]:
    agents = (subagent_file(bundle, name) for name in subagent_names(snap, bundle))
    return [*preamble_files(snap, bundle), *(path for path in agents if snap.entry(path).kind not in ABSENT)]
