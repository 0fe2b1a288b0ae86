"""Extensions that a slip, a build step or an install hides from a plain reading of the bundle."""

import json

import pytest

SHIP = 'export default function (pi) { pi.registerTool({ name: "ship" }); }\n'
EMPTY = "export default function (pi) {}\n"
KIT = {name: {"inherit": True} for name in ("read", "bash", "edit", "write")}
REVIEWED = {"config/prompt/tools.jsonc": KIT | {"ship": {"inherit": True}}}
PROJECT = ".pi/settings.json"


def entry(*listed, **fields):
    return {"package.json": {"pi": {"extensions": listed}, **fields}}


def found(repo, files):
    """The rule, file and level of each finding, without a tool's second mark in the catalog."""
    for name, content in {"config/prompt/tools.jsonc": KIT, **files}.items():
        repo.write(name, json.dumps(content) if isinstance(content, dict) else content)
    label = repo.snapshot().label
    return [
        (each.rule, label(each.path), each.severity.value)
        for each in repo.findings()
        if each.rule != "unregistered-tool" or not each.path.endswith("tools.jsonc")
    ]


def unregistered(path):
    return [("unregistered-tool", path, "error")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("package.json", '{"pi":{"extensions":["./src/a.ts"]},}', "trailing comma"),
        ("package.json", '// Mine\n{"pi":{"extensions":["./src/a.ts"]}}', "comment"),
        ("package.json", '{"pi":{"extensions":["./src/a.ts"', "not strict JSON"),
        ("package.json", '{"keywords":["pi-package"],}', "trailing comma"),
        ("package.json", '{"pi":{"extensions":"./src/a.ts"}}', "not a list"),
        ("package.json", '{"pi":["./src/a.ts"]}', "not an object"),
        (PROJECT, '{"extensions":["../src/a.ts"],}', "trailing comma"),
        (PROJECT, '{"extensions":"../src/a.ts"}', "not a list"),
        (PROJECT, '{"extensions":["../src/a.ts"]}'.encode("utf-16"), "UTF-16"),
        (".pi/extensions/x/package.json", '{"pi":{"extensions":["a.ts"],}}', "trailing comma"),
        ("settings.json", '{"packages":["./src"],}', "trailing comma"),
    ],
)
def test_a_broken_list_of_extensions_is_one_finding(repo, name, text, cause):
    assert found(repo, {**REVIEWED, name: text, "src/a.ts": SHIP}) == [("invalid-config", name, "error")]
    assert cause in repo.findings()[0].message


def test_a_listed_package_with_a_broken_manifest(repo):
    files = {PROJECT: {"packages": ["../kit"]}, "kit/package.json": "{,}"}
    assert found(repo, files) == [("invalid-config", "kit/package.json", "error")]
    assert "but no tool (1 extension unresolved): 1 error." in repo.run("check").stdout


@pytest.mark.parametrize("text", ["", "{}", "\ufeff{ }\r\n", '\ufeff{"theme": "dark"}'])
def test_settings_that_pi_accepts(repo, text):
    assert found(repo, {PROJECT: text}) == []


@pytest.mark.parametrize(
    ("listed", "source", "options"),
    [
        ("./dist/index.js", "src/index.ts", {}),
        ("./dist/index.mjs", "index.ts", {}),
        ("./dist/tools/*.js", "src/tools/a.ts", {}),
        ("./dist", "src/index.ts", {}),
        ("./dist/esm/a.js", "code/a.ts", {"outDir": "dist/esm", "rootDir": "./code"}),
    ],
)
def test_a_built_entry_is_checked_by_its_source(repo, listed, source, options):
    files = {".gitignore": "dist/", source: SHIP, "tsconfig.json": {"compilerOptions": options}}
    assert found(repo, entry(listed) | files) == unregistered(source)


def test_the_run_says_which_source_stood_in(repo):
    found(repo, entry("./dist/a.js") | REVIEWED | {".gitignore": "dist/", "src/a.ts": SHIP})
    done = repo.run("check", "--strict")
    assert done.returncode == 0 and "`src/a.ts` stood in" in done.stdout + done.stderr


def test_a_built_entry_with_no_source_is_a_warning(repo):
    files = entry("./dist/index.js") | {".gitignore": "dist/", "dist/index.js": SHIP}
    assert found(repo, files) == [("unresolved-tool", "package.json", "warning")]
    done = repo.run("check", "--strict")
    assert done.returncode == 1 and "but no tool" in done.stdout


MEMBER = {"packages/x/package.json": {"name": "x", "version": "1.0.0"}, "packages/x/index.ts": SHIP}


