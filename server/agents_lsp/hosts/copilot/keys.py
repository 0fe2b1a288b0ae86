"""The keys that Copilot CLI reads in frontmatter, each with a line for the editor."""

from agents_lsp.model.sources import SourceKind

_SKILL_KEYS = {
    "name": "What it is invoked by, in 64 characters at most. Without this key, the folder's or file's name",
    "description": "The model picks it by this text, of 1,024 characters at most",
    "argument-hint": "Shown after the name as you type. Quote it if it starts with `[`",
    "allowed-tools": "The tools that need no approval while it is in use",
    "user-invocable": "With `false`, only the model can invoke it",
    "disable-model-invocation": "With `true`, it is not listed, and only the user can invoke it",
}
KEYS = {
    SourceKind.RULE: {
        "applyTo": "Globs from the repository's root, set apart by commas. Without any, it is always sent",
        "description": "Listed at the start, beside the globs",
        "excludeAgent": "With `coding-agent` or `cloud-agent`, Copilot CLI leaves the rule out",
    },
    SourceKind.SKILL: _SKILL_KEYS,
    SourceKind.COMMAND: _SKILL_KEYS,
    SourceKind.SUBAGENT: {
        "name": "What it is started by. Without this key, its file's name",
        "description": "Required. The model picks it by this text",
        "tools": "The tools that it gets. Without this key, all",
        "model": "The model that runs it",
        "skills": "A list of the skills that it is given at its start",
        "include-custom-instructions": "With `true`, it gets the instruction files and rules too",
        "disable-model-invocation": "With `true`, it is not listed, and only the user can choose it",
    },
}
