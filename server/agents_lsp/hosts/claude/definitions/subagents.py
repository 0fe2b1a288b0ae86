"""One subagent: whether Claude Code takes the file, and which tools it gives it."""

import os
from collections.abc import Iterator

from agents_lsp.hosts.claude.definitions.header import Header, Problem, cut_at_hash, lost_keys, read_header
from agents_lsp.hosts.claude.definitions.skills import body
from agents_lsp.model.sources import Flaw, InSubagent, Loss, Reason, Skip, Source, Why
from agents_lsp.syntax.display import closest, code

# Generous, so that a name outside it is wrong everywhere: with the tools of interactive use, of other
# systems and of some accounts, and with former names.
_BY_PURPOSE = (
    "Read Write Edit MultiEdit NotebookEdit NotebookRead Glob Grep LS LSP WebFetch WebSearch",
    "Bash BashOutput KillBash KillShell PowerShell REPL Monitor Sleep EnterWorktree ExitWorktree",
    "Agent Task ListAgents SendMessage TeamCreate TeamDelete Workflow Skill SlashCommand ToolSearch",
    "TodoRead TodoWrite TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate AgentOutputTool",
    "BashOutputTool AskUserQuestion EnterPlanMode ExitPlanMode ReportFindings StructuredOutput",
    "CronCreate CronDelete CronList ScheduleWakeup RemoteTrigger PushNotification ReadNotifications",
    "SendUserMessage SendUserFile Brief Artifact Projects ProposeGoal ProposeSkills Config",
    "ListMcpResources ListMcpResourcesTool ReadMcpResource ReadMcpResourceTool ReadMcpResourceDir",
    "ReadMcpResourceDirTool RefreshMcpTools WaitForMcpServers MCPSearch",
)
TOOLS = frozenset(name for names in _BY_PURPOSE for name in names.split())
_BY_LOWER_CASE = {name.lower(): name for name in TOOLS}
_LONGEST_NAME = 256
_THAT_MATTER = ("description", "tools", "disallowedTools", "skills", "model")
_NO_REFS = Reason(Why.NOT_EXPANDED, "it expands no refs in a subagent's prompt")


def parse_subagent(file: Source) -> Source | Skip:
    header = read_header(file)
    if isinstance(header, Skip):
        return header
    if problem := _refusal(header):
        if os.path.basename(file.path).lower() == "readme.md" and "name" not in (
            *header.fields,
            *header.lost,
        ):
            return Skip(file.path, Why.NOT_RECOGNIZED, "it is a README, and defines no subagent")
        return Skip(file.path, Why.INVALID, *problem)
    name, description = header.text("name"), header.text("description").replace("\\n", "\n")
    flaws = (*lost_keys(header, _THAT_MATTER), *cut_at_hash(file.content.text, header), *_tool_flaws(header))
    return file._replace(
        unfollowed=_NO_REFS,
        trigger=InSubagent(name),
        listing=f"- {name}: {description} (Tools: {_tools_as_listed(header)})",
        flaws=flaws,
        prepare=trimmed_body,
    )


def trimmed_body(source: Source) -> str:
    return body(source).strip()


def has_tool(header: Header, tool: str) -> bool:
    allowed = _allowed(header)
    is_allowed = allowed is None or any(name.partition("(")[0] == tool for name in allowed)
    return is_allowed and tool not in header.names("disallowedTools")


def never_starts(header: Header) -> bool:
    """With an empty `tools` it starts, and has none."""
    allowed = _allowed(header)
    return bool(allowed) and all(map(_is_unknown, allowed or ()))


def _refusal(header: Header) -> Problem | None:
    for key in ("name", "description"):
        value = header.fields.get(key)
        if value and isinstance(value, str):
            continue
        if header.problem and (key in header.lost or not header.fields):
            return header.problem
        if not header.body_start:
            return Problem(
                "it has no frontmatter", "Start it with frontmatter that has `name` and `description`"
            )
        if value is None or value == "":
            return Problem(f"its frontmatter has no {code(key)}", f"Add {code(key)} to the frontmatter")
        return Problem(f"its {code(key)} is not text", "Put the value in quotes")
    name = header.text("name")
    if ":" in name or name.startswith("-"):
        return Problem("its `name` may not hold a `:` or start with a `-`", "Change the name")
    if len(name) > _LONGEST_NAME:
        return Problem(f"its `name` is over {_LONGEST_NAME} characters", "Shorten the name")
    return None


def _allowed(header: Header) -> list[str] | None:
    """None stands for all tools."""
    names = header.names("tools")
    return None if "tools" not in header.fields or "*" in names else names


def _tools_as_listed(header: Header) -> str:
    allowed, denied = _allowed(header), dict.fromkeys(header.names("disallowedTools"))
    if allowed:
        return ", ".join(name for name in allowed if name not in denied) or "None"
    return f"All tools except {', '.join(denied)}" if denied else "All tools"


def _is_unknown(name: str) -> bool:
    return name not in TOOLS and not name.startswith("mcp__") and "(" not in name and "*" not in name


def _tool_flaws(header: Header) -> Iterator[Flaw]:
    effect = ", and with no tool left the subagent never starts" if never_starts(header) else ""
    for name in dict.fromkeys(filter(_is_unknown, _allowed(header) or ())):
        known = _BY_LOWER_CASE.get(name.lower())
        hint = f" (letter case counts: {code(known)})" if known else ""
        yield Flaw(
            Loss.TOOL, f"it has no tool {code(name)}{hint}{effect}", name, known or closest(name, TOOLS) or ""
        )
