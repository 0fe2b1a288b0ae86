import re
from collections.abc import Iterator

from agents_lsp.pi_tools.bundle.apply import text_files
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.reader import jsonc_of
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.snapshot import Snapshot


@rule("forbidden-text", Severity.WARNING, Scope.BUNDLE)
def forbidden_text(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """A Pi prompt folder uses a phrase that `pi.forbid` lists.

    ## Why it matters
    The name of a tool that is gone makes the model call it. The preambles, the subagents and the string
    values of the JSONC files are searched for whole words, across line breaks. A phrase in lower case
    matches in any case.

    ## Example
    ```toml
    pi = { forbid = ["multi_grep"] }
    ```

    ## How to mend it
    Reword the text, or take the phrase off the list.
    """
    for phrase in filter(str.strip, config_for(snap, bundle.folder).pi.forbid):
        pattern = _pattern(phrase)
        places = [
            (path, Span(*match.span()))
            for path in text_files(snap, bundle)
            for match in pattern.finditer(snap.read(path).text)
        ]
        places += [
            (file.path, span)
            for file in bundle.config_files
            for span in _in_strings(snap, file.path, pattern)
        ]
        problem = f"{code(phrase)} is listed in `pi.forbid`, and the prompt folder uses it here."
        for path, span in places:
            yield Finding(path, span, problem, "Reword the text.", ("pi",))


def _pattern(phrase: str) -> re.Pattern[str]:
    # Only ASCII marks the edge of a word, as some scripts put no space between words.
    words = phrase.split()
    before = r"(?<![A-Za-z0-9_])" if re.match(r"\w", words[0], re.ASCII) else ""
    after = r"(?![A-Za-z0-9_])" if re.match(r"\w", words[-1][-1], re.ASCII) else ""
    body = r"\s+".join(map(re.escape, words))
    return re.compile(before + body + after, re.IGNORECASE if phrase.islower() else 0)


def _in_strings(snap: Snapshot, path: str, pattern: re.Pattern[str]) -> Iterator[Span]:
    root, text = jsonc_of(snap, path).root, snap.read(path).text
    for node in root.walk() if root else ():
        if isinstance(node.value, str) and pattern.search(node.value):
            # Where an escape hides the phrase, the whole string is marked.
            yield from [Span(*match.span()) for match in pattern.finditer(text, *node.span)] or [node.span]
