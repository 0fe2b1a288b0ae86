/** The "Compare Agents" panel. Like the tree, it follows the active file and its edits. */

import path from "node:path";
import * as vscode from "vscode";
import { compareTable } from "./compareTable.ts";
import type { Focus } from "./focus.ts";
import type { Server } from "./server.ts";
import { openSource } from "./tree.ts";
import { label, messageOf } from "./words.ts";

export class CompareView implements vscode.Disposable {
  private readonly listener: vscode.Disposable;
  private readonly media: vscode.Uri;
  private panel?: vscode.WebviewPanel;
  private latestUpdate = 0;

  constructor(
    private readonly server: Server,
    private readonly focus: Focus,
    extension: vscode.Uri,
  ) {
    this.media = vscode.Uri.joinPath(extension, "media");
    this.listener = focus.onDidChange(() => this.update());
  }

  async show(): Promise<void> {
    await this.focus.outline();
    this.panel ??= this.createPanel();
    this.panel.reveal();
  }

  dispose(): void {
    this.listener.dispose();
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "agentsLsp.compare",
      "Compare Agents",
      vscode.ViewColumn.Active,
      {
        enableScripts: true,
        localResourceRoots: [this.media],
        // Keeps the filter and the scroll position while a file that a row led to covers the panel.
        retainContextWhenHidden: true,
      },
    );
    const { webview } = panel;
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.media, name)).toString();
    webview.html = `<!doctype html>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}">
      <link rel="stylesheet" href="${asset("compare.css")}">
      <header><h1></h1><input type="search" placeholder="Filter files" aria-label="Filter files"></header>
      <main></main>
      <script src="${asset("compare.js")}"></script>`;
    // The page says when it is ready, and which file was clicked.
    webview.onDidReceiveMessage(({ open }: { open?: string }) => (open ? openSource(open) : this.update()));
    panel.onDidChangeViewState(() => this.update());
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private async update(): Promise<void> {
    const panel = this.panel;
    if (!panel?.visible) return;
    const update = ++this.latestUpdate;
    const content = await this.content().catch((error: unknown) => ({
      heading: messageOf(error),
      table: "",
    }));
    if (update === this.latestUpdate && panel === this.panel) await panel.webview.postMessage(content);
  }

  private async content(): Promise<{ heading: string; table: string }> {
    const outline = await this.focus.outline();
    const read = outline.request.for?.map((uri) => label(vscode.Uri.parse(uri).fsPath, outline.start));
    const event = read?.length ? `after reading ${read.join(", ")}` : "at the start";
    return {
      heading: `What each agent gets in ${path.basename(outline.start)}, ${event}`,
      table: compareTable(await this.server.compare(outline.request), outline),
    };
  }
}
