from collections.abc import Iterator

from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.rules.suppression import Suppression, find_suppressions
from agents_lsp.syntax.display import closest, code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.names import RULE_IDS
from agents_lsp.workspace.snapshot import Snapshot


@rule("unused-ignore", Severity.INFO, Scope.REPORT)
def unused_ignore(snap: Snapshot, path: str, unused: list[Suppression]) -> Iterator[Finding]:
    """A suppression comment suppresses nothing.

    ## Why it matters
    It will hide the next real finding on its line, or it was meant for another line or rule.

    ## Example
    ```markdown
    <!-- agents-lsp: ignore missing-ref -->
    Follow @docs/style.md   <!-- which exists by now -->
    ```

    ## How to mend it
    Remove the comment. It covers its own line and the next one only.
    """
    for each in unused:
        if each.rule == "unused-ignore":
            continue
        if each.rule in RULE_IDS:
            problem = (
                f"There is no {code(each.rule)} finding on this line or the next, so this suppresses nothing."
            )
            yield Finding(path, each.span, problem, "Remove it.", fixes=_removal(snap, path, each))
        elif each.rule:
            near = closest(each.rule, RULE_IDS)
            remedy = f"Did you mean {code(near)}?" if near else "`agents-lsp rules` lists the rules."
            fixes = (Fix(f"Write {code(near)}", (Edit(path, each.span, near),)),) if near else ()
            problem = f"{code(each.rule)} is not a rule, so this suppresses nothing."
            yield Finding(path, each.span, problem, remedy, fixes=fixes)
        else:
            problem = "This comment names no rule, so it suppresses nothing."
            yield Finding(path, each.span, problem, "Add the rule's id after `ignore`.")


def _removal(snap: Snapshot, path: str, unused: Suppression) -> tuple[Fix, ...]:
    lines, comment = snap.lines(path), unused.comment
    if len(find_suppressions(lines.text, [comment])) > 1:
        return ()
    first, last = lines.span(lines.line_of(comment.start)), lines.line_of(comment.end)
    before = lines.text[first.start : comment.start]
    if before.strip() or lines.text[comment.end : lines.span(last).end].strip():
        span = Span(first.start + len(before.rstrip()) if before.strip() else comment.start, comment.end)
    else:
        span = Span(first.start, lines.span(last + 1).start)
    # Not safe: the comment may serve a run with other hosts.
    return (Fix("Remove the comment", (Edit(path, span, ""),)),)
