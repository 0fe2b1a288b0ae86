"""The paths and scripts that a text names, and where such a path leads."""

import pytest

from agents_lsp.analysis.mentions import mentions_in, resolve
from agents_lsp.syntax.markdown import parse_markdown
from agents_lsp.syntax.mentions import find_mentions


def mentions(text):
    found = find_mentions(text, parse_markdown(text))
    assert all(text[slice(*each.span)] == each.name for each in (*found.paths, *found.scripts))
    return found


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("`src/a.ts:12`, `` b.py::test_x `` and `c.md#top`", ["src/a.ts", "b.py", "c.md"]),
        ("`app/[id]/(shop)/é.tsx` `-x.md` `Makefile`", ["app/[id]/(shop)/é.tsx", "-x.md", "Makefile"]),
        ("`word` `https://a.b/c` `<name>/a.ts` `~/a.md` `@a/b` src/a.ts <!-- `a/b` -->", []),
        ("`node 'a b/c.js' --config=d.json -o e.txt > f.log`", ["a b/c.js", "d.json"]),
        (
            "```sh\r\n$ X=1 ./a.sh \\\r\n  b/c # d/e\r\nmkdir f/g\r\ncp h.md i.md\r\n```",
            ["./a.sh", "b/c", "h.md"],
        ),
        ("```sh\ncat <<EOF\na/b\nEOF\ncat c/d\n```", ["c/d"]),
        ("```\nsrc/\n  a.ts\npython b.py\n```\n```js\nnode('c/d')\n```", ["b.py"]),
        ("[a](mdc:src/a.ts#L2) `b.ts` #file:../c.md. `[d](mdc:d.ts)`", ["src/a.ts", "b.ts", "../c.md"]),
        ('prompt = "!{cat a/b.md} !{touch c/d} {{args}}"', ["a/b.md"]),
    ],
)
def test_paths(text, names):
    assert [each.name for each in mentions(text).paths] == names


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        ("npm run a -- --fix && npm test && npm install", [("a", "", ()), ("test", "", ())]),
        ("npm run a -w web", [("a", "", ("web",))]),
        ("pnpm -r --filter=@x/web a --filter b", [("a", "", ("@x/web",))]),
        ("yarn workspace web run a; pnpm -r b", [("a", "", ("web",)), ("b", "", ("*",))]),
        ("(cd web && bun run a); bun test; yarn b", [("a", "web", ()), ("b", "", ())]),
        ("make -C api a b V=1", [("a", "api", ()), ("b", "api", ())]),
        ("just a b", [("a", "", ())]),
        ("npm run a --if-present; make -f x.mk b; npm run <name>; pnpm exec c", []),
    ],
)
def test_script_calls(command, calls):
    assert [(each.name, each.folder, each.packages) for each in mentions(f"`{command}`").scripts] == calls


def test_a_path_resolves_from_the_folder_the_root_or_the_package_under_discussion(repo):
    repo.lay_out("""
        --- docs/AGENTS.md
        `a.md` `lib/b.py` `src/c.ts`
        ## The web package
        ### Routes
        `src/c.ts`
        ## Other
        `src/c.ts`, but `cd apps/web && node src/c.ts`
        --- docs/a.md
        --- lib/b.py
        --- apps/web/package.json
        --- apps/web/src/c.ts
    """)
    snap, path = repo.snapshot(), str(repo.path("docs/AGENTS.md"))
    found = [resolve(snap, path, (), each) for each in mentions_in(snap, path).paths]
    routes = "apps/web/src/c.ts"
    expected = ["docs/a.md", "lib/b.py", None, routes, routes, "apps/web", routes]
    assert [each and snap.label(each.target) for each in found] == expected
