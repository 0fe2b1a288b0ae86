"""The files that the user of `test_stateful.py` works on, and the texts that each may get.

A project has few files, so that one act often bears on what an earlier one left.
"""

from dataclasses import dataclass
from pathlib import Path

from agents_lsp.workspace.names import HOST_IDS

BUNDLE = Path(__file__).parents[2] / "examples/release-kit"
FOLDERS = ("docs", "docs/deep", "sub", "sub/docs", "moved", ".claude", ".pi", "kit/config/prompt", "kit/lib")
DOCUMENTS = (
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "GEMINI.md", "TEAM.md", ".pi/SYSTEM.md"),
    *("sub/AGENTS.md", "sub/CLAUDE.md", "sub/GEMINI.md", ".claude/CLAUDE.md", ".claude/rules/r.md"),
    *("docs/a.md", "docs/deep/b.md", "sub/docs/a.md", "kit/config/prompt/preamble.md"),
)
LINES = (
    *("@docs/a.md", "@docs/", "@../docs/a.md", "@deep/b.md", "@AGENTS.md", "@../AGENTS.md", "@docs/x.ts"),
    *("@./a.md", "@.env", "@DOCS/a.md", "[x](sub)", "[x](docs/a.md#title)", "# Title", "```", "é 😀 @no.md"),
    *("<!-- agents-lsp: ignore missing-ref -->", "Call git_history.", "</project_context>", ""),
)
ALL_HOSTS = f"hosts = {list(HOST_IDS)}\n"
SETTINGS = {
    ".gitignore": ("", "docs/", "*.md\n!AGENTS.md", "deep", "kit/lib", "sub"),
    "sub/.gitignore": ("docs", "CLAUDE.md"),
    ".git/info/exclude": ("", "sub"),
    ".env": ("KEY=1",),
    "docs/x.ts": ("export {}",),
    "package.json": ("{}", '{"pi": {}}', '{"name": "@docs/x.ts"}'),
    ".agents-lsp.toml": (
        "",
        ALL_HOSTS,
        ALL_HOSTS + 'pi.refs = "all"',
        ALL_HOSTS + 'exclude = ["sub"]',
        'include = ["docs/*.md"]\nrules = { missing-ref = "info" }',
        'pi.refs = "off"\nignore = { "docs/**" = ["missing-ref"] }',
        "?",
    ),
    "sub/.agents-lsp.toml": ('hosts = ["claude"]', 'hosts = ["gemini", "codex"]'),
    ".claude/settings.json": ("{}", '{"claudeMdExcludes": ["**/sub/CLAUDE.md"]}', "{"),
    ".gemini/settings.json": (
        '{"context": {"fileName": ["AGENTS.md", "TEAM.md"]}}',
        '{"context": {"importFormat": "flat"}}',
    ),
    ".codex/config.toml": ("project_doc_max_bytes = 20", 'project_doc_fallback_filenames = ["TEAM.md"]'),
    ".pi/settings.json": ("{}", '{"extensions": ["../kit/extensions/release.ts"]}'),
    **{
        f"kit/{name}": ((BUNDLE / name).read_text(), *others)
        for name, others in {
            "package.json": ['{"pi": {"extensions": ["./extensions/gone.ts"]}}'],
            "config/prompt/tools.jsonc": ['{"read": {"inherit": true}, "gone": {}}', "{"],
            "config/prompt/routing.jsonc": ['{"rules": [{"text": "Go.", "tools": ["gone"]}], "x": 1}'],
            "extensions/release.ts": ['export default (pi) => { pi.registerTool({ name: "gone" }); };'],
            "lib/git-tool.ts": ["export {};"],
        }.items()
    },
}

BODY = "Take @docs/a.md and [this](notes.md) for $ARGUMENTS.\n"


def with_frontmatter(*headers):
    return tuple(f"---\n{header}\n---\n{BODY}" for header in headers)


# Each kind has sound texts, two names to collide on, and faults that only some agents forgive.
SKILL = (
    *with_frontmatter(
        "name: one\ndescription: Ships.",
        "name: two\ndescription: Ships too.",
        "name: one\ndescription: Use when: it fails",
        "name: [one",
        "name: two",
        "name: one\ndescription: Scoped.\npaths: lib/**",
    ),
    "\n---\nname: one\ndescription: Too low.\n---\n@gone.md\n",
)
COMMAND = (
    *with_frontmatter("description: Goes.", "description: [Goes", "argument-hint: [file]", "agent: one"),
    "Read @docs/gone.md and @.env\n",
)
SUBAGENT = with_frontmatter(
    "name: one\ndescription: Reviews.",
    "name: two\ndescription: Reviews too.\nskills: [one, two]",
    "name: one\ndescription: Reviews.\ntools: Raed, Grep",
    "name: one\ndescription: [Reviews",
    "name: two",
)
RULE = with_frontmatter(
    *(f'{key}: "{glob}"' for key in ("paths", "applyTo", "globs") for glob in ("docs/*.ts", "./docs/**")),
    'paths: "sub/**"\napplyTo: "sub/**"\nglobs: sub/**',
    "paths: [docs",
)
TOML_COMMAND = (
    'prompt = "Take @{docs/a.md}"',
    'prompt = "Take @{gone.md} @{.env}"',
    "prompt = 1",
    'prompt = "',
)
TOML_SUBAGENT = (
    *(
        f'name = "{name}"\ndescription = "Reviews."\ndeveloper_instructions = "Do."'
        for name in ("one", "two")
    ),
    'name = "one"',
    'name = "',
)
AROUND_DEFINITIONS = {
    ".agents-lsp.toml": (
        "",
        ALL_HOSTS,
        ALL_HOSTS + "budget.max_tokens = 40",
        ALL_HOSTS + 'exclude = ["one"]',
    ),
    ".gitignore": ("", "docs/", "two", "agents/"),
    "docs/x.ts": ("export {}",),
}


