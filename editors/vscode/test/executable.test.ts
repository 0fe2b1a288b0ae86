import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { findServer, SearchPath } from "../src/executable.ts";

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
const searchPath = new SearchPath([], [path.join(home, "absent"), path.dirname(onPath)].join(path.delimiter));

test("the setting comes before the PATH", () => {
  assert.equal(findServer("", searchPath), onPath);
  assert.equal(findServer(named, searchPath), named);
  assert.equal(path.normalize(findServer("~/venv/agents-lsp", searchPath) ?? ""), named);
});

test("a wrong setting is named, and the PATH does not stand in for it", () => {
  assert.throws(() => findServer(home, searchPath), /serverPath is ".*my home/);
});

test("nothing is found through the working folder", () => {
  assert.throws(() => findServer("venv/agents-lsp", searchPath), /absolute path/);
  assert.equal(findServer("", new SearchPath([], "bin")), undefined);
});

test("nothing is found in the workspace, by any spelling", () => {
  const shop = path.dirname(install("shop"));
  const link = path.join(home, "link");
  symlinkSync(shop, link, "junction");
  for (const workspace of [shop, link]) {
    const search = new SearchPath(
      [workspace],
      [shop, link, ".", "", path.dirname(onPath)].join(path.delimiter),
    );
    assert.equal(findServer("", search), onPath);
    assert.equal(search.environment.PATH, path.dirname(onPath));
  }
});

test("a link from the PATH into the workspace is passed over", { skip: process.platform === "win32" }, () => {
  mkdirSync(path.join(home, "links"));
  symlinkSync(named, path.join(home, "links/agents-lsp"));
  assert.equal(findServer("", new SearchPath([path.dirname(named)], path.join(home, "links"))), undefined);
});

test("a window on the home folder still finds the user's programs", () => {
  assert.equal(findServer("", new SearchPath([home], path.dirname(onPath))), onPath);
});
