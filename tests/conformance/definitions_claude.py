"""Seeded layouts with Claude Code's skills, commands, subagents and styles, each with an event."""

import json
import posixpath
import random
from itertools import count

NAMES = ("go", "ship", "Zed", "a-b", "ab", "db_x", "lint2")
OWNERS = (".", ".", ".", "p", "p/q", "~", "..")
# `%` stands for a new marker.
DESCRIPTIONS = (
    *["description: %"] * 12,
    *("", "description:", "description: ''", "description: [%]", "description: {a: %}", "description:%"),
    *("description: %: %", "description: `%`", "description: @%", "description: *%", "description: [a] %"),
    *("description: % #%", "description: % --- %", 'description: "% --- %"', "description: %:"),
    *("description: |\n  %\n  %", "description: >-\n  %: %", "description: %\n  %", "description: %\n%"),
    *("description: %\n  %: b", 'description: "%" %', 'description: "%": %', "description: '%'s'"),
    *('description: "%\n%"', 'description: "%\n  %"', 'description: "\\d %"', "description: - %"),
    *("description: %\ndescription: %", "description:\n\t%", "description: %\n when_to_use: %"),
)
OTHER_KEYS = (
    *[""] * 14,
    *("argument-hint: [a] [b]", "tags: [a, b", "tags: [a,\nb]", "tags: [a,\n  b]", "meta:\n  a: b: c"),
    *("k2: a: b", "x: *y", "x: a\tb", "list:\n- *.ts", "# --- more ---", "x: 'a' ", "meta:\n\ta: b", "..."),
)
SKILL_KEYS = (
    *[""] * 10,
    *("when_to_use: %", "disable-model-invocation: true", "disable-model-invocation: 'no'", "arguments: x y"),
    *("name: go", "name: ship", "name: other", "paths: '*.ts'", "paths: [q/**, '*.py']", "paths: /f.ts"),
)
SUBAGENT_KEYS = (
    *[""] * 4,
    *("tools: Read", "tools: Read, Skill", "tools: [Nope]", "tools: Nope Bash(git:*)", "tools: []"),
    *("disallowedTools: Skill", "skills: go, ship", "skills:\n  - other\n  - Zed\n  - x:go", "color: red"),
    "omitClaudeMd: true",
)
FRAMES = (
    *["---\n{}\n---\n"] * 16,
    *(
        "\ufeff---\n{}\n---\n",
        "\n---\n{}\n---\n",
        "<!-- a -->\n---\n{}\n---\n",
        "---\n{}\n",
        "",
        "--- \n{}\n----\n",
    ),
)
BODY_LINES = (
    *("%", "# %", "<!-- % -->", "$ARGUMENTS", "$0 and $1", "\\$0 $5.00", "$ARGUMENTS[1] $y", "`$1`"),
    *("@a.md", "See @a.md.", "(@a.md)", "**@b.mdx**", "```\n@b.mdx\n```", "@./a.md", "@../a.md", "@~/a.md"),
    *('@"c d.md"', "@c\\ d.md", "@a.md#L2", "@${CLAUDE_SKILL_DIR}/own.txt", "@${CLAUDE_PROJECT_DIR}/b.mdx"),
    *("@own.txt", "@z/g.js", "@z/gone.md"),
)


def generated_case(seed):
    return _Layout(seed).case()


