"""The half of `unknown-tool` that is about subagents. The rule's page is with the half for bundles."""

from collections.abc import Iterator

from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.model.sources import Loss
from agents_lsp.rules import hosts
from agents_lsp.rules.model import MOST_FIXES, Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Snapshot


@rule("unknown-tool", Severity.WARNING, Scope.DEFINITION)
def unknown_tool(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    for load, source, _ in file.readings:
        if not (flaws := [flaw for flaw in source.flaws if flaw.loss is Loss.TOOL][:MOST_FIXES]):
            continue
        from agents_lsp.analysis.frontmatter_faults import place_of
        from agents_lsp.syntax.loose_frontmatter import find_block

        block = find_block(file.content.text)
        places = [place_of(file, block, flaw.subject) for flaw in flaws]
        edits = sorted(
            Edit(file.path, span, flaw.meant)
            for flaw, span in zip(flaws, places, strict=True)
            if span and flaw.meant
        )
        problem = f"{hosts.subject([load], 'load')} this subagent, but {flaws[0].reason}."
        if flaws[1:]:
            problem += f" Nor does it know {listed([code(flaw.subject) for flaw in flaws[1:]], 'or')}."
        remedy, fixes = f"Correct or remove the {'names' if flaws[1:] else 'name'}", []
        if edits:
            # The subagent gains a tool, which is for its author to grant.
            fixes = [Fix(f"Write {listed([code(edit.text) for edit in edits])}", tuple(edits))]
            remedy = fixes[0].title if len(edits) == len(flaws) else remedy
        yield Finding(
            file.path,
            places[0] or snap.lines(file.path).span(0),
            problem,
            f"{remedy}.",
            (load.host.id,),
            tuple(fixes),
            tuple(Related(file.path, span, "This is no tool either.") for span in places[1:] if span),
        )
