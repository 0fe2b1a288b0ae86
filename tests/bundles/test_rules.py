import os
import subprocess
import sys

import pytest

from agents_lsp.rules.report import check
from systems import needs_posix, require

CATALOG = "config/prompt/tools.jsonc"
BUILTINS = ", ".join(f'"{name}": {{ "inherit": true }}' for name in ("read", "bash", "edit", "write"))
MANIFEST = '--- package.json\n{ "pi": { "extensions": ["./main.ts"] } }\n'
DEPLOY = MANIFEST + '--- main.ts\nexport default (pi) => pi.registerTool({ name: "deploy" });\n'
UNREGISTERED = ["unregistered-tool"] * 2


def rules(repo, **options):
    return sorted(finding.rule for finding in repo.findings(**options))


def test_an_unregistered_tool_is_marked_on_both_sides(repo):
    findings = repo.check(
        MANIFEST,
        """
        --- main.ts
        export default function (pi) {
          /* 🚀 */ pi.registerTool({ name: "deploy" });
        #!                                ^^^^^^^^ unregistered-tool error
          pi.registerTool({ name: "undo" });
        #!                        ^^^^^^ unregistered-tool error
        }
        --- config/prompt/tools.jsonc
        { "read": { "inherit": true } }
        #!< unregistered-tool
        #!< unregistered-tool
        #!< unregistered-builtin warning
        """,
    )
    places = {(finding.path, finding.span) for finding in findings}
    for finding in findings:
        if finding.rule == "unregistered-tool":
            (related,) = finding.related
            assert related[:2] in places and related.path != finding.path
        else:
            assert "`bash`, `edit` and `write`" in finding.message


@pytest.mark.parametrize(
    "layout", ["{ %s }", '{ "$schema": "x", "tools": { %s } }', "\ufeff{ // é\r\n%s,\r\n}"]
)
@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ('"deploy": { "inherit": true }', []),
        ('"deploy": { "inherit": false, "promptSnippet": "Ship" }', []),
        ('"deploy": { "guidelines": [] }', []),
        ('"dep*": { "inherit": true }, "tools": { "inherit": true }', ["unknown-tool"]),
        ('"dep*": { "inherit": true }, "deploy": {}', UNREGISTERED),
        ('"deploy": { "inherit": false }', UNREGISTERED),
        ('"deploy": { "inhert": true }', ["unknown-key", *UNREGISTERED]),
        ('"deploy": { "summary": "Ship" }', ["unknown-key"]),
        ('"*": { "inherit": true }', ["invalid-config", *UNREGISTERED]),
        ('"deploy": true', ["invalid-config"]),
        ('"deploy": { "inherit": "yes" }', ["invalid-config"]),
        ('"deploy": { "guidelines": "One" }', ["invalid-config"]),
        ('"deploy": { "snippet": "a", "promptSnippet": "b" }', ["invalid-config"]),
        ('"deploy": { "inherit": true }, "deploy": { "inherit": true }', ["invalid-config"]),
        ('"deploy": { "inhe', ["invalid-config"]),
        ('"other": { "inherit": true, "deploy": { "inherit": true }', ["invalid-config"]),
        ('"other": ', ["invalid-config", *UNREGISTERED]),
    ],
)
def test_what_an_entry_registers(repo, layout, entries, expected):
    repo.lay_out(DEPLOY).write(CATALOG, layout % f"{BUILTINS},\n{entries}")
    assert rules(repo) == expected


def test_routing_and_sections(repo):
    repo.check(
        DEPLOY,
        """
        --- config/prompt/routing.jsonc
        { "rules": ["Search first.", { "text": "Ask.", "scope": "main", "tools": ["deploy"] },
          { "text": "Ask.", "scope": "all", "tool": [] },
        #!                           ^^^^^ invalid-config error
        #!                                  ^^^^^^ unknown-key warning
          { "scope": "main" }, 3] }
        #!^^^^^^^^^^^^^^^^^^^ invalid-config
        #!                     ^ invalid-config
        --- config/prompt/sections.jsonc
        { "order": ["tools", "My Rules", "preamble"], "subagentExclude": "docs", "hide": [] }
        #!                   ^^^^^^^^^^ invalid-config
        #!                               ^^^^^^^^^^ invalid-config
        #!                                                               ^^^^^^ invalid-config
        #!                                                                       ^^^^^^ unknown-key
        """,
    )


