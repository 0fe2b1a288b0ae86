"""The keys that Codex reads in frontmatter and in a subagent's TOML, each with a line for the editor."""

from agents_lsp.model.sources import SourceKind

KEYS = {
    SourceKind.SKILL: {
        "name": "What follows `$` to invoke it, in 64 characters at most. Without this key, its folder's",
        "description": "Required, although by default only the name and path are listed",
    },
    SourceKind.SUBAGENT: {
        "name": "Required. What it is started by",
        "description": "Required. The model picks it by this text",
        "developer_instructions": "Required. Its prompt, in place of the project's setting of this name",
        "model": "The model that runs it",
        "model_reasoning_effort": "How long that model thinks",
        "sandbox_mode": "What its commands may touch",
    },
}
