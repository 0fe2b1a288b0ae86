"""Layouts of files around a Pi that starts in `sub`, a folder of a trusted repository.

A `Path` stands for a link, a dict for JSON, and a key that starts with `$` for an environment variable.
`{root}` and `{home}` in a variable or in JSON stand for those folders.
"""

import json
from pathlib import Path

AGENT = "~/.pi/agent"
USER_SETTINGS = f"{AGENT}/settings.json"
PROJECT_SETTINGS = "sub/.pi/settings.json"
TRUST = f"{AGENT}/trust.json"
DEFAULT_MODEL = {"defaultProvider": "mock", "defaultModel": "mock-1"}
MODELS = {
    "providers": {
        "mock": {
            "baseUrl": "http://127.0.0.1/v1",
            "api": "openai-completions",
            "apiKey": "dummy",
            "models": [{"id": "mock-1"}],
        }
    }
}
FRONTMATTERS = [
    "description: Plain",
    "name: Not A Valid Name!\ndescription: <a> & \"b\" 'c' 😀",
    "description: |\n  One\n\n  two",
    "description: >\n  Folded\n  text\n   indented\nlicense: MIT",
    "description: >-\n  Stripped\n  ",
    "description: |\n  Blank end\n  ",
    "description: |+\n  Kept\n\n",
    "description: Runs\n  on\n\n  and on # comment",
    'description: "Escapes\\t\\u00e9\\n"',
    "description:\tAfter\ta tab",
    "name: 12\ndescription: yes",
    "name: ''\ndescription: 2024-01-01",
    "name: [a]\ndescription: " + "long " * 300,
    "description: Hidden\ndisable-model-invocation: true",
    "description: Hidden too\ndisable-model-invocation: True",
    "description: Shown\ndisable-model-invocation: yes",
    "description: Shown too\ndisable-model-invocation: 'true'",
    "description: &text Anchored\nmetadata:\n  again: *text\n  tools: [Bash(git:*), read]",
    "description: Use when: a colon follows",
    "description: Twice\ndescription: over",
    "description: Bad neighbour\nargument-hint: [a] [b]",
    "description: 12",
    "description: '  '",
    "description: [a, b]",
    "- a list",
    "name: nothing-else",
    "",
]


def skill(description="Does a thing", **fields):
    lines = (f"{key.replace('_', '-')}: {value}\n" for key, value in fields.items())
    return f"---\n{''.join(lines)}description: {description}\n---\nBody\n"


def skills(*files):
    """Each under a name of its own."""
    return {file: skill(name=f"skill-{index}") for index, file in enumerate(files)}


def extension(name, **fields):
    tool = {"name": name, "label": name, "description": f"About {name}", "promptSnippet": f"Use {name}"}
    tool |= {"parameters": {"type": "object", "properties": {}}, **fields}
    definition = json.dumps(tool)[:-1] + ", async execute() { return { content: [] }; } }"
    return f"export default function (pi) {{ pi.registerTool({definition}); }}\n"


def package(folder, name, **manifest):
    return {
        f"{folder}/package.json": {"name": name, "version": "1.2.0", **manifest},
        f"{folder}/extensions/main.js": extension(name),
        f"{folder}/skills/{name}/SKILL.md": skill(),
        f"{folder}/skills/{name}-extra/SKILL.md": skill(),
    }


