"""One repository's findings, updated incrementally."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from agents_lsp.analysis.definitions import definitions_in, likely_folders, read_ahead, read_alone
from agents_lsp.analysis.discovery import own_files, project_folder
from agents_lsp.analysis.verdicts import Start
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.lsp.impression import certain, is_quick, without_tree
from agents_lsp.lsp.machine import MachineView
from agents_lsp.rules.baseline import baseline_problems, without_known
from agents_lsp.rules.engine import (
    Failure,
    Subject,
    config_problems,
    configs,
    examine,
    examine_among,
    subjects,
    unsearched_folders,
)
from agents_lsp.rules.model import Finding, Scope, Severity
from agents_lsp.rules.notes import Note, checkout_notes
from agents_lsp.rules.report import Report, build_report
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.memo import Key, key_of, query
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot
from agents_lsp.workspace.tree import tree, walk

# A file may be imported from thousands of start folders. A keystroke rechecks only this many.
_MAX_SUBJECTS_PER_KEYSTROKE = 8
# Up to this size the tree is walked first, so that even the first answer is exact.
_MAX_FOLDERS_WALKED_FIRST = 1000
# Past this, parsed files are not kept: that takes a third of the memory, and saves only background time.
_MAX_SUBJECTS_FULLY_CACHED = 1000
# Past this many in a project, a keystroke in one takes the others as they last were.
_MAX_DEFINITIONS_PER_KEYSTROKE = 20


class Repository:
    def __init__(self, snap: Snapshot) -> None:
        self.snap = snap
        self.machine = MachineView(snap)
        self.failures: list[Failure] = []
        self.notes: list[Note] = []
        self.subjects: list[Subject] = []
        """Those of the last sweep."""
        self._is_walked = bool(snap.inputs.only)
        self._is_large = False
        self._is_complete = False
        """Whether a sweep has run to its end."""
        self._subjects_by_path: dict[str, tuple[Subject, ...]] = {}
        self._reports: dict[str, Report] = {}
        self._folders: tuple[str, ...] = ()
        self._swept_revision: int | None = None
        self._crowded: dict[str, Start] = {}
        """By project, its definitions as they last were, if it has many."""

    @property
    def is_swept(self) -> bool:
        return self._swept_revision == self.snap.revision

    @property
    def is_searched(self) -> bool:
        """Until it is, `first_findings` holds back what the search could overturn."""
        return self._is_walked

    @property
    def most_definitions(self) -> int:
        """In one project, as far as is known. It is 0 for a few."""
        return max((len(each.files) for each in self._crowded.values()), default=0)

    @property
    def paths(self) -> list[str]:
        """The files that the last sweep checked or found fault in."""
        return list(self._subjects_by_path)

    def folders_reading(self, path: str, scope: Scope) -> list[str]:
        return [each.folder for each in self._subjects_by_path.get(path, ()) if each.scope is scope]

    def findings(self, path: str) -> list[Finding] | None:
        """What `check` says of a file, or None if it is not this repository's to judge."""
        involved = self._subjects_by_path.get(path)
        return None if involved is None else _report(self.snap, path, involved).findings

    def first_findings(self, path: str, opened_as: str) -> list[Finding] | None:
        """A file's findings right now. The next sweep adds those that only other start folders produce."""
        self._reports.pop(path, None)
        folder = project_folder(os.path.dirname(opened_as))
        if not self._can_wait_for_tree():
            near = without_tree(self.snap, folder)
            own = _own_subjects(near, path, opened_as)
            quick = tuple(each for each in own if is_quick(near, each))
            is_ours = own or os.path.basename(path) == CONFIG_NAME
            return certain(near, quick, _report(near, path, quick).findings) if is_ours else None
        known, own = self._subjects_by_path.get(path, ()), _own_subjects(self.snap, path, opened_as)
        involved = tuple(dict.fromkeys([*known[:_MAX_SUBJECTS_PER_KEYSTROKE], *own]))
        narrowed = tuple(each._replace(file=path) if each.scope is Scope.START else each for each in involved)
        report = _report(self.snap, path, narrowed, *self._earlier_definitions(path, involved))
        is_settings = any(each.scope is Scope.SETTINGS for each in own)
        if not (report.files or report.findings or is_settings or path in self._subjects_by_path):
            return None
        if self._is_complete and len(known) <= _MAX_SUBJECTS_PER_KEYSTROKE:
            return report.findings
        # A suppression may be meant for what another start finds.
        return [each for each in report.findings if each.rule != "unused-ignore"]

    def findings_with(self, path: str, opened_as: str, text: str) -> tuple[Snapshot, list[Finding]]:
        """A first impression of a file's findings if it had this text, and the snapshot in which it does."""
        known = self._subjects_by_path.get(path, ())[:1]
        snap = without_tree(
            self.snap, known[0].folder if known else project_folder(os.path.dirname(opened_as))
        )
        snap.set_buffer(path, text)
        return snap, _report(snap, path, known or tuple(_own_subjects(snap, path, opened_as))).findings

    def sweep(self, on_progress: Callable[[float], None] = lambda share: None) -> Iterator[str | None]:
        """Check everything in small steps. Each step yields None, or a path whose findings may have changed.

        If the snapshot changes, it may go on, but a new sweep must follow. Finished work is cached.
        """
        snap = self.snap
        if not self._is_walked:
            yield from (None for _ in walk(snap))
            self._is_walked = True
        self._forget_ignored_folders()
        unusable = (problem for config in configs(snap) for problem in baseline_problems(snap, config))
        involved: dict[str, list[Subject]] = {each.path: [] for each in (*config_problems(snap), *unusable)}
        failures = list(unsearched_folders(snap))
        notes: set[Note] = set()
        for subject in () if self._is_complete else subjects(snap):
            if subject.scope is Scope.DEFINITION:
                with suppress(Exception):
                    yield from read_ahead(snap, subject.folder)
        self._crowded.clear()
        pending = self.subjects = [each for subject in subjects(snap) for each in self._split(subject)]
        for done, subject in enumerate(pending):
            on_progress(done / len(pending))
            examination = examine(snap, subject)
            self.release(subject, key_of(examine, subject))
            failures += examination.failures
            notes.update(examination.notes)
            for path in {*examination.files, *(finding.path for finding in examination.findings)}:
                involved.setdefault(path, []).append(subject)
            yield None
        gone = self._subjects_by_path.keys() - involved.keys()
        for path in gone:
            del self._subjects_by_path[path]
            self._reports.pop(path, None)
            yield path
        for path, found in involved.items():
            self._subjects_by_path[path] = tuple(found)
            try:
                report = _report(snap, path, self._subjects_by_path[path])
            except Exception as error:
                del self._subjects_by_path[path]
                failure = Failure(path, f"Internal error ({type(error).__name__}); not checked.")
                report = Report([], [], [failure])
            failures += report.failures
            is_new = self._reports.get(path) is not report
            self._reports[path] = report
            yield path if is_new else None
        self.failures = list(dict.fromkeys(failures))
        self.notes = [*checkout_notes(snap), *sorted(notes)]
        self._is_complete = True
        snap.drop_unasked()

    def release(self, subject: Subject, answer: Key) -> None:
        """In a large repository, free what an answer about a subject was worked out from."""
        if not subject.file and len(subjects(self.snap)) > _MAX_SUBJECTS_FULLY_CACHED:
            self.snap.release_below(answer)

    def mark_swept(self, revision: int) -> None:
        """Record the end of a sweep that began at `revision`, even by a failure: a retry would repeat it."""
        self._swept_revision = revision

    def _split(self, subject: Subject) -> list[Subject]:
        """A subject for each definition. On an error it stays whole, and its examination reports that."""
        if subject.scope is Scope.DEFINITION:
            with suppress(Exception):
                files = self._definitions_in(subject.folder).files
                return [subject._replace(file=path) for path in (*files, subject.folder)]
        return [subject]

    def _definitions_in(self, folder: str) -> Start:
        start = definitions_in(self.snap, folder)
        if len(start.files) > _MAX_DEFINITIONS_PER_KEYSTROKE:
            self._crowded[folder] = start
        return start

    def _earlier_definitions(self, path: str, involved: tuple[Subject, ...]) -> Iterator[Start]:
        """Those that still hold but for this file. The others are read anew."""
        for folder in (each.folder for each in involved if each.file == path):
            with suppress(Exception):
                if (earlier := self._crowded.get(folder)) and read_alone(self.snap, earlier, path):
                    yield earlier
                else:
                    self._definitions_in(folder)

    def _can_wait_for_tree(self) -> bool:
        if not (self._is_walked or self._is_large):
            self._is_large = any(islice(walk(self.snap), _MAX_FOLDERS_WALKED_FIRST, None))
            self._is_walked = not self._is_large
        return self._is_walked

    def _forget_ignored_folders(self) -> None:
        """Clear the cache when a folder becomes git-ignored, or it would stay watched."""
        snap = self.snap
        before, self._folders = self._folders, tree(snap).folders
        left = set(before).difference(self._folders) if before is not self._folders else ()
        if any(snap.is_ignored(folder, is_folder=True) for folder in left):
            snap.forget_all()


