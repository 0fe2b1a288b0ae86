"""Whatever a user does, a running server's diagnostics settle to those of a fresh `check`.

STATEFUL_SEEDS=FIRST:LAST runs more, or repeats one failure.
"""

import os
import random
import shutil
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice, pairwise

import pytest
from lsprotocol import types

from agents_lsp.rules.engine import config_problems
from agents_lsp.rules.report import check
from lsp.harness import SEVERITIES, place
from lsp.stateful_files import ALL_HOSTS, BUNDLE, LINES, PROJECTS
from systems import is_lacking, needs_git, needs_links

FIRST, LAST = map(int, os.environ.get("STATEFUL_SEEDS", "0:2").split(":"))
ROUNDS = 25


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
async def test_diagnostics_settle_to_those_of_a_fresh_check(repo, start, seed):
    project = PROJECTS[seed % len(PROJECTS)]
    if "kit/lib" in project.folders:
        shutil.copytree(BUNDLE, repo.path("kit"))
    repo.write(".agents-lsp.toml", ALL_HOSTS)
    repo.git("init")
    user = User(repo, await start(), random.Random(seed), project)
    for name in user.chance.sample(project.files, len(project.files) // 2):
        user.write(name)
    rounds = []
    for files in islice(cycle(project.kinds.values()), ROUNDS):
        with suppress(OSError):
            user.write(user.chance.choice(list(files)))
        for _ in range(user.chance.randint(1, 4)):
            user.act()
        rounds.append(fresh_findings(repo, user.buffers))
        await user.editor.until(lambda: difference(user.sees(), rounds[-1]), {})
    for name in list(user.buffers):
        user.close(name)
    repo.path(".agents-lsp.toml").unlink(missing_ok=True)
    repo.write(".agents-lsp.toml", ALL_HOSTS)
    await user.editor.agrees_with_check()

    # Agreeing on no findings would prove nothing. Other seeds may miss a kind by chance.
    changed = {path for before, after in pairwise(rounds) for path, *_ in {*before} ^ {*after}}
    unchanged = [kind for kind, files in project.kinds.items() if changed.isdisjoint(files)]
    assert seed >= len(PROJECTS) or unchanged == []


@pytest.mark.parametrize("project", PROJECTS[1:], ids=[".claude", ".agents"])
def test_each_definition_rule_and_settings_file_can_yield_a_finding(repo, project):
    repo.lay_out("--- .git/\n--- docs/a.md\n--- docs/x.ts\n").write(".agents-lsp.toml", ALL_HOSTS)
    files = {name: texts for kind in project.kinds.values() for name, texts in kind.items()}
    silent = set(files)
    for turn in range(max(map(len, files.values()))):
        for name, texts in files.items():
            repo.write(name, texts[turn % len(texts)])
        silent -= {path for path, *_ in fresh_findings(repo, {})}
    assert silent == set()


def difference(shown, expected):
    shown, expected = Counter(shown), Counter(expected)
    sides = {"only the server": shown - expected, "only check": expected - shown}
    return {side: list(found) for side, found in sides.items() if found}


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

    def __init__(self, repo, editor, chance, project):
        self.repo, self.editor, self.chance, self.project = repo, editor, chance, project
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
        on_disk = [name for name in self.buffers if self.repo.path(name).exists()]
        # A random path may lead through a file, or round a loop of links.
        with suppress(OSError):
            self.chance.choice(acts)()
        # A buffer that a link now leads away from would show its findings under two names.
        for name in [name for name in self.buffers if self._is_linked(name)]:
            self.close(name)
        # A deleted file's buffer counts again from its next edit. Until then, the server's pace decides.
        for name in on_disk:
            if name in self.buffers and not self.repo.path(name).exists():
                self.chance.choice([self.edit, self.close])(name)

    def write(self, name=None):
        name = name or self.chance.choice(self.project.files)
        text = self._text(name)
        print("write", name, repr(text))
        if self.chance.random() < 0.3:
            self.repo.write(f"{name}.tmp", text).replace(self.repo.path(name))
        else:
            self.repo.write(name, text)

    def delete(self):
        name = self.chance.choice([*self.project.files, *self.project.folders])
        print("delete", name)
        path = self.repo.path(name)
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def rename(self):
        old, new = self._pair()
        print("rename", old, new)
        self.repo.path(new).parent.mkdir(parents=True, exist_ok=True)
        self.repo.path(old).rename(self.repo.path(new))

    def link(self):
        name, target = self._pair()
        print("link", name, "to", target)
        path = self.repo.path(name)
        if is_lacking(needs_links) or self._is_linked(os.path.dirname(name)):
            return
        path.unlink(missing_ok=True)
        path.symlink_to(self.repo.path(target))

    def stage(self):
        arguments = self.chance.choice([("add", "--force", "."), ("read-tree", "--empty")])
        print("git", *arguments)
        if not is_lacking(needs_git):
            self.repo.git(*arguments)

    def open(self):
        name = self.chance.choice(self.project.files)
        if name not in self.buffers and not self._is_linked(name):
            path = self.repo.path(name)
            self.buffers[name] = path.read_bytes().decode() if path.is_file() else self._text(name)
            print("open", name, repr(self.buffers[name]))
            self.editor.open(name, self.buffers[name])

    def edit(self, name=None):
        name = name or self.chance.choice(list(self.buffers))
        old = self.buffers[name]
        if name in self.project.texts and self.chance.random() < 0.7:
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

    def _pair(self):
        """Two folders, or two files of one kind."""
        files = self.chance.choice(self.project.alike)
        return self.chance.sample(self.chance.choice([files, files, self.project.folders]), 2)

    def _text(self, name):
        if name in self.project.texts:
            return self.chance.choice(self.project.texts[name])
        return "".join(f"{line}\n" for line in self.chance.sample(LINES, self.chance.randint(0, 4)))

    def _is_linked(self, name):
        return os.path.realpath(self.repo.path(name)) != str(self.repo.path(name))
