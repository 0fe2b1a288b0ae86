"""The frontmatter keys that Pi reads, each with a line for the editor."""

from agents_lsp.model.sources import SourceKind

KEYS = {
    SourceKind.SKILL: {
        "name": "What follows `/skill:` to invoke it. Without this key, its folder's name",
        "description": "Required. The model picks it by this text",
        "disable-model-invocation": "`true` takes it off the model's list; you can still type it",
    },
    SourceKind.COMMAND: {
        "description": "Shown in the `/` menu, and not to the model",
        "argument-hint": "Shown beside the name while you type it",
    },
}