@dataclass
class Project:
    documents: tuple
    folders: tuple
    kinds: dict  # For each kind of file that must show findings, its files and their texts.
    others: dict

    def __post_init__(self):
        self.texts = {
            name: texts for files in self.kinds.values() for name, texts in files.items()
        } | self.others
        self.files = (*self.documents, *self.documents, *self.texts)
        self.alike = [
            self.documents,
            *(tuple(files) for kind, files in self.kinds.items() if kind != "settings"),
        ]


PROJECTS = (
    Project(DOCUMENTS, FOLDERS, {"settings": SETTINGS}, {}),
    # The agents that read `.claude/`.
    Project(
        ("AGENTS.md", "CLAUDE.md", "docs/a.md"),
        (".claude", "sub/.claude", ".claude/skills/one", ".claude/skills/two", ".github/skills/one", "docs"),
        {
            "skill": {
                f"{folder}/SKILL.md": SKILL
                for folder in (
                    *(".claude/skills/one", ".claude/skills/two", "sub/.claude/skills/one"),
                    *(".github/skills/one", ".opencode/skills/one", ".cursor/skills/one", "extra/one"),
                )
            },
            "command": {
                f"{folder}/commands/one.md": COMMAND for folder in (".claude", ".opencode", ".cursor")
            },
            "subagent": {
                ".claude/agents/two.md": SUBAGENT,
                **{
                    f"{folder}/agents/one.md": SUBAGENT
                    for folder in (".claude", ".github", ".opencode", ".cursor")
                },
            },
            "rule": dict.fromkeys(
                (
                    ".claude/rules/r.md",
                    "sub/.claude/rules/r.md",
                    ".github/instructions/r.instructions.md",
                    ".cursor/rules/r.mdc",
                ),
                RULE,
            ),
            "settings": {
                ".claude/settings.json": (
                    '{"claudeMdExcludes": ["**/rules/r.md"]}',
                    '{"skillOverrides": {"one": "off"}, "permissions": {"deny": ["Agent(one)"]}}',
                    '{"agent": "two", "outputStyle": "gone"}',
                    '{"claudeMdExcludes": 1}',
                    "{",
                ),
                "opencode.json": (
                    '{"instructions": ["docs/*.md"], "skills": {"paths": ["extra"]}}',
                    '{"agent": {"one": {"disable": true}}, "command": {"one": {"template": "@gone.md"}}}',
                    '{"agent": {"two": {"prompt": "{file:./docs/a.md}"}}}',
                    '{"instructions": ["gone.md"]}',
                    "{",
                ),
                ".github/copilot/settings.json": ('{"skillDirectories": ["extra"]}', "{}", "{"),
            },
        },
        AROUND_DEFINITIONS,
    ),
    # The agents that read `.agents/`, and have folders of their own beside it.
    Project(
        ("AGENTS.md", "GEMINI.md", "docs/a.md"),
        (".agents", "sub/.agents", ".agents/skills/one", ".agents/skills/two", ".gemini/skills/one", "docs"),
        {
            "skill": {
                f"{folder}/SKILL.md": SKILL
                for folder in (
                    *(".agents/skills/one", ".agents/skills/two", "sub/.agents/skills/one"),
                    *(".gemini/skills/one", ".codex/skills/one", ".pi/skills/one", "extra/one"),
                )
            },
            "command": {
                **dict.fromkeys((".gemini/commands/one.toml", ".gemini/commands/init.toml"), TOML_COMMAND),
                ".pi/prompts/one.md": COMMAND,
            },
            "subagent": {
                **dict.fromkeys((".gemini/agents/one.md", ".gemini/agents/two.md"), SUBAGENT),
                **dict.fromkeys((".codex/agents/one.toml", ".codex/agents/two.toml"), TOML_SUBAGENT),
            },
            "settings": {
                ".gemini/settings.json": (
                    '{"skills": {"disabled": ["one"]}}',
                    '{"skills": {"enabled": false}, "experimental": {"enableAgents": false}}',
                    "{}",
                    "{",
                ),
                ".codex/config.toml": (
                    '[agents.one]\ndescription = "Again."\nconfig_file = "agents/two.toml"',
                    "[skills]\ninclude_instructions = false",
                    'model_instructions_file = "../docs/a.md"',
                    "[",
                ),
                ".pi/settings.json": (
                    '{"skills": ["../extra"]}',
                    '{"skills": ["!one"], "prompts": ["../docs"]}',
                    "{",
                ),
            },
        },
        {
            **AROUND_DEFINITIONS,
            ".agents/skills/one/agents/openai.yaml": ("policy:\n  products: [chatgpt]", "policy: {}"),
            ".geminiignore": ("", "docs"),
        },
    ),
)
