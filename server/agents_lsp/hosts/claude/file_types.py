"""The extensions of the files that Claude Code imports. It goes by the name alone."""

import os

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


def refused_extension(path: str) -> str | None:
    extension = os.path.splitext(path)[1].lower()
    return extension if extension and extension not in _IMPORTED else None
