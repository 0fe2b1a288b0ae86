import json

import pytest

RECORD = ".agents-lsp.tools.json"
WRAPPER = 'import web from "@a/web/index.js";\nexport default function (pi) { web(pi); }\n'
LOCKS = {
    "package-lock.json": '{"packages": {"node_modules/@a/web": {"version": "V"}}}',
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n\n  .:\n    dependencies:\n      '@a/web':\n"
    "        specifier: ^1.0.0\n        version: V(zod@3.0.0)\n",
    "yarn.lock": '"@a/web@^0.1.0":\n  version "0.1.0"\n\n"@a/web@^1.0.0", "@a/web@^1.1.0":\n  version "V"\n',
    "bun.lock": '{"packages": {"@a/web": ["@a/web@V", "", {}],},}',
}


def lay_out(repo, wanted="^1.0.0", name="@a/web", **recorded):
    manifest = {"pi": {"extensions": ["./web.ts"]}, "dependencies": {"@a/web": wanted}}
    repo.write("package.json", json.dumps(manifest))
    repo.write("web.ts", WRAPPER)
    repo.write("config/prompt/tools.jsonc", "{}")
    package = {"name": name, "version": "1.2.3", "tools": ["search"], "later": True, **recorded}
    repo.write(RECORD, json.dumps({"version": 1, "packages": [package]}))


def found_in(repo, name):
    return [each for each in repo.findings() if each.path == str(repo.path(name))]


def verdict(repo, name="web.ts"):
    (finding,) = found_in(repo, name)
    assert ("out of date" if finding.rule == "unresolved-tool" else "`search`") in finding.message
    return finding.rule == "unregistered-tool"


@pytest.mark.parametrize("wanted", ["1.2.3", "^1.0.0", "~1.2", ">= 1.0 <2", "*", "", "1.x || 3", "npm:b@^1"])
def test_a_version_that_is_admitted(repo, wanted):
    lay_out(repo, wanted)
    assert verdict(repo)


@pytest.mark.parametrize("wanted", ["1.2.4", "^2.0.0", "~1.1", "latest", "github:a/web#v2", "1 - x.y"])
def test_a_version_that_is_not(repo, wanted):
    lay_out(repo, wanted)
    assert not verdict(repo)


@pytest.mark.parametrize("lock", LOCKS)
@pytest.mark.parametrize("version", ["1.2.3", "1.3.0"])
def test_the_lock_file_decides_within_a_range(repo, lock, version):
    lay_out(repo)
    repo.write(lock, LOCKS[lock].replace("V", version))
    assert verdict(repo) == (version == "1.2.3")


@pytest.mark.parametrize(
    ("source", "name", "holds"),
    [
        ("npm:@a/web", "@a/web", True),
        ("npm:@a/web@1.2.3", "@a/web", True),
        ("npm:@a/web@2.0.0", "@a/web", False),
        ("git:example.com/a/web@v1", "git:example.com/a/web", True),
        ("git:example.com/a/web@v2", "git:example.com/a/web", False),
    ],
)
def test_a_package_in_the_settings(repo, source, name, holds):
    lay_out(repo, name=name, source="git:example.com/a/web@v1")
    repo.write("web.ts", "export default () => {};")
    repo.write(".pi/settings.json", json.dumps({"packages": [source]}))
    assert verdict(repo, ".pi/settings.json") == holds


def test_an_import_is_enough_for_a_recorded_package(repo):
    lay_out(repo)
    repo.write("web.ts", WRAPPER.replace("web(pi);", "const guarded = new Proxy(pi, {}); web(guarded);"))
    assert verdict(repo)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Write it anew"),
        ("<<<<<<< HEAD", "Write it anew"),
        ("[]", "Write it anew"),
        (b"\xff\xfe{\0", "UTF-16"),
        ('{"version": 1, "packages": [{"name": "a", "version": "1", "tools": [1]}]}', "Write it anew"),
        ('{"version": 2, "packages": {}}', "Upgrade agents-lsp"),
    ],
)
def test_a_record_that_cannot_be_used(repo, text, cause):
    lay_out(repo)
    repo.write(RECORD, text)
    (finding,) = found_in(repo, RECORD)
    assert finding.rule == "invalid-config" and cause in finding.message
    assert [each.rule for each in found_in(repo, "web.ts")] == ["unresolved-tool"]
