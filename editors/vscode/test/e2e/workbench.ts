/** Real VS Code (code-server) in a real browser, with the packaged extension installed. */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { chromium, errors, type Locator, type Page } from "playwright-core";

const PATIENCE_MS = 120_000;
const DATA = path.join(homedir(), "code-server");
export const SETTINGS = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.wordWrap": "on",
  "editor.fontSize": 13,
  "workbench.activityBar.location": "hidden",
  "breadcrumbs.enabled": false,
  // On by default in a browser, and the tests are about unsaved edits.
  "files.autoSave": "off",
  "git.enabled": false,
  "telemetry.telemetryLevel": "off",
};

export function required(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set. Run this through tests/e2e/test_vscode.py.`);
  return value;
}

/** "Machine" holds the settings of the remote side, where the extension runs. */
export function writeSettings(scope: "User" | "Machine", settings: object): void {
  mkdirSync(path.join(DATA, scope), { recursive: true });
  writeFileSync(path.join(DATA, scope, "settings.json"), JSON.stringify(settings));
}

export class Workbench {
  readonly page: Page;
  readonly close: () => Promise<void>;
  private readonly address: string;

  private constructor(page: Page, address: string, close: () => Promise<void>) {
    this.page = page;
    this.address = address;
    this.close = close;
  }

  static async start(): Promise<Workbench> {
    writeSettings("User", SETTINGS);
    writeSettings("Machine", {});
    const prefix = required("CODE_SERVER_PREFIX");
    // Not through the `code-server` script, which splits arguments at spaces.
    const node = path.join(prefix, "bin/node");
    const entry = [path.join(prefix, "share/code-server/out/node/entry.js"), "--user-data-dir", DATA];
    execFileSync(node, [...entry, "--install-extension", required("VSIX")]);
    const quiet = ["telemetry", "update-check", "proxy", "workspace-trust"].map(
      (each) => `--disable-${each}`,
    );
    const server = spawn(node, [...entry, "--auth", "none", "--bind-addr", "127.0.0.1:0", ...quiet], {
      stdio: ["ignore", "pipe", "ignore"],
      // As when started from a terminal. Otherwise the PATH is that of a login shell.
      env: { ...process.env, VSCODE_CLI: "1" },
    });
    process.on("exit", () => server.kill());
    const address = await announcedAddress(server.stdout);
    const browser = await chromium.launch({ executablePath: required("CHROMIUM"), args: ["--disable-gpu"] });
    const page = await browser.newPage({ viewport: { width: 1580, height: 740 }, colorScheme: "dark" });
    page.setDefaultTimeout(PATIENCE_MS);
    return new Workbench(page, address, async () => {
      await browser.close();
      if (server.kill()) await once(server, "exit");
    });
  }

  async openWindow(folder: string, file: string): Promise<void> {
    // Without the address in the file's URI, VS Code draws no squiggles.
    const payload = JSON.stringify([["openFile", `vscode-remote://${this.address}${folder}/${file}`]]);
    await this.page.goto(`http://${this.address}/?${new URLSearchParams({ folder, payload }).toString()}`);
    await this.editor(file).waitFor();
  }

  /** A multi-root window. */
  async openWorkspace(workspace: string, file: string): Promise<void> {
    const payload = JSON.stringify([["openFile", `vscode-remote://${this.address}${file}`]]);
    await this.page.goto(`http://${this.address}/?${new URLSearchParams({ workspace, payload }).toString()}`);
    await this.editor(file).waitFor();
  }

  editor(name: string): Locator {
    return this.page.locator(`.monaco-editor[data-uri$="${encodeURI(name)}"]`);
  }

  find(selector: string, text?: string | RegExp): Locator {
    return this.page.locator(selector, { hasText: text }).filter({ visible: true }).first();
  }

  /** Runs a command (with `>` in front) or opens a file through the palette. */
  async palette(query: string): Promise<void> {
    const row = this.find(".quick-input-list .monaco-list-row", path.basename(query.replace(/^>/, "")));
    await retry(async (timeout) => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("F1");
      await this.find(".quick-input-box input").fill(query, { timeout });
      await row.click({ timeout });
    });
  }

  /** Repeats an action until its result shows. */
  async repeat(action: () => Promise<void>, result: Locator): Promise<void> {
    await retry(async (timeout) => {
      await action();
      await result.waitFor({ timeout });
    });
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({
      path: path.join(required("SCREENSHOTS"), `${name}.png`),
      animations: "disabled",
    });
  }
}

/** VS Code drops input that comes too early, and closes a popup when its start-up moves the focus. */
async function retry(attempt: (timeout: number) => Promise<void>): Promise<void> {
  for (let timeout = 2000; timeout < PATIENCE_MS / 2; timeout *= 2) {
    try {
      await attempt(timeout);
      return;
    } catch (error) {
      if (!(error instanceof errors.TimeoutError)) throw error;
    }
  }
  await attempt(PATIENCE_MS);
}

async function announcedAddress(output: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(output)) {
    const address = /listening on http:\/\/([\d.:]+)/.exec(line)?.[1];
    if (address) {
      setImmediate(() => output.resume());
      return address;
    }
  }
  throw new Error("code-server ended before it listened.");
}
