"""What `--live` and `--record` add to `agents-lsp check`."""

from collections.abc import Iterator

from agents_lsp.cli.drift import find_drift, refuse_missing_agents
from agents_lsp.cli.targets import Target, shown
from agents_lsp.cli.terminal import note, noted_if_slow
from agents_lsp.hosts.pi.host import PI
from agents_lsp.live.pi.inventory import Inventory, take_inventory
from agents_lsp.live.programs import required_program
from agents_lsp.pi_tools.bundle.dependencies import why_outdated
from agents_lsp.pi_tools.bundle.model import Bundle, LiveTools, bundle_at
from agents_lsp.pi_tools.bundle.record import RECORD_COMMAND, Record, read_record, record_text
from agents_lsp.pi_tools.source.model import Tool
from agents_lsp.rules.engine import Failure, subjects
from agents_lsp.rules.model import Scope
from agents_lsp.syntax.display import code, listed, plural
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.writing import write_atomically


def ask_live(targets: list[Target], *, records: bool) -> list[Failure]:
    """Puts what the installed agents show on the snapshots. Returns the runs that failed."""
    bundles = [{bundle.root: bundle for bundle in _bundles(target)} for target in targets]
    if records or any(bundles):
        required_program(targets[0].snap, PI)
    refuse_missing_agents(targets)
    _ask_for_tools(targets, bundles, records=records)
    failures = [] if records else [*find_drift(targets)]
    if not (any(bundles) or failures or any(snap.inputs.runs for snap, _ in targets)):
        note("Pi was not run, as there is no Pi bundle here whose tools could be checked.")
    return failures


def _ask_for_tools(targets: list[Target], bundles: list[dict[str, Bundle]], *, records: bool) -> None:
    """Runs Pi once for each bundle."""
    for (snap, _), by_root in zip(targets, bundles, strict=True):
        tools: dict[tuple[str, str], tuple[Tool, ...]] = {}
        for root, bundle in by_root.items():
            record = read_record(snap, root)
            if records and record.fault and record.is_newer:
                raise RefusalError(f"{shown(record.path)} was left as it is. {record.fault.cause}.")
            with noted_if_slow(f"Waiting for Pi to load the extensions of {shown(root)}."):
                inventory = take_inventory(snap, bundle)
            tools |= {(root, entry): found for entry, found in inventory.by_entry.items()}
            for message in _write(snap, record, inventory) if records else _compare(record, inventory):
                note(message)
        snap.inputs = snap.inputs._replace(live=LiveTools(tools))
        snap.forget_all()


def _bundles(target: Target) -> Iterator[Bundle]:
    for scope, folder, _ in subjects(target.snap):
        bundle = bundle_at(target.snap, folder) if scope is Scope.BUNDLE else None
        if bundle and target.overlaps(bundle.root):
            yield bundle


def _compare(record: Record, inventory: Inventory) -> Iterator[str]:
    differing = [
        code(name)
        for name, package in inventory.packages.items()
        if record.packages and record.packages.get(name) != package
    ]
    if differing:
        yield f"{shown(record.path)} is out of date for {listed(differing)}. Run {RECORD_COMMAND}."


def _write(snap: Snapshot, record: Record, inventory: Inventory) -> Iterator[str]:
    # A package that is not installed here keeps what was recorded elsewhere.
    packages = {name: each for name, each in record.packages.items() if name in inventory.dependencies}
    packages |= inventory.packages
    has_changed = write_atomically(record.path, record_text(packages.values()), match_line_ends=True)
    count = plural(sum(len(each.tools) for each in packages.values()), "tool")
    state = "now records" if has_changed else "already records"
    yield f"{shown(record.path)} {state} {count} of {plural(len(packages), 'package')}."
    if snap.is_ignored(record.path):
        yield f"{shown(record.path)} is git-ignored, so `check` does not read it. Commit it."
    for name, dependency in inventory.dependencies.items():
        if name not in inventory.packages:
            yield f"{code(name)} was not recorded, as it is not installed in this project."
        elif reason := why_outdated(snap, dependency, inventory.packages[name]):
            yield f"The record of {code(name)} will not be used: {reason}. Install that, and record again."
