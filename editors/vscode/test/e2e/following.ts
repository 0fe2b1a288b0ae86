/** A multi-root window with examples/shop and a large generated repository. The views follow the active file. */

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { stepsIn, words } from "./steps.ts";
import { generateStore } from "./store.ts";
import { required, SETTINGS, Workbench, writeSettings } from "./workbench.ts";

const shop = required("WORKSPACE");
const beside = (name: string) => path.join(shop, "..", name);
const store = beside("store");
generateStore(store);
writeFileSync(beside("both.code-workspace"), JSON.stringify({ folders: [{ path: shop }, { path: store }] }));
// All that the server is sent, and all that it says, goes to a file too.
const tracer = `#!/bin/sh\ntee -a '${beside("trace")}' | agents-lsp "$@" | tee -a '${beside("answers")}'\n`;
writeFileSync(beside("traced"), tracer, { mode: 0o755 });

const code = await Workbench.start();
after(code.close);
writeSettings("User", {
  ...SETTINGS,
  "breadcrumbs.enabled": true,
  "workbench.preferredLightColorTheme": "Light Modern",
  "workbench.preferredDarkColorTheme": "Dark Modern",
});
writeSettings("Machine", { "agentsLsp.serverPath": beside("traced") });
const { keyboard, mouse } = code.page;
const step = stepsIn(code);
const prompt = code.page.locator('.monaco-editor[data-uri^="agents-prompt:"]');
const tree = code.page.locator(".pane", {
  has: code.page.locator(".pane-header", { hasText: "Agent Prompt" }),
});
const row = (text: RegExp) => tree.locator(".monaco-list-row", { hasText: text }).first();
const says = (text: string) => tree.locator(".message", { hasText: text }).waitFor();
const lens = (text: string) => code.find(".codelens-decoration a", words(text));
const table = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
const compared = (name: string) => table.locator(".file", { has: table.getByText(name, { exact: true }) });

interface Message {
  method?: string;
  params?: { command?: string; textDocument?: { uri: string } };
}

function received(): Message[] {
  const bodies = readFileSync(beside("trace"), "utf8").split(/Content-Length: \d+\r\n\r\n/);
  return bodies.filter(Boolean).map((body) => JSON.parse(body) as Message);
}

const hasChecked = () => readFileSync(beside("answers"), "utf8").includes("agentsLsp/didChange");
const commandsIn = (messages: Message[]) => messages.flatMap((each) => each.params?.command ?? []);
const methodsOn = (name: string) =>
  received().flatMap((each) => (each.params?.textDocument?.uri.endsWith(name) ? each.method : []));

/** Waits until nothing has been sent for a second, and gives the number of messages so far. */
async function settled(): Promise<number> {
  const count = received().length;
  await code.page.waitForTimeout(1000);
  return received().length === count ? count : settled();
}

async function open(root: string, name: string): Promise<void> {
  await keyboard.press("Control+1");
  await code.repeat(() => code.palette(path.join(root, name)), code.editor(`${path.basename(root)}/${name}`));
}

async function openAlone(root: string, name: string): Promise<void> {
  await open(root, name);
  await code.palette(">View: Close Other Editors in Group");
}

/** A click is lost if the rows are being drawn again. */
async function set(group: string, state: "open" | "folded"): Promise<void> {
  const own = row(new RegExp(`^${group}`));
  const done = own.and(tree.locator(`[aria-expanded="${String(state === "open")}"]`));
  await code.repeat(async () => {
    if (!(await done.count())) await own.click();
  }, done);
}

async function press(title: string): Promise<void> {
  await tree.locator(".pane-header").hover();
  await tree.locator(`.pane-header [aria-label^="${title}"]`).first().click();
}

async function inBothThemes(name: string): Promise<void> {
  for (const theme of ["Light", "Dark"]) {
    await code.palette(">Preferences: Toggle between Light");
    await code.find(`.monaco-workbench.${theme === "Light" ? "vs" : "vs-dark"}`).waitFor();
    await mouse.move(800, 0);
    await code.page.waitForTimeout(700);
    await code.screenshot(`${name}-${theme.toLowerCase()}`);
  }
}

