"""The ignore files that keep Gemini CLI from reading a file."""

from agents_lsp.hosts.gemini.settings import setting
from agents_lsp.hosts.search import project_top
from agents_lsp.model.locations import GIT_MARKERS
from agents_lsp.syntax.globs import PatternList
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot


def ignore_file_for(snap: Snapshot, start: str, path: str, *, is_folder: bool = False) -> str | None:
    """The one that covers `path`. It reads none above the start, and does not ask what git tracks."""
    if not paths.is_within(path, start):
        return None
    for each in [*paths.ancestors(path, start)][-2::-1]:
        for file, patterns in _lists(snap, start, paths.parent(each)):
            segments = paths.segments(each, paths.parent(file))
            decision = patterns.decide(segments, is_folder=is_folder or each != path)
            if decision:
                return file
            if decision is not None:
                break
    return None


@query
def _lists(snap: Snapshot, start: str, folder: str) -> list[tuple[str, PatternList]]:
    """Those in force in a folder, the strongest first."""

    def obeys(key: str) -> bool:
        return setting(snap, start, f"context.fileFiltering.{key}").value is not False

    files = [paths.child(start, ".geminiignore")] if obeys("respectGeminiIgnore") else []
    if obeys("respectGitIgnore") and ".git" in snap.names(project_top(snap, start, GIT_MARKERS)):
        files += [paths.child(each, ".gitignore") for each in paths.ancestors(folder, start)]
    return [(file, _patterns(snap, file)) for file in files if snap.is_file(file)]


@query
def _patterns(snap: Snapshot, file: str) -> PatternList:
    return PatternList(line for line in snap.read(file).text.split("\n") if line[:1] not in "#")
