/** Keeps the server from starting in a window that has no agent's files. */

import * as vscode from "vscode";
import manifest from "../package.json" with { type: "json" };

const EVENT = "workspaceContains:";
const SIGNS = manifest.activationEvents
  .filter((event) => event.startsWith(EVENT))
  .map((event) => event.slice(EVENT.length));
const SELECTOR = SIGNS.map((pattern) => ({ scheme: "file", pattern }));

/** Calls `start` once, as soon as such a file is in the workspace or in an editor. */
export function onceRelevant(start: () => void): vscode.Disposable {
  const searches = new vscode.CancellationTokenSource();
  const listeners: vscode.Disposable[] = [];
  const dispose = () => {
    searches.cancel();
    for (const listener of listeners.splice(0)) listener.dispose();
  };
  const found = () => {
    if (searches.token.isCancellationRequested) return;
    dispose();
    start();
  };
  const inspect = (document: vscode.TextDocument) => {
    if (vscode.languages.match(SELECTOR, document)) found();
  };
  const search = async () => {
    for (const sign of SIGNS) {
      if (searches.token.isCancellationRequested) return;
      if ((await vscode.workspace.findFiles(sign, "**/node_modules/**", 1, searches.token)).length) found();
    }
  };

  listeners.push(
    vscode.workspace.onDidOpenTextDocument(inspect),
    vscode.workspace.onDidChangeWorkspaceFolders(search),
  );
  vscode.workspace.textDocuments.forEach(inspect);
  void search();
  return new vscode.Disposable(dispose);
}
