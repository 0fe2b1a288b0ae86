"""What Claude Code sends of its definitions: in the list, on an invocation, and to a subagent."""

import re
import shlex
from collections.abc import Iterator, Sequence

from agents_lsp.hosts.base import Added, Load, describe_read
from agents_lsp.hosts.claude.definitions import mentions
from agents_lsp.hosts.claude.definitions.finding import by_any_name, header_of
from agents_lsp.hosts.claude.definitions.skills import LONGEST_DESCRIPTION, label
from agents_lsp.hosts.claude.definitions.subagents import has_tool, never_starts
from agents_lsp.hosts.claude.permissions import tool_denial
from agents_lsp.hosts.definitions import named, shell_caveat, shell_output, with_text
from agents_lsp.model.sources import OnInvoke, Source, SourceKind
from agents_lsp.syntax.display import code, plural
from agents_lsp.syntax.lines import utf16_length
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.limits import RefusalError

_MAIN_AGENT_ONLY = (SourceKind.STYLE, SourceKind.SYSTEM)
_LIST_CHARACTERS = 30_000
"""With the default model."""
_BUILT_IN_CHARACTERS = 6_316
_PLACEHOLDER = r"((?<!\\)\\)?\$(?:({names})(?![\w\[])|ARGUMENTS\[(\d{{1,9}})\]|(\d{{1,9}})(?!\w)|ARGUMENTS)"
_SESSION_VARIABLE = regex(r"\$\{CLAUDE_(?:SESSION_ID|EFFORT)\}")


def if_skills_are_allowed(load: Load, added: Added) -> Added:
    """Without its tool for skills the model is told of none. The user can still type them."""
    rule = tool_denial(load.snap, load.start, "Skill")
    subagents = [each for each in added.listed if each.kind is SourceKind.SUBAGENT]
    if rule is None or len(subagents) == len(added.listed):
        return added
    note = f"Claude Code lists no skill or command, as {rule.describe(load.snap)}."
    return added._replace(listed=subagents, notes=[*added.notes, note])


def within_list_cap(load: Load, added: Added) -> Added:
    """Every name stays. Each description in turn is kept if there is still room for it."""
    bare = {each.path: label(each.trigger) for each in added.listed if isinstance(each.trigger, OnInvoke)}
    room = _LIST_CHARACTERS - _BUILT_IN_CHARACTERS - sum(utf16_length(each) + 1 for each in bare.values())
    listed, notes, lost = [], list(added.notes), 0
    for each in added.listed:
        cost = utf16_length(each.listing or "") - utf16_length(bare[each.path]) if each.path in bare else 0
        if cost > max(room, 0):
            listed.append(each._replace(listing=bare[each.path]))
            lost += 1
            continue
        room -= cost
        listed.append(each)
        if cost > LONGEST_DESCRIPTION and (each.listing or "").endswith("…"):
            name = load.snap.label(each.path)
            notes.append(f"Claude Code cuts the description of {name} at {LONGEST_DESCRIPTION:,} characters.")
    reason = (
        f"Claude Code lists {plural(lost, 'skill')} by name alone, as its list holds about "
        f"{_LIST_CHARACTERS:,} characters. How many depends on the model."
    )
    return added._replace(
        listed=listed, notes=notes, inexact_reasons=[*added.inexact_reasons, *[reason][:lost]]
    )