def _own_subjects(snap: Snapshot, path: str, opened_as: str) -> list[Subject]:
    """Those that a file's name and place suggest."""
    folder = project_folder(os.path.dirname(opened_as))
    own = [Subject(Scope.START, folder)] if opened_as in own_files(snap, folder) else []
    if not paths.is_markdown(opened_as) and paths.is_within(opened_as, snap.root):
        own += [
            Subject(Scope.SETTINGS, each)
            for each in paths.ancestors(paths.parent(opened_as), snap.root)
            if any(opened_as in host.settings_files(snap, each) for host in HOSTS.values())
        ]
    return own + [Subject(Scope.DEFINITION, each, path) for each in likely_folders(snap, opened_as)]


@query
def _report(snap: Snapshot, path: str, involved: tuple[Subject, ...], *earlier: Start) -> Report:
    alone = {Subject(Scope.DEFINITION, each.folder, path): read_alone(snap, each, path) for each in earlier}
    found = [
        examine_among(snap, each, alone[each]) if each in alone else examine(snap, each) for each in involved
    ]
    report = build_report(snap, found, only=path)
    report = report._replace(findings=without_known(snap, path, report.findings))
    if os.path.basename(path) != CONFIG_NAME:
        return report
    config = config_for(snap, os.path.dirname(path))
    problems = [
        Finding(path, problem.span, problem.message, "", severity=Severity.ERROR, rule="invalid-config")
        for problem in (*config.problems, *baseline_problems(snap, config))
        if problem.path == path
    ]
    return report._replace(findings=problems + report.findings)
