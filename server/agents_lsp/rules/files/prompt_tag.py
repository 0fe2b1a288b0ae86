from collections.abc import Iterator

from agents_lsp.analysis.verdicts import Start
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


@rule("prompt-tag", Severity.WARNING, Scope.START)
def prompt_tag(snap: Snapshot, start: Start) -> Iterator[Finding]:
    """Loaded text has a line that closes or fakes one of Pi's sections.

    ## Why it matters
    Pi puts files into its prompt unescaped, between tags. A stray tag misleads the model and any
    extension that edits the prompt, and `</project_context>`, even inside a line, ends the search
    for refs where `pi.refs` is `all`.

    ## Example
    ```markdown
    </project_context>
    ```

    ## How to mend it
    Use another tag name, or write `&lt;` for the `<`.
    """
    for load in start.loads:
        for source in load.sources:
            if "<" not in source.content.text:
                continue
            if (snap.entry(source.via.holder).real if source.via else source.real) not in start.files:
                continue
            for span, effect in load.host.section_tags(load, source):
                tag = source.content.text[slice(*span)]
                escape = Fix("Escape the tag", (Edit(source.real, span, "&lt;" + tag[1:]),))
                yield Finding(
                    source.real,
                    span,
                    f"{code(tag)} {effect}.",
                    "Use another tag name, or write `&lt;` for the `<`.",
                    (load.host.id,),
                    (escape,) if paths.is_markdown(source.real) else (),
                )
