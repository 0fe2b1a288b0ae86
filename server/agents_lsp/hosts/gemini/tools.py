"""The names of Gemini CLI's tools."""

import re

from agents_lsp.syntax.display import closest
from agents_lsp.syntax.patterns import regex

TOOLS = (
    *("read_file", "read_many_files", "write_file", "replace", "list_directory", "glob", "grep_search"),
    *("run_shell_command", "web_fetch", "google_web_search", "write_todos", "ask_user", "update_topic"),
    *("activate_skill", "invoke_agent", "complete_task", "enter_plan_mode", "exit_plan_mode"),
    *("get_internal_docs", "list_mcp_resources", "read_mcp_resource"),
    *("tracker_create_task", "tracker_update_task", "tracker_get_task", "tracker_list_tasks"),
    *("tracker_add_dependency", "tracker_visualize"),
)
# Wildcards, a former name, and tools that the user's commands and MCP servers add.
_OTHER = regex(
    r"\*|mcp_\*|search_file_content|discovered_tool_.*|mcp_[A-Za-z0-9.:-]+_(?:\*|_*[A-Za-z0-9.:-][\w.:-]*)",
    re.A,
)
# Subagents are often copied from Claude Code.
_COUNTERPARTS = {
    "read": "read_file",
    "write": "write_file",
    "edit": "replace",
    "ls": "list_directory",
    "grep": "grep_search",
    "bash": "run_shell_command",
    "websearch": "google_web_search",
    "todowrite": "write_todos",
    "skill": "activate_skill",
}


def is_tool(name: str) -> bool:
    return name in TOOLS or _OTHER.fullmatch(name) is not None


def likely_tool(name: str) -> str | None:
    return _COUNTERPARTS.get(name.lower()) or closest(name, TOOLS)
