"""Runs the rules, one subject at a time. A failure in one rule or file leaves the others running."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

from agents_lsp.analysis.definitions import definition_folders, definitions_in
from agents_lsp.analysis.discovery import folders_with_settings, start_folders
from agents_lsp.analysis.misplaced import folders_with_misplaced
from agents_lsp.analysis.misplaced_definitions import folders_with_misplaced_definitions
from agents_lsp.analysis.purpose import is_vendored
from agents_lsp.analysis.verdicts import InstructionFile, Start, start_in
from agents_lsp.hosts.pi.bundles import map_folders, pair_in, prompt_folders
from agents_lsp.hosts.pi.host import PI
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.model.sources import OnRead, SourceKind, Why
from agents_lsp.rules.files.unreadable_file import unreadable_text
from agents_lsp.rules.hosts import info_if_sibling_differs
from agents_lsp.rules.index import rules_for
from agents_lsp.rules.model import Finding, Scope, Severity
from agents_lsp.rules.notes import Note as Note
from agents_lsp.rules.notes import left_out_notes
from agents_lsp.rules.suppression import MARKER
from agents_lsp.workspace.config import Config, ConfigProblem, config_for
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot
from agents_lsp.workspace.tree import folders_holding, survey

_ON_LOADING = ("broken-frontmatter", "shadowed-file", "over-budget")
_ON_THE_FILE = ("unreadable-file", "damaged-file", "secret-ref")


class Subject(NamedTuple):
    """What is checked in one go, and again only when something that it read changes."""

    scope: Scope
    folder: str
    file: str | None = None
    """The one definition to check, or the folder itself for the rules on them all together.

    The server takes them singly, so that a keystroke waits for no other. Of a start, it names the file
    that is being typed in, and the rules on a single file pass over the rest.
    """


class Failure(NamedTuple):
    """A bug of ours, or a part of the repository that could not be searched."""

    path: str
    message: str


class Examination(NamedTuple):
    findings: tuple[Finding, ...] = ()
    """Before suppressions and the config have had their say."""
    files: tuple[str, ...] = ()
    """The files that were checked."""
    failures: tuple[Failure, ...] = ()
    tools_checked: frozenset[tuple[str, str]] = frozenset()
    """By bundle root and name, as two prompt folders may share their extensions."""
    unresolved_extensions: frozenset[tuple[str, str]] = frozenset()
    """By bundle root and path: those that may register tools whose names the source does not show."""
    with_suppressions: tuple[str, ...] = ()
    """Those of `files` that may hold a suppression."""
    notes: tuple[Note, ...] = ()


@compared_query
def subjects(snap: Snapshot) -> tuple[Subject, ...]:
    bundles = (folder for folder in prompt_folders(snap) if PI in enabled_hosts(snap, folder).hosts)
    folders = {*folders_with_misplaced(snap), *folders_with_misplaced_definitions(snap)}
    maps = (
        folder
        for folder in map_folders(snap)
        if PI in enabled_hosts(snap, folder).hosts and config_for(snap, folder).map.mode != "off"
    )
    return (
        *(Subject(Scope.START, folder) for folder in start_folders(snap)),
        *(Subject(Scope.DEFINITION, folder) for folder in definition_folders(snap)),
        *(Subject(Scope.FOLDER, folder) for folder in sorted(folders)),
        *(Subject(Scope.SETTINGS, folder) for folder in folders_with_settings(snap)),
        *(Subject(Scope.BUNDLE, folder) for folder in bundles),
        *(Subject(Scope.MAP, folder) for folder in maps),
        *[Subject(Scope.RUN, snap.root)] * bool(snap.inputs.runs),
    )


@query
def examine(snap: Snapshot, subject: Subject) -> Examination:
    return examine_among(snap, subject, None)


def examine_among(snap: Snapshot, subject: Subject, definitions: Start | None) -> Examination:
    """For a definition, the caller may bring those of its project."""
    try:
        examiners: dict[Scope, Callable[[Snapshot, str], Examination]] = {
            Scope.START: partial(_examine_start, only=subject.file),
            Scope.DEFINITION: partial(_examine_definitions, only=subject.file, given=definitions),
            Scope.FOLDER: partial(_examine_folder, Scope.FOLDER),
            Scope.SETTINGS: partial(_examine_folder, Scope.SETTINGS),
            Scope.BUNDLE: _examine_bundle,
            Scope.MAP: _examine_map,
            Scope.RUN: _examine_runs,
        }
        found = examiners[subject.scope](snap, subject.folder)
        return found._replace(
            with_suppressions=tuple([path for path in found.files if MARKER in snap.read(path).text])
        )
    except Exception as error:
        return Examination(failures=(_failure(subject.folder, "reading this folder", error),))


@compared_query
def config_problems(snap: Snapshot) -> tuple[ConfigProblem, ...]:
    return tuple(dict.fromkeys(problem for config in configs(snap) for problem in config.problems))


@query
def configs(snap: Snapshot) -> tuple[Config, ...]:
    return tuple(config_for(snap, folder) for folder in folders_holding(snap, frozenset([CONFIG_NAME])))


@compared_query
def unsearched_folders(snap: Snapshot) -> tuple[Failure, ...]:
    message = "This folder cannot be read, so nothing in it is checked. Check its permissions, or exclude it."
    return tuple(Failure(folder, message) for folder in survey(snap, _is_unreadable))


def _is_unreadable(snap: Snapshot, folder: str) -> bool:
    return snap.listing(folder) is None


def run_rules(scope: Scope, path: str, failures: list[Failure], *arguments: Any) -> Iterable[Finding]:
    findings: list[Finding] = []
    for rule in rules_for(scope):
        try:
            if found := [*rule.check(*arguments)]:
                findings += [
                    info_if_sibling_differs(
                        each._replace(rule=rule.id, severity=each.severity or rule.severity)
                    )
                    for each in found
                ]
        except Exception as error:
            failures.append(_failure(path, f"the rule {rule.id}", error))
    return findings


def _examine_start(snap: Snapshot, folder: str, only: str | None) -> Examination:
    start = start_in(snap, folder)
    failures: list[Failure] = []
    scopes = [
        Scope.START,
        *[Scope.IMPORTS] * _has_imports(start),
        *[Scope.BUDGET] * _has_budget(snap, folder),
    ]
    findings = [each for scope in scopes for each in run_rules(scope, folder, failures, snap, start)]
    for file in start.files.values():
        if only in (None, file.path):
            findings += _examine_file(snap, start, file, failures)
    if not all(host.is_primary for host in start.enabled.hosts):
        findings = [each if _may_fail(snap, start, each) else _at_most_a_warning(each) for each in findings]
    return Examination(
        tuple(findings), tuple(start.files), tuple(failures), notes=left_out_notes(start.files.values())
    )


def _examine_definitions(snap: Snapshot, folder: str, only: str | None, given: Start | None) -> Examination:
    start = given or definitions_in(snap, folder)
    failures: list[Failure] = []
    findings: list[Finding] = []
    if only in (None, folder) and _has_budget(snap, folder):
        findings += run_rules(Scope.BUDGET, folder, failures, snap, start)
    checked = tuple(start.files) if only is None else (only,) * (only in start.files)
    files = [start.files[path] for path in checked]
    for file in files:
        findings += run_rules(Scope.DEFINITION, file.path, failures, snap, start, file)
        findings += _examine_file(snap, start, file, failures)
    made = dict(zip(checked, files, strict=True))
    kept = (
        each
        for each in findings
        if _is_worth_telling(snap, folder, made.get(each.path) or start.files.get(each.path), each)
    )
    # The last release did not look at these files, and a `check` that passed then still passes.
    return Examination(
        tuple(map(_at_most_a_warning, kept)), checked, tuple(failures), notes=left_out_notes(files)
    )


def _is_worth_telling(snap: Snapshot, folder: str, file: InstructionFile | None, finding: Finding) -> bool:
    """Of a file that no host loads, and of other people's text, only what keeps it from loading is."""
    if (
        file is None
        or finding.rule in _ON_LOADING
        or (finding.rule in _ON_THE_FILE and not finding.span.start)
    ):
        return True
    return bool(file.readings) and not is_vendored(snap, folder, file.path)


