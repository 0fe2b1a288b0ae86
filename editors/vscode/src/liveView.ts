/** The read-only "Live Prompt" document. Only its command runs an agent: no edit or restored tab does. */

import * as vscode from "vscode";
import type { Focus } from "./focus.ts";
import { planFor, summaryOf } from "./live.ts";
import { layOut, type Page } from "./page.ts";
import { partLenses, registerPageFeatures } from "./pageFeatures.ts";
import type { Server } from "./server.ts";
import { withoutLinks } from "./words.ts";

const SCHEME = "agents-live-prompt";
// package.json gives a file of this name its language.
const NAME = "Live Prompt";
const NOT_RUN = '[agents-lsp: no prompt]\n\nRun "Agents: Run Agent and Show Its Prompt" again.\n';

export class LiveView
  implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider, vscode.Disposable
{
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly pages = new Map<string, Page>();
  private readonly registration = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
    registerPageFeatures(SCHEME, (uri) => this.pages.get(uri.toString())),
  );

  constructor(
    private readonly server: Server,
    private readonly focus: Focus,
  ) {}

  async show(): Promise<void> {
    const source = this.focus.needSource();
    const { subject, action } = planFor(await this.focus.outline());
    if (!vscode.workspace.isTrusted) {
      throw new Error(`This would run ${action}, so trust the workspace first.`);
    }
    // An empty window counts as trusted, and says nothing about a loose file's project.
    if (!vscode.workspace.getWorkspaceFolder(source)) {
      throw new Error(`This would run ${action}, so open ${subject.start} and trust it first.`);
    }
    const title = withoutLinks(`Running ${action}`);
    const prompt = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_, token) =>
        this.server.renderLive(subject.request, token).catch((error: unknown) => {
          if (!token.isCancellationRequested) throw error;
        }),
    );
    if (!prompt) return;
    const uri = vscode.Uri.joinPath(vscode.Uri.file(subject.start), NAME).with({ scheme: SCHEME });
    this.pages.set(uri.toString(), layOut(prompt, subject.start, summaryOf(subject, prompt)));
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
      // A second run must show its summary too.
      selection: new vscode.Range(0, 0, 0, 0),
    });
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.pages.get(uri.toString())?.text ?? NOT_RUN;
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    return partLenses(this.pages.get(uri.toString()));
  }

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}
