"""Codex's list of skills: its entries, and the cap on them all."""

from bisect import bisect_right
from collections.abc import Sequence

from agents_lsp.hosts.codex.settings import path_in, setting, user_settings
from agents_lsp.hosts.settings import SettingsFile
from agents_lsp.model.sources import Found, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import plural
from agents_lsp.workspace.snapshot import Snapshot

_LONGEST_DESCRIPTION = 1024
_USUAL_WINDOW = 272_000
_MOST_TOKENS = 10_000
_MARGIN_TOKENS = 300
_BUILT_IN = {"imagegen": 570, "openai-docs": 636, "skill-creator": 106, "skill-installer": 186}
"""They come first in the list. The figures are the lengths of their descriptions."""
# Codex numbers its skills folders, and spells each path from that number.
_BEFORE_PATH = " (file: r0/"


def entry(name: str, description: str, path: str) -> str:
    if len(description) > _LONGEST_DESCRIPTION:
        description = description[: _LONGEST_DESCRIPTION - 3] + "..."
    return f"- {name}: {description}".rstrip() + f"{_BEFORE_PATH}{path})"


def lists_descriptions(snap: Snapshot, start: str) -> bool:
    return setting(snap, start, "features.omit_skill_descriptions").value is False


def built_in_skills(snap: Snapshot, start: str) -> list[str]:
    if setting(snap, start, "skills.bundled.enabled").value is False:
        return []
    switches = Switches(snap, user_settings(snap, start))
    return [name for name in _BUILT_IN if switches.is_on(name, "")]


class Switches:
    """The `[[skills.config]]` tables of a file. Of those that fit a skill, the last one decides."""

    def __init__(self, snap: Snapshot, file: SettingsFile) -> None:
        self._decisions: dict[tuple[str, str], tuple[int, bool]] = {}
        tables = file.get("skills", "config")
        for index, table in enumerate(tables if isinstance(tables, list) else ()):
            match table:
                case {"name": _, "path": _}:
                    pass
                case {"name": str(name), "enabled": bool(is_on)}:
                    self._decisions["name", name.strip()] = index, is_on
                case {"path": str(path), "enabled": bool(is_on)}:
                    self._decisions["path", snap.entry(path_in(snap, file.path, path)).real] = index, is_on

    def is_on(self, name: str, real: str) -> bool:
        return max(self._decisions.get(key, (-1, True)) for key in (("name", name), ("path", real)))[1]


def within_cap(snap: Snapshot, start: str, skills: Sequence[Source]) -> Found:
    """Descriptions are shortened evenly. If the names and paths alone are too much, the last ones go."""
    if setting(snap, start, "skills.include_instructions").value is False:
        return Found(tuple(each._replace(listing=None) for each in skills))
    cap, is_described = _cap(snap, start), lists_descriptions(snap, start)
    built_in = [
        (name, entry(name, "x" * _BUILT_IN[name] * is_described, f"{name}/SKILL.md"))
        for name in built_in_skills(snap, start)
    ]
    entries = [*built_in, *((each.name, each.listing) for each in skills if each.listing)]

    def cost(length: int) -> int:
        return sum(_tokens(_shortened(*each, length)) for each in entries)

    if cost(_LONGEST_DESCRIPTION) <= cap:
        return Found(tuple(skills))
    length = max(bisect_right(range(_LONGEST_DESCRIPTION), cap, key=cost) - 1, 0)
    room = cap - sum(_tokens(_shortened(*each, length)) for each in built_in)
    reason = f"its list of skills ends at {plural(cap, 'token')}, so the model is not told of this one"
    remedy = "Remove some skills, or raise `skills.max_context_tokens` in `.codex/config.toml`"
    kept, cut = [], []
    for skill in skills:
        listing = skill.listing and _shortened(skill.name, skill.listing, length)
        if listing and _tokens(listing) > room:
            listing = None
            cut.append(Skip(skill.path, Why.CUT, reason, remedy, kind=skill.kind))
        room -= _tokens(listing) if listing else 0
        kept.append(skill._replace(listing=listing))
    return Found(tuple(kept), tuple(cut))


def is_nearly_full(snap: Snapshot, start: str, sources: Sequence[Source]) -> bool:
    """Long paths of the skills' folders count against the cap too, and then decide which skills fit."""
    skills = (each for each in sources if each.kind is SourceKind.SKILL)
    used = sum(_tokens(_shortened(each.name, each.listing, 0)) for each in skills if each.listing)
    return used + _MARGIN_TOKENS > _cap(snap, start)


def _cap(snap: Snapshot, start: str) -> int:
    if type(tokens := setting(snap, start, "skills.max_context_tokens").value) is int:
        return min(tokens, _MOST_TOKENS)
    window = setting(snap, start, "model_context_window").value
    return (window if type(window) is int else _USUAL_WINDOW) // 50


def _shortened(name: str, listing: str, length: int) -> str:
    front, _, path = listing.rpartition(_BEFORE_PATH)
    return front[: len(f"- {name}: ") + length].rstrip() + _BEFORE_PATH + path


def _tokens(listing: str) -> int:
    """As Codex counts a line with its end."""
    return len(listing.encode(errors="replace")) // 4 + 1
