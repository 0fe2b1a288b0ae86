/** The language server's process, and our own requests to it. */

import path from "node:path";
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, State } from "vscode-languageclient/node";
import { findServer } from "./executable.ts";
import type { Choices, Prompt, PromptRequest } from "./protocol.ts";
import { messageOf } from "./words.ts";

export const PATH_SETTING = "agentsLsp.serverPath";
const RENDER_LIVE = "agentsLsp.renderLivePrompt";

// By name, since VS Code gives some Markdown files other languages: SKILL.md is "skill".
const DOCUMENTS = [
  "**/*.{md,MD,markdown,mdc,mdx}",
  "**/*.{jsonc,ts,mts,cts,tsx,js,mjs,cjs,jsx}",
  // Gemini CLI's commands and Codex's subagents. A link may lead there, so the agent's folder is not named.
  "**/{agents,commands}/**/*.toml",
  "**/{.agents-lsp.toml,.cursorrules,opencode.json,package.json}",
  "**/.pi/**/settings.json",
  "**/.{claude,codex,gemini}/{config.toml,settings.json,settings.local.json}",
  "**/.github/copilot/{settings.json,settings.local.json}",
];

export class Server {
  readonly output = vscode.window.createOutputChannel("agents-lsp", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when earlier answers may be out of date. */
  readonly onDidChange = this.changed.event;
  private client?: LanguageClient;
  /** The last start or stop. Each waits for the one before, so two servers never run at once. */
  private transition?: Promise<void>;

  get isRunning(): boolean {
    return this.client?.state === State.Running;
  }

  get wasStarted(): boolean {
    return this.transition !== undefined;
  }

  /** Does nothing if a start was already tried. */
  start(): Promise<void> {
    return this.transition ?? this.restart();
  }

  restart(): Promise<void> {
    return (this.transition = this.stop().then(() => this.launch()));
  }

  async stop(): Promise<void> {
    await this.transition;
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.output.warn(messageOf(error)));
  }

  choices(uri: vscode.Uri): Promise<Choices> {
    return this.execute("agentsLsp.promptChoices", { uri: uri.toString() });
  }

  render(uri: vscode.Uri, request: PromptRequest): Promise<Prompt> {
    return this.execute("agentsLsp.renderPrompt", { ...request, uri: uri.toString() });
  }

  /** Runs the workspace's code. */
  renderLive(uri: vscode.Uri): Promise<Prompt> {
    return this.execute(RENDER_LIVE, { uri: uri.toString(), trusted: vscode.workspace.isTrusted });
  }

  private async execute<Answer>(command: string, argument: object): Promise<Answer> {
    await this.start();
    if (!this.client || !this.isRunning) {
      throw new Error('The agents-lsp server is not running. Run "Agents: Restart Server".');
    }
    return (await this.client.sendRequest(ExecuteCommandRequest.type, {
      command,
      arguments: [argument],
    })) as Answer;
  }

  private async launch(): Promise<void> {
    try {
      const command = findServer(vscode.workspace.getConfiguration().get(PATH_SETTING, ""));
      this.output.info(`Starting ${command}`);
      this.client = this.createClient(command);
      await this.client.start();
    } catch (error) {
      void this.explain(messageOf(error));
    }
  }

  private createClient(command: string): LanguageClient {
    const client = new LanguageClient(
      "agentsLsp",
      "agents-lsp",
      // Not in the workspace: Windows and version managers look for programs in the working folder.
      { command, args: ["serve"], options: { cwd: path.dirname(command) } },
      {
        documentSelector: DOCUMENTS.map((pattern) => ({ scheme: "file", pattern })),
        initializationOptions: { promptView: true },
        outputChannel: this.output,
        middleware: {
          // The client makes each server command an editor command, whose caller could claim trust.
          executeCommand: (name, values, next): unknown => (name === RENDER_LIVE ? null : next(name, values)),
        },
      },
    );
    client.onNotification("agentsLsp/didChange", () => this.changed.fire());
    client.onDidChangeState(({ newState }) => {
      void vscode.commands.executeCommand("setContext", "agentsLsp.running", newState === State.Running);
      this.changed.fire();
    });
    return client;
  }

  private async explain(failure: string): Promise<void> {
    this.output.error(failure);
    const [settings, retry] = ["Open Setting", "Try Again"];
    const answer = await vscode.window.showErrorMessage(failure, settings, retry);
    if (answer === retry) await this.restart();
    if (answer === settings)
      await vscode.commands.executeCommand("workbench.action.openSettings", PATH_SETTING);
  }
}
