import re
from collections.abc import Iterator

from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot

_MARKS = regex(r"^[ \t>]*+(?:```|~~~)", re.M)


@rule("unclosed-fence", Severity.WARNING, Scope.FILE)
def unclosed_fence(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A code fence is never closed, and hides the rest of the file.

    ## Why it matters
    Everything below reads as code: the model may take instructions for an example, some agents
    skip the refs there, and agents-lsp does not check them.

    ## Example
    ````markdown
    ```sh
    make test
    ``
    Follow @docs/style.md
    ````

    ## How to mend it
    Close the fence with a line of at least as many marks as opened it, and nothing else. If this
    line was meant to close a fence, the slip is further up.
    """
    text = file.content.text
    if ("```" in text or "~~~" in text) and paths.is_markdown(file.path):
        fence = markdown_of(snap, file.path).unclosed_fence
        # No host parses a definition as Markdown, and a model can tell a fence inside a template's fence.
        if fence and not (file.definition and len(_MARKS.findall(text)) % 2 == 0):
            refs = "" if file.definition else ", refs included"
            problem = f"This fence is never closed, so the rest of the file reads as code{refs}."
            marks = f"{fence.end - fence.start} {'backticks' if text[fence.start] == '`' else 'tildes'}"
            yield Finding(file.path, fence, problem, f"End the code with a line of {marks} and nothing else.")
