"""The shapes of `@` that occur in public repositories, under invented names."""

import pytest

from agents_lsp.workspace.refs import refs_of

FILES = """
--- acme/readme.txt
--- api/index.ts
--- chain/index.ts
--- notes/a.md
--- plans/one/spec.md
--- docs/a.md
--- NOTES.md
--- README
--- build.json
--- .kit/product/goal.md
--- .kit/specs/a.md
--- specs/fix-#8/a.md
--- pkg/__init__.py
--- routes/[id].md
--- package.json
{"dependencies": {"@chain/web9.js": "1"}}
"""

SILENT = [
    "Use @acme/ssr and @types/thing here",
    "**@acme/core**: the core",
    "# @acme/core",
    r"All of @acme/\* and @acme/*",
    "@acme.dev/sdk, @chain/web9.js and @acme/db@2.4.0",
    'Read "node_modules/@acme/db/skills/x/SKILL.md"',
    "これが@acme/logパッケージ（@acme/log v1）",
    "Import '@/widgets/...' or @/lib/money or @/lib/money.ts",
    "Ask @api, or @api.",
    "(use @when/@each)",
    "The @Open decorator and @check.mark.slow",
    "- @breeze base;",
    '+ @import "breeze";',
    "(@someone42), @acme/admins, pat@mail.example, glass-ui@2.1.0, a lone @",
    r"@plans/[name]/api/ and @plans/\*/spec.md and @plans/*/spec.md",
    "@docs/<name>.md, @docs/{x}.md, @$HOME/a.md, @docs/..., @docs/*, @docs/<name>",
    "@specs/YYYY-MM-DD-name/a.md and @path/to/file.md",
    'The "@" sign and the "#" sign',
    "first_@gone.md and pat@gone.md",
    "Meet @ 5, or @. or @.md",
    "`@gone.md` and ``a ` @gone.md``",
    "<!-- @gone.md -->",
    "```\n@gone.md\n```",
    "~~~\n@gone.md\n~~~",
    "text\n\n    @gone.md",
    "---\nsee: @gone.md\n---",
    r"A code span holds `'it'\''s'`",
]

REFS = [
    ("@NOTES.md", "NOTES.md"),
    ("They live in @NOTES.md.", "NOTES.md"),
    ("**Read @NOTES.md first.**", "NOTES.md"),
    ("**@NOTES.md**, then", "NOTES.md"),
    ("**@docs/**", "docs/"),
    ("(@NOTES.md), _@NOTES.md_ and @NOTES.md's text", "NOTES.md"),
    ("@.kit/product/goal.md", ".kit/product/goal.md"),
    ("@.kit/specs/", ".kit/specs/"),
    ("See @.kit/specs/.", ".kit/specs/"),
    ("@.kit/product", ".kit/product"),
    ("@../../../docs/flow.md - text", "../../../docs/flow.md"),
    ("@./../.notes/a.md", "./../.notes/a.md"),
    ("@README", "README"),
    ("@build.json.", "build.json"),
    ("@notes: all of them", "notes"),
    ("@NOTES.md#setup and @NOTES.md#L5-9 and @NOTES.md:12", "NOTES.md"),
    ("@specs/fix-#8/a.md", "specs/fix-#8/a.md"),
    ("@specs/fix-#9/a.md", "specs/fix-#9/a.md"),
    ("@pkg/__init__.py", "pkg/__init__.py"),
    ("@routes/[id].md", "routes/[id].md"),
    ("@api/gone.ts", "api/gone.ts"),
    ('@"my notes"', "my notes"),
    (r"@my\ notes.md", "my notes.md"),
    ("见 @docs/a.md。然后 @docs/a.md的内容", "docs/a.md"),
    ("[@NOTES.md](NOTES.md)", "NOTES.md"),
    ("|@NOTES.md|x|", "NOTES.md"),
    ("@~/.kit/style.md", "~/.kit/style.md"),
    ("<div>\n@NOTES.md\n</div>", "NOTES.md"),
    ("<!-- x --> @NOTES.md", "NOTES.md"),
    ("---\n\n@NOTES.md\n\n---", "NOTES.md"),
    ("é😀 `x` @NOTES.md `y`", "NOTES.md"),
]


@pytest.mark.parametrize("text", SILENT)
def test_silent_shapes(repo, text):
    repo.lay_out(FILES).write("CLAUDE.md", text + "\n")
    assert repo.findings() == []


@pytest.mark.parametrize(("text", "name"), REFS)
def test_ref_shapes(repo, text, name):
    path = repo.lay_out(FILES).write("AGENTS.md", text + "\n")
    refs = refs_of(repo.snapshot(), str(path), (str(repo.root),))
    assert [ref.name for ref in refs] == [name] * text.count("@")
    assert all(text[ref.span.start] == "@" for ref in refs)
