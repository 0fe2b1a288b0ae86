"""The keys that Gemini CLI reads in frontmatter and in a command's TOML, each with a line for the editor."""

from agents_lsp.model.sources import SourceKind

KEYS = {
    SourceKind.SKILL: {
        "name": "Required. What the model activates it by",
        "description": "Required. The model picks it by this text",
    },
    SourceKind.COMMAND: {
        "prompt": "Required. The text that is sent, with `{{args}}`, `@{path}` and `!{command}` filled in",
        "description": "Shown in the `/` menu, and not to the model",
    },
    SourceKind.SUBAGENT: {
        "name": "Required. Lower-case letters, digits, `-` and `_`",
        "description": "Required. The model picks it by this text",
        "tools": "A list of the only tools that it gets",
        "model": "The model that runs it",
        "display_name": "Its name on the screen",
        "kind": "`local` for a subagent whose prompt is this file",
        "mcp_servers": "MCP servers for it alone, by name",
        "temperature": "The model's sampling temperature",
        "max_turns": "The most turns that it may take",
        "timeout_mins": "The most minutes that it may take",
    },
}
