"""Seeded layouts with Gemini CLI's skills, commands and subagents, each with an event."""

import hashlib
import json
import posixpath
import random

# `%` stands for a marker, and `NAME` for the name.
SHARED_FRONTMATTER = (
    *["name: NAME\ndescription: %"] * 4,
    'description: "%: %"\nname: "NAME"',
    "name: NAME\ndescription: % when: %",
    "name: NAME\ndescription: % #1 %",
    "name: NAME\ndescription: % a: b #1 %",
    "name: NAME\ndescription: >\n  %\n\n  %",
    "name: NAME\ndescription: |-\n  %\n  # %\n  %",
    "name: NAME\ndescription: %\n  %",
    "name: NAME\ndescription: %\n%",
    'name: NAME\ndescription: "%\n%"',
    "name: NAME\ndescription: '%' %",
    "name:\tNAME\ndescription:\t%",
    "name: NAME\ndescription:%",
    "name: NAME\ndescription: %\ndescription: %",
    "name: NAME\ndescription: [%, %]",
    "name: NAME\ndescription:\n  - %\n  - %",
    "name: NAME\ndescription:",
    'name: NAME\ndescription: ""',
    "name: NAME\ndescription: `%` %",
    "name: NAME\ndescription: &a %\nmodel: *a",
    "  name: NAME\n  description: %",
    "Name: NAME\nDescription: %",
    "# %\nname: NAME\n\ndescription: % --- %",
    "{name: NAME, description: %}",
    "description: %",
    "name: NAME",
    "name: 12\ndescription: %",
)
SKILL_FRONTMATTER = (
    "name: NAME\ndescription: >\n  %\n\n  %\nhint: [a] [b]",
    "name: NAME\ndescription: % a: b\n  %\n  # %\n  %\nlicense: %",
    "name: NAME\ndescription: % a: b\nmetadata:\n  name: %\n  other: %",
    "name: NAME\ndescription: %\nmetadata:\n  description: %",
    "metadata:\n  name: NAME\n  description: %\n  other: %",
    "name: NAME\ndescription: %\ndisable-model-invocation: true",
)
SUBAGENT_KEYS = (
    *("tools: [read_file, glob]", "tools:\n- '*'", "tools: [\nread_file,\nglob\n]", "tools: []", "tools:"),
    *("tools: read_file, glob", "tools: [Read]", "tools: [mcp_a_b, mcp_a_*, search_file_content]"),
    *("tools: [mcp__a__b]", "tools: [mcp_a]", "tools: [\n  tracker_visualize,\n  discovered_tool_x\n]"),
    *("color: red", "kind: local", "kind: other", "model: inherit", "model: 4", "display_name: A"),
    *("temperature: 0.5", "temperature: low", "max_turns: 3", "max_turns: 0", "timeout_mins: 1.5"),
    *("maxTurns: 3", "max_turns: 2.0", "temperature: true", "mcp_servers: {}", "mcp_servers: [a]"),
)
# `=` stands for the frontmatter.
FENCES = (
    *["---\n=\n---\n"] * 16,
    *("\ufeff---\n=\n---\n", "--- \n=\n---\t\n", "---\n\n=\n\n---\n", "\n---\n=\n---\n", "---\n=\n"),
    *("---\n=\n...\n", "---\n=\n----\n", "---\n=\n--- x\n", "---yaml\n=\n---\n", ""),
)
SKILL_FOLDERS = (
    *[".gemini/skills", ".agents/skills"] * 3,
    *("~/.gemini/skills", "~/.agents/skills", "sub/.gemini/skills", ".claude/skills"),
)
SKILL_FILES = (*["#/SKILL.md"] * 10, "SKILL.md", ".#/SKILL.md", "x/#/SKILL.md", "#/skill.md", "#.md")
# `~` stands for the prompt.
COMMANDS = (
    *['prompt = """\n~\n"""', "prompt = '''\n~\n'''"] * 4,
    *('prompt = "~"', "'prompt'='~'", 'prompt = """\\\n  \\u0041\\t\\"~\\\n  %"""', 'prompt = """~ "%""""'),
    *('prompt = """~ \\d"""', '\ufeffprompt = "~"', '[command]\nprompt = "~"', 'prompt = ["~"]'),
    *('description = """\nprompt = "%"\n"""\n# prompt = "%"\nprompt = "~"', 'description = 1\nprompt = "~"'),
    *('tags = [1, "a"]\nprompt = "~"', 'prompt = "~"\n[more]\nprompt = "%"'),
)
WORDS = (
    *("{{args}}", "{{args}}", "{{ args }}", "$ARGUMENTS", "@a.md", "@{a.md}", "@{ a.md }", "`@{./b c.md}`"),
    *("@{docs}", "@{docs/}", "@{docs/x.md}", "@{gone.md}", "@{../a.md}", "@{{ROOT}/a.md}", "@{~/a.md}"),
    *("@{ignored.md}", "@{hidden.md}", "@{{{args}}}", "stash@{0}", "@{link.md}", "@{away.md}", "@{long.md}"),
    *("@{node_modules/m.md}", "@{wide.md}", "@{.gemini/notes.md}"),
)
TARGETS = {
    "a.md": "% {{args}} @{docs/x.md}\n",
    "b c.md": "%\n",
    "docs/x.md": "%\n",
    "docs/.y.md": "%\n",
    "docs/ignored.md": "%\n",
    "docs/deep/z.md": "%\n",
    "ignored.md": "%\n",
    "hidden.md": "%\n",
    "long.md": "%\n" + "\n" * 1998 + "%\n%\n",
    "wide.md": "%" + " " * 1980 + "%" + " " * 20 + "%\n%\n",
    "node_modules/m.md": "%\n",
    ".gemini/notes.md": "%\n",
}
SETTINGS = (
    {"skills": {"enabled": False}},
    {"skills": {"disabled": ["A", "c"]}},
    {"experimental": {"enableAgents": False}},
    {"agents": {"overrides": {"a": {"enabled": False}}}},
    {"context": {"fileFiltering": {"respectGitIgnore": False, "respectGeminiIgnore": False}}},
)
SYSTEM_PROMPTS = (
    "% @a.md\n",
    "%\n${AgentSkills}\n%\n",
    "${SubAgents}\n%\n",
    "%\n${SubAgents}\n${AgentSkills}\n",
)


