/** "Show Prompt Changes": the prompt at a revision against the prompt now, in the editor's diff view. */

import * as vscode from "vscode";
import type { Focus } from "./focus.ts";
import type { Changes, PromptRequest } from "./protocol.ts";
import type { Server } from "./server.ts";
import { messageOf, reader, withoutLinks } from "./words.ts";

const SCHEME = "agents-prompt-changes";
// package.json gives a file of this name its language.
const NAME = "Effective Prompt";

export class ChangesView implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  /** By a URI's query, which is the whole request: both sides share it, and a restored tab needs no more. */
  private readonly answers = new Map<string, Promise<Changes>>();
  private readonly registrations: vscode.Disposable;
  private readonly outdated = new Set<string>();

  constructor(
    private readonly server: Server,
    private readonly focus: Focus,
  ) {
    this.registrations = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      server.onDidChange(() => {
        this.answers.clear();
        for (const { uri } of vscode.workspace.textDocuments) {
          if (uri.scheme === SCHEME) this.outdated.add(uri.toString());
        }
        this.refreshVisible();
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refreshVisible()),
    );
  }

  async show(revision: string): Promise<void> {
    const outline = await this.focus.outline();
    const query = JSON.stringify({ ...outline.request, revision });
    // A commit changes the answer, and the server need not say so.
    this.answers.delete(query);
    const { before, after, notes } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: `Reading ${revision}` },
      () => this.answer(query),
    );
    const sides = ["before", "after"].map((side) =>
      vscode.Uri.from({ scheme: SCHEME, path: `/${side}/${NAME}`, query }),
    );
    for (const side of sides) this.changed.fire(side);
    const title = `Prompt since ${revision} (${reader(outline)})`;
    await vscode.commands.executeCommand("vscode.diff", ...sides, title, { preview: false });
    if (before !== after) return;
    const message = [`No change to the prompt since ${revision}.`, ...notes].join(" ");
    void vscode.window.showInformationMessage(withoutLinks(message));
  }

  async pickAndShow(): Promise<void> {
    const { request } = await this.focus.outline();
    const revision = await vscode.window.showQuickPick(
      ["HEAD", ...(await this.server.branches(request.uri))],
      {
        placeHolder: "Show the prompt's changes since which branch?",
      },
    );
    if (revision) await this.show(revision);
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const answer = this.answer(uri.query);
    const text = await answer.then(
      ({ before, after, notes }) => (uri.path.startsWith("/before/") ? before : after) + footer(notes),
      (error: unknown) => `[agents-lsp: no prompt]\n\n${messageOf(error)}\n`,
    );
    return answer === this.answers.get(uri.query) ? text : this.provideTextDocumentContent(uri);
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private refreshVisible(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (this.outdated.delete(document.uri.toString())) this.changed.fire(document.uri);
    }
  }

  private answer(query: string): Promise<Changes> {
    const answer =
      this.answers.get(query) ??
      this.server.changes(JSON.parse(query) as PromptRequest & { revision: string });
    this.answers.set(query, answer);
    return answer;
  }
}

/** The same on both sides, so that it is no difference. */
function footer(notes: string[]): string {
  return notes.length
    ? `\n──── Not sent to the model ────\n${notes.map((each) => `- ${each}\n`).join("")}`
    : "";
}
