"""Making the safe fixes in memory, round after round, and keeping those that clear their finding."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agents_lsp.model.edits import Edit
from agents_lsp.rules.model import Finding
from agents_lsp.rules.notes import Note
from agents_lsp.rules.report import Report, check
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.editable import why_not_fixed_unasked
from agents_lsp.workspace.snapshot import Snapshot

_KEEPS_OUT = "broken-frontmatter"


def compatible(findings: Iterable[Finding]) -> list[Finding]:
    """Those whose safe fixes can be made together. Of two that touch, the later waits for another round."""
    chosen: list[Finding] = []
    last: Edit | None = None
    fixable = [(fix.edits, finding) for finding in findings if (fix := finding.safe_fix)]
    for edits, finding in sorted(fixable, key=lambda each: each[0]):
        if last is None or last.path != edits[0].path or last.span.end < edits[0].span.start:
            chosen.append(finding)
            last = edits[-1]
    return chosen


def safe_edits(findings: Iterable[Finding]) -> list[Edit]:
    return [edit for each in compatible(findings) if each.safe_fix for edit in each.safe_fix.edits]


class Change(NamedTuple):
    path: str
    before: Content
    after: str
    """Without the BOM, like `Content.text`."""
    fixed: int
    has_bom: bool


def obstacles(snap: Snapshot, finding: Finding) -> dict[str, str]:
    """By path, why the safe fix must leave a file alone."""
    edited = {edit.path for edit in finding.safe_fix.edits} if finding.safe_fix else ()
    return {path: reason for path in edited if (reason := why_not_fixed_unasked(snap, path))}


def repair(snap: Snapshot, covers: Callable[[str], bool]) -> list[Change]:
    """`snap` must be tracked, and ends with the new texts as its buffers."""
    report, originals, fixed = check(snap), dict[str, Content](), Counter[str]()
    while True:
        batches = [
            compatible(each for each in report.findings if covers(each.path) and not obstacles(snap, each))
        ]
        before = fixed.total()
        while batches and fixed.total() == before and (batch := batches.pop()):
            contents = {path: snap.read(path) for path in {edit.path for edit in safe_edits(batch)}}
            bare = {each.path for each in batch if each.safe_fix and each.safe_fix.drops_bom}
            edited = {
                path: each._replace(bom=each.bom and path not in bare) for path, each in contents.items()
            }
            _lay_over(snap, edited, safe_edits(batch))
            if _is_better(report, after := check(snap), batch):
                report, originals = after, contents | originals
                fixed.update(finding.path for finding in batch)
            else:
                _lay_over(snap, contents, [])
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]] if batch[1:] else []
        if fixed.total() == before:
            return [
                Change(path, originals[path], snap.read(path).text, fixed[path], snap.read(path).bom)
                for path in sorted(originals)
            ]


def left_alone(snap: Snapshot, covers: Callable[[str], bool]) -> list[Note]:
    """The files in which `repair` does not make a safe fix."""
    findings = (finding for finding in check(snap).findings if covers(finding.path))
    blocked = {each for finding in findings for each in obstacles(snap, finding).items()}
    return [Note(path, f"This file was not fixed: it {reason}.") for path, reason in sorted(blocked)]


def _lay_over(snap: Snapshot, contents: dict[str, Content], edits: list[Edit]) -> None:
    pieces = {path: ["\ufeff" * content.bom] for path, content in contents.items()}
    done = dict.fromkeys(contents, 0)
    for path, span, text in edits:
        pieces[path] += [contents[path].text[done[path] : span.start], text]
        done[path] = span.end
    for path, content in contents.items():
        snap.set_verbatim(path, "".join(pieces[path]) + content.text[done[path] :])


def _is_better(before: Report, after: Report, batch: list[Finding]) -> bool:
    """The fixed findings are gone and none is new. A file that loads at last may show faults of its own."""
    revealed = set(after.files) - set(before.files)
    aimed_at = _tally(batch)
    left = _tally(before.findings) - aimed_at
    revealed |= {each.path for each in batch if each.rule == _KEEPS_OUT}
    found = _tally(
        each for each in after.findings if each.path not in revealed or (each.path, each.rule) in aimed_at
    )
    return found <= left and len(after.failures) <= len(before.failures)


def _tally(findings: Iterable[Finding]) -> Counter[tuple[str, str]]:
    return Counter((finding.path, finding.rule) for finding in findings)
