"""Seeded layouts in the notation of pi_layouts.py. They hold nothing that `render` has to guess."""

from itertools import count
from pathlib import Path
from random import Random

from e2e.pi_layouts import AGENT, DEFAULT_MODEL, FRONTMATTERS, MODELS, extension, package, skill

CONTEXT_NAMES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"]
TEXTS = ["", "\n", "Plain\n", "\ufeffMarked\r\n", " <a> & 😀 \n\n", b"caf\xe9", "See @README.md"]
SKILL_FOLDERS = ["a", "b", "B", "a/inner", "group/a", "group/c", "é & x", ".dot", "node_modules/m", "_z"]
IGNORE_LINES = ["a", "/b", "group/", "*.md", "!a", "!SKILL.md", "c", "**/c", "group/*", "# a", "loose.md"]
PATTERNS = ["!a", "!*", "!**/group/**", "+skills/a", "-skills/b", "-skills/a/SKILL.md", "!*.js", "!*-extra"]
TOOLS = ["read", "bash", "edit", "write", "grep", "find", "ls", "unknown"]


def random_layout(seed):
    """The start folder, and the files."""
    layout = _Layout(seed)
    return layout.start, layout.files


class _Layout(Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.files, self.numbers = {}, count()
        self.start = self.choice([".", "sub", "sub/deep er"])
        self.files[f"{self.start}/README.md"] = "Not sent"
        agent = self.choice([AGENT, AGENT, "~/other"])
        if agent != AGENT:
            self.files["$PI_CODING_AGENT_DIR"] = self.choice(["~/other", "{home}/other/"])
        if self.chance(0.15):
            self.add_worktree()
        for folder in dict.fromkeys([agent, "..", ".", "sub", self.start]):
            for name in self.some(CONTEXT_NAMES, 2):
                self.files[f"{folder}/{name}"] = self.choice(TEXTS)
        for folder in self.some(list(dict.fromkeys(["~", "..", ".", "sub", self.start])), 3):
            self.add_skills(f"{folder}/.agents/skills")
        user = self.pi_folder(agent)
        self.pi_folder(f"{self.start}/.pi")
        if self.chance(0.3):
            user |= DEFAULT_MODEL
            self.files[f"{agent}/models.json"] = MODELS
        # With no decision, Pi in print mode differs on purpose from what is rendered.
        decisions = {
            key: self.choice([True, True, False, None]) for key in self.some(["{root}", "{root}/sub"], 2)
        }
        if self.chance(0.3):
            user["defaultProjectTrust"] = self.choice(["always", "never"])
        else:
            decisions["/"] = self.chance(0.85)
        self.files[f"{agent}/trust.json"] = decisions

    def chance(self, share):
        return self.random() < share

    def some(self, items, most):
        return self.sample(items, self.randint(0, most))

    def fresh_name(self):
        """Pi does not start with two tools of one name."""
        return f"{self.choice('aZm')}{next(self.numbers)}"

    def add_worktree(self):
        self.files |= {
            "sub/.agents-lsp.toml": 'pi.refs = "off"\n',
            "sub/.git": "gitdir: ../.git/worktrees/sub\n",
            ".git/worktrees/sub/HEAD": "ref: refs/heads/sub\n",
            ".git/worktrees/sub/commondir": "../..\n",
        }

    def pi_folder(self, folder):
        """Fill the user's or the project's folder, and return its settings."""
        settings = self.files[f"{folder}/settings.json"] = {}
        for name in ("SYSTEM.md", "APPEND_SYSTEM.md"):
            if self.chance(0.2):
                self.files[f"{folder}/{name}"] = self.choice(TEXTS)
        for kind, add in (("skills", self.add_skills), ("extensions", self.add_extensions)):
            add(f"{folder}/{kind}")
            if self.chance(0.4):
                add(f"{folder}/more-{kind}")
                settings[kind] = self.some([f"more-{kind}", f"./more-{kind}/a", kind, "gone"], 3)
                settings[kind] += self.some(PATTERNS, 2)
        if self.chance(0.5):
            signs = self.choice([[""], ["+", "-"], ["", "+", "-"]])
            settings["defaultTools"] = [self.choice(signs) + name for name in self.some(TOOLS, 4)]
        settings["packages"] = [
            self.add_package(folder, kind) for kind in self.some(["npm", "git", "local"], 2)
        ]
        return settings

    def add_skills(self, top):
        for folder in self.some(SKILL_FOLDERS, 4):
            name = self.choice(["SKILL.md", "SKILL.md", "SKILL.md", "loose.md"])
            self.files[f"{top}/{folder}/{name}"] = self.skill_text()
        if self.chance(0.3):
            self.files[f"{top}/{self.choice(['loose.md', 'loose.md', 'SKILL.md'])}"] = self.skill_text()
        if self.chance(0.2):
            self.files[f"{top}/{self.choice(['0link', 'link'])}"] = Path(self.choice(["a", "group", "gone"]))
        if self.chance(0.3):
            name = self.choice([".gitignore", ".ignore", ".fdignore", "group/.gitignore"])
            self.files[f"{top}/{name}"] = "\n".join(self.some(IGNORE_LINES, 3))

    def skill_text(self):
        named = skill(name=self.fresh_name())
        text = self.choice([named, skill(), f"---\n{self.choice(FRONTMATTERS)}\n---\n"])
        return self.choice(["", "", "\ufeff"]) + text.replace("\n", self.choice(["\n", "\n", "\r\n"]))

    def add_extensions(self, top):
        for file in self.some(["x.js", "Y.ts", "a/index.js", "b/other.js", "z.mjs", ".hidden.js"], 2):
            fields = {
                "promptSnippet": self.choice(["", "Short", " Two\n  lines "]),
                "promptGuidelines": self.some(["Shared rule", " Shared rule", "Another", ""], 2),
            }
            self.files[f"{top}/{file}"] = extension(self.fresh_name(), **fields)

    def add_package(self, base, kind):
        """The same source may turn up in both settings files."""
        name = self.choice(["one", "two"])
        folder, sources = {
            "npm": (
                f"npm/node_modules/{name}",
                [f"npm:{name}{end}" for end in ("", "@1.2.0", "@^1", "@latest")],
            ),
            "git": (
                f"git/example.com/o/{name}",
                [
                    f"git:example.com/o/{name}",
                    f"https://example.com/o/{name}.git@v1",
                    f"git:git@example.com:o/{name}",
                ],
            ),
            "local": (f"local/{name}", [f"./local/{name}", f"local/{name}/"]),
        }[kind]
        lists = {
            "skills": [self.choice(["./skills", "skills/*", "skills/**/SKILL.md"]), *self.some(PATTERNS, 1)],
            "extensions": [self.choice(["extensions", "extensions/*.js", "./extensions/main.js"])],
        }
        manifest = {key: lists[key] for key in self.some(list(lists), 2)}
        self.files |= package(f"{base}/{folder}", self.fresh_name(), pi=manifest)
        self.add_skills(f"{base}/{folder}/skills")
        if self.chance(0.6):
            return self.choice(sources)
        filters = {
            key: self.some([*PATTERNS, "skills/*", "a", "*.js"], 2) for key in self.some(list(lists), 2)
        }
        return {
            "source": self.choice(sources),
            **filters,
            **({"autoload": False} if self.chance(0.2) else {}),
        }
