import * as vscode from "vscode";
import { ChangesView } from "./changesView.ts";
import { CompareView } from "./compareView.ts";
import { Focus } from "./focus.ts";
import { LiveView } from "./liveView.ts";
import { PromptView } from "./promptView.ts";
import type { PromptRequest } from "./protocol.ts";
import { onceRelevant } from "./relevance.ts";
import { Server } from "./server.ts";
import { PATH_SETTING } from "./serverStatus.ts";
import { createStatusBar } from "./statusBar.ts";
import { createTree } from "./tree.ts";
import { messageOf, withoutLinks } from "./words.ts";

/** Menus pass a URI. A code lens or a row of the tree passes a request. The palette passes nothing. */
type Target = vscode.Uri | Partial<PromptRequest> | undefined;

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context));
  const focus = new Focus(server);
  const view = new PromptView(server, focus);
  const live = new LiveView(server, focus);
  const changes = new ChangesView(server, focus);
  const comparison = new CompareView(server, focus, context.extensionUri);

  /** A command that is given a file is about that file. */
  const onFile = (id: string, run: () => unknown) =>
    command(id, (target) => {
      focus.follow(uriOf(target));
      return run();
    });
  const showPrompt = (target: Target, path = focus.source?.fsPath ?? "") => {
    if (!(target instanceof vscode.Uri) && target?.uri && target.host) {
      return view.show({ request: { ...target, uri: target.uri, host: target.host }, path });
    }
    focus.follow(uriOf(target));
    return view.show();
  };

  context.subscriptions.push(
    server.status,
    server.lenses,
    focus,
    view,
    live,
    changes,
    comparison,
    createStatusBar(focus),
    createTree(focus),
    command("agentsLsp.showPrompt", (target, path) =>
      showPrompt(target, typeof path === "string" ? path : undefined),
    ),
    onFile("agentsLsp.showLivePrompt", () => live.show()),
    onFile("agentsLsp.pickHost", () => focus.pickReader()),
    onFile("agentsLsp.compareAgents", () => comparison.show()),
    onFile("agentsLsp.showPromptChanges", () => changes.show("HEAD")),
    onFile("agentsLsp.showPromptChangesSince", () => changes.pickAndShow()),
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

function uriOf(target: Target): vscode.Uri | undefined {
  return target instanceof vscode.Uri ? target : target?.uri ? vscode.Uri.parse(target.uri) : undefined;
}

/** Shows a failure as it was written, without VS Code's preface about the command. */
function command(id: string, run: (target: Target, more: unknown) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (target: Target, more: unknown) => {
    try {
      await run(target, more);
    } catch (error) {
      void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
    }
  });
}