class _Layout:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(f"claude-definitions-{seed}")
        self.numbers = count(1)
        self.files, self.symlinks = {}, {}
        self.invocable, self.subagents = ["go"], ["go"]

    def case(self):
        pick, chance = self.random.choice, self.random.random
        cwd = pick((".", ".", "p", "p/q"))
        for _ in range(self.random.randint(8, 22)):
            pick((self.skill, self.skill, self.command, self.subagent))(pick(OWNERS), pick(NAMES))
        for folder in (".", "p", "~"):
            for name in ("a.md", "b.mdx", "c d.md"):
                self.add(f"{folder}/{name}", "%\n% @b.mdx\n")
        self.add("p/q/f.ts", "x\n")
        # No ref leads to a further skill: the list would change, and all of it would seem to be added.
        self.add("z/g.js", "%\n")
        self.add("z/CLAUDE.md", "%\n")
        for name in ("CLAUDE.md", "p/q/CLAUDE.md", "~/.claude/CLAUDE.md"):
            if chance() < 0.5:
                self.add(name, "%\n")
        if chance() < 0.3:
            self.add(".claude/rules/r.md", "---\npaths: '*.{ts,js}'\n---\n%\n")
        if chance() < 0.4:
            self.settings(cwd)
        invoke = {
            "invoke": pick(self.invocable),
            "args": pick(("", self.marked("%"), self.marked("% '% %'"))),
        }
        return {
            "id": f"claude-definitions-{self.seed}",
            "files": self.files,
            "symlinks": self.symlinks,
            "git": ["."] if chance() < 0.85 else [],
            "cwd": cwd,
            "event": pick((invoke, invoke, {"subagent": pick(self.subagents)}, {"read": "p/q/f.ts"})),
        }

    def skill(self, owner, name):
        folder = posixpath.normpath(f"{owner}/.claude/skills/{name}")
        if folder in self.symlinks or f"{folder}/own.txt" in self.files:
            return
        if owner == "." and self.random.random() < 0.2:
            self.symlinks[folder] = f"../../shared/{self.random.choice('ab')}"
            folder = self.symlinks[folder].removeprefix("../../")
        file = self.random.choice([*["SKILL.md"] * 10, "skill.md", "deep/SKILL.md"])
        self.add(f"{folder}/{file}", self.text(SKILL_KEYS))
        self.add(f"{folder}/own.txt", "%\n")
        self.invocable.append(name)

    def command(self, owner, name):
        name = self.random.choice((name, name, f"x/{name}"))
        self.add(f"{owner}/.claude/commands/{name}.md", self.text(SKILL_KEYS))
        self.invocable.append(name.replace("/", ":"))

    def subagent(self, owner, name):
        # Of two files with one name in one folder, the disk picks.
        if not any(path.endswith(f"agents/sub/{name}.md") for path in self.files):
            path = f"{owner}/.claude/agents/{name}.md"
            is_new = name not in self.subagents[1:]
            path = path.replace("agents/", "agents/sub/") if is_new and self.random.random() < 0.2 else path
            declared = self.random.choice([*[f"name: {name}"] * 8, f"name: a:{name}", ""])
            self.add(path, self.text(SUBAGENT_KEYS, declared))
            self.subagents.append(name)

    def settings(self, cwd):
        pick = self.random.choice
        for owner in self.random.sample(OWNERS[2:], 3):
            self.add(f"{owner}/.claude/output-styles/s.md", pick(("% @a.md\n", "---\nname: S\n---\n%\n")))
        values = {"outputStyle": pick("sS")} | pick(
            (
                {},
                {"agent": pick(self.subagents)},
                {"skillOverrides": {pick(NAMES): pick(("off", "name-only", "user-invocable-only"))}},
                {"permissions": {"deny": [f"Agent({pick(NAMES)})"]}},
            )
        )
        self.add(f"{pick((cwd, cwd, '~', '.'))}/.claude/settings.json", json.dumps(values))

    def text(self, keys, first=""):
        pick = self.random.choice
        lines = [first, pick(DESCRIPTIONS), pick(keys), pick(OTHER_KEYS)]
        head = pick(FRAMES).format("\n".join(filter(None, lines)))
        text = head + "\n".join(["%", *self.random.sample(BODY_LINES, 4)]) + "\n"
        return text.replace("\n", "\r\n") if self.random.random() < 0.1 else text

    def add(self, path, text):
        self.files[posixpath.normpath(path)] = self.marked(text)

    def marked(self, text):
        first, *rest = text.split("%")
        return first + "".join(f"MK{next(self.numbers):02}Z{piece}" for piece in rest)
