"""What each file holds for Claude Code, whatever the start: worked out once a snapshot."""

import os

from agents_lsp.hosts.claude.frontmatter import path_patterns
from agents_lsp.hosts.claude.markup import text_as_sent
from agents_lsp.hosts.claude.parser import TRAILING, mentions
from agents_lsp.model.sources import Import, Skip, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.refs import target_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

# The extensions of the files that it imports. It goes by the name alone.
_BY_PURPOSE = (
    "md txt text rst adoc asciidoc org tex latex",
    "json yaml yml toml xml csv env ini cfg conf config properties lock log diff patch",
    "html htm css scss sass less vue svelte astro ejs hbs pug jade erb",
    "js jsx mjs cjs ts tsx mts cts py pyi pyw rb rake php pl pm lua r dart",
    "c h cc cpp cxx hpp hxx cs go rs java kt kts scala swift f f90 f95 for",
    "ex exs erl hrl hs lhs ml mli clj cljs cljc edn elm",
    "sql graphql gql proto sh bash zsh fish ps1 bat cmd cmake make makefile gradle sbt",
)
_IMPORTED = frozenset("." + name for names in _BY_PURPOSE for name in names.split())
MOST_BYTES = 4 * 1024 * 1024


def _refused_extension(path: str) -> str | None:
    extension = os.path.splitext(path)[1].lower()
    return extension if extension and extension not in _IMPORTED else None


@query
def imports_of(snap: Snapshot, path: str) -> tuple[Import, ...]:
    return scan(snap, path, snap.read(path).text)


def scan(snap: Snapshot, holder: str, text: str) -> tuple[Import, ...]:
    """The refs in `text`, each as if it were the only one and the start were no limit."""
    base = paths.parent(snap.entry(holder).real)
    found = []
    for span, name in mentions(text):
        name = name.strip()
        target = target_of(snap, base, name)
        skip = refusal(snap, target)
        if not skip and name.endswith(tuple(TRAILING)):
            skip = Skip(target, Why.NOT_RECOGNIZED, f"it takes no path that ends in {code(name[-1])}")
        found.append(Import(holder, span, name, target, () if skip else (target,), skip))
    return tuple(found)


@query
def refusal(snap: Snapshot, path: str) -> Skip | None:
    """Why a file is not sent, from any start and by any ref."""
    kind = snap.entry(path).kind
    if kind is Kind.FOLDER:
        return Skip(path, Why.FOLDER, "it does not import folders", "Refer to the files themselves")
    if kind is not Kind.FILE:
        return not_a_file(path, kind)
    if extension := _refused_extension(os.path.basename(path)):
        remedy = "Rename the file to end in `.md`" if paths.is_markdown(path) else "Tell the model to read it"
        return Skip(path, Why.FILE_TYPE, f"it skips {extension} files", remedy)
    content = snap.read(path)
    if content.size > MOST_BYTES:
        return Skip(path, Why.TOO_LARGE, f"it skips files over {MOST_BYTES:,} bytes", "Split the file")
    if content.was_read and _is_blank(content.text):
        reason = "it strips comments and frontmatter, and the file has nothing else"
        return Skip(path, Why.EMPTY, reason if content.text.strip() else "the file is empty")
    return None


def _is_blank(text: str) -> bool:
    """Only a text that opens with frontmatter or a comment needs parsing."""
    opening = text.lstrip()[:4]
    return not opening or (opening.startswith(("---", "<!--")) and not text_as_sent(text))


@compared_query
def scope_of(snap: Snapshot, rule: str) -> tuple[str, ...]:
    return tuple(path_patterns(snap.read(rule).text))