def generated_case(seed):
    return _Layout(seed).case()


class _Layout:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(f"gemini definitions {seed}")
        self.files, self.links, self.approved, self.count = {}, {}, {}, 0
        self.start = self.random.choice([".", ".", ".", ".", "sub"])

    def case(self):
        for name in ("GEMINI.md", "~/.gemini/GEMINI.md"):
            self.add(name, "%\n")
        for number in range(12):
            self.skill(number)
            self.subagent(number)
        event = self.random.choice([self.command, self.command, self.activation, self.delegation])()
        self.settings()
        start = posixpath.normpath(posixpath.join("{ROOT}", self.start))
        self.files["~/.gemini/acknowledgments/agents.json"] = json.dumps({start: self.approved})
        return {
            "id": f"gemini-definitions-{self.seed}",
            "files": self.files,
            "symlinks": self.links,
            "git": ["."] * self.chance(0.85),
            "cwd": self.start,
            "event": event,
        }

    def chance(self, odds):
        return self.random.random() < odds

    def marked(self, text):
        first, *rest = text.split("%")
        self.count += len(rest)
        return first + "".join(f"MK{self.count - index:02}Z{piece}" for index, piece in enumerate(rest))

    def here(self, name):
        """Mostly where the agent starts."""
        is_moved = not name.startswith("~") and self.chance(0.9)
        return posixpath.normpath(posixpath.join(self.start, name)) if is_moved else name

    def add(self, name, text):
        if name not in self.links:
            self.files[name] = self.marked(text)

    def link(self, name, target):
        if not any(each == name or each.startswith(name + "/") for each in self.files):
            self.links[name] = posixpath.relpath(f"/w/p/{target}", posixpath.dirname(f"/w/p/{name}"))

    def markdown(self, frontmatter, name, body="% @a.md\n"):
        text = self.random.choice(FENCES).replace("=", frontmatter.replace("NAME", name)) + body
        return text.replace("\n", "\r\n") if self.chance(0.15) else text

    def skill(self, number):
        # Of two in one folder with one name, a race picks the winner.
        folder = self.here(self.random.choice(SKILL_FOLDERS))
        name = self.random.choice([f"s{number}", "%", "x:% y", "a", "c"])
        own = name if name in ("a", "c") else f"s{number}"
        frontmatter = self.random.choice(SHARED_FRONTMATTER + SKILL_FRONTMATTER * 2)
        text = self.markdown(frontmatter.replace("name: 12", f"name: {number}"), name)
        if own == f"s{number}" and self.chance(0.15) and folder[0] != "~":
            self.add(f"lib/{own}/SKILL.md", text)
            tail = self.random.choice(["", "/SKILL.md"])
            self.link(f"{folder}/{own}{tail}", f"lib/{own}{tail}")
        else:
            self.add(f"{folder}/{self.random.choice(SKILL_FILES).replace('#', own)}", text)

    def subagent(self, number):
        folder = self.here(self.random.choice([".gemini/agents"] * 3 + ["~/.gemini/agents"]))
        name = self.random.choice([f"n{number}"] * 8 + ["a", "a", "generalist", "My Agent"])
        frontmatter = self.random.choice(SHARED_FRONTMATTER)
        if self.chance(0.5):
            frontmatter = f"{SHARED_FRONTMATTER[0]}\n{self.random.choice(SUBAGENT_KEYS)}"
        file = self.random.choice(["#.md"] * 12 + ["_#.md", ".#.md", "x/#.md", "#.MD", "link#.md"])
        path = f"{folder}/{file.replace('#', str(number))}"
        if file.startswith("link") and folder[0] != "~":
            self.link(path, f"lib/{number}.md")
            path = f"lib/{number}.md"
        self.add(path, self.markdown(frontmatter, name))
        self.approve(name, path)

    def approve(self, name, path):
        if self.chance(0.92):
            self.approved[name] = hashlib.sha256(self.files[path].encode()).hexdigest()

    def activation(self):
        # In the project, the names of its files would be sent at the start as well.
        folder = "~/.agents/skills/chosen"
        body = self.random.choice(["% @{a.md} {{args}} <!-- % -->\n", "%\n{PAD:64000}\n%\n{PAD:2000}\n%\n"])
        self.add(f"{folder}/SKILL.md", f"---\nname: chosen\ndescription: %\n---\n{body}")
        for name in ("b-%.md", "C-%.md", "a/%.py", "a/b/%", "dist/%", ".%", "z-%"):
            self.add(f"{folder}/{self.marked(name)}", "%\n")
        return {"invoke": self.random.choice(["chosen", "chosen", "chosen", "a"])}

    def delegation(self):
        path = self.here(".gemini/agents/chosen.md")
        body = self.random.choice(["% @a.md\n", "% ${query} ${today} $HOME ${a.b}\n", "% ${HOME}\n", "\n"])
        self.add(path, f"---\nname: chosen\ndescription: %\n---\n{body}")
        self.approve("chosen", path)
        return {"subagent": self.random.choice(["chosen", "chosen", "chosen", "a"])}

    def command(self):
        for name, text in TARGETS.items():
            self.add(self.here(name), text)
        self.add("../away.md", "%\n")
        self.link(self.here("link.md"), "docs/x.md")
        self.link(self.here("away.md"), "../away.md")
        self.add(self.here(".gitignore"), "ignored.md\n")
        self.add(self.here(".geminiignore"), "hidden.md\n")
        file, name = self.random.choice(
            [("go", "go")] * 4
            + [("git/go", "git:go"), ("a b/.g:o", "a_b:.g_o"), ("plan", "workspace.plan"), ("new", "new")]
        )
        prompt = " ".join(f"% {word}" for word in self.random.sample(WORDS, 8))
        text = self.random.choice(COMMANDS).replace("~", prompt) + "\n"
        text = text.replace("\n", "\r\n") if self.chance(0.2) else text
        self.add(self.here(f".gemini/commands/{file}.toml"), text)
        if file == "go" and self.chance(0.4):
            self.add("~/.gemini/commands/go.toml", 'prompt = "% @{a.md}"\n')
            name = self.random.choice(["go", "user.go", "workspace.go", "workspace.go"])
        return {"invoke": name, "args": self.marked(self.random.choice(["", "%", '%  "%"']))}

    def settings(self):
        for name in (self.here(".gemini/settings.json"), "~/.gemini/settings.json"):
            if self.chance(0.2):
                self.files[name] = json.dumps(self.random.choice(SETTINGS))
        if self.chance(0.25):
            name = self.random.choice([".gemini/system.md", "prompts/own.md"])
            self.add(posixpath.normpath(f"{self.start}/{name}"), self.random.choice(SYSTEM_PROMPTS))
            value = self.random.choice(["1", "True", "0"]) if name.startswith(".") else f'"{name}"'
            file = self.random.choice([".gemini/.env", ".env", "~/.gemini/.env"])
            # A known gap: we open a plain `.env` only where there is a `.gemini/system.md`.
            file = ".gemini/.env" if file == ".env" and not name.startswith(".") else file
            self.files[file] = f"GEMINI_SYSTEM_MD={value}\n"