step("groups", "the tree says what the agent has been told once it reads a source file", async () => {
  await code.openWorkspace(beside("both.code-workspace"), path.join(store, "src/billing/tax.ts"));
  await code.find(".statusbar-item", /Claude Code: ~[\d,]+ tokens/).waitFor();
  // In this order, so that no click comes while VS Code fetches the rows.
  await code.find(".pane-header .title", /^both/i).click();
  await tree.locator(".pane-header").click();
  await says("Claude Code in store, after reading src/billing/tax.ts");
  for (const group of ["At the start", "For this file", "Listed", "Later"]) {
    await row(new RegExp(`^${group}~[\\d,]+ tokens`)).waitFor();
  }
  await row(/^\.claude\/rules\/money\.md~\d+/).waitFor();
  await row(/^CLAUDE\.md/)
    .locator(".codicon-flame")
    .waitFor();
  assert.equal(await row(/^Listed/).getAttribute("aria-expanded"), "false");
  await set("Later", "folded");
  await set("Not loaded", "open");
  await row(/^docs\/owners\.md.*does not exist/).waitFor();
  assert.ok(!(await tree.innerText()).includes(store));
  await set("Not loaded", "folded");
});

step("switch", "a switch takes one request, and keeps the folding", async () => {
  await set("At the start", "folded");
  const requestsFor = async (area: string, name: string) => {
    const before = await settled();
    await open(store, `src/${area}/${name}`);
    await says(`after reading src/${area}/${name}`);
    await settled();
    return commandsIn(received().slice(before));
  };
  // The end of the server's first check causes a request too.
  while (!hasChecked()) await code.page.waitForTimeout(200);
  await requestsFor("search", "query.ts");
  await requestsFor("billing", "tax.ts");
  assert.deepEqual(await requestsFor("search", "query.ts"), ["agentsLsp.promptOutline"]);
  await row(/^src\/search\/CLAUDE\.md/).waitFor();
  assert.equal(await row(/^At the start/).getAttribute("aria-expanded"), "false");
  await set("At the start", "open");
});

step("prompt", "the prompt follows too, and stays while it or the output has the focus", async () => {
  await code.find(".statusbar-item", /Claude Code: ~/).click();
  await prompt.getByText(words("Ask the search team")).waitFor();
  await open(store, "src/billing/tax.ts");
  await prompt.getByText(words("Keep amounts in whole cents")).click();
  await code.palette(">Agents: Show Output");
  await code.find(".output-view .view-lines").click();
  await settled();
  await says("after reading src/billing/tax.ts");
  await code.palette(">View: Toggle Panel Visibility");
  await inBothThemes("follow");
});

step("symbols", "the prompt has symbols, and folds", async () => {
  const rule = prompt.getByText(words("Keep amounts in whole cents"));
  await rule.click({ force: true });
  await code.find(".monaco-breadcrumbs", /\.claude\/rules\/money\.md.*Money/).waitFor();
  await code.repeat(() => keyboard.press("Control+Shift+["), prompt.locator(".inline-folded").first());
  await rule.waitFor({ state: "hidden" });
  await keyboard.press("Control+Shift+]");
});

step(
  "private",
  "source is never sent and typing in it asks nothing, unless it is a Pi extension",
  async () => {
    await open(store, "src/billing/tax.ts");
    const before = await settled();
    await keyboard.type("/* Not for the server. */");
    await code.find(".view-line", words("Not for the server")).waitFor();
    await settled();
    assert.deepEqual(received().slice(before), []);
    assert.deepEqual([...methodsOn("tax.ts"), ...methodsOn("query.ts")], []);
    await code.palette(">File: Revert File");

    await open(shop, "extensions/orders.ts");
    await says("Pi in shop");
    await keyboard.type("/* For the server. */");
    await code.editor("orders.ts").getByText("find_order").first().click({ force: true });
    await keyboard.press("F2");
    await code.find(".rename-input").waitFor();
    assert.equal(await code.find(".rename-input").inputValue(), "find_order");
    await keyboard.press("Escape");
    await settled();
    for (const method of ["didOpen", "didChange", "prepareRename"]) {
      assert.ok(methodsOn("orders.ts").includes(`textDocument/${method}`), method);
    }
    await code.palette(">View: Revert and Close Editor");
  },
);

