from collections.abc import Iterator

from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.hosts.base import Load
from agents_lsp.model.sources import Import, Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot


@rule("secret-ref", Severity.ERROR, Scope.FILE)
def secret_ref(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A ref, or a folder ref, reaches a credentials file.

    ## Why it matters
    The file goes to the model's provider with every request, git-ignored or not.

    ## Example
    ```markdown
    Settings are in @.env for now.
    ```

    ## How to mend it
    Refer to a file without secrets, such as `.env.example`, or put the name in backticks. If the ref
    was ever loaded, change the credentials.

    Names alone decide: `.env` and its variants, private keys, `.ssh`, `.aws`, `auth.json`, `.netrc`,
    `.npmrc`, `secrets.yaml`, Terraform's variables and state, `.claude/settings.local.json`, a git-ignored
    `.mcp.json`, `/proc` and the like, also behind a symbolic link. agents-lsp never shows such a file.
    """
    if file.content.is_secret:
        problem = (
            "This instruction file is a credentials file or a link to one, and agents send it to the model."
        )
        yield Finding(file.path, Span(0, 0), problem, "Replace it with a file that holds no secrets.")
    if "@" not in file.content.text:
        return
    leaks: dict[int, tuple[Span, list[str], list[Load]]] = {}
    spans = {ref.span.start: ref.span for ref in file.refs}
    # A definition is written for the hosts that find it, so what they leave alone is only text.
    for ref in () if file.definition else file.refs:
        if snap.read(ref.target).is_secret and not ref.is_broken:
            leaks[ref.span.start] = (ref.span, [ref.target], [])
    for reading in file.readings:
        for at, found in reading.source.imports.items():
            if secrets := [path for path in _reached(found) if snap.read(path).is_secret]:
                leaks.setdefault(at, (spans.get(at, found.span), secrets, []))[2].append(reading.load)
    for span, secrets, loads in leaks.values():
        names = listed([code(snap.label(path)) for path in secrets])
        effect = f"{hosts.subject(loads, 'send')} it" if loads else "an agent that follows the ref sends it"
        problem = f"This ref reaches credentials in {names}, and {effect} to the model."
        remedy = "Refer to a file without secrets, or put the name in backticks."
        yield Finding(file.path, span, problem, remedy, hosts.ids(loads))


def _reached(found: Import) -> list[str]:
    """What is sent, and what would be on a machine that has it."""
    if found.skip is None and not found.left_out:
        return [*found.files]
    return [
        *found.files,
        *(skip.path for skip in (found.skip, *found.left_out) if skip and skip.why is Why.UNSEEN),
    ]
