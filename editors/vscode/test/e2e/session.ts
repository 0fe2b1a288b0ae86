/** One editing session in a copy of examples/shop. Each step starts where the one before ended. */

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { stepsIn, words } from "./steps.ts";
import { required, Workbench, writeSettings } from "./workbench.ts";

const shop = required("WORKSPACE");
const saved = readFileSync(path.join(shop, "AGENTS.md"), "utf8");
// A workspace must not get to choose the program, so the session works only if this is ignored.
mkdirSync(path.join(shop, ".vscode"));
writeFileSync(path.join(shop, ".vscode/settings.json"), '{ "agentsLsp.serverPath": "/from/the/workspace" }');
writeFileSync(path.join(shop, "other.jsonc"), '{ "ours": false, }\n1');

const code = await Workbench.start();
after(code.close);
const { keyboard, mouse } = code.page;
const agents = code.editor("AGENTS.md");
const prompt = code.editor("Effective Prompt");
const total = code.find(".statusbar-item", /Pi: ~\d+ tokens/);
const started = code.find(".output-view .view-line", /Starting\s/);
const showOutput = () => code.repeat(() => code.palette(">Agents: Show Output"), code.find(".output-view"));
const treeRow = (text: RegExp) => code.find(".customview-tree .monaco-list-row", text);
const run = () => code.palette(">Agents: Run Agent and Show Its Prompt");
const step = stepsIn(code);

async function pointAt(text: string): Promise<void> {
  await mouse.move(0, 0);
  await agents.locator(".view-line").getByText(text).first().hover({ force: true });
}

async function pick(row: RegExp): Promise<void> {
  const choice = code.find(".quick-input-list .monaco-list-row", row);
  await code.repeat(() => code.palette(">Agents: Choose Host or Subagent"), choice);
  await choice.click();
}

/** Gives up well before a live run's own time limit would end the agent. */
async function until(holds: () => boolean): Promise<void> {
  for (let tries = 0; tries < 300 && !holds(); tries++) await sleep(100);
  assert.ok(holds());
}

step("plain", "the server waits for an agent's file", async () => {
  const plain = path.join(shop, "..", "plain");
  mkdirSync(plain);
  writeFileSync(path.join(plain, "README.md"), "# Plain\n");
  await code.openWindow(plain, "README.md");
  await showOutput();
  assert.equal(await started.count(), 0);
  writeFileSync(path.join(plain, "AGENTS.md"), "# Rules\n");
  await code.repeat(() => code.palette(path.join(plain, "AGENTS.md")), total);
  await code.repeat(showOutput, started);
});

step("squiggle", "a broken ref is underlined", async () => {
  await code.openWindow(shop, "AGENTS.md");
  await agents.locator(".squiggly-error").waitFor({ state: "attached" });
});

step("tree", "the status bar and the tree say what loads", async () => {
  await total.waitFor();
  await code.find(".pane-header", "Agent Prompt").click();
  // Folding the file list leaves room for every row; those out of view are not drawn.
  await code.find(".pane-header .title", /^shop$/i).click();
  await treeRow(/^AGENTS\.md.*~\d+/).waitFor();
  assert.equal(await treeRow(/^docs\/style\.md.*~\d+/).getAttribute("aria-level"), "3");
  await treeRow(/^docs\/Testing\.md.*does not exist/).waitFor();
});

step("hover", "hover previews a ref's target", async () => {
  await code.repeat(
    () => pointAt("@docs/style.md"),
    code.find(".monaco-hover", "Name a function for what it returns"),
  );
});

step("prompt", "the code lens opens the prompt beside the file", async () => {
  await mouse.move(0, 0);
  await agents.locator(".codelens-decoration a").first().click();
  await prompt.getByText(words("Name a function for what it returns")).waitFor();
  await code.find(".codelens-decoration a", /via\sAGENTS\.md/).waitFor();
  assert.equal(await prompt.getByText(words("before each commit")).count(), 0);
});

