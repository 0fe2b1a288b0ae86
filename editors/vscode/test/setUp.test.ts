/** Against shell scripts that stand in for Python. test/e2e/install.ts has the real one. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { SearchPath } from "../src/executable.ts";
import { explainPip, OwnCopy } from "../src/ownCopy.ts";
import { candidates, findPython, OLDEST_MINOR } from "../src/python.ts";

const root = mkdtempSync(path.join(tmpdir(), "set up "));
after(() => rmSync(root, { recursive: true }));
// macOS has real Pythons in folders that are always searched.
const onLinux = { skip: process.platform !== "linux" };
const quiet = { signal: new AbortController().signal, log: () => undefined, report: () => undefined };

function folderOf(files: Record<string, string>): string {
  const folder = mkdtempSync(path.join(root, "f"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text, { mode: 0o755 });
  }
  return folder;
}

function python(version: string, { modules = "true", pip = "true" } = {}): string {
  return `#!/bin/sh
case "$*" in
  -V) echo Python ${version} ;;
  "-I -c "*) ${modules} ;;
  "-I -m venv "*) /bin/mkdir "$4/bin" && /bin/cp "$0" "$4/bin/python" ;;
  "-I "*"-m pip install "*) ${pip} ;;
  "-I -m agents_lsp --version") ;;
  *) exit 2 ;;
esac`;
}

const pathOf = (files: Record<string, string>) => new SearchPath([], folderOf(files));
const find = (files: Record<string, string>) => findPython(pathOf(files), { ...quiet, cwd: root, env: {} });
const working = pathOf({ python3: python("3.12.1") });
const copyIn = (storage: string, wheel = "one") => new OwnCopy(storage, folderOf({ "a-0.1.0.whl": wheel }));
const folderInUse = (copy: OwnCopy) => path.resolve(copy.use()?.[0] ?? assert.fail("no copy"), "../..");
const copiesIn = (storage: string) => readdirSync(storage).filter((name) => !name.includes("."));

test("the oldest Python is that of the project", () => {
  const project = readFileSync(new URL("../../../pyproject.toml", import.meta.url), "utf8");
  assert.ok(project.includes(`requires-python = ">=3.${OLDEST_MINOR}"`));
});

test("a versioned Python stands in for an old default", onLinux, async () => {
  const [found] = await find({
    python3: python("3.9.6"),
    "python3.11": python("3.11.0"),
    "python3.13": python("3.13.0rc1"),
    "python3.14": python("3.14.0", { modules: "false" }),
  });
  assert.equal(path.basename(found), "python3.13");
});

test("the cause is named when no Python will do", onLinux, async () => {
  await assert.rejects(find({ python3: "#!/bin/sh\nexit 49", python: "#!/absent" }), /No Python was found/);
  await assert.rejects(
    find({ python: python("2.7.18"), python3: python("3.10.4") }),
    /too old: found 2\.7\.18 \(.*python\), 3\.10\.4 \(.*python3\)\. Install Python 3\.11 or later/,
  );
  await assert.rejects(
    find({ python: python("2.7.18"), python3: python("3.12.3", { modules: "false" }) }),
    /3\.12\.3 .* lacks the venv or ensurepip module.*python3\.12-venv/,
  );
});

test("on Windows the launcher comes first and the Store's alias last", () => {
  const folder = folderOf({
    "WindowsApps/python.exe": "",
    "a/python.exe": "",
    "a/pythonw.exe": "",
    "b/py.exe": "",
  });
  const folders = ["WindowsApps", "a", "b"].map((name) => path.join(folder, name));
  assert.deepEqual(candidates(new SearchPath([], folders.join(path.delimiter)), "win32"), [
    [path.join(folder, "b/py.exe"), "-3"],
    [path.join(folder, "a/python.exe")],
    [path.join(folder, "WindowsApps/python.exe")],
  ]);
});

test("a later window finds the copy, and another wheel of the same name renews it", onLinux, async () => {
  const storage = path.join(folderOf({}), "server");
  assert.equal(copyIn(storage).exists, false);
  await copyIn(storage).install(working, quiet);
  assert.ok(copyIn(storage).isCurrent);
  const newer = copyIn(storage, "two");
  assert.deepEqual([newer.exists, newer.isCurrent], [true, false]);
  const old = folderInUse(newer);
  await newer.install(working, quiet);
  const renewed = folderInUse(newer);
  await newer.tidy();
  assert.deepEqual([existsSync(old), existsSync(renewed)], [false, true]);
});

test("a copy whose Python is gone is renewed", onLinux, async () => {
  const copy = copyIn(folderOf({}));
  await copy.install(working, quiet);
  rmSync(path.join(folderInUse(copy), "bin/python"));
  assert.deepEqual([copy.exists, copy.isCurrent, copy.use()], [true, false, undefined]);
});

test("what another window holds stays, and what a dead one left goes", onLinux, async () => {
  const dead = spawnSync("true").pid;
  const held = `held.${process.ppid}`;
  const storage = folderOf({ "held/bin/python": "", [held]: "", "cut/bin/python": "", [`cut.${dead}`]: "" });
  const copy = copyIn(storage);
  assert.equal(copy.exists, false);
  await copy.install(working, quiet);
  const own = path.basename(folderInUse(copy));
  await copy.tidy();
  assert.deepEqual(readdirSync(storage).sort(), ["held", held, own, `${own}.${process.pid}`].sort());
});

test("two set-ups at once end with one copy", onLinux, async () => {
  const storage = folderOf({});
  const [first, second] = [copyIn(storage), copyIn(storage)];
  await Promise.all([first.install(working, quiet), second.install(working, quiet)]);
  assert.equal(folderInUse(first), folderInUse(second));
  await first.tidy();
  assert.deepEqual(copiesIn(storage), [path.basename(folderInUse(second))]);
});

test("a failed or cancelled set-up leaves only the earlier copy", onLinux, async () => {
  const storage = folderOf({});
  await copyIn(storage).install(working, quiet);
  const before = readdirSync(storage);
  const withPip = (pip: string) => pathOf({ python3: python("3.12.1", { pip }) });
  const copy = copyIn(storage, "two");
  await assert.rejects(copy.install(withPip("echo ERROR: No space; false"), quiet), /pip failed: No space/);
  const controller = new AbortController();
  const log = (line: string) => {
    if (line === "Collecting") controller.abort();
  };
  const slow = withPip("echo Collecting; exec /bin/sleep 600");
  await assert.rejects(copy.install(slow, { ...quiet, signal: controller.signal, log }), /abort/);
  assert.deepEqual(readdirSync(storage), before);
});

test("being offline is not reported as a package that does not exist", () => {
  const absent =
    "ERROR: Could not find a version that satisfies the requirement psutil>=6 (from versions: none)";
  const retry =
    "WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError('<Connection>: " +
    "Failed to establish a new connection: [Errno -3] Temporary failure in name resolution')': /simple/psutil/";
  assert.match(explainPip([retry, absent]), /could not reach .*\(Temporary failure in name resolution\)/);
  assert.match(explainPip([absent]), /^pip failed: Could not find a version .* psutil/);
});
