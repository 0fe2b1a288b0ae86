"""The keys that OpenCode reads in frontmatter, each with a line for the editor."""

from agents_lsp.model.sources import SourceKind

KEYS = {
    SourceKind.SKILL: {
        "name": "Required. What it is loaded by, whatever its folder is called",
        "description": "The model picks it by this text. Without one, the skill is not listed",
    },
    SourceKind.COMMAND: {
        "description": "Shown in the menu of commands. The model does not get it",
        "agent": "The agent that runs it",
        "model": "The model that runs it, as `provider/model`",
        "subtask": "`true` runs it in a subagent",
    },
    SourceKind.SUBAGENT: {
        "name": "What it is started by. Without this key, its file's path",
        "description": "The model picks it by this text",
        "mode": "`subagent`, `primary` or `all`. A primary agent is not listed",
        "model": "The model that runs it, as `provider/model`",
        "permission": "`allow`, `ask` or `deny` for each tool",
        "tools": "`true` or `false` for each tool. A list stops OpenCode from starting",
        "temperature": "A number: how much its answers vary",
        "steps": "How many steps it may take",
        "color": "A quoted `#rrggbb`, or a colour of the theme such as `accent`",
        "hidden": "`true` keeps it out of the `@` menu. The model is still told of it",
        "disable": "`true` turns it off",
    },
}