step("quick-fix", "a quick fix mends the ref, and the prompt follows before a save", async () => {
  const before = await total.innerText();
  const fix = code.find(".action-widget .monaco-list-row", /Write .?@docs\/testing\.md/);
  await code.repeat(async () => {
    await keyboard.press("Escape");
    await agents.locator(".view-line").getByText("@docs/Testing.md").click({ force: true });
    await keyboard.press("Control+.");
  }, fix);
  await code.screenshot("quick-fix-menu");
  await keyboard.press("Enter");
  await agents.locator(".squiggly-error").waitFor({ state: "detached" });
  await treeRow(/^docs\/testing\.md.*~\d+/).waitFor();
  await total.filter({ hasNotText: before.trim() }).waitFor();
  await prompt.getByText(words("before each commit")).first().waitFor();
  assert.equal(readFileSync(path.join(shop, "AGENTS.md"), "utf8"), saved);
});

step("completion", "a completed ref reaches the prompt", async () => {
  await keyboard.press("Control+End");
  await keyboard.insertText("\nThe API is in ");
  await keyboard.type("@api/");
  const item = code.find(".suggest-widget .monaco-list-row", "routes.md");
  await item.waitFor();
  await code.screenshot("completion-list");
  await item.click();
  await treeRow(/^api\/routes\.md.*~\d+/).waitFor();
  await prompt.getByText(words("The API is in @api/routes.md")).waitFor();
});

step("notes", "the prompt is read-only, and ends with what was skipped", async () => {
  await prompt.getByText(words("# Shop")).click();
  await keyboard.press("Control+End");
  await prompt.getByText(words("Skipped docs/money.md")).waitFor();
  await keyboard.type("x");
  await code.find(".monaco-editor-overlaymessage", "read-only").waitFor();
});

step("source", "a part of the prompt links to its source", async () => {
  await code.find(".codelens-decoration a", /api\/routes\.md.*via\sAGENTS\.md/).click();
  await code.editor("api/routes.md").waitFor();
});

step("jsonc", "a trailing comma is a fault only outside a prompt folder", async () => {
  await code.palette("other.jsonc");
  await code.editor("other.jsonc").locator(".squiggly-warning").waitFor({ state: "attached" });
  await code.palette("config/prompt/tools.jsonc");
  await code.editor("prompt/tools.jsonc").locator(".squiggly-error").first().waitFor({ state: "attached" });
  // A fault that VS Code does report shows that it has checked this file.
  await keyboard.press("Control+End");
  await keyboard.insertText("1");
  await code.palette(">View: Focus Problems");
  await code.find(".markers-panel input, .viewpane-filter input").fill("**/prompt/tools.jsonc");
  const problem = (text: string) => code.find(".markers-panel .monaco-list-row", text);
  await problem("other.jsonc").waitFor({ state: "hidden" });
  await problem("End of file expected").waitFor();
  assert.equal(await problem("Trailing comma").count(), 0);
});

step("tool", "a tool has a hover at its registration, and is offered in the catalog", async () => {
  await code.palette("extensions/orders.ts");
  const name = code.editor("orders.ts").locator(".view-line").getByText("find_order").first();
  await code.repeat(
    async () => {
      await mouse.move(0, 0);
      await name.hover({ force: true });
    },
    code.find(".monaco-hover", "Its own wording"),
  );
  await code.palette("config/prompt/tools.jsonc");
  await code
    .editor("prompt/tools.jsonc")
    .locator(".view-line")
    .getByText("find_order")
    .click({ force: true });
  await keyboard.press("End");
  await keyboard.type('\n"ref');
  await code.find(".suggest-widget .monaco-list-row", "refund_order").click();
  await code.find(".view-line", /"refund_order":\s\{\s+\}/).waitFor();
});

