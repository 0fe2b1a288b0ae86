"""Seeded layouts that mix all that is known to change what Claude Code, Gemini CLI or Codex loads."""

import json
import posixpath
import random

ENTRY_NAMES = {  # With the chance that a folder has each.
    "CLAUDE.md": 0.6,
    "GEMINI.md": 0.7,
    "AGENTS.md": 0.7,
    "AGENTS.override.md": 0.15,
    "CLAUDE.local.md": 0.15,
    ".claude/CLAUDE.md": 0.15,
    ".claude/AGENTS.md": 0.1,
    ".claude/rules/r.md": 0.25,
    ".claude/rules/deep/s.md": 0.06,
    "TEAM.md": 0.25,
    "gemini.md": 0.03,
}
HOME_NAMES = (
    *("~/.claude/CLAUDE.md", "~/.claude/rules/h.md", "~/.claude/AGENTS.md", "~/.gemini/GEMINI.md"),
    *("~/.gemini/TEAM.md", "~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md"),
)
DENIED = (
    "./docs/**",
    "/docs/**",
    "CLAUDE.md",
    "/CLAUDE.md",
    "rules",
    "t*.md",
    "/{ROOT}/sub/**",
    "*",
    "apps/*",
)
STARTS = (".", ".", ".", "sub", "sub", "Apps", "apps/web", "Apps/z")
# In the rest, % stands for a number or for a ref.
ODD_NAMES = (
    *("t%.txt", "t%.json", "t%.mdx", "T%.MD", "t%.py", "t%.tf", "t%.png", "t%", ".t%", "%t.md", "_t%.md"),
    *("-t%.md", "a_b_%.md", "x/__t%__.py", "x/_e%_.md", "g*h%*.md", "x/[id%].md", "n@o%.md", "文档%.md"),
    *("té%.md", "t %.md", "t(%).md", "t&%.md", "t~%.md", "t%.md.txt", "t+%.yaml"),
)
SUFFIXES = (*".,:;!?)]}\"'>。*_", ").", "...", "#part", "#part.", ":12", "?x", "/", "'s", "\u00a0x", "\\")
INLINE = (
    *(
        "**%**",
        "*%*",
        "_%_",
        "~~%~~",
        "~~a % b~~",
        "**a % b**",
        "[%](x)",
        "[a % b](x)",
        "[x](%)",
        "(%)",
        "( % )",
    ),
    *(
        "`%`",
        "`a % b`",
        "``a ` % b``",
        "`a`%",
        "**a**%",
        "[a](x)%",
        "<b>%</b>",
        "a <b> % </b>",
        "\\%",
        "\\*%",
    ),
    *(
        "![a % b](x)",
        '[a](x "b % c")',
        "a <!-- % --> b",
        "a%",
        "见%",
        "a:%",
        '"%"',
        "a\t%",
        "a\u00a0%",
        "a\u3000%",
    ),
    *("a ` %", "\\` % \\`", "%<br>", "%`a`", "%**a**", "@types/node %", "a@b.c %", "a  \n%", "&amp;%"),
    *("https://example.com/ %", "a <code> % </code>", "[a % b]", "@ %"),
)
BLOCKS = (
    *("- %", "- a\n- %\n- b", "1. %", "- a\n\n- %", "- a\n  - %", "- [ ] %", "- a\n\n  %", "- a\n%", "* > %"),
    *("# %", "## % ##", "%\n===", "> %", ">%", "> - %", "> a\n%", "a\n    %", "    %", "\t%", "   %"),
    *("| a | b |\n|---|---|\n| % | c |", "|a|b|\n|-|-|\n|%|c|", "| % |\n|---|", "| a |\n|---|\n| b | % |"),
    *(
        "```\n%\n```",
        "~~~\n%\n~~~",
        "````\n```\n%\n```\n````",
        "``` %\na\n```",
        "```\n%",
        "- a\n  ```\n  %\n  ```",
    ),
    *(
        "<!-- % -->",
        "<!--\n%\n-->",
        "<!-- a --> %",
        "<!-- a -->\n%",
        "<!-- %",
        "- <!-- a --> %",
        "> <!-- % -->",
    ),
    *(
        "<div>\n%\n</div>",
        "<rules>\n%\n</rules>",
        "<rules>\n\n%\n\n</rules>",
        "a\n<rules>\n%",
        "<pre>\n\n%\n</pre>",
    ),
    *('[d]: x "a % b"', "[^1]: %", "---\n%\n---"),
)
FRONTMATTER = (
    *("paths:\n  - src/**", 'paths: "**"', "paths: []", 'paths: ["**/*.ts"]', "paths: src/**, **", "paths:"),
    *("globs: src/**", "title: a", "paths: **/*.ts", ": ["),
)
NESTED_NAMES = {
    "CLAUDE.md": 0.45,
    ".claude/CLAUDE.md": 0.12,
    "CLAUDE.local.md": 0.12,
    "AGENTS.md": 0.5,
    ".claude/AGENTS.md": 0.12,
    ".claude/rules/r.md": 0.55,
    ".claude/rules/deep/s.md": 0.04,
    "GEMINI.md": 0.65,
    "TEAM.md": 0.25,
}
READ_FOLDERS = (".", "src", "src", "src/api", "src/api", "src/api", "Lib/api", "Lib/api/v1")
# Likely and unlikely to match a file in one of those.
GLOBS = (
    *("*.ts", "**/*.ts", "**/*", "f.*", "*.{md,ts}", "*.TS", "api", "api/", "api/**", "**/api/**", "src/**"),
    *("src/*", "/src/**/*.ts", "src/*.ts", "api/*.ts", "sub/**", "sub/src/*", "lib/**/", "[e-g].t?", "/f.ts"),
    *("*.py", "./src/**", "[!a].ts", "!f.ts", "!api", "docs/**", "**"),
)


