"""`--baseline` and `--write-baseline`: telling the findings that a team has accepted from new ones."""

import os
from collections import Counter

from agents_lsp.cli.baseline_file import read_baseline, read_before_writing, write_baseline
from agents_lsp.cli.fingerprints import Identity, identity
from agents_lsp.cli.results import BaselineEffect, Result, Results
from agents_lsp.cli.targets import Target
from agents_lsp.cli.terminal import complain, note
from agents_lsp.syntax.display import plural
from agents_lsp.workspace import paths


def hide_known(path: str, targets: list[Target], results: Results) -> Results:
    entries = read_baseline(path)
    root = _root(path, entries, results)
    unmatched = _covered(entries, root, targets)
    known: list[Result] = []
    new: list[Result] = []
    for result in results.found:
        key = identity(result, root)
        if unmatched[key]:
            unmatched[key] -= 1
            known.append(result)
        else:
            new.append(result)
    # After a failure, a finding that is absent may only have been missed.
    unneeded = 0 if results.failures else unmatched.total()
    return results._replace(found=new, baseline=BaselineEffect(known, unneeded))


def accept_all(path: str, targets: list[Target], results: Results) -> Results:
    """Writes the findings to the baseline, and keeps its entries for the paths that were not checked."""
    before = read_before_writing(path)
    if results.failures:
        complain(f"{path} was not written, as the check is incomplete.")
        return results
    root = _root(path, before, results)
    entries = before - _covered(before, root, targets)
    entries.update(identity(result, root) for result in results.found)
    write_baseline(path, entries)
    note(f"{path} now holds {plural(entries.total(), 'finding')}.")
    return results._replace(found=[], baseline=BaselineEffect(results.found, 0))


def _covered(entries: Counter[Identity], root: str, targets: list[Target]) -> Counter[Identity]:
    def is_covered(key: Identity) -> bool:
        return any(_checks(target, paths.resolve(root, key.path)) for target in targets)

    return Counter({key: count for key, count in entries.items() if is_covered(key)})


def _checks(target: Target, path: str) -> bool:
    """A run does not enter a submodule, so it says nothing of the entries there."""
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
