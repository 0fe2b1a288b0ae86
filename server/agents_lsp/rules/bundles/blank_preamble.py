from collections.abc import Iterator

from agents_lsp.pi_tools.bundle.apply import preamble_files
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot


@rule("blank-preamble", Severity.WARNING, Scope.BUNDLE)
def blank_preamble(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """A `preamble.md` in a Pi prompt folder is blank.

    ## Why it matters
    A blank file does not remove Pi's opening text: it changes nothing.

    ## Example
    ```sh
    touch config/prompt/preamble.md
    ```

    ## How to mend it
    Write the text that should open the prompt, or delete the file.
    """
    for path in preamble_files(snap, bundle):
        if (content := snap.read(path)).is_legible and not content.text.strip():
            problem = "This preamble is blank, so it changes nothing in the prompt."
            yield Finding(path, Span(0, 0), problem, "Write its text, or delete the file.", ("pi",))