@pytest.mark.parametrize("is_installed", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        entry("./node_modules/x/index.ts", workspaces=["packages/*"]),
        entry("node_modules/x", workspaces={"packages": ["packages/*"]}, dependencies={"x": "^1"}),
        entry("./node_modules/x/*.ts", dependencies={"x": "file:packages/x"}),
        entry("./node_modules/x/index.ts", dependencies={"x": "workspace:*"})
        | {"pnpm-workspace.yaml": "packages:\r\n  - 'packages/*'\r\n"},
        {"package.json": {"workspaces": ["packages/x"]}, PROJECT: {"packages": ["../node_modules/x"]}},
    ],
)
def test_a_workspace_member_is_read_installed_or_not(repo, files, is_installed):
    if is_installed:
        repo.lay_out("--- node_modules/x -> ../packages/x\n")
    assert found(repo, files | MEMBER) == unregistered("packages/x/index.ts")


def test_a_member_of_another_version_is_not_what_gets_installed(repo):
    files = entry("./node_modules/x/index.ts", workspaces=["packages/*"], dependencies={"x": "^2"})
    assert found(repo, files | MEMBER) == [("unresolved-tool", "package.json", "info")]


@pytest.mark.parametrize(
    ("files", "place", "left_out"),
    [
        (entry("./src/a.ts", files=["config"]), "package.json", "`src/a.ts` and `lib/b.ts`"),
        (entry("./src/a.ts", files=["config", "src"]), "package.json", "`lib/b.ts`"),
        (entry("./dist/a.js", files=["config", "src", "lib"]), "package.json", "`dist/a.js`"),
        (entry("./src/a.ts") | {".npmignore": "lib/\n"}, ".npmignore", "`lib/b.ts`"),
        (entry("./src/a.ts", files=["config", "src"], main="lib/b.ts"), None, None),
        (entry("./src/a.ts", files=["config"], private=True), None, None),
    ],
)
def test_code_that_npm_would_not_pack(repo, files, place, left_out):
    code = {"src/a.ts": 'import "../lib/b";\n' + EMPTY, "lib/b.ts": "", ".gitignore": "dist/"}
    assert found(repo, files | code) == ([("unpublished-prompt", place, "warning")] if place else [])
    assert all(f"leaves out {left_out}," in each.message for each in repo.findings())


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({}, ".pi/extensions/a/b/ship.ts"),
        ({}, ".pi/extensions/ship.mjs"),
        ({}, ".pi/extension/ship.ts"),
        ({}, "extensions/a/ship.ts"),
        ({".pi/extensions/index.ts": EMPTY}, ".pi/extensions/ship.ts"),
        (entry("./extensions/a.ts") | {"extensions/a.ts": EMPTY}, "extensions/ship.ts"),
    ],
)
def test_an_extension_that_pi_never_loads(repo, files, name):
    assert found(repo, files | {name: SHIP}) == [("misplaced-file", name, "warning")]


@pytest.mark.parametrize(
    "files",
    [
        {"extensions/a.ts": 'import ship from "./ship";\nexport default (pi) => ship(pi);'} | REVIEWED,
        {"extensions/a.ts": 'const child = ["-e", join(here, "ship.ts")];\n' + EMPTY},
        entry("./extensions", "!extensions/ship.ts"),
        {PROJECT: {"extensions": ["../extensions/ship.ts", "!ship.ts"]}},
        {"extensions/ship.ts": "export default { port: 1 };", "extensions/a.test.ts": SHIP},
        {"extensions/ship.ts": "// agents-lsp: ignore misplaced-file\n" + SHIP, "extensions/_b.ts": SHIP},
    ],
)
def test_an_extension_that_is_used_or_left_out_on_purpose(repo, files):
    usual = entry("./extensions/a.ts") | {"extensions/a.ts": EMPTY, "extensions/ship.ts": SHIP}
    assert found(repo, usual | files) == []


@pytest.mark.parametrize("extra", [{}, {"extensions/e.ts": EMPTY}])
@pytest.mark.parametrize("settings", [{"packages": ["./kit"]}, {"extensions": ["kit/a.ts"]}])
def test_a_repository_that_is_the_agent_folder(repo, settings, extra):
    files = {"settings.json": settings, "kit/package.json": entry("./a.ts")["package.json"], "kit/a.ts": SHIP}
    assert found(repo, files | extra) == unregistered("kit/a.ts")


def test_a_tool_is_marked_twice_and_counted_once(repo):
    found(repo, entry("./src/a.ts") | {"src/a.ts": SHIP})
    out = repo.run("check").stdout
    assert out.count("error[unregistered-tool]") == 2 and out.endswith(": 1 error.\n")
    assert repo.run("check", "config").stdout.endswith(": 1 error.\n")