step("skill", "a skill opens as it would be sent, and a button leads to its source", async () => {
  await open(store, "src/billing/tax.ts");
  await says("after reading src/billing/tax.ts");
  await set("At the start", "folded");
  await set("Listed", "open");
  await row(/^deploy-billing/).click();
  await prompt.getByText(words("How to deploy billing")).waitFor();
  await code.find(".codelens-decoration a", /deploy-billing\/SKILL\.md\s·\s~/).waitFor();
  await code.screenshot("listed");
  await row(/^deploy-billing/).hover();
  await row(/^deploy-billing/)
    .getByLabel("Open Source File")
    .last()
    .click();
  await code.editor("deploy-billing/SKILL.md").waitFor();
  await says("after invoking deploy-billing");
  await set("Listed", "folded");
  await set("At the start", "open");
});

step("lens", "a lens opens the prompt of its own agent", async () => {
  await open(store, "AGENTS.md");
  await lens("Codex prompt").click();
  await code.find(".codelens-decoration", words("Codex in store, at the start")).waitFor();
  await code.find(".statusbar-item", /Claude Code: ~/).waitFor();
  await code.find(".tab", "Effective Prompt").click({ button: "middle" });
});

step("leading", "hover and hints lead with the agent that the repository uses", async () => {
  const agents = code.editor("store/AGENTS.md");
  await code.find(".view-line", /@docs\/style\.md\s*~\d+\stokens.*\(Pi:\s~\d+\)/).waitFor();
  const first = code.find(".monaco-hover li");
  await code.repeat(async () => {
    await mouse.move(0, 0);
    await agents.getByText("@docs/style.md").first().hover({ force: true });
  }, first);
  assert.match(await first.innerText(), /^Claude Code loads it/);
});

step("rule", "a rule's code opens its page", async () => {
  const link = code.find(".monaco-hover a", "missing-ref");
  await code.repeat(async () => {
    await mouse.move(0, 0);
    await code.editor("store/AGENTS.md").getByText("@docs/owners.md").first().hover({ force: true });
  }, link);
  await link.click();
  await code.editor("missing-ref.md").getByText(words("# missing-ref")).waitFor();
  await settled();
  await says("in store");
});

step("changes", "the diff view has the changes since a branch or HEAD, with unsaved edits", async () => {
  const side = (name: string, text: string) => code.find(`.monaco-diff-editor .editor.${name}`, words(text));
  await openAlone(store, "src/billing/tax.ts");
  await says("after reading src/billing/tax.ts");
  await press("Show Prompt Changes Since");
  await code.find(".quick-input-list .monaco-list-row", /^old/).click();
  await side("original", "Use floats.").waitFor();
  await side("modified", "Keep amounts in whole cents.").waitFor();
  await says("after reading src/billing/tax.ts");
  await inBothThemes("changes");
  await open(store, "CLAUDE.md");
  await keyboard.insertText("Not saved yet.\n");
  await says("Claude Code in store, at the start");
  await press("Show Prompt Changes");
  await code.find(".tab", "Prompt since HEAD").waitFor();
  await side("modified", "Not saved yet.").waitFor();
  await open(store, "CLAUDE.md");
  await code.palette(">File: Revert File");
});

step("compare", "the table of agents follows edits, and leads to files", async () => {
  await openAlone(store, "src/billing/tax.ts");
  await press("Compare Agents");
  await compared(".claude/rules/money.md").locator(".read").first().waitFor();
  assert.ok((await table.locator(".file").count()) > 100);
  await inBothThemes("compare");
  await table.getByLabel("Filter files").fill("GEMINI.md");
  await compared("CLAUDE.md").waitFor({ state: "hidden" });
  await compared("GEMINI.md").locator("a").click();
  await code.editor("GEMINI.md").click();
  await code.palette(">View: Move Editor into Next Group");
  const cell = compared("GEMINI.md").locator('td[title^="Gemini CLI"]');
  const before = await cell.innerText();
  await keyboard.insertText("A few more words, to raise the count.\n");
  await cell.filter({ hasNotText: before }).waitFor();
});
