"""Reads git's history in a thread, for the `stale-` rules. A keystroke only uses what was read before."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lsprotocol import types

from agents_lsp.analysis.definitions import definitions_in
from agents_lsp.analysis.stale import merged, questions_in
from agents_lsp.analysis.verdicts import start_in
from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.server import Server
from agents_lsp.rules.engine import Subject
from agents_lsp.rules.model import Scope
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.evidence import Evidence, Questions
from agents_lsp.workspace.git import git_answer
from agents_lsp.workspace.history import read_evidence
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.memo import key_of, query
from agents_lsp.workspace.names import HISTORY_RULES
from agents_lsp.workspace.snapshot import Snapshot

# A checkout or a rebase changes much in a row.
_REST_SECONDS = 0.5
_NOTHING = merged(())


class _Answer(NamedTuple):
    questions: Questions = _NOTHING
    stamp: tuple[object, ...] = ()
    """The state of the checkout just before git was asked."""
    evidence: Evidence | None = None
    problems: tuple[str, ...] = ()


class HistoryReader:
    """One thread runs at a time. It gets plain data and returns plain data, and touches no snapshot."""

    def __init__(self, server: Server, on_news: Callable[[], None]) -> None:
        self._server, self._on_news = server, on_news
        self._loop = asyncio.get_running_loop()
        self._questions: WeakKeyDictionary[Repository, Questions] = WeakKeyDictionary()
        self._answers: WeakKeyDictionary[Repository, _Answer] = WeakKeyDictionary()
        self._due: list[Repository] = []
        self._is_busy = False

    def gather(self, repository: Repository) -> Iterator[None]:
        """Find what to ask git, in small steps. Call it after a sweep."""
        snap, found = repository.snap, []
        if snap.inputs.only or ".git" not in snap.names(snap.root):
            return
        for subject in repository.subjects:
            if subject.scope in (Scope.START, Scope.DEFINITION):
                found.append(_questions_of(snap, subject))
                repository.release(subject, key_of(_questions_of, subject))
                yield
        questions = merged(found)
        if questions != self._questions.get(repository, _NOTHING):
            self._questions[repository] = questions
            self._schedule(repository)

    def note_disk_change(self) -> None:
        for repository in self._server.session.repositories:
            if self._questions.get(repository, _NOTHING) != _NOTHING:
                self._schedule(repository)

    def _schedule(self, repository: Repository) -> None:
        if repository not in self._due:
            self._due.append(repository)
        if not self._is_busy:
            self._is_busy = True
            self._loop.call_later(_REST_SECONDS, self._start)

    def _start(self) -> None:
        repository = self._due.pop(0)
        given = repository.snap.root, self._questions[repository], self._answers.get(repository, _Answer())

        def run() -> None:
            answer = _ask_git(*given)
            with suppress(RuntimeError):  # The server has ended.
                self._loop.call_soon_threadsafe(self._take, repository, answer)

        threading.Thread(target=run, name="history", daemon=True).start()

    def _take(self, repository: Repository, answer: _Answer) -> None:
        self._answers[repository], snap = answer, repository.snap
        self._is_busy = bool(self._due)
        if self._due:
            self._start()
        with self._server.contained("following git's history"):
            for problem in answer.problems:
                self._server.log_once(f"{snap.root}: {problem}", types.MessageType.Info)
            if answer.evidence != snap.inputs.evidence:
                snap.set_evidence(answer.evidence)
                self._on_news()


@query
def _questions_of(snap: Snapshot, subject: Subject) -> Questions:
    files = (start_in if subject.scope is Scope.START else definitions_in)(snap, subject.folder).files
    chosen = files if subject.file is None else files.keys() & {subject.file}
    return merged(questions_in(snap, files[path]) for path in chosen if _is_wanted(snap, path))


def _is_wanted(snap: Snapshot, path: str) -> bool:
    config = config_for(snap, paths.parent(path))
    return not all(config.turns_off(rule, path) for rule in HISTORY_RULES)


def _ask_git(root: str, questions: Questions, last: _Answer) -> _Answer:
    """The history is read only if `last` does not answer the questions any more."""
    if questions == _NOTHING:
        return _Answer()
    stamp: tuple[object, ...] = ()
    try:
        stamp = _stamp(root, questions)
        is_known = stamp == last.stamp and merged([last.questions, questions]) == last.questions
        if is_known and not _may_have_moved(root, questions, last.evidence):
            return last._replace(questions=questions)
        found = read_evidence(root, None, questions)
    except Exception as error:
        cause = error if isinstance(error, RefusalError) else f"Internal error ({type(error).__name__})."
        return _Answer(questions, stamp, problems=(f"Stale paths and scripts are not looked for. {cause}",))
    # It lags behind the text, so it cannot show that a suppression is unneeded.
    evidence = found._replace(is_complete=False) if found.paths or found.scripts else None
    return _Answer(questions, stamp, evidence, found.gaps)


def _stamp(root: str, questions: Questions) -> tuple[object, ...]:
    """Changes with HEAD, the clone's depth, the index and the saved manifests."""
    state = git_answer(root, "rev-parse", "HEAD", "--is-shallow-repository", "--git-path", "index")
    names = {state.rpartition("\n")[2] or ".git", *(manifest for manifest, _ in questions.scripts)}
    return state, {name: _written_at(paths.resolve(root, name)) for name in names}


def _written_at(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return None


def _may_have_moved(root: str, questions: Questions, evidence: Evidence | None) -> bool:
    """Without a word to git, a file may move on, or a deleted one may turn up elsewhere."""
    removals = [each for name, each in evidence.paths.items() if name in questions.paths] if evidence else []
    return any(
        not os.path.lexists(paths.resolve(root, each.successor)) if each.successor else not each.commit
        for each in removals
    )
