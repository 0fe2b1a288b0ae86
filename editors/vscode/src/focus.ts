/** The prompt that the status bar and the tree describe: that of the instruction file last in view. */

import * as vscode from "vscode";
import type { Outcome, Prompts } from "./prompts.ts";
import { readersOf } from "./readers.ts";
import type { Server } from "./server.ts";

export class Focus implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<Outcome | undefined>();
  /** Carries nothing while there is no prompt to describe. */
  readonly onDidChange = this.changed.event;
  private readonly listeners: vscode.Disposable;
  private file?: vscode.Uri;
  private latestUpdate = 0;

  constructor(
    private readonly server: Server,
    private readonly prompts: Prompts,
  ) {
    this.listeners = vscode.Disposable.from(
      this.changed,
      prompts.onDidChange(() => this.update()),
      vscode.window.onDidChangeActiveTextEditor(() => this.update()),
    );
  }

  get source(): vscode.Uri | undefined {
    return this.file ?? vscode.workspace.workspaceFolders?.[0]?.uri;
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async update(): Promise<void> {
    const update = ++this.latestUpdate;
    const file = await this.firstInstructionFile([vscode.window.activeTextEditor?.document.uri, this.file]);
    if (update !== this.latestUpdate) return;
    this.file = file;
    const outcome = this.server.isRunning && this.source ? await this.prompts.of(this.source) : undefined;
    if (update !== this.latestUpdate) return;
    const hasChoices = outcome && "choices" in outcome && readersOf(outcome.choices).length > 1;
    void vscode.commands.executeCommand("setContext", "agentsLsp.hasChoices", hasChoices);
    void vscode.commands.executeCommand(
      "setContext",
      "agentsLsp.instructionFiles",
      file ? [file.fsPath] : [],
    );
    this.changed.fire(outcome);
  }

  private async firstInstructionFile(uris: (vscode.Uri | undefined)[]): Promise<vscode.Uri | undefined> {
    for (const uri of uris) {
      if (uri?.scheme !== "file" || !this.server.isRunning) continue;
      // The server refuses a file that has since been deleted.
      const choices = await this.server.choices(uri).catch(() => undefined);
      if (choices?.isInstructionFile) return uri;
    }
    return undefined;
  }
}
