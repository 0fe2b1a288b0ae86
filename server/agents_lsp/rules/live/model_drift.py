from collections.abc import Iterator

from agents_lsp.hosts.registry import HOSTS
from agents_lsp.model.prompt import LiveRun
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


@rule("model-drift", Severity.WARNING, Scope.RUN)
def model_drift(snap: Snapshot, run: LiveRun) -> Iterator[Finding]:
    """An installed agent did not send a file that it is expected to, or sent one that it is not.

    ## Why it matters
    Agents change often. Where one no longer does what agents-lsp knows of it, the model may lack your
    instructions while every other rule stays silent.

    ## Example
    ```text
    CLAUDE.md: Claude Code 9.0.0 did not send this file as expected.
    ```

    ## How to mend it
    See what is sent with `render --live`, and read the agent's release notes. Update agents-lsp; if the
    finding stays, please report it.

    It needs `check --live`. See [live runs](live.md).
    """
    agent = run.named(HOSTS[run.host].title)
    remedy = f"See its request with `agents-lsp render --live --host {run.host}`."
    for each in run.drift:
        if paths.is_within(each.path, snap.root):
            problem = f"{agent} {each.describe('this file')}."
            yield Finding(each.path, Span(0, 0), problem, remedy, (run.host,), merge_key=run.host)