step("picker", "the picker switches the prompt between hosts", async () => {
  writeFileSync(
    path.join(shop, "CLAUDE.md"),
    "For this agent alone.\n" + "One more line for it to read.\n".repeat(3),
  );
  writeFileSync(path.join(shop, ".agents-lsp.toml"), 'hosts = ["pi", "claude"]\n');
  await pick(/Claude Code/);
  await code.find(".statusbar-item", /Claude Code: ~\d+ tokens/).waitFor();
  await code.find(".view-line", words("For this agent alone.")).waitFor();
  await code.find(".codelens-decoration a", /CLAUDE\.md\s·/).waitFor();
  await code.screenshot("claude");
  await pick(/^Pi/);
  await total.waitFor();
});

step("lens", "the code lens is brought up to date though the focus leaves at once", async () => {
  await code.palette(path.join(shop, "CLAUDE.md"));
  const claude = code.editor("CLAUDE.md");
  const lens = claude.locator(".codelens-decoration a", { hasText: /Claude\sCode\sprompt/ });
  const before = await lens.innerText();
  await claude.getByText(words("For this agent")).click();
  await keyboard.press("Control+End");
  await keyboard.press("Shift+ArrowUp");
  // From inside the page, to be quicker than VS Code's wait however slow the machine is.
  await code.page.evaluate(
    `addEventListener("keydown", () => setTimeout(() => document.activeElement.blur()), { capture: true, once: true })`,
  );
  await keyboard.press("Backspace");
  await lens.filter({ hasNotText: before }).waitFor();
});

step("live", "a live run takes a command, and says why it cannot start", async () => {
  await run();
  await code.find(".notification-toast", "on the PATH").waitFor();
  await code.palette(">Notifications: Clear All Notifications");
  symlinkSync(required("PI"), path.join(required("EMPTY_ON_PATH"), "pi"));
  await run();
  await code.editor("Live Prompt").getByText("refund_order").first().waitFor();
});

step("live-cancel", "Cancel ends a live run of the followed agent", async () => {
  const [program, noted] = [path.join(required("EMPTY_ON_PATH"), "claude"), path.join(shop, "..", "pid")];
  writeFileSync(program, `#!/bin/sh\necho $$ > ${noted}\nexec sleep 600\n`, { mode: 0o755 });
  await pick(/^Claude Code/);
  await code.find(".statusbar-item", /Claude Code: ~\d+ tokens/).waitFor();
  await run();
  const progress = code.find(".notification-toast", "Running Claude Code in a guarded copy of shop");
  await progress.waitFor();
  const isRunning = () => existsSync(noted) && existsSync(`/proc/${parseInt(readFileSync(noted, "utf8"))}`);
  await until(isRunning);
  await code.screenshot("live-progress");
  await progress.getByRole("button", { name: "Cancel" }).click();
  await until(() => !isRunning());
  await progress.waitFor({ state: "hidden" });
  assert.equal(await code.find(".notification-toast .codicon-error").count(), 0);
  rmSync(program);
});

step("live-claude", "Claude Code is run for the followed file", async () => {
  symlinkSync(required("CLAUDE"), path.join(required("EMPTY_ON_PATH"), "claude"));
  await code.palette("extensions/orders.ts");
  await code.editor("orders.ts").waitFor();
  await run();
  const line = (text: RegExp) => code.find('.monaco-editor[data-uri$="Live%20Prompt"] .view-line', text);
  await line(/Claude\sCode\s\d+\.\d+\.\d+\sin\sshop,\safter/).waitFor();
  await line(/tokens:\s~[\d,]+\sits\sown/).waitFor();
  await line(words("No drift")).waitFor();
  await code.screenshot("live-summary");
  await pick(/^Pi/);
  await total.waitFor();
});

step("missing", "a wrong server path is explained", async () => {
  writeSettings("Machine", { "agentsLsp.serverPath": "/nowhere/agents-lsp" });
  await code.find(".notification-toast", '"/nowhere/agents-lsp"').waitFor();
  await total.waitFor({ state: "hidden" });
});

step("restart", "the server comes back once the path is mended, and restarts on command", async () => {
  writeSettings("Machine", {});
  await total.waitFor();
  await showOutput();
  await code.palette(">View: Clear Output");
  await started.waitFor({ state: "hidden" });
  await code.palette(">Agents: Restart Server");
  await started.waitFor();
  await total.waitFor();
});
