"""Seeded layouts with all that OpenCode loads, each with an event."""

import json
from random import Random

from conformance.skill_files import FRONTMATTER, Builder

FOLDERS = ("", "", "sub/", "sub/deep/", "sub/deep/end/", "subway/", "../")
NAMES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.md", "CONTEXT.md", "CONTEXT.md", "agents.md")
DOCUMENTS = (
    "a.md",
    "sub/a.md",
    "docs/b.md",
    "sub/docs/b.md",
    "docs/x/c.md",
    "docs/.h.md",
    "lib/d.txt",
    "~/h.md",
)
ENTRIES = (
    *("a.md", "./a.md", "docs/b.md", "docs", "docs/", "../a.md", "~/h.md", "~/*.md", "{ROOT}/docs/b.*"),
    *("{ROOT}/*/b.md", "docs/x/../b.md", "A.md", "AGENTS.md", "sub/deep/CLAUDE.md", "lib/?.txt", "gone.md"),
    *("docs/[b].md", "/docs/b.md", "docs/link/*.txt", "!a.md", "docs\\\\b.md", "docs//x/c.md", "docs/x/**"),
)
WIDE_ENTRIES = ("docs/*.md", "docs/**/*", "**/b.md", "**/d.txt", "{a,docs/b}.md", "*/AGENTS.md", "docs/**.md")
SETTINGS_FILES = (
    *("opencode.json", "opencode.json", "opencode.jsonc", ".opencode/opencode.json", "sub/opencode.json"),
    *("sub/.opencode/opencode.jsonc", "~/.config/opencode/opencode.json", "~/.config/opencode/config.json"),
    *("~/.opencode/opencode.json", "../opencode.json"),
)
SETTINGS = (
    *({"skills": {"paths": ["extra"]}}, {"skills": ["extra", "~/extra"]}, {"skills": {"paths": ["lib"]}}),
    *({"permission": {"skill": {"*1Z": "deny"}}}, {"permission": {"task": {"*": "deny", "a": "allow"}}}),
    *({"permission": {"*": "allow", "task": {"b": "deny"}}}, {"tools": {"skill": False}}),
    *({"agent": {"a": {"description": "§"}}}, {"agent": {"b": {"description": "§", "prompt": "§"}}}),
    *({"agent": {"build": {"prompt": "§"}}}, {"agent": {"c": {"disable": True}}}),
    {"agent": {"a": {"prompt": "§ {file:{ROOT}/ref.md} §", "permission": {"skill": "deny"}}}},
    {"agent": {"b": {"prompt": "{file:{ROOT}/ref.md}"}}},
    {"agent": {"lead": {"prompt": "§", "mode": "primary"}}, "default_agent": "lead"},
    *({"agents": {"b": {"description": "§", "system": "§"}}}, {"mode": {"c": {"prompt": "§"}}}),
    *({"command": {"go": {"template": "§ $ARGUMENTS @ref.md"}}}, {"commands": {"go": {"template": "§"}}}),
)
CONFIG_FOLDERS = (*[".opencode"] * 4, "sub/.opencode", "~/.config/opencode", "~/.opencode")
SKILL_ROOTS = (
    *(".opencode/skills", ".opencode/skill", ".claude/skills", ".agents/skills", "sub/.agents/skills"),
    *("~/.config/opencode/skills", "~/.claude/skills", "../.agents/skills", "extra", "~/extra"),
)
AGENTS = (
    *["description: §", "description: §\nmode: subagent"] * 4,
    *("description: §\nmode: primary", "description: §\ndisable: true", "description: §\nhidden: true"),
    *("name: b\ndescription: §", "description: § when: §", 'description: "§" §', "description: § #1 §"),
    *("mode: subagent", "description: §\ntools:\n  skill: false", "description: §: x\nx: [a", "prompt: §"),
)
COMMANDS = (
    "description: §",
    "agent: build",
    "description: a: §",
    "hint: [a] [b]\ndescription: §",
    "name: go",
)
TWO_FILES = "@sub/deep/file.ts. @~/h.md"
TEMPLATES = (
    *("§ $ARGUMENTS §", "§ $2 § $1", "§ $1", "§", "§ @ref.md, @ref.md @gone.md", "§ (@docs/b.md) `@a.md`"),
    *("§ @docs/x §", "```\n@a.md\n```\n§ x@ref.md", f"§ {TWO_FILES}", "§ @./ref.md $3"),
)
VARIABLES = (
    *("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"),
    *("OPENCODE_DISABLE_EXTERNAL_SKILLS", "OPENCODE_DISABLE_PROJECT_CONFIG"),
)


