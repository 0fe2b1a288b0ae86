"""The names that a config file may use. The registries of hosts and rules follow these lists."""

HOST_IDS = ("pi", "claude", "codex", "gemini")

RULES_BY_PACKAGE = {
    "files": (
        "missing-ref",
        "unloaded-ref",
        "refs-not-expanded",
        "accidental-ref",
        "secret-ref",
        "unportable-ref",
        "duplicate-ref",
        "ref-cycle",
        "unreadable-file",
        "broken-link",
        "unclosed-fence",
        "shadowed-file",
        "misplaced-file",
        "missed-instructions",
        "damaged-file",
        "truncated-file",
        "over-budget",
        "prompt-tag",
        "unused-ignore",
        "map-incomplete",
        "invalid-settings",
    ),
    "bundles": (
        "unregistered-tool",
        "unregistered-builtin",
        "unknown-tool",
        "unresolved-tool",
        "duplicate-tool",
        "missing-extension",
        "invalid-config",
        "unknown-key",
        "prompt-owner",
        "owner-not-last",
        "context-injection",
        "unguarded-extension",
        "unlisted-section",
        "forbidden-text",
        "blank-preamble",
        "unpublished-prompt",
    ),
}
RULE_IDS = tuple(rule_id for package in RULES_BY_PACKAGE.values() for rule_id in package)
