"""The frontmatter keys that Claude Code reads, each with a line for the editor."""

from agents_lsp.model.sources import SourceKind

_INVOKED = {
    "description": "What it does and when it applies. The model picks it by this text",
    "when_to_use": "More cues for the model, listed after the description",
    "argument-hint": "Shown beside the name while you type it",
    "arguments": "Names for the arguments, to be used as `$name` in the body",
    "allowed-tools": "Tools that need no permission while it runs",
    "disable-model-invocation": "`true` takes it off the model's list; you can still type it",
    "user-invocable": "`false` takes it off your `/` menu",
    "model": "The model that runs it",
    "context": "`fork` runs it in a subagent",
    "agent": "The subagent for `context: fork`",
}
KEYS = {
    SourceKind.RULE: {"paths": "Globs. The rule is held back until a matching file is read"},
    SourceKind.SKILL: {
        "name": "A second name, besides that of its folder",
        **_INVOKED,
        "paths": "Globs. The skill is not listed until a matching file is read",
    },
    SourceKind.COMMAND: _INVOKED,
    SourceKind.SUBAGENT: {
        "name": "Required. What it is started by",
        "description": "Required. The model picks it by this text",
        "tools": "The only tools that it gets. Without this key it gets all",
        "disallowedTools": "Tools that it does not get",
        "skills": "Skills whose bodies it gets at its start",
        "model": "The model that runs it",
        "permissionMode": "How its tool calls are approved",
        "color": "Its color on the screen",
    },
    SourceKind.STYLE: {
        "name": "What `outputStyle` has to be set to. Without this key, the file's name",
        "description": "Shown in the menu of styles",
    },
}
