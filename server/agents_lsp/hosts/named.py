"""Hosts that we know by their file names alone. Their files get the rules that need no host."""

import os
from typing import TYPE_CHECKING

from agents_lsp.hosts.model import Host, Load, Skip, Source, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT
from agents_lsp.workspace.tree import tree

if TYPE_CHECKING:
    from agents_lsp.hosts.prompt import Prompt, RenderOptions


class NamedHost(Host):
    knows_refs = False
    folder_name: str
    traces: tuple[str, ...]
    file_names: tuple[str, ...]
    home_variable: str | None = None

    def __init__(self) -> None:
        self.signs = frozenset(name.partition("/")[0] for name in (*self.traces, *self.file_names))

    def has_trace(self, snap: Snapshot, folder: str) -> bool:
        return bool(self._present(snap, folder, self.traces))

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        names = snap.names(folder)
        named = (paths.resolve(folder, name) for name in self.file_names if name.partition("/")[0] in names)
        return [path for path in named if os.path.basename(path) in snap.names(os.path.dirname(path))]

    def home_folder(self, snap: Snapshot) -> str:
        named = snap.inputs.environ.get(self.home_variable or "")
        return paths.resolve(snap.inputs.home, named or self.folder_name)

    def load(self, snap: Snapshot, start: str) -> Load:
        files = [path for path in self.entry_files(snap, start) if snap.is_file(path)]
        return Load(self, start, self._sources(snap, files))

    def render(self, snap: Snapshot, start: str, options: "RenderOptions") -> "Prompt":
        raise RefusalError(f"Only Pi's prompt can be rendered, not that of {self.title}; pass `--host pi`.")

    def _sources(self, snap: Snapshot, files: list[str]) -> tuple[Source, ...]:
        return tuple(
            Source("instructions", path, snap.entry(path).real, snap.read(path), os.path.dirname(path))
            for path in files
        )

    def _present(self, snap: Snapshot, folder: str, wanted: tuple[str, ...]) -> list[str]:
        names = snap.names(folder)
        found = (paths.child(folder, name) for name in wanted if name in names)
        return [path for path in found if snap.entry(path).kind not in ABSENT]


class Claude(NamedHost):
    id, title, folder_name, home_variable = "claude", "Claude Code", ".claude", "CLAUDE_CONFIG_DIR"
    traces = ("CLAUDE.md", ".claude")
    file_names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/AGENTS.md")

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        files = super().entry_files(snap, folder)
        rules = os.path.join(folder, self.folder_name, "rules")
        if self.folder_name in snap.names(folder) and snap.is_folder(rules):
            for each in tree(snap).folders:
                if paths.is_within(each, rules):
                    files += [
                        paths.child(each, name) for name in sorted(snap.names(each)) if name.endswith(".md")
                    ]
        return files

    def load(self, snap: Snapshot, start: str) -> Load:
        """`AGENTS.md` is only a fallback."""
        load = super().load(snap, start)
        if not any(os.path.basename(source.path).startswith("CLAUDE.") for source in load.sources):
            return load
        return load._replace(
            sources=tuple(each for each in load.sources if not each.path.endswith("AGENTS.md"))
        )


class Codex(NamedHost):
    id, title, folder_name, home_variable = "codex", "Codex", ".codex", "CODEX_HOME"
    traces = (".codex",)
    file_names = ("AGENTS.override.md", "AGENTS.md")

    def load(self, snap: Snapshot, start: str) -> Load:
        load = super().load(snap, start)
        first, hidden = load.sources[:1], load.sources[1:]
        reason = f"{code(self.file_names[0])} beside it comes first"
        skipped = tuple(Skip(source.path, Why.SHADOWED, reason, cause=first[0].path) for source in hidden)
        return load._replace(sources=first, skipped=skipped)


class Gemini(NamedHost):
    id, title, folder_name = "gemini", "Gemini CLI", ".gemini"
    traces = ("GEMINI.md", ".gemini")
    file_names = ("GEMINI.md",)