def invoke(load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
    snap = load.snap
    # `available` is the start's definitions, and then those that reads have listed.
    count = len(load.definitions().sources)
    skill = named(
        [*(each for each in available[:count] if not each.listed_on), *available[count:]], name, OnInvoke
    )
    if skill is None:
        if (waiting := named(available, name, OnInvoke)) and waiting.listed_on:
            when = describe_read(snap, waiting.listed_on)
            raise RefusalError(f"Claude Code knows {code(name)} only {when}; name such a file with `--for`.")
        return None
    text = _with_arguments(skill, arguments.strip())
    sent, caveats = _as_sent(load, skill, text)
    imports = mentions.scan(snap, skill, text)
    files = list(mentions.attached(snap, imports))
    caveats += [
        f"{snap.label(each.path)} is not sent as text." for each in files if mentions.is_media(each.path)
    ]
    added, listed = list(files), list[Source]()
    # A target counts as read, even if it is missing.
    earlier = [each for each in load.sources if each.is_at_start]
    for path in dict.fromkeys(each.target for each in imports if not snap.is_folder(each.target)):
        read = load.host.after_read(load, path, [*earlier, *added])
        added += read.sources
        listed += read.listed
        caveats += read.inexact_reasons
    is_forked = header_of(skill).text("context") == "fork"
    notes = [f"Claude Code sends {code(name)} to a subagent of its own."] if is_forked else []
    return Added([*added, sent], caveats, notes, listed=listed)


def subagent_meant(load: Load, name: str) -> str:
    """Letter case and the marks between words do not count, if that leaves a single subagent."""
    known = load.host.subagents(load.snap, load.start)
    alike = [each for each in known if _folded(each) == _folded(name)]
    return alike[0] if len(alike) == 1 else name


def start_subagent(load: Load, subagent: Source) -> Added:
    snap, header = load.snap, header_of(subagent)
    if never_starts(header):
        return Added([], notes=[f"{code(subagent.name)} never starts, as Claude Code has none of its tools."])
    sources, caveats = [subagent], list[str]()
    if not header.is_on("omitClaudeMd"):
        sources += [each for each in load.sources if each.is_at_start and each.kind not in _MAIN_AGENT_ONLY]
    for skill in _preloaded(load, header.names("skills")):
        sent, own_caveats = _as_sent(load, skill, _with_arguments(skill, ""))
        sources.append(sent._replace(imports={}, unfollowed=subagent.unfollowed))
        caveats += own_caveats
    if header.text("memory"):
        caveats.append(f"{snap.label(subagent.path)} has a memory of its own, which is not shown here.")
    known = load.definitions().sources if has_tool(header, "Skill") else ()
    listed = [each for each in known if each.is_listed_at_start and each.kind is not SourceKind.SUBAGENT]
    return Added(sources, caveats, listed=listed)


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def _preloaded(load: Load, names: list[str]) -> Iterator[Source]:
    known = by_any_name(load.snap, load.host, load.start)
    found = {known[name].path: known[name] for name in names if name in known}
    return (each for each in found.values() if each.is_listed_at_start)


def _as_sent(load: Load, skill: Source, text: str) -> tuple[Source, list[str]]:
    text, snippets = mentions.SHELL_SNIPPET.subn(
        lambda snippet: shell_output((snippet[1] or snippet[2] or "").strip()),
        mentions.with_folders(skill, text),
    )
    caveats = [shell_caveat(load.snap, skill)] if snippets else []
    if variable := _SESSION_VARIABLE.search(text):
        caveats.append(f"Claude Code fills in {code(variable[0])} in {load.snap.label(skill.path)}.")
    return with_text(skill, text), caveats


def _with_arguments(skill: Source, arguments: str) -> str:
    """A number past the last argument stays as written. With no placeholder filled, they are appended."""
    try:
        words = shlex.split(arguments)
    except ValueError:
        words = arguments.split()
    names = [name for name in header_of(skill).names("arguments") if not name.isdigit()]
    was_filled = False

    def value(match: re.Match[str]) -> str:
        nonlocal was_filled
        escape, name, number = match[1], match[2], match[3] or match[4]
        if escape or (number and int(number) >= len(words)):
            return match[0].removeprefix("\\")
        was_filled = True
        if name:
            return "".join(words[names.index(name) :][:1])
        return words[int(number)] if number else arguments

    placeholder = _PLACEHOLDER.format(names="|".join(map(re.escape, names)) or "(?!)")
    text = re.sub(placeholder, value, skill.text, flags=re.A)
    return f"{text}\n\nARGUMENTS: {arguments}" if arguments and not was_filled else text
