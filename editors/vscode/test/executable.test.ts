import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { findServer } from "../src/executable.ts";

const home = mkdtempSync(path.join(tmpdir(), "my home "));
process.env.HOME = process.env.USERPROFILE = home;
process.chdir(home);
after(() => {
  process.chdir(tmpdir());
  rmSync(home, { recursive: true });
});

function install(folder: string): string {
  const file = path.join(home, folder, process.platform === "win32" ? "agents-lsp.exe" : "agents-lsp");
  mkdirSync(path.dirname(file));
  writeFileSync(file, "", { mode: 0o755 });
  return file;
}

const [onPath, named] = [install("bin"), install("venv")];
const searchPath = [path.join(home, "absent"), path.dirname(onPath)].join(path.delimiter);

test("the setting comes before the PATH", () => {
  assert.equal(findServer("", searchPath), onPath);
  assert.equal(findServer(named, searchPath), named);
  assert.equal(path.normalize(findServer("~/venv/agents-lsp", searchPath)), named);
});

test("a wrong setting is named, and the PATH does not stand in for it", () => {
  assert.throws(() => findServer(home, searchPath), /serverPath is ".*my home/);
});

test("nothing is found through the working folder", () => {
  assert.throws(() => findServer("venv/agents-lsp", searchPath), /absolute path/);
  assert.throws(() => findServer("", "bin"), /not on the PATH\. Install it with "pipx install \."/);
});
