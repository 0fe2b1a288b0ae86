"""Repairs to frontmatter, as the fix of a finding."""

from collections.abc import Sequence

from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.syntax.display import listed
from agents_lsp.syntax.loose_frontmatter import DROP_BOM, Repair, changes_of


def fix_of(file: InstructionFile, repairs: Sequence[Repair]) -> Fix:
    first, *others = dict.fromkeys(each.title for each in repairs)
    title = listed([first, *(each[0].lower() + each[1:] for each in others)], most=3)
    edits = tuple(Edit(file.path, *change) for change in changes_of(repairs))
    # Writing back a file with stray bytes would lose them.
    return Fix(
        title,
        edits,
        all(each.safe for each in repairs) and file.content.fault is None,
        drops_bom=DROP_BOM in repairs,
    )