def _may_fail(snap: Snapshot, start: Start, finding: Finding) -> bool:
    """Whether the primary hosts alone would give this finding."""
    file, is_leak = start.files.get(finding.path), finding.rule == "secret-ref"
    if finding.hosts and not is_leak:
        return any(HOSTS[host].is_primary for host in finding.hosts)
    if file is None or config_for(snap, start.folder).includes(file.path):
        return True
    if any(each.host.is_primary and (is_leak or each.follows_refs) for each in file.readings):
        return True
    entries = (
        path for host in HOSTS.values() if host.is_primary for path in host.entry_files(snap, start.folder)
    )
    return any(file.path in (path, snap.entry(path).real) for path in entries)


def _at_most_a_warning(finding: Finding) -> Finding:
    return finding._replace(severity=Severity.WARNING) if finding.severity is Severity.ERROR else finding


def _examine_file(
    snap: Snapshot, start: Start, file: InstructionFile, failures: list[Failure]
) -> Iterator[Finding]:
    scopes = {Scope.FILE: True, Scope.REFS: bool(file.refs), Scope.HISTORY: snap.evidence() is not None}
    for _, source, _ in file.readings:
        if source.imports:
            scopes[Scope.REFS] = True
        if source.kind is SourceKind.RULE or isinstance(source.listed_on or source.trigger, OnRead):
            scopes[Scope.GLOBS] = True
    for scope in compress(scopes, scopes.values()):
        yield from run_rules(scope, file.path, failures, snap, start, file)


