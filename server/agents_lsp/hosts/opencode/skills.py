"""OpenCode's skills, which it also takes from Claude Code's folders and the shared ones."""

from collections.abc import Iterator

from agents_lsp.hosts.base import Host
from agents_lsp.hosts.definitions import comment_flaws, first_of_each_name, no_frontmatter
from agents_lsp.hosts.opencode import settings
from agents_lsp.hosts.opencode.frontmatter import invalid, read_header
from agents_lsp.hosts.opencode.globs import glob
from agents_lsp.hosts.opencode.settings import PLACEHOLDER, is_set, is_url, strings
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.sources import Flaw, Found, Loss, OnInvoke, Reason, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Reach, Snapshot

_NOT_TYPED = Reason(Why.NOT_EXPANDED, "it expands no refs in a skill that the model loads")
_UNLISTED = "it has no `description`, so the model is not told of it"


@query
def find_skills(snap: Snapshot, host: Host, start: str) -> Found:
    """Of two with one name it keeps the one that it finishes reading last, mostly the later one."""
    files = [entry_source(snap, SourceKind.SKILL, path) for path in dict.fromkeys(_files(snap, start))]
    return first_of_each_name(
        snap, host.read_definitions(snap, start, SourceKind.SKILL, Found(tuple(files[::-1])))
    )


def parse_skill(file: Source) -> Source | Skip:
    if isinstance(header := read_header(file), Skip):
        return header
    if header.fault:
        return invalid(file, header.fault)
    if not header.fields:
        return no_frontmatter(file)
    name, description = header.fields.get("name"), header.fields.get("description", "")
    if name is None:
        return invalid(file, "it has no `name`", "Add one, as the folder's name does not stand in for it")
    if not isinstance(name, str) or not isinstance(description, str):
        key = "description" if isinstance(name, str) else "name"
        return invalid(file, f"its {code(key)} is not text", "Give it a value in quotes")
    source = file._replace(trigger=OnInvoke(name), unfollowed=_NOT_TYPED, prepare=header.body)
    if "description" not in header.fields:
        return source._replace(flaws=(Flaw(Loss.DESCRIPTION, _UNLISTED, "description"),))
    fields = {"name": name, "description": description, "location": file.path}
    lines = "".join(f"    <{tag}>{text}</{tag}>\n" for tag, text in fields.items())
    return source._replace(listing=f"  <skill>\n{lines}  </skill>", flaws=comment_flaws(header.yaml))


def named_sources(snap: Snapshot, start: str, key: str) -> list[str]:
    """The `paths` or the `urls` of the last layer that has them. A plain list holds both."""
    for file in reversed(settings.layers(snap, start)):
        if isinstance(both := file.get("skills"), list):
            return [each for each in strings(both) if is_url(each) == (key == "urls")]
        if (value := file.get("skills", key)) is not None:
            return strings(value)
    return []


def _files(snap: Snapshot, start: str) -> Iterator[str]:
    def search(folder: str, pattern: str, hidden: bool = False) -> list[str]:
        return sorted(glob(snap, folder, pattern, hidden=hidden, follow_links=True))

    names = [] if is_set(snap, "OPENCODE_DISABLE_EXTERNAL_SKILLS") else [".claude", ".agents"]
    if is_set(snap, "OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"):
        names = names[1:]
    home = [snap.inputs.home] if snap.reach is Reach.MACHINE else []
    for folder in (*home, *settings.project_folders(snap, start)):
        for name in names:
            yield from search(folder, f"{name}/skills/**/SKILL.md", hidden=True)
    for folder in settings.config_folders(snap, start):
        yield from search(folder, "{skill,skills}/**/SKILL.md")
    for name in named_sources(snap, start, "paths"):
        if not PLACEHOLDER.search(name):
            yield from search(settings.named_path(snap, start, name), "**/SKILL.md")
