"""What the generators for Codex and Pi share: skills with odd frontmatter, in odd places."""

import posixpath
import re
from itertools import count

# `§` stands for a marker, and `NAME` for the name.
FRONTMATTER = (
    *["name: NAME\ndescription: §"] * 22,
    *(
        f"name: NAME\ndescription:{value}"
        for value in (
            *(' "§: §"', " § when: §", " § #1 §", " § a: b #1 §", " >\n  §\n\n  §", " |-\n  §\n  # §: a: §"),
            *(" §\n  §", " §\n§", " §\n  a: §", ' "§\n§"', " '§\n§'", " '§' §", ' "§"#§', "\t§", "§", " §:"),
            *(" §\ndescription: §", " [§, §]", " [§] §", " {a: §}", "\n  - §", "\n  §", "", ' ""', " 1.50"),
            *(" true", " null", " `§` §", " @§", " *§", " %§", " > §", " - §", ' "\\d §"', " !tag §"),
            *(" &a §\nmodel: *a", " § --- §", " |\n  §\n  ---\n  §", " §\n\t§", " § it's: so", " <§> & é"),
        )
    ),
    *(
        f"name: NAME\ndescription: §\n{line}"
        for line in (
            *("argument-hint: [a] [b]", "tags: [a, b", "tags: [a,\nb]", "tags: [\n  a\n]", "x: 1\nx: 2"),
            *("metadata:\n  a: b: c", "metadata: x", "metadata:", "metadata: null", "metadata: [a]", "..."),
            *("metadata:\n  short-description: [a]", "metadata:\n  short-description: §", "x: *none"),
            *("globs:\n  - *.ts", "1: x", "name: §", "# §", "tags: {a: 1,\nb: 2}", "x:\n  - a: b: c"),
            *(f"disable-model-invocation: {value}" for value in ("true", '"true"', "yes", "True", "false")),
        )
    ),
    *("description: §", "name: NAME", "name: 12\ndescription: §", "name: [a]\ndescription: §", "- §"),
    *("name:\ndescription: §", "  name: NAME\n  description: §", "{name: NAME, description: §}"),
    *("Name: NAME\nDescription: §", f"name: §{'x' * 60}\ndescription: §", "name: § b\ndescription: §"),
)
# `=` stands for the frontmatter.
FENCES = (
    *["---\n=\n---\n"] * 30,
    *("\ufeff---\n=\n---\n", "--- \n=\n---\t\n", "---\n\n=\n\n---\n", "\n---\n=\n---\n", "---\n=\n", ""),
    *("---\n=\n...\n", "---\n=\n----\n", "---\n=\n--- x\n", " ---\n=\n ---\n", "---\n---\n"),
)
PLACES = (
    *["#/SKILL.md"] * 16,
    *("SKILL.md", ".#/SKILL.md", "x/#/SKILL.md", "#/skill.md", "#.md", "x/#.md", "node_modules/#/SKILL.md"),
    *("a/b/c/d/e/#/SKILL.md", "a/b/c/d/e/f/#/SKILL.md", "s0/#/SKILL.md"),
)


class Builder:
    def __init__(self, random):
        self.random = random
        self.files, self.links, self.numbers = {}, {}, count(1)
        self.names = [self.marked("n-§") for _ in range(9)]

    def marked(self, text):
        return re.sub("§", lambda _: f"MK{next(self.numbers):02}Z", text)

    def add(self, path, text):
        self.files[path] = self.marked(text)

    def markdown(self, name, body):
        frontmatter = self.random.choice(FRONTMATTER).replace("NAME", name)
        text = self.random.choice(FENCES).replace("=", frontmatter) + body
        return text.replace("\n", "\r\n") if self.random.random() < 0.1 else text

    def add_skills(self, roots, how_many):
        """Returns the name and the path of each."""
        added = []
        for index in range(how_many):
            root, name = self.random.choice(roots), self.random.choice(self.names + [self.marked("u-§")] * 9)
            text = self.markdown(name, "§ @ref.md $1\n<!-- § -->\n")
            if root.startswith("~") or self.random.random() > 0.15:
                path = f"{root}/{self.random.choice(PLACES).replace('#', f's{index}')}"
            else:
                path = f"lib/real{index}/SKILL.md"
                link, target = self.random.choice(
                    [(f"{root}/l{index}", posixpath.dirname(path)), (f"{root}/l{index}/SKILL.md", path)]
                )
                self.link(link, target)
                self.links[f"lib/real{index}/loop"] = "."
            self.add(path, text)
            added.append((name, path))
        return added

    def link(self, link, target):
        self.links[link] = posixpath.relpath(f"/p/q/{target}", posixpath.dirname(f"/p/q/{link}"))

    def case(self, case_id, cwd, event):
        git = self.random.choice([["."]] * 5 + [[], [".", "sub"]])
        layout = {"files": self.files, "symlinks": self.links, "git": git, "cwd": cwd}
        return {"id": case_id, **layout, "event": event}