def generated_case(seed):
    return _Builder(seed).case()


def generated_text_case(seed):
    """One crowded file for each agent that parses refs."""
    return _Builder(seed).text_case()


def generated_read_case(seed):
    """A layout in which Claude Code or Gemini CLI reads a file, in the format of sources.json."""
    return _ReadBuilder(seed).case()


class _Builder:
    odd_name_share = 0.25

    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.files, self.markers, self.symlinks, self.encodings = {}, {}, {}, {}
        self.targets = []
        self.count = 0
        self.start = self.pick(STARTS)

    def case(self):
        levels = list(dict.fromkeys([".", self.start.partition("/")[0], self.start]))
        has_claude_files = self.chance(0.7)
        for folder in [*levels, *(each for each in ("..", f"{self.start}/below") if self.chance(0.25))]:
            for name, share in ENTRY_NAMES.items():
                if self.chance(share) and (has_claude_files or "CLAUDE" not in name):
                    self.entry(_join(folder, name))
        for name in HOME_NAMES:
            if self.chance(0.2):
                self.entry(name)
        self.settings(levels)
        git = self.pick([["."]] * 6 + [[], [".."], levels[:2]])
        has_sibling_rules = any(name.endswith("deep/s.md") for name in [*self.files, *self.symlinks])
        return self.finished(f"tree-{self.seed}", git, ["claude"] if has_sibling_rules else [])

    def text_case(self):
        self.start = "."
        blocks = []
        for _ in range(25):
            name = self.fresh_name("CLAUDE.md").replace("../", "")
            self.markers[name] = self.files[name] = f"MK{self.count:02}Z"
            text = "@" + self.pick(["", "./"]) + name.replace(" ", "\\ ")
            text += self.pick(SUFFIXES) if self.chance(0.2) else ""
            for contexts in (INLINE, INLINE, BLOCKS):
                text = self.pick(contexts).replace("%", text) if self.chance(0.5) else text
            blocks.append(self.pick([text, text, text, _nested(text, "> ", "> "), _nested(text, "- ", "  ")]))
        text = "".join(block + self.pick(["\n\n", "\n\n", "\n"]) for block in blocks)
        self.files["CLAUDE.md"] = self.files["GEMINI.md"] = text
        return self.finished(f"text-{self.seed}", ["."], [])

    def finished(self, name, git, unordered):
        return {
            "id": name,
            "files": self.files,
            "markers": self.markers,
            "symlinks": self.symlinks,
            "encodings": self.encodings,
            "git": git,
            "cwd": self.start,
            "unordered": unordered,
        }

    def chance(self, share):
        return self.random.random() < share

    def entry(self, name):
        if self.chance(0.07):
            self.files[name] = self.pick(["", "", " \n", "<!-- a -->\n"])
        elif self.chance(0.12):
            self.link(name, self.known(name) if self.chance(0.5) else self.target(name, 1))
        else:
            self.document(name, self.pick([0, 1, 2, 3, 5]), 0)

    def document(self, name, refs, depth):
        marker = self.markers[name] = f"MK{len(self.markers) + 1:02}Z"
        self.targets.append(name)
        blocks = [self.in_context(self.ref(name, depth)) for _ in range(refs)]
        # Where the marker lies shows what is stripped, what is cut, and where imports go.
        own = self.pick(BLOCKS).replace("%", marker) if self.chance(0.12) else marker
        blocks.insert(self.pick([0, len(blocks)]), own)
        if posixpath.basename(name).startswith("AGENTS") and self.chance(0.2):
            blocks.insert(self.pick([0, len(blocks)]), f"{{PAD:{self.pick([200, 16380, 32700, 32768])}}}")
        text = "".join(block + self.pick(["\n\n"] * 5 + ["\n"]) for block in blocks)
        if self.chance(0.5 if "rules/" in name else 0.06):
            header = f"see: a {self.ref(name, depth)}" if self.chance(0.2) else self.pick(FRONTMATTER)
            text = f"---\n{header}\n---\n{text}"
        if self.chance(0.08):
            text = text.replace("\n", "\r\n")
        if self.chance(0.06):
            text = "\ufeff" + text
        elif self.chance(0.02):
            self.encodings[name] = "utf-16"
        self.files[name] = text

    def in_context(self, ref):
        inline = self.pick(INLINE if self.chance(0.4) else ["%", "See % now"]).replace("%", ref)
        return self.pick(BLOCKS).replace("%", inline) if self.chance(0.45) else inline

    def ref(self, holder, depth):
        if self.chance(0.15):
            target = self.known(holder)
        elif self.chance(0.06) and depth == 0:
            target = self.chain(holder)
        elif self.chance(0.08):
            target = self.fresh_name(holder)
            self.link(target, self.target(holder, depth + 1))
        else:
            target = self.target(holder, depth + 1)
        spelling = _relative(target, holder)
        if self.chance(0.08):
            spelling = target if _in_home(target) else "{ROOT}/" + target
        elif self.chance(0.25):
            spelling = self.pick(["./", "./", "./", "nowhere/../", ".//"]) + spelling
        suffix = self.pick(SUFFIXES) if self.chance(0.15) else ""
        return "@" + spelling.replace(" ", "\\ ") + suffix

    def known(self, holder):
        """A file that is already in use, for cycles and repeats."""
        return self.pick([each for each in self.targets if _in_home(each) == _in_home(holder)] or ["gone.md"])

    def target(self, holder, depth):
        name = self.fresh_name(holder)
        if self.chance(0.03):
            self.files[name] = ""
        elif self.chance(0.97):
            self.document(name, self.pick([0, 0, 0, 1, 2]) if depth < 4 else 0, depth)
        return name

    def chain(self, holder):
        names = [self.fresh_name(holder, is_plain=True) for _ in range(7)]
        for name, following in zip(names, [*names[1:], names[0]], strict=True):
            self.document(name, 0, 0)
            self.files[name] += f"\n@./{_relative(following, name)}\n"
        return names[0]

    def fresh_name(self, holder, is_plain=False):
        self.count += 1
        name = self.pick(ODD_NAMES) if not is_plain and self.chance(self.odd_name_share) else "t%.md"
        own = posixpath.dirname(holder).partition(".claude/rules")[0] or "."
        others = ["~/notes"] if _in_home(holder) else [".", "docs", "../out", self.start, self.start]
        folder = self.pick(
            [
                own,
                own,
                _join(own, "docs"),
                self.start if is_plain and not _in_home(holder) else self.pick(others),
            ]
        )
        return _join(folder, name.replace("%", str(self.count)))

    def link(self, name, target):
        self.symlinks[name] = _relative(target, name)

    def settings(self, levels):
        claude, gemini, codex = {}, {}, {}
        options = [
            (
                claude,
                "claudeMdExcludes",
                [
                    ["**/sub/CLAUDE.md"],
                    ["**/rules/**"],
                    ["{ROOT}/CLAUDE.md"],
                    ["**/CLAUDE*.md"],
                    ["**/docs/*"],
                    ["**/AGENTS.md"],
                    ["CLAUDE.md"],
                ],
            ),
            (
                claude,
                "pluginConfigs",
                [_instruction_files("claude-md-and-agents-md"), _instruction_files("claude-md")],
            ),
            (gemini, "fileName", ["AGENTS.md", ["TEAM.md", "AGENTS.md"], ["CLAUDE.md", "GEMINI.md"]]),
            (gemini, "memoryBoundaryMarkers", [[".top"], [".top", ".git"], []]),
            (gemini, "importFormat", ["flat", "flat", "tree"]),
            (codex, "project_doc_fallback_filenames", [["TEAM.md"], ["CLAUDE.md", "TEAM.md"]]),
            (codex, "project_root_markers", [[".top"], [".top", ".git"], []]),
            (codex, "project_doc_max_bytes", [0, 40, 300, 65536]),
        ]
        for settings, key, values in options:
            if self.chance(0.22):
                settings[key] = self.pick(values)
        if claude and self.seed % 2:
            claude["permissions"] = {"deny": [f"Read({DENIED[self.seed % len(DENIED)]})"]}
        places = ["~", "~", ".", self.start]
        if claude:
            name = self.pick(["settings.json", "settings.json", "settings.local.json"])
            self.files[_join(self.pick(places), f".claude/{name}")] = json.dumps(claude)
        if gemini:
            self.files[_join(self.pick(places), ".gemini/settings.json")] = json.dumps({"context": gemini})
        if codex:
            lines = (f"{key} = {json.dumps(value)}\n" for key, value in codex.items())
            self.files[_join(self.pick(places), ".codex/config.toml")] = "".join(lines)
        if self.chance(0.3):
            level = self.pick(["trusted", "trusted", "trusted", "untrusted"])
            trust = f'[projects."{{ROOT}}"]\ntrust_level = "{level}"\n'
            self.files["~/.codex/config.toml"] = self.files.get("~/.codex/config.toml", "") + trust
        if self.chance(0.25):
            approval = {"projects": {"{ROOT}": {"hasClaudeMdExternalIncludesApproved": True}}}
            self.files["~/.claude.json"] = json.dumps(approval)
        if self.chance(0.4):
            self.files[_join(self.pick(["..", *levels]), ".top")] = ""
        if self.chance(0.1):
            self.files[".gitignore"] = self.pick(["docs/\n", "*.md\n"])


