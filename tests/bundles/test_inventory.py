"""The rules about which tools and extensions exist."""

import json

import pytest

from agents_lsp.rules.report import check

BUILTINS = ", ".join(f'"{name}": {{ "inherit": true }}' for name in ("read", "bash", "edit", "write"))
CATALOG = f'--- config/prompt/tools.jsonc\n{{ {BUILTINS}, "deploy": {{ "inherit": true }} }}\n'
DEPLOY = 'export default (pi) => pi.registerTool({ name: "deploy" });\n'


def manifest(*extensions):
    return f"--- package.json\n{json.dumps({'pi': {'extensions': extensions}})}\n"


def rules(repo):
    return [finding.rule for finding in repo.findings()]


def test_entries_and_routing_rules_that_name_no_tool(repo):
    findings = repo.check(
        manifest("./main.ts") + "--- main.ts\n" + DEPLOY,
        f"""
        --- config/prompt/routing.jsonc
        [{{ "text": "Ask.", "tools": ["deploy", "grep", "mcp__a__b", "depoly"] }}]
        #!                                                          ^^^^^^^^ unknown-tool warning
        --- config/prompt/tools.jsonc
        {{ {BUILTINS}, "dep*": {{ "inherit": true }}, "ls": {{ "inherit": true }},
          "mcp__github__*": {{ "inherit": true }},
          "undo": {{ "inherit": true }}, "old_*": {{ "inherit": true }} }}
        #!^^^^^^ unknown-tool
        #!                             ^^^^^^^ unknown-tool
        """,
    )
    assert '"mcp__a__b", "deploy"]' in repo.fixed(findings[0].fixes[0])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("export default (pi) => {};", ["unknown-tool"]),
        ("export default async (pi) => pi.registerTool(await load());", ["unresolved-tool"]),
        ('export { default } from "pi-deploy";', ["unresolved-tool"]),
        (None, ["missing-extension"]),
    ],
)
def test_an_entry_is_unknown_only_if_every_tool_is_known(repo, source, expected):
    repo.lay_out(manifest("./main.ts"), CATALOG)
    if source:
        repo.write("main.ts", source)
    assert rules(repo) == expected


@pytest.mark.parametrize("installed", [False, True])
def test_a_package_gives_one_finding_whether_it_is_installed_or_not(repo, installed):
    if installed:
        repo.write("node_modules/@a/web/one.ts", 'export default (pi) => pi.registerTool({ name: "x" });')
    findings = repo.check(
        CATALOG,
        """
        --- package.json
        { "pi": { "extensions": ["node_modules/@a/web/one.ts", "node_modules/@a/web/two.ts"] } }
        #!                       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^ unresolved-tool info
        --- .pi/settings.json
        { "packages": ["npm:pi-todo@1.2.0"] }
        #!             ^^^^^^^^^^^^^^^^^^^ unresolved-tool
        """,
    )
    assert "`pi-todo`" in findings[0].message and "`@a/web`" in findings[1].message
    assert all("--live" in finding.message for finding in findings)


def test_a_build_output_is_unresolved_and_not_missing(repo):
    repo.lay_out(manifest("./dist/index.js"), CATALOG, "--- .gitignore\ndist\n")
    (finding,) = repo.findings()
    assert finding.rule == "unresolved-tool" and "git-ignored" in finding.message
    assert len(check(repo.snapshot()).unresolved_extensions) == 1


def test_without_a_catalog_nothing_is_unresolved(repo):
    repo.lay_out(manifest("node_modules/web/index.ts"), "--- config/prompt/preamble.md\nHello.\n")
    assert rules(repo) == []


def test_the_later_of_two_extensions_with_one_tool_is_marked(repo):
    (finding,) = repo.check(
        manifest("./b.ts", "./a.ts") + CATALOG,
        """
        --- a.ts
        export default (pi) => pi.registerTool({ name: "deploy" });
        #!                                             ^^^^^^^^ duplicate-tool error
        --- b.ts
        export default (pi) => { pi.registerTool({ name: "deploy" }); pi.registerTool({ name: "deploy" }) };
        """,
    )
    assert finding.related[0].path == str(repo.path("b.ts"))


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ('import { add } from "./lib.ts";\nexport default (pi) => add(pi);', ["duplicate-tool"]),
        ('import { LIMIT } from "./lib.ts";\nexport default (pi) => console.log(LIMIT);', []),
        ('export default (pi) => { if (process.env.X) pi.registerTool({ name: "deploy" }); };', []),
    ],
)
def test_only_a_registration_that_runs_is_a_duplicate(repo, second, expected):
    repo.lay_out(
        manifest("./a.ts", "./b.ts") + CATALOG,
        """
        --- lib.ts
        export const LIMIT = 3;
        export function add(pi) { pi.registerTool({ name: "deploy" }); }
        --- a.ts
        import { add } from "./lib.ts";
        export default (pi) => add(pi);
        """,
    ).write("b.ts", second)
    assert rules(repo) == expected


def test_a_project_that_loads_its_own_package_has_no_duplicate(repo):
    repo.lay_out(manifest("./main.ts") + CATALOG + "--- main.ts\n" + DEPLOY)
    repo.write(".pi/extensions/dev.ts", 'export { default } from "../../main.ts";')
    assert rules(repo) == []


@pytest.mark.parametrize("listed", ["./src/Main.ts", "./src/main.js", "./src/mian.ts"])
def test_a_missing_extension_names_the_one_meant(repo, listed):
    repo.lay_out(manifest(listed) + CATALOG + "--- src/main.ts\n" + DEPLOY)
    (finding,) = repo.findings()
    assert finding.rule == "missing-extension"
    assert '["./src/main.ts"]' in repo.fixed(finding.fixes[0])
    assert rules(repo) == []


def test_an_extension_that_the_settings_list(repo):
    repo.check(
        """
        --- .pi/settings.json
        { "extensions": ["gone.ts", "!*.test.ts"] }
        #!               ^^^^^^^^^ missing-extension error
        --- .pi/config/prompt/preamble.md
        Hello.
        """
    )


def test_two_prompt_folders_count_their_shared_tools_once(repo):
    repo.lay_out(
        manifest("./main.ts") + CATALOG + "--- main.ts\n" + DEPLOY, CATALOG.replace("config", "beta")
    )
    assert len(check(repo.snapshot()).tools_checked) == 1


def test_the_summary_counts_the_tools_of_the_named_bundles_only(repo):
    bundle = manifest("./main.ts") + CATALOG + "--- main.ts\n" + DEPLOY
    repo.lay_out(*(bundle.replace("--- ", f"--- {name}/") for name in "ab")).git("init", "--quiet")
    assert "2 tools" in repo.run("check").stdout
    assert "1 tool " in repo.run("check", "a").stdout
