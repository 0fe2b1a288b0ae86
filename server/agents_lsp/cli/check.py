"""`agents-lsp check`."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

from agents_lsp.analysis.discovery import inner_repositories
from agents_lsp.cli.formats import write_findings_json, write_github, write_text
from agents_lsp.cli.results import Results, collect, place_of
from agents_lsp.cli.targets import Target, open_targets, shown
from agents_lsp.cli.terminal import ExitCode, complain, note
from agents_lsp.rules.engine import config_problems, configs
from agents_lsp.rules.model import Severity
from agents_lsp.rules.notes import Note
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import Config
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs, Snapshot

_WRITERS = {"text": write_text, "json": write_findings_json, "github": write_github}


def run(arguments: Namespace) -> int:
    _refuse_conflicts(arguments)
    opened = partial(open_targets, arguments.paths or ["."], Inputs.of_process(arguments.host))
    if arguments.watch:
        from agents_lsp.cli.watch import watch

        watch(partial(opened, tracked=True), partial(_check, arguments), partial(_also_reads, arguments))
    # A run builds many small objects that all live to its end, so collecting them only costs time.
    gc.disable()
    code = _check(arguments, opened())
    gc.freeze()
    return code


def _also_reads(arguments: Namespace, path: str) -> bool:
    """Besides what the snapshots read. Git may look at any file."""
    if arguments.since is not None or arguments.history:
        return True
    return arguments.baseline is not None and paths.is_within(os.path.realpath(arguments.baseline), path)


def _refuse_conflicts(arguments: Namespace) -> None:
    if arguments.diff and (not arguments.fix or arguments.format != "text"):
        raise RefusalError(
            "`--diff` previews `--fix` as a patch, so it needs `--fix` and takes no `--format`."
        )
    for option in ("live", "write_baseline") if arguments.watch or arguments.diff else ():
        if getattr(arguments, option, None):
            other = "--watch" if arguments.watch else "--diff"
            raise RefusalError(f"`--{option.replace('_', '-')}` cannot be combined with `{other}`.")
    if arguments.record and not arguments.live:
        raise RefusalError("`--record` needs `--live`, as only running Pi shows the tools to record.")
    if arguments.record and arguments.host and "pi" not in arguments.host:
        raise RefusalError("`--record` runs Pi, so it needs `--host pi` among the hosts.")


def _check(arguments: Namespace, targets: list[Target]) -> ExitCode:
    if _report_bad_configs(arguments, targets):
        return ExitCode.FAILURE
    gaps = _read_history(arguments, targets) if arguments.since is not None or arguments.history else []
    is_written = True
    if arguments.fix:
        from agents_lsp.cli import fix

        if arguments.baseline is not None:
            from agents_lsp.cli.baseline import read_baseline

            # A baseline that cannot be read must stop the run before it writes.
            read_baseline(arguments.baseline)
        changes = fix.changes_for(targets)
        if arguments.diff:
            fix.preview(changes)
            return _exit_code(_results(arguments, targets), strict=arguments.strict)
        is_written = fix.write_changes(changes)
        for target in targets:
            target.snap.forget_all()
    failed_runs = []
    if arguments.live:
        from agents_lsp.cli.live import ask_live

        failed_runs = ask_live(targets, records=arguments.record)
    results = _results(arguments, targets)
    results.failures.extend(failed_runs)
    results = results._replace(notes=(*results.notes, *gaps, *_passed_over(arguments.paths, results)))
    if arguments.format == "sarif":
        from agents_lsp.cli import sarif

        sarif.write(results, sys.stdout)
    else:
        _WRITERS[arguments.format](results, sys.stdout)
    for each in results.notes:
        note(f"{shown(each.path)}: {each.message}")
    for failure in results.failures:
        complain(f"{shown(failure.path)}: {failure.message}")
    return _exit_code(results, strict=arguments.strict) if is_written else ExitCode.FAILURE


def _read_history(arguments: Namespace, targets: list[Target]) -> list[Note]:
    """Hands each snapshot what git says, and returns what git could not see."""
    from agents_lsp.workspace.history import awaits_first_commit, read_evidence

    gaps = []
    for snap, _ in targets:
        # A plain folder of clones has no history, but each of them does.
        if ".git" not in snap.names(snap.root) and inner_repositories(snap):
            gaps.append(Note(snap.root, "This folder is no git repository, so it has no history to read."))
            continue
        if arguments.allow_no_commit and awaits_first_commit(snap.root):
            continue
        asked = None
        if arguments.history:
            from agents_lsp.analysis.stale import questions

            asked = questions(snap)
        evidence = read_evidence(snap.root, arguments.since, asked)
        snap.inputs = snap.inputs._replace(evidence=evidence)
        gaps += [Note(snap.root, gap) for gap in evidence.gaps]
    return gaps


def _results(arguments: Namespace, targets: list[Target]) -> Results:
    results = collect(targets)
    is_configured = bool(_baseline_configs(arguments, targets))
    if arguments.baseline is None and arguments.write_baseline is None and not is_configured:
        return results
    from agents_lsp.cli import baseline

    if is_configured:
        return baseline.hide_configured(targets, results)
    if arguments.baseline is not None:
        return baseline.hide_known(arguments.baseline, targets, results)
    return baseline.accept_all(arguments.write_baseline, targets, results)


def _baseline_configs(arguments: Namespace, targets: list[Target]) -> list[tuple[Snapshot, Config]]:
    """The configs that name a baseline for the paths asked for. A flag wins over them all."""
    if arguments.baseline is not None or arguments.write_baseline is not None:
        return []
    return [
        (target.snap, config)
        for target in targets
        for config in configs(target.snap)
        if config.baseline and target.overlaps(config.folder)
    ]


def _report_bad_configs(arguments: Namespace, targets: list[Target]) -> bool:
    problems = [(target.snap, problem) for target in targets for problem in config_problems(target.snap)]
    for snap, config in _baseline_configs(arguments, targets):
        from agents_lsp.rules.baseline import baseline_problems

        problems += [(snap, problem) for problem in baseline_problems(snap, config)]
    for snap, problem in problems:
        place = place_of(snap, problem.path, problem.span)
        complain(f"{place.path}:{place.line}:{place.column}: {problem.message}")
    return bool(problems)


def _passed_over(named: list[str], results: Results) -> Iterator[Note]:
    """A file that was named and passed over must not look as if it had passed."""
    seen = {*results.files, *(result.finding.path for result in results.found)}
    for path in named:
        if os.path.isfile(path) and seen.isdisjoint({os.path.realpath(path), os.path.abspath(path)}):
            yield Note(
                paths.child(os.path.realpath(os.path.dirname(path)), os.path.basename(path)),
                "This file was not checked: it is git-ignored, excluded, or not a file that an agent loads.",
            )


def _exit_code(results: Results, *, strict: bool) -> ExitCode:
    if results.failures:
        return ExitCode.FAILURE
    failing = (Severity.ERROR, Severity.WARNING) if strict else (Severity.ERROR,)
    return (
        ExitCode.FINDINGS if any(result.severity in failing for result in results.found) else ExitCode.CLEAN
    )
