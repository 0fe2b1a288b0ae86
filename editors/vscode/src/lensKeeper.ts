/**
 * VS Code waits a moment before it asks for code lenses, and drops the request if the editor loses the focus
 * meanwhile. The lens would then be absent or stale until the user comes back, so we have it ask again.
 */

import * as vscode from "vscode";
import { CodeLensRequest, type LanguageClient } from "vscode-languageclient/node";
import { Reminder } from "./reminder.ts";

export class LensKeeper implements vscode.Disposable {
  /** The version of each document when its lenses were last asked for. */
  private asked = new WeakMap<vscode.TextDocument, number>();
  private readonly reminder = new Reminder(
    () => this.overdue().length > 0,
    () => this.overdue()[0]?.fire(),
  );
  private readonly listeners: vscode.Disposable;
  private watched?: vscode.EventEmitter<void>;

  constructor(
    private readonly client: () => LanguageClient | undefined,
    onDidChange: vscode.Event<void>,
  ) {
    this.listeners = vscode.Disposable.from(
      this.reminder,
      onDidChange(() => this.reminder.restart()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.reminder.restart()),
    );
  }

  noteRequest(document: vscode.TextDocument): void {
    this.asked.set(document, document.version);
    const emitter = this.emitterFor(document);
    if (emitter === this.watched) return;
    this.watched = emitter;
    // The server's own refresh can be dropped too.
    emitter?.event(() => this.forget());
  }

  forget(): void {
    this.asked = new WeakMap();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private overdue(): vscode.EventEmitter<void>[] {
    return vscode.window.visibleTextEditors
      .filter(({ document }) => this.asked.get(document) !== document.version)
      .flatMap(({ document }) => this.emitterFor(document) ?? []);
  }

  private emitterFor(document: vscode.TextDocument): vscode.EventEmitter<void> | undefined {
    const feature = this.client()?.getFeature(CodeLensRequest.method);
    return feature?.getProvider(document)?.onDidChangeCodeLensEmitter;
  }
}
