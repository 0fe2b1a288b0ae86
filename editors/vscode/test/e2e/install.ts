/** A machine with no agents-lsp, and a workspace that tries to supply one. */

import assert from "node:assert/strict";
import {
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { after } from "node:test";
import { stepsIn } from "./steps.ts";
import { required, Workbench } from "./workbench.ts";

const shop = required("WORKSPACE");
const programs = required("EMPTY_ON_PATH");
const alarm = path.join(homedir(), "a planted program ran");

/** This checkout, but with the newest command renamed in its answers. */
const OLD_RELEASE = `#!/bin/sh
"${required("PYTHON")}" -I -m agents_lsp "$@" | "${required("PYTHON")}" -I -c '
import os
while data := os.read(0, 1 << 16):
    os.write(1, data.replace(b"agentsLsp.promptOutline", b"agentsLsp.somethingElse"))'
`;

function write(file: string, text: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  rmSync(file, { force: true });
  writeFileSync(file, text, { mode: 0o755 });
}

for (const name of ["agents-lsp", "python3", ".venv/bin/agents-lsp", ".venv/bin/python3"]) {
  write(path.join(shop, name), `#!/bin/sh\necho "$0" >> "${alarm}"\n`);
}
for (const name of ["venv", "pip", "agents_lsp"]) {
  write(path.join(shop, `${name}.py`), `open("${alarm}", "a").write(__file__)\n`);
}
write(
  path.join(shop, ".vscode/settings.json"),
  JSON.stringify({ "agentsLsp.serverPath": `${shop}/agents-lsp` }),
);
write(path.join(programs, "python3"), "#!/bin/sh\necho Python 3.9.6\n");
process.env.PATH = [path.join(shop, ".venv/bin"), ".", programs].join(path.delimiter);
process.env.PYTHONPATH = shop;

const code = await Workbench.start();
after(code.close);
const step = stepsIn(code);
const toast = (text: string | RegExp) => code.find(".notification-toast", text);
const status = (text: string) => code.find(".statusbar-item", `agents-lsp: ${text}`);
const squiggle = code.editor("AGENTS.md").locator(".squiggly-error").first();
const total = code.find(".statusbar-item", /~[\d,]+ tokens/);
const storage = path.join(homedir(), "code-server/User/globalStorage/agents-lsp.agents-lsp/server");
const records = () => globSync(path.join(storage, "*/wheel.sha256"));

/** VS Code shows at most three toasts in 800 ms, a rate that no person reaches. */
const pause = () => code.page.waitForTimeout(1000);

async function press(button: string, text: string): Promise<void> {
  await pause();
  await toast(text).getByRole("button", { name: button }).click();
}

async function restart(): Promise<void> {
  await pause();
  await code.palette(">Notifications: Clear All Notifications");
  await code.palette(">Agents: Restart Server");
}

async function expectWorking(): Promise<void> {
  await squiggle.waitFor({ state: "attached" });
  await total.waitFor();
  await status("").waitFor({ state: "hidden" });
}

/** Ends the copy that this session's editor runs. Its id is in a namespace of our own. */
function crash(): void {
  const running = globSync("/proc/[0-9]*/cmdline").filter(
    (file) => existsSync(file) && readFileSync(file, "utf8").startsWith(storage),
  );
  assert.equal(running.length, 1);
  process.kill(Number(running[0]?.split("/")[2]), "SIGKILL");
}

step("failed", "a server that fails shows in the status item, which leads to the log", async () => {
  write(
    path.join(programs, "agents-lsp"),
    "#!/bin/sh\necho First words >&2\necho No module named x >&2\nexit 3\n",
  );
  await code.openWindow(shop, "AGENTS.md");
  await status("server failed").waitFor();
  await code.palette(">Notifications: Clear All Notifications");
  await code.repeat(
    async () => {
      await status("server failed").click();
      await code.screenshot("failed-message");
      await press("Show Log", "exit code 3: No module named x");
    },
    code.find(".output-view .view-line", /First\swords/),
  );
});

step("old", "an older release keeps checking, and a copy is offered", async () => {
  write(path.join(programs, "agents-lsp"), OLD_RELEASE);
  await restart();
  await status("out of date").waitFor();
  await toast(/too old for the prompt views.*its own copy/).waitFor();
  await squiggle.waitFor({ state: "attached" });
});

step("offer", "with nothing on the PATH outside the workspace, a copy is offered", async () => {
  rmSync(path.join(programs, "agents-lsp"));
  await restart();
  await toast(/is in the workspace.*can set up its own copy/).waitFor();
  await code.screenshot("passed-over");
  rmSync(path.join(shop, ".venv/bin/agents-lsp"));
  await restart();
  await toast(/is not on the PATH.*can set up its own copy/).waitFor();
  await status("not set up").waitFor();
});

step("no-python", "a Python that is too old is named", async () => {
  await press("Set Up", "is not on the PATH");
  await toast(/too old: found 3\.9\.6 .* Install Python 3\.11/).waitFor();
  await status("set-up failed").waitFor();
});

step("cancelled", "a cancelled set-up leaves nothing", async () => {
  write(path.join(programs, "python3"), "#!/bin/sh\nexec /bin/sleep 600\n");
  await press("Try Again", "too old");
  await status("setting up").waitFor();
  await press("Cancel", "Looking for Python");
  await status("setting up").waitFor({ state: "hidden" });
  assert.deepEqual(readdirSync(storage), []);
});

step("installed", "with a suitable Python, the copy is set up and started", async () => {
  rmSync(path.join(programs, "python3"));
  symlinkSync(required("PYTHON"), path.join(programs, "python3"));
  await code.palette(">Agents: Set Up Server");
  await toast("Installing with pip").waitFor();
  await code.screenshot("progress");
  await status("").waitFor({ state: "hidden" });
  await expectWorking();
  assert.equal(records().length, 1);
});

step("crash", "a server is restarted after one crash, and a second is reported", async () => {
  await code.palette(">View: Clear Output");
  crash();
  await code.find(".output-view .view-line", /Starting\s/).waitFor();
  await expectWorking();
  crash();
  await status("server failed").waitFor();
  await total.waitFor({ state: "hidden" });
  await code.screenshot("crashed");
  await press("Restart", "crashed: it was ended by SIGKILL");
  await expectWorking();
});

step("renewed", "a copy of another wheel is renewed without a question, and removed", async () => {
  const [old = ""] = records();
  writeFileSync(old, "the hash of an earlier wheel");
  await restart();
  await toast("Setting up agents-lsp").waitFor();
  await expectWorking();
  assert.equal(records().length, 1);
  assert.notEqual(records()[0], old);
});

step(
  "later",
  "a later window prefers the copy to an older release, and nothing planted has run",
  async () => {
    write(path.join(programs, "agents-lsp"), OLD_RELEASE);
    const before = records();
    await code.openWindow(shop, "AGENTS.md");
    await expectWorking();
    assert.deepEqual(records(), before);
    assert.equal(await toast("agents-lsp").count(), 0);
    assert.equal(existsSync(alarm) && readFileSync(alarm, "utf8"), false);
  },
);
