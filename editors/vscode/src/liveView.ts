/** The read-only "Live Prompt" document. Only its command runs Pi: no edit or restored tab does. */

import * as vscode from "vscode";
import { layOut, type Page } from "./page.ts";
import { registerPageFeatures } from "./pageFeatures.ts";
import type { Server } from "./server.ts";

const SCHEME = "agents-live-prompt";
// package.json gives a file of this name its language.
const NAME = "Live Prompt";
const NOT_RUN = '[agents-lsp: no prompt]\n\nRun "Agents: Run Pi and Show Its Prompt" again.\n';

export class LiveView implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly pages = new Map<string, Page>();
  private readonly registration = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    registerPageFeatures(SCHEME, (uri) => this.pages.get(uri.toString())),
  );

  constructor(private readonly server: Server) {}

  async show(source: vscode.Uri): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      throw new Error("Pi would run this workspace's extensions, so trust the workspace first.");
    }
    const { start } = await this.server.choices(source.toString());
    const folder = vscode.Uri.file(start);
    // An empty window counts as trusted, and says nothing about a loose file's project.
    if (!vscode.workspace.getWorkspaceFolder(source)) {
      throw new Error(`Pi would run the extensions in ${start}, so open that folder and trust it first.`);
    }
    const prompt = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Running Pi with its extensions" },
      () => this.server.renderLive(source),
    );
    const uri = vscode.Uri.joinPath(folder, NAME).with({ scheme: SCHEME });
    this.pages.set(uri.toString(), layOut(prompt, start));
    this.changed.fire(uri);
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
    await vscode.window.showTextDocument(uri, options);
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.pages.get(uri.toString())?.text ?? NOT_RUN;
  }

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}
