"""Seeded layouts with all that Copilot CLI loads, each with an event."""

from random import Random

from conformance.skill_files import Builder

FOLDERS = ("", "", "", "a/", "a/b/", "a/b/c/", "x/", "../")
ENTRY_NAMES = (
    *("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md") * 3,
    *("agents.md", "Claude.md", ".github/Copilot-Instructions.md", ".claude/claude.md", "CLAUDE.local.md"),
)
TARGETS = ("r.md", "docs/s.md", "docs/t.txt", ".github/r.md", "a/r.md", "a/b/r.md", "../r.md", "README")
REFS = (
    *TARGETS,
    "./r.md",
    "s.md",
    "../docs/s.md",
    "AGENTS.md",
    "CLAUDE.md",
    "link.md",
    "docs",
    "docs/../r.md",
)
# `#` stands for the path.
LINES = (
    *["@#"] * 8,
    *("see @#.", "(@#)", "**@#**", "`@#`", "` @#", "`x` @#", "x@#", "\\@#", "<@#>", '"@#"', "@#:12", "@#,x"),
    *("```\n@#\n```", "~~~\n```\n@#\n~~~", "    @#", "<!-- @# -->", "> ```\n> @#\n> ```", "@#\u00a0x", "é@#"),
    *("``a ` @#``", "`` ` `` @#", "@x@#", "@#/", "@# @#", "'@#'", "@#...", "@no.md,@#", "@#?)", "```x``` y"),
)
RULE_FILES = (
    *[".github/instructions/#.instructions.md", ".claude/rules/#.md"] * 4,
    *(".github/instructions/#.md", ".github/instructions/r/#.instructions.md", ".claude/rules/.h/#.md"),
    *(".github/instructions/r-#.INSTRUCTIONS.md", ".claude/rules/r/#.md", ".claude/rules/.#.md"),
)
GLOBS = (
    *("**", "*", "**/*", "**/*.ts", "*.ts", "a/**", "a/*", "a", "a/", "./a/**", "/a/**", "b/**", "**/b/**"),
    *("a/**.ts", "a/b/**/*.ts", "*.{ts,js}", "{a,x}/**", "!*.py", "!a/**", "**/[e-g].t?", "f.ts", "*.TS"),
    *("**/.d/*", "**/*.py, **/*.ts", "**,*.py", "*/*.ts", "**.ts", "a/**/", "./*.ts", "**/{f}.ts", "[!f].ts"),
    *("**/*.{js, ts}", "*.*", "a/b/c/f.ts", "**/*.{py,{js,ts}}", "a\\**", "**/f.ts/**", "**/*.[t"),
)
SCOPES = (
    *['applyTo: "#"'] * 6,
    *("applyTo: #", "applyTo: '#'", 'applyTo: ["#", "*.md"]', 'paths:\n  - "#"', "paths: #", 'globs: "#"'),
    *(
        'applyTo: "#"\nexcludeAgent: cloud-agent',
        'applyTo: "#"\nx: a: b',
        "applyTo:\n  - #",
        "applyTo: # # c",
    ),
)
READ_FILES = ("f.ts", "a/f.ts", "a/b/f.ts", "a/b/c/f.ts", "a/b/c/.d/g.ts", "x/f.py", "x/y/.f.ts")
SKILL_ROOTS = (
    *(".github/skills", ".agents/skills", ".claude/skills") * 2,
    *("~/.copilot/skills", "~/.agents/skills", "a/.github/skills", "a/b/.claude/skills", "../.agents/skills"),
)
AGENT_FILES = (
    *(".github/agents/#.agent.md", ".github/agents/#.md", ".claude/agents/#.md") * 2,
    *("~/.copilot/agents/#.md", "a/.github/agents/#.md", "a/.claude/agents/#.md", ".github/agents/d/#.md"),
)
AGENT_KEYS = (
    *("", "", "tools: [read]", "tools: Read, Task", 'tools: ["*"]', "tools: [skill, custom-agent]", "tools:"),
    *("include-custom-instructions: true", "skills: [SKILL]", "model: 1", "target: vscode"),
)


def generated_case(seed):
    random = Random(seed)
    layout = Builder(random)
    _add_instructions(random, layout)
    _add_rules(random, layout)
    skills = [name for name, _ in layout.add_skills(SKILL_ROOTS, random.randint(4, 10))]
    for index in range(random.randint(0, 3)):
        text = random.choice([layout.markdown(random.choice(skills), "§ $ARGUMENTS\n"), "# §\n\n§\n"])
        layout.add(f"{random.choice(FOLDERS)}.claude/commands/c{index % 2}.md", text)
    for _ in range(random.randint(2, 6)):
        keys = random.choice(AGENT_KEYS).replace("SKILL", random.choice(skills))
        plain = f"---\ndescription: §\n{keys}\n---\n§ @r.md\n"
        text = plain if random.random() < 0.7 else layout.markdown(layout.marked("g-§").lower(), "§\n")
        # A name is sent again in the schema of a tool, where no marker should count.
        text = text.replace("name: §", "name: n")
        layout.add(random.choice(AGENT_FILES).replace("#", random.choice("ggh")), text)
    for name in READ_FILES:
        layout.add(name, "x\n")
    reads = [{"read": random.choice(READ_FILES)}] * 3
    # The model makes the call, and is refused what only the user may use.
    for_user = "".join(text for text in layout.files.values() if "disable-model-invocation" in text)
    name = random.choice([name for name in skills if name not in for_user] or ["c0"])
    event = random.choice([*reads, {"invoke": name}, {"subagent": "g"}])
    case = layout.case(f"definitions-copilot-{seed}", random.choice([".", ".", "a", "a/b", "a/b/c"]), event)
    return case | {"git": random.choice([["."]] * 8 + [[], [".", "a"]])}


def _add_instructions(random, layout):
    def text():
        lines = (random.choice(LINES).replace("#", random.choice(REFS)) for _ in range(random.randint(0, 4)))
        whole = random.choice(["", "", "", "\ufeff"]) + "\n".join([*lines, "§\n"])
        return whole.replace("\n", "\r\n") if random.random() < 0.1 else whole

    names = [random.choice(FOLDERS) + random.choice(ENTRY_NAMES) for _ in range(random.randint(5, 12))]
    for name in (*names, *TARGETS, "~/.copilot/copilot-instructions.md", "~/.copilot/r.md"):
        layout.add(name, text())
    copy, original = random.sample(names, 2)
    layout.files[copy] = layout.files[original]
    layout.link("link.md", "docs/s.md")
    if (link := random.choice(FOLDERS[:-1]) + "CLAUDE.md") not in layout.files:
        layout.link(link, random.choice(names))


def _add_rules(random, layout):
    for index in range(random.randint(8, 16)):
        scope = random.choice(SCOPES).replace("#", random.choice(GLOBS), 1)
        text = random.choice([f"---\n{scope}\n---\n", f"---\ndescription: §\n{scope}\n---\n"] * 4 + [""])
        place = random.choice(FOLDERS) + random.choice(RULE_FILES)
        place = random.choice([place] * 9 + ["~/.copilot/instructions/#.instructions.md"])
        layout.add(place.replace("#", f"r{index}"), text + "§ @r.md\n")