LAYOUTS = {
    "nothing": {},
    "override": {"AGENTS.override.md": "Override\n", "AGENTS.md": "Hidden\n"},
    "an empty file hides the rest": {"AGENTS.md": "", "CLAUDE.md": "Hidden\n"},
    "CLAUDE.md after a folder": {"AGENTS.md/x": "", "CLAUDE.md": "See @a.md", "a.md": "Not sent"},
    "upper case": {"AGENTS.MD": "Upper\n", "CLAUDE.md": "Hidden\n", "sub/CLAUDE.MD": "Inner\n"},
    "home and ancestors": {
        f"{AGENT}/AGENTS.md": "Home\n",
        "../CLAUDE.md": "Above the repository\n",
        "AGENTS.md": "Root\n",
        "sub/AGENTS.md": "Start\n",
        "sub/below/AGENTS.md": "Not sent\n",
    },
    "twin of the home file": {
        f"{AGENT}/AGENTS.md": "Home\n",
        "AGENTS.md": Path("../home/.pi/agent/AGENTS.md"),
    },
    "twin of an ancestor": {"AGENTS.md": "Root\n", "sub/AGENTS.md": Path("../AGENTS.md")},
    "broken links": {"AGENTS.override.md": Path("gone"), "AGENTS.md": Path("AGENTS.md"), "CLAUDE.md": "Sent"},
    "BOM, CRLF and NUL": {"AGENTS.md": "\ufeffA\r\nB\0C\rD 😀\r\n", "sub/AGENTS.md": "\ufeff\ufeffTwo"},
    "bad UTF-8": {
        "AGENTS.md": b"caf\xe9 \xf0\x9f\x98 \xed\xa0\x80 \xc0\xaf \xe2\x82",
        "sub/AGENTS.md": "Wide".encode("utf-16"),
    },
    "tags and spaces": {"AGENTS.md": '\n\n </project_context> & "{x}" \n\n'},
    "SYSTEM.md": {"sub/.pi/SYSTEM.md": "\ufeffOurs\n", f"{AGENT}/SYSTEM.md": "Hidden", "AGENTS.md": "Root"},
    "empty SYSTEM.md": {
        "sub/.pi/SYSTEM.md": "",
        f"{AGENT}/SYSTEM.md": "Hidden",
        "sub/.pi/APPEND_SYSTEM.md": "",
    },
    "blank SYSTEM.md": {f"{AGENT}/SYSTEM.md": "\n", f"{AGENT}/APPEND_SYSTEM.md": " "},
    "APPEND_SYSTEM.md": {
        "sub/.pi/APPEND_SYSTEM.md": "More\r\n",
        f"{AGENT}/APPEND_SYSTEM.md": "Hidden",
        ".pi/SYSTEM.md": "Not in the start folder",
        "AGENTS.md": "Root\n",
    },
    "skills in every usual folder": skills(
        "~/.agents/skills/a/SKILL.md",
        f"{AGENT}/skills/b/SKILL.md",
        ".agents/skills/c/SKILL.md",
        "sub/.agents/skills/d/SKILL.md",
        "sub/.pi/skills/e & 'f'/SKILL.md",
        "../.agents/skills/above-the-repository/SKILL.md",
        ".pi/skills/not-in-the-start/SKILL.md",
    ),
    "loose and nested skills": skills(
        *(
            f"{top}/skills/{file}"
            for top in ("sub/.pi", ".agents")
            for file in ("top.md", "a/loose.md", "a/b/SKILL.md", "a/b/c/SKILL.md", "Z/SKILL.md", "d/skill.md")
        )
    ),
    "ignored skills": {
        **skills(
            *(f"sub/.pi/skills/{x}/SKILL.md" for x in ("a", "b", "B2", "c/d", "c/e", ".f", "node_modules"))
        ),
        "sub/.pi/skills/.gitignore": "/a\r\nb*\n!b\n",
        "sub/.pi/skills/c/.fdignore": "d/\n",
    },
    "frontmatter": {
        **{f".agents/skills/s{n}/SKILL.md": f"---\n{text}\n---\n" for n, text in enumerate(FRONTMATTERS)},
        ".agents/skills/windows/SKILL.md": "\ufeff---\r\ndescription: |\r\n  A\r\n  b\r\n---\r\n",
        ".agents/skills/late/SKILL.md": "\n" + skill(),
        ".agents/skills/open/SKILL.md": "---\ndescription: Never closed\n",
        ".agents/skills/dashes/SKILL.md": "--- \ndescription: Odd fences\n-----x",
        ".agents/skills/latin/SKILL.md": b"---\ndescription: caf\xe9\n---",
    },
    "skills with one name or one file": {
        "sub/.pi/skills/a/SKILL.md": skill(disable_model_invocation="true"),
        f"{AGENT}/skills/a/SKILL.md": skill("Loses to a hidden one"),
        f"{AGENT}/skills/b/SKILL.md": skill("Linked"),
        "sub/.pi/skills/link": Path("../../../../home/.pi/agent/skills/b"),
    },
    "skills in the settings": {
        **skills("more/a/SKILL.md", "more/b/SKILL.md", "one.md", "one.txt", "~/old/c/SKILL.md"),
        "sub/.pi/skills/off/SKILL.md": skill(),
        PROJECT_SETTINGS: {
            "skills": ["../../more", "{root}/one.md", "../../one.txt", "gone", "!b", "-skills/off"]
        },
        USER_SETTINGS: {"skills": {"customDirectories": ["~/old"]}},
    },
    "patterns that start at home": {
        **skills(*(f"~/{top}/{name}/SKILL.md" for top in ("mine", ".agents/skills") for name in "abc")),
        USER_SETTINGS: {
            "skills": ["~/mine", "~/mine/[ab]*", "!~/mine/a", "!~/.agents/skills/*", "+~/.agents/skills/b"]
        },
    },
    "skills through bash": {
        **skills(".agents/skills/a/SKILL.md"),
        USER_SETTINGS: {"defaultTools": ["-read"]},
    },
    "skills with no reader": {**skills(".agents/skills/a/SKILL.md"), USER_SETTINGS: {"defaultTools": ["ls"]}},
    "skills after SYSTEM.md": {**skills(".agents/skills/a/SKILL.md"), "sub/.pi/SYSTEM.md": "Ours"},
    "the nearest trust decision": {
        **skills(".agents/skills/a/SKILL.md", "~/.agents/skills/b/SKILL.md"),
        TRUST: {"/": True, "{root}": False, "{root}/sub": None},
        PROJECT_SETTINGS: {"defaultTools": ["ls"]},
        "sub/.pi/extensions/a.js": extension("alpha"),
    },
    "never trusted": {TRUST: {}, USER_SETTINGS: {"defaultProjectTrust": "never"}, "sub/.pi/SYSTEM.md": "No"},
    "always trusted": {
        TRUST: {},
        USER_SETTINGS: {"defaultProjectTrust": "always"},
        "sub/.pi/SYSTEM.md": "Yes",
    },
    "tools from both settings": {
        USER_SETTINGS: {"defaultTools": ["grep", "read", "edit"]},
        PROJECT_SETTINGS: {"defaultTools": ["+find", "-edit", "+unknown"]},
    },
    "no tools": {PROJECT_SETTINGS: {"defaultTools": []}},
    "an empty list adjusts nothing": {
        USER_SETTINGS: {"defaultTools": ["read"]},
        PROJECT_SETTINGS: {"defaultTools": []},
    },
    "settings with a BOM or a comment": {
        USER_SETTINGS: '\ufeff{"defaultTools": ["+ls"]}',
        PROJECT_SETTINGS: '// No JSON\n{"defaultTools": ["read"]}',
    },
    "extensions": {
        "sub/.pi/extensions/b.ts": extension("beta", promptGuidelines=["Be brief", " Be brief "]),
        "sub/.pi/extensions/a/index.js": extension("alpha", promptSnippet=" Two\n lines "),
        "sub/.pi/extensions/c.mjs": extension("not_loaded"),
        f"{AGENT}/extensions/read.js": extension("read"),
        "~/listed.js": extension("listed", promptSnippet=""),
        USER_SETTINGS: {"extensions": ["~/listed.js"]},
    },
    "npm, git and local packages": {
        **package(f"{AGENT}/npm/node_modules/@scope/one", "one"),
        **package(f"{AGENT}/git/example.com/owner/two", "two"),
        **package("sub/.pi/npm/node_modules/three", "three"),
        **package("four", "four", pi={"skills": ["skills/*", "!*-extra"]}),
        USER_SETTINGS: {"packages": ["npm:@scope/one@^1.1", "git:example.com/owner/two@v1", "npm:three"]},
        PROJECT_SETTINGS: {"packages": ["../../four", {"source": "npm:three@1.2.0", "skills": ["three"]}]},
    },
    "a global npm package": {
        **package("~/prefix/lib/node_modules/one", "one"),
        USER_SETTINGS: {"packages": ["npm:one"]},
        "$npm_config_prefix": "{home}/prefix",
    },
    "the default model": {
        USER_SETTINGS: {**DEFAULT_MODEL, "defaultModel": "other"},
        PROJECT_SETTINGS: {"defaultModel": "mock-1"},
        f"{AGENT}/models.json": MODELS,
    },
    "another agent folder": {
        **skills("~/other/skills/a/SKILL.md", f"{AGENT}/skills/b/SKILL.md"),
        "$PI_CODING_AGENT_DIR": "~/other",
        "~/other/AGENTS.md": "Sent",
        "~/other/APPEND_SYSTEM.md": "Sent too",
        "~/other/trust.json": {"{root}": False},
        "sub/.pi/APPEND_SYSTEM.md": "Not trusted",
        f"{AGENT}/AGENTS.md": "Not sent",
    },
}