class _ReadBuilder(_Builder):
    """Its Markdown is plain: what varies is where files lie, their scopes, and who imports or links whom."""

    odd_name_share = 0

    def case(self):
        self.start = self.pick([".", ".", "sub"])
        self.folder = _join(self.start, self.pick(READ_FOLDERS))
        parts = self.folder.split("/")
        levels = list(dict.fromkeys([".", *("/".join(parts[: end + 1]) for end in range(len(parts)))]))
        # Otherwise AGENTS.md, which stands in only where there is no CLAUDE.md at the start, is rarely sent.
        bare = ("..", ".", self.start) if self.chance(0.5) else ()
        beside = ("..", f"{self.folder}/below", _join(self.start, "other"))
        for folder in [*levels, *(each for each in beside if self.chance(0.2))]:
            for name, share in NESTED_NAMES.items():
                if self.chance(share) and not (folder in bare and "CLAUDE" in name):
                    self.entry(_join(folder, name))
        for name in ("~/.claude/CLAUDE.md", "~/.claude/rules/h.md", "~/.gemini/GEMINI.md"):
            if self.chance(0.25):
                self.entry(name)
        read = self.file_to_read()
        self.settings(levels)
        git = self.pick([["."]] * 5 + [[], [".."], [".", self.pick(levels)]])
        has_sibling_rules = any(name.endswith("deep/s.md") for name in [*self.files, *self.symlinks])
        return {
            "id": f"read-{self.seed}",
            "files": self.files,
            "symlinks": self.symlinks,
            "git": git,
            "cwd": self.start,
            "event": {"read": read},
            "unordered": ["claude"] if has_sibling_rules else [],
        }

    def file_to_read(self):
        documents = [name for name in self.targets if name.startswith(f"{self.folder}/")]
        if documents and self.chance(0.12):
            return self.pick(documents)
        name = _join(self.folder, "f.ts")
        self.files[name] = "x\n"
        if self.chance(0.85):
            return name
        link = _join(self.start, "other/link")
        is_folder = self.chance(0.5)
        self.link(link, self.folder if is_folder else name)
        return f"{link}/f.ts" if is_folder else link

    def document(self, name, refs, depth):
        marker = self.markers[name] = f"MK{len(self.markers) + 1:02}Z"
        self.targets.append(name)
        blocks = [marker, *(self.ref(name, depth) for _ in range(min(refs, 2)))]
        text = "\n\n".join(blocks) + "\n"
        if self.chance(0.7 if "rules/" in name else 0.15):
            globs = self.random.sample(GLOBS, self.pick([1, 2, 3]))
            text = f"---\npaths: {json.dumps(globs)}\n---\n{text}"
        self.files[name] = text

    def ref(self, holder, depth):
        if self.chance(0.3):
            target = self.known(holder)
        elif self.chance(0.1):
            target = self.fresh_name(holder)
            self.link(target, self.known(holder))
        else:
            target = self.target(holder, depth + 1)
        return "@./" + _relative(target, holder)


def _nested(text, first, others):
    return first + text.replace("\n", "\n" + others)


def _instruction_files(mode):
    return {"cc-plugin-agents-md@builtin": {"options": {"instructionFiles": mode}}}


def _in_home(name):
    return name.startswith("~")


def _join(folder, name):
    return posixpath.normpath(posixpath.join(folder, name))


def _relative(target, holder):
    def place(name):
        return "/home" + name[1:] if _in_home(name) else _join("/disk/proj", name)

    return posixpath.relpath(place(target), posixpath.dirname(place(holder)))