def test_the_fix_for_a_slip_clears_it(repo):
    repo.lay_out(DEPLOY).write(CATALOG, f'{{ {BUILTINS}, "deploy": {{ "inhert": true }} }}')
    (fix,) = [fix for finding in repo.findings() if finding.rule == "unknown-key" for fix in finding.fixes]
    repo.fixed(fix)
    assert rules(repo) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{}".encode("utf-16"), "UTF-16"), (b" " * (8 * 2**20 + 1), "8 MiB"), (b"[]", "a list"), (None, "FIFO")],
    ids=["utf-16", "large", "list", "fifo"],
)
def test_a_catalog_that_cannot_be_read_gives_one_finding(repo, content, cause):
    path = repo.lay_out(DEPLOY).write(CATALOG, content or b"")
    if content is None:
        require(needs_posix)
        path.unlink()
        os.mkfifo(path)
    (finding,) = repo.findings()
    assert finding.rule == "invalid-config" and cause in finding.message


@pytest.mark.parametrize(
    ("layout", "is_ours"),
    [
        ("--- .pi/prompt/tools.jsonc\n[]", True),
        ("--- .pi/\n--- config/prompt/tools.jsonc\n[]", True),
        ('--- a/package.json\n{ "pi": {} }\n--- a/words/tools.jsonc\n[]', True),
        ("--- extensions/\n--- config/prompt/tools.jsonc\n[]", True),
        ("--- package.json\n{}\n--- config/prompt/tools.jsonc\n[]", False),
        ("--- .pi/\n--- editor/tools.jsonc\n[]", False),
        ("--- .gitignore\ntools.jsonc\n--- .pi/tools.jsonc\n[]", False),
    ],
)
def test_which_catalogs_are_ours(repo, layout, is_ours):
    assert rules(repo.lay_out(layout)) == ["invalid-config"] * is_ours
    assert rules(repo, hosts=["claude"]) == []


def test_the_settings_choose_the_active_builtins(repo):
    (finding,) = repo.lay_out("""
        --- .pi/settings.json
        { "defaultTools": ["-bash", "-write", "+grep"] }
        --- .pi/tools.jsonc
        { "read": { "inherit": true } }
    """).findings()
    assert "`edit` and `grep`" in finding.message


def test_only_real_comments_suppress(repo):
    repo.check(
        MANIFEST,
        f"""
        --- main.ts
        // agents-lsp: ignore unregistered-tool
        pi.registerTool({{ name: "a" }});
        const help = "// agents-lsp: ignore unregistered-tool";
        pi.registerTool({{ name: "b" }});
        #!                      ^^^ unregistered-tool
        // agents-lsp: ignore unknown-key
        #!                    ^^^^^^^^^^^ unused-ignore
        --- {CATALOG}
        // agents-lsp: ignore unregistered-tool
        {{ {BUILTINS} }}
        """,
    )


def test_a_comment_in_the_source_covers_the_finding_on_the_catalog(repo):
    repo.write("main.ts", 'pi.registerTool({ name: "a" }); // agents-lsp: ignore unregistered-tool')
    repo.write(CATALOG, f"{{ {BUILTINS} }}")
    repo.check(MANIFEST)


def test_the_report_counts_tools_and_unresolved_extensions(repo):
    repo.lay_out(DEPLOY, '--- .pi/settings.json\n{ "packages": ["npm:pi-web@1.0.0"] }').write(CATALOG, "")
    report = check(repo.snapshot())
    assert (len(report.tools_checked), len(report.unresolved_extensions)) == (1, 1)


def test_an_unsaved_extension_updates_the_catalog(repo):
    repo.lay_out(DEPLOY).write(CATALOG, f"{{ {BUILTINS} }}")
    snap = repo.snapshot(tracked=True)
    assert len(check(snap).findings) == 2
    snap.set_buffer(str(repo.path("main.ts")), "export default () => {};")
    assert check(snap).findings == []


def test_no_parser_is_loaded_without_a_bundle(repo):
    repo.lay_out(DEPLOY, "--- AGENTS.md\nBe brief.")
    command = [sys.executable, "-X", "importtime", "-m", "agents_lsp", "check"]

    def imports():
        return subprocess.run(
            command, cwd=repo.root, env=repo.environ(), capture_output=True, text=True
        ).stderr

    assert not any(name in imports() for name in ("tree_sitter", "syntax.jsonc"))
    repo.write(CATALOG, "{}")
    assert "tree_sitter" in imports()