def generated_case(seed):
    random = Random(seed)
    layout = Builder(random)
    for _ in range(random.randint(3, 9)):
        text = random.choice([*["§ @ref.md\n"] * 6, "", "\ufeff§\r\n", "---\na: §\n---\n<!-- § -->"])
        layout.add(random.choice(FOLDERS) + random.choice(NAMES), text)
    for name in random.sample(["~/.config/opencode/AGENTS.md", "~/.claude/CLAUDE.md"], random.randint(0, 2)):
        layout.add(name, "§\n")
    for name in (*DOCUMENTS, "ref.md", "sub/ref.md", "sub/deep/file.ts"):
        layout.add(name, "§\n")
    layout.link("docs/link", "lib")
    is_unordered = _add_settings(layout)
    skills = _add_skills(layout)
    for name in ("a", "b", random.choice(["a", "c", "x/d", "build"])):
        folder = f"{random.choice(CONFIG_FOLDERS)}/{'agent' if name == 'b' else 'agents'}"
        layout.add(f"{folder}/{name}.md", f"---\n{random.choice(AGENTS)}\n---\n§ @ref.md\n")
    for name in ("go", random.choice(["go", "x/go"])):
        text = f"---\n{random.choice(COMMANDS)}\n---\n{random.choice(TEMPLATES)}\n"
        layout.add(f"{random.choice(CONFIG_FOLDERS)}/commands/{name}.md", text)
    read = random.choice(["sub/deep/end/x.ts", "sub/deep/end/x.ts", "subway/x.ts"])
    layout.add(read, "x\n")
    typed = {"invoke": random.choice(["go", "go", "x/go", *skills[:1]]), "args": layout.marked("§ § §")}
    events = [{"read": read}, typed, {"subagent": random.choice("ab")}]
    event = random.choice([*events, *events, {"invoke": skills[0], "by": "model"}])
    # Only a user can call on a subagent or a skill that is denied to the model.
    if "by" in event and any('"skill"' in text or "skill: false" in text for text in layout.files.values()):
        event = typed
    if "subagent" in event and any('"task"' in text for text in layout.files.values()):
        event = {"subagent": "a"}
    case = layout.case(f"definitions-opencode-{seed}", random.choice([".", ".", "sub"]), event)
    # Without git, such a glob is tried from the root of the disk, where other runs have their layouts.
    if any('"**/' in text for text in layout.files.values()):
        case["git"] = case["git"] or ["."]
    # It reads a command's refs all at once, and attaches them as they arrive.
    is_unordered |= event is typed and any(TWO_FILES in text for text in layout.files.values())
    variables = {random.choice(VARIABLES): "1"} if random.random() < 0.15 else {}
    return case | {"env": variables, "unordered": ["opencode"] * is_unordered}


def _add_settings(layout):
    """Returns whether the disk decides the order of the instructions."""
    random = layout.random
    entries = ENTRIES + WIDE_ENTRIES * (is_unordered := random.random() < 0.4)
    for name in random.sample(SETTINGS_FILES, random.randint(1, 4)):
        values = {"instructions": random.sample(entries, random.randint(0, 4))}
        for each in random.sample(SETTINGS, random.randint(0, 2)):
            values |= each if "default_agent" not in values else {}
        text = json.dumps(values, ensure_ascii=False)
        layout.add(name, random.choice([text, text, f"// {{file:gone}}\n{text[:-1]},}}", f"\ufeff{text}"]))
    return is_unordered


def _add_skills(layout):
    """Each gets a name of its own, since chance decides between two of one name."""
    random, names = layout.random, []
    for index in range(random.randint(6, 14)):
        names.append(layout.marked("s-§"))
        place = random.choice([*["#/SKILL.md"] * 8, ".#/SKILL.md", "x/y/#/SKILL.md", "#/skill.md"])
        text = (
            layout.markdown(names[-1], "§ @ref.md $2\n") if index else f"---\n{FRONTMATTER[0]}\n---\n§ @a.md"
        )
        path = f"{random.choice(SKILL_ROOTS)}/{place.replace('#', f's{index}')}"
        layout.add(path, text.replace("NAME", names[-1]))
    return names
