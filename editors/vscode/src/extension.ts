import * as vscode from "vscode";
import { Focus } from "./focus.ts";
import { LiveView } from "./liveView.ts";
import { Prompts } from "./prompts.ts";
import { PromptView } from "./promptView.ts";
import type { PromptRequest } from "./protocol.ts";
import { onceRelevant } from "./relevance.ts";
import { Server } from "./server.ts";
import { PATH_SETTING } from "./serverStatus.ts";
import { createStatusBar } from "./statusBar.ts";
import { createTree } from "./tree.ts";
import { messageOf } from "./words.ts";

/** Menus pass a URI and the server's code lens an object. The palette passes nothing. */
type Target = vscode.Uri | ({ uri?: string } & Partial<PromptRequest>) | undefined;

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context));
  const prompts = new Prompts(server);
  const focus = new Focus(server, prompts);
  const view = new PromptView(prompts);
  const live = new LiveView(server);

  const sourceOf = (target: Target): vscode.Uri => {
    const named = target instanceof vscode.Uri ? target : target?.uri && vscode.Uri.parse(target.uri);
    const source = named
      ? view.sourceOf(named)
      : (focus.source ?? vscode.window.activeTextEditor?.document.uri);
    if (!source) throw new Error("Open a folder or an instruction file first.");
    return source;
  };

  context.subscriptions.push(
    server.status,
    prompts,
    focus,
    view,
    live,
    createStatusBar(focus),
    createTree(focus),
    command("agentsLsp.showPrompt", (target) => view.show(sourceOf(target), requestOf(target))),
    command("agentsLsp.showLivePrompt", (target) => live.show(sourceOf(target))),
    command("agentsLsp.pickHost", (target) => prompts.pickReader(sourceOf(target))),
    command("agentsLsp.restart", () => server.restart()),
    command("agentsLsp.setUpServer", () => server.setUpCopy()),
    command("agentsLsp.showOutput", () => server.output.show(true)),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(PATH_SETTING) && server.wasStarted) void server.restart();
    }),
    onceRelevant(() => void server.start()),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function requestOf(target: Target): PromptRequest | undefined {
  return target instanceof vscode.Uri || !target?.host ? undefined : { ...target, host: target.host };
}

/** Shows a failure as it was written, without VS Code's preface about the command. */
function command(id: string, run: (target: Target) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (target: Target) => {
    try {
      await run(target);
    } catch (error) {
      void vscode.window.showErrorMessage(messageOf(error));
    }
  });
}
