"""Whatever a user does, a running server's diagnostics settle to those of a fresh `check`.

STATEFUL_SEEDS=FIRST:LAST runs more, or repeats one failure.
"""

import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from lsprotocol import types

from agents_lsp.rules.engine import config_problems
from agents_lsp.rules.report import check
from lsp.harness import SEVERITIES, place

FIRST, LAST = map(int, os.environ.get("STATEFUL_SEEDS", "0:2").split(":"))
ROUNDS = 25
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
ALL_HOSTS = 'hosts = ["pi", "claude", "codex", "gemini"]\n'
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
FILES = (*DOCUMENTS, *DOCUMENTS, *SETTINGS)


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
async def test_diagnostics_settle_to_those_of_a_fresh_check(repo, start, seed):
    shutil.copytree(BUNDLE, repo.path("kit"))
    repo.write(".agents-lsp.toml", ALL_HOSTS)
    repo.git("init")
    user = User(repo, await start(), random.Random(seed))
    for _ in range(12):
        user.write()
    for _ in range(ROUNDS):
        for _ in range(user.chance.randint(1, 5)):
            user.act()
        await user.editor.until(user.sees, fresh_findings(repo, user.buffers))
    for name in list(user.buffers):
        user.close(name)
    repo.path(".agents-lsp.toml").unlink(missing_ok=True)
    repo.write(".agents-lsp.toml", ALL_HOSTS)
    await user.editor.agrees_with_check()


def fresh_findings(repo, buffers):
    snap = repo.snapshot(buffers={os.path.realpath(repo.path(name)): text for name, text in buffers.items()})
    report = check(snap)
    assert report.failures == []
    found = [(each, each.rule, each.severity.value) for each in report.findings]
    found += [(each, "invalid-config", "error") for each in config_problems(snap)]
    return sorted(
        (
            snap.label(each.path),
            rule,
            severity,
            each.message,
            *(number for end in each.span for number in snap.lines(each.path).position(end)),
        )
        for each, rule, severity in found
    )


class User:
    """Prints each act, so that a failure shows what led to it."""

    def __init__(self, repo, editor, chance):
        self.repo, self.editor, self.chance = repo, editor, chance
        self.buffers = {}
        self._version = 1

    def sees(self):
        return sorted(
            (
                path.relative_to(self.repo.root).as_posix(),
                d.code,
                SEVERITIES[d.severity],
                d.message,
                *place(d),
            )
            for path, found in self.editor.diagnostics.items()
            for d in found
        )

    def act(self):
        acts = [self.write] * 5 + [self.open, self.delete, self.rename, self.link, self.stage]
        if self.buffers:
            acts += [self.edit] * 4 + [self.save, self.close]
        # A random path may lead through a file, or round a loop of links.
        with suppress(OSError):
            self.chance.choice(acts)()
        # A buffer that a link now leads away from would show its findings under two names.
        for name in [name for name in self.buffers if self._is_linked(name)]:
            self.close(name)

    def write(self):
        name = self.chance.choice(FILES)
        text = self._text(name)
        print("write", name, repr(text))
        if self.chance.random() < 0.3:
            self.repo.write(f"{name}.tmp", text).replace(self.repo.path(name))
        else:
            self.repo.write(name, text)

    def delete(self):
        name = self.chance.choice([*FILES, *FOLDERS])
        print("delete", name)
        path = self.repo.path(name)
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def rename(self):
        old, new = self.chance.sample(self.chance.choice([DOCUMENTS, FOLDERS]), 2)
        print("rename", old, new)
        self.repo.path(old).rename(self.repo.path(new))

    def link(self):
        name, target = self.chance.sample(self.chance.choice([DOCUMENTS, DOCUMENTS, FOLDERS]), 2)
        print("link", name, "to", target)
        path = self.repo.path(name)
        if self._is_linked(os.path.dirname(name)):
            return
        path.unlink(missing_ok=True)
        path.symlink_to(self.repo.path(target))

    def stage(self):
        arguments = self.chance.choice([("add", "--force", "."), ("read-tree", "--empty")])
        print("git", *arguments)
        self.repo.git(*arguments)

    def open(self):
        name = self.chance.choice(FILES)
        if name not in self.buffers and not self._is_linked(name):
            path = self.repo.path(name)
            self.buffers[name] = path.read_bytes().decode() if path.is_file() else self._text(name)
            print("open", name, repr(self.buffers[name]))
            self.editor.open(name, self.buffers[name])

    def edit(self):
        name = self.chance.choice(list(self.buffers))
        old = self.buffers[name]
        if name in SETTINGS:
            start, end, new = 0, len(old), self._text(name)
        else:
            start = self.chance.randint(0, len(old))
            end = min(len(old), start + self.chance.choice([0, 0, 1, 8]))
            new = self.chance.choice(["", "x", "\n", f"\n{self.chance.choice(LINES)}\n"])
        self.buffers[name] = old[:start] + new + old[end:]
        print("edit", name, repr(self.buffers[name]))
        ends = (
            types.Position(old.count("\n", 0, at), at - old.rfind("\n", 0, at) - 1) for at in (start, end)
        )
        self._version += 1
        self.editor.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self._version, self.editor.uri(name)),
                [types.TextDocumentContentChangePartial(types.Range(*ends), new)],
            )
        )

    def save(self):
        name = self.chance.choice(list(self.buffers))
        print("save", name)
        self.repo.write(name, self.buffers[name])
        self.editor.client.text_document_did_save(types.DidSaveTextDocumentParams(self.editor.document(name)))

    def close(self, name=None):
        name = name or self.chance.choice(list(self.buffers))
        print("close", name)
        del self.buffers[name]
        self.editor.close(name)

    def _text(self, name):
        if name in SETTINGS:
            return self.chance.choice(SETTINGS[name])
        return "".join(f"{line}\n" for line in self.chance.sample(LINES, self.chance.randint(0, 4)))

    def _is_linked(self, name):
        return os.path.realpath(self.repo.path(name)) != str(self.repo.path(name))
