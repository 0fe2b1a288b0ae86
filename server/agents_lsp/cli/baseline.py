"""A baseline in a run of `check`: hiding what it holds, and writing it."""

import json
import os
from collections import Counter

from agents_lsp.cli.results import BaselineEffect, Result, Results
from agents_lsp.cli.targets import Target
from agents_lsp.cli.terminal import complain, note
from agents_lsp.rules.baseline import (
    KIND,
    VERSION,
    Identity,
    UnusableError,
    configured_entries,
    identity,
    parse_entries,
    take,
)
from agents_lsp.rules.engine import configs
from agents_lsp.syntax.display import plural
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import FILE_BYTES, MIB, RefusalError, TooLargeError
from agents_lsp.workspace.storage import Disk, Kind
from agents_lsp.workspace.writing import write_atomically

_TOO_LARGE = f"past the limit of {FILE_BYTES // MIB} MiB a file"


def hide_known(path: str, targets: list[Target], results: Results) -> Results:
    entries = read_baseline(path)
    root = _root(path, entries, results)
    return _hide(_covered(entries, root, targets, results), root, targets, results)


def hide_configured(targets: list[Target], results: Results) -> Results:
    """Each file is held against the baseline that its own config names."""
    entries = Counter[Identity]()
    for target in targets:
        snap = target.snap
        for baseline in {config.baseline for config in configs(snap) if config.baseline}:
            for path, own in configured_entries(snap, baseline).items():
                name = paths.relative(path, results.root)
                entries |= Counter({key._replace(path=name): count for key, count in own.items()})
    return _hide(_covered(entries, results.root, targets, results), results.root, targets, results)


def _hide(unmatched: Counter[Identity], root: str, targets: list[Target], results: Results) -> Results:
    known: list[Result] = []
    new: list[Result] = []
    for result in results.found:
        (known if take(unmatched, result.snap, result.finding, root) else new).append(result)
    # After a failure, a finding that is absent may only have been missed.
    unneeded = 0 if results.failures else _fully_run(unmatched, targets).total()
    return results._replace(found=new, baseline=BaselineEffect(known, unneeded))


def accept_all(path: str, targets: list[Target], results: Results) -> Results:
    """Writes the findings to the baseline, and keeps its entries for the paths that were not checked."""
    before = read_before_writing(path)
    if results.failures:
        complain(f"{path} was not written, as the check is incomplete.")
        return results
    root = _root(path, before, results)
    found = Counter(identity(result.snap, result.finding, root) for result in results.found)
    covered = _covered(before, root, targets, results)
    entries = before - covered + (found | (covered - _fully_run(covered, targets)))
    write_baseline(path, entries)
    note(f"{path} now holds {plural(entries.total(), 'finding')}.")
    return results._replace(found=[], baseline=BaselineEffect(results.found, 0))


def _fully_run(entries: Counter[Identity], targets: list[Target]) -> Counter[Identity]:
    """Without the entries of a rule that needs more history than this run has read."""
    inputs = [target.snap.inputs for target in targets]
    return Counter(
        {key: n for key, n in entries.items() if all(each.runs_fully(key.rule) for each in inputs)}
    )


def _covered(
    entries: Counter[Identity], root: str, targets: list[Target], results: Results
) -> Counter[Identity]:
    """The entries that this run would have found again. A note says where it could not look."""
    noted, checked = {each.path for each in results.notes}, set(results.files)

    def is_covered(key: Identity) -> bool:
        path = paths.resolve(root, key.path)
        is_below_note = not noted.isdisjoint(paths.ancestors(path))
        if path in noted or (is_below_note and path not in checked and os.path.lexists(path)):
            return False
        return any(_checks(target, path) for target in targets)

    return Counter({key: count for key, count in entries.items() if is_covered(key)})


def _checks(target: Target, path: str) -> bool:
    """A run says nothing of a submodule, or of a file that the checkout leaves out."""
    if target.snap.entry(path).kind is Kind.NOT_CHECKED_OUT:
        return False
    top = target.snap.root
    between = (folder for folder in paths.ancestors(paths.parent(path), top) if folder != top)
    return target.covers(path) and not any(map(_is_checkout, between) if paths.is_within(path, top) else ())


def _is_checkout(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def _root(path: str, entries: Counter[Identity], results: Results) -> str:
    """Where the entries' paths start. A run in a submodule, or in part of a tree without git, looks up."""
    folder = os.path.realpath(os.path.dirname(os.path.abspath(path)))
    holders = [each for each in paths.ancestors(results.root) if paths.is_within(folder, each)]
    if checkouts := [each for each in holders if _is_checkout(each)]:
        return max(checkouts, key=len)
    if folder in holders and any(os.path.lexists(os.path.join(folder, key.path)) for key in entries):
        return folder
    return results.root


def read_baseline(path: str) -> Counter[Identity]:
    if not os.path.exists(path):
        raise RefusalError(f"{path}: no such baseline. `--write-baseline` makes one.")
    try:
        return parse_entries(_text(path))
    except UnusableError as error:
        raise RefusalError(f"{path} cannot be used as a baseline: {error}.") from error


def read_before_writing(path: str) -> Counter[Identity]:
    """Refuses a file that writing would destroy."""
    try:
        text = _text(path) if os.path.exists(path) else ""
        return parse_entries(text) if text.strip() else Counter()
    except UnusableError as error:
        raise RefusalError(f"{path} was left alone: {error}. Name another file, or delete it.") from error


def write_baseline(path: str, entries: Counter[Identity]) -> None:
    rows = ",".join(f"\n    {_row(key, count)}" for key, count in sorted(entries.items()))
    text = f'{{\n  "kind": "{KIND}",\n  "version": {VERSION},\n  "findings": [{rows}\n  ]\n}}\n'
    if len(text.encode()) > FILE_BYTES:
        raise RefusalError(f"{path} was not written: it would be {_TOO_LARGE}.")
    write_atomically(path, text, match_line_ends=True)


def _row(key: Identity, count: int) -> str:
    fields = {**key._asdict(), "count": count}
    # Any script stays legible. Control characters and undecodable names need escapes.
    return json.dumps(fields, ensure_ascii=not "".join(key).isprintable())


def _text(path: str) -> str:
    try:
        data = Disk().read(path)
        return data.decode(json.detect_encoding(data))
    except TooLargeError as error:
        raise UnusableError(f"it is {_TOO_LARGE}") from error
    except OSError as error:
        raise UnusableError(f"it cannot be read ({error.strerror})") from error
    except UnicodeDecodeError as error:
        raise UnusableError("it is not UTF-8 text") from error