def _has_imports(start: Start) -> bool:
    return any(file.refs for file in start.files.values()) or any(
        any(source.via for source in load.sources) or any(skip.why is Why.APPROVAL for skip in load.skipped)
        for load in start.loads
    )


def _has_budget(snap: Snapshot, folder: str) -> bool:
    budget = config_for(snap, folder).budget
    return budget.context_window is not None or budget.max_tokens is not None


def _examine_folder(scope: Scope, snap: Snapshot, folder: str) -> Examination:
    failures: list[Failure] = []
    findings = tuple(run_rules(scope, folder, failures, snap, folder))
    return Examination(findings, tuple(each.path for each in findings), tuple(failures))


def _examine_bundle(snap: Snapshot, folder: str) -> Examination:
    from agents_lsp.pi_tools.bundle.model import bundle_at
    from agents_lsp.rules.bundles.coverage import coverage_of
    from agents_lsp.rules.bundles.unloaded_extensions import unloaded_extensions

    bundle = bundle_at(snap, folder)
    if bundle is None:
        return Examination()
    failures: list[Failure] = []
    covered = coverage_of(snap, bundle)
    unloaded = [*unloaded_extensions(snap, bundle)]
    findings = [*run_rules(Scope.BUNDLE, folder, failures, snap, bundle), *unloaded]
    findings += filter(None, (unreadable_text(snap, path) for path in covered.texts))
    return Examination(
        tuple(findings),
        tuple(dict.fromkeys((*covered.files, *(each.path for each in unloaded)))),
        tuple(failures),
        tools_checked=frozenset((bundle.root, name) for name in covered.tools),
        unresolved_extensions=frozenset((bundle.root, path) for path in covered.unresolved),
        notes=tuple(Note(bundle.root, message) for message in covered.notes),
    )


def _examine_map(snap: Snapshot, folder: str) -> Examination:
    failures: list[Failure] = []
    files = tuple(filter(snap.is_file, pair_in(folder)))
    findings = [*run_rules(Scope.MAP, folder, failures, snap, folder)]
    findings += filter(None, (unreadable_text(snap, path) for path in files))
    return Examination(tuple(findings), files, tuple(failures))


def _examine_runs(snap: Snapshot, root: str) -> Examination:
    failures: list[Failure] = []
    findings = [each for run in snap.inputs.runs for each in run_rules(Scope.RUN, root, failures, snap, run)]
    return Examination(tuple(findings), failures=tuple(failures))


def _failure(path: str, activity: str, error: Exception) -> Failure:
    # The error's own text is left out: it could quote a file.
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{frame.name}, line {frame.lineno}"
    return Failure(
        path, f"Internal error in {activity} ({type(error).__name__} in {place}); findings may be missing."
    )
