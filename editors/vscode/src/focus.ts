/** The prompt that all views describe: what the chosen agent has been told once it reads the active file. */

import { tmpdir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import type { Outline, Row } from "./protocol.ts";
import { type Reader, readersOf } from "./readers.ts";
import type { Server } from "./server.ts";
import { messageOf } from "./words.ts";

export type Outcome = Outline | { failure: string };

/** Edits come in bursts. A switch of files does not wait. */
const EDIT_DEBOUNCE_MS = 150;
/** Where the server writes the pages of rules, which belong to no project. */
const SCRATCH = vscode.Uri.file(path.join(tmpdir(), "agents-lsp-")).fsPath;

export class Focus implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<Outcome | undefined>();
  /** Fires after a switch, a pick or an edit. Carries nothing while there is no prompt to describe. */
  readonly onDidChange = this.changed.event;
  private readonly readerPicked = new vscode.EventEmitter<void>();
  readonly onDidPick = this.readerPicked.event;
  private readonly listeners: vscode.Disposable;
  private file?: vscode.Uri;
  private picked?: Reader;
  private latest?: Promise<Outcome>;
  private timer?: NodeJS.Timeout;

  constructor(private readonly server: Server) {
    this.listeners = vscode.Disposable.from(
      this.changed,
      this.readerPicked,
      server.onDidChange(() => {
        clearTimeout(this.timer);
        this.timer = setTimeout(() => void this.update(), EDIT_DEBOUNCE_MS);
      }),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.follow(editor?.document.uri)),
    );
    this.follow(vscode.window.activeTextEditor?.document.uri);
  }

  get source(): vscode.Uri | undefined {
    return this.file ?? vscode.workspace.workspaceFolders?.[0]?.uri;
  }

  needSource(): vscode.Uri {
    if (!this.source) throw new Error("Open a folder or a file first.");
    return this.source;
  }

  /** Without a file, as when a prompt, a diff or the output has the focus, the last one stays. */
  follow(file?: vscode.Uri): void {
    if (file?.scheme !== "file" || file.toString() === this.file?.toString()) return;
    if (file.fsPath.startsWith(SCRATCH) && !vscode.workspace.getWorkspaceFolder(file)) return;
    this.file = file;
    void this.update();
  }

  /** Starts the server if need be. Throws an error whose message is written for the user. */
  async outline(): Promise<Outline> {
    const outcome = await (this.latest ?? this.ask());
    if ("failure" in outcome) throw new Error(outcome.failure);
    return outcome;
  }

  async pickReader(): Promise<void> {
    // The pick may be why there is no outline, so it must be possible to change it then too.
    const shown = await this.outline().then(
      (outline) => outline.request,
      () => undefined,
    );
    const choices = await this.server.choices(shown?.uri ?? this.needSource().toString());
    const items: (vscode.QuickPickItem & { reader?: Reader })[] = readersOf(choices).map((reader) => ({
      label: reader.title,
      description: reader.host === shown?.host && reader.agent === shown.agent ? "shown now" : undefined,
      reader,
    }));
    if (this.picked) items.push({ label: "Automatic", description: "the default agent of each file" });
    const item = await vscode.window.showQuickPick(items, {
      placeHolder: "Whose prompt do you want to see?",
    });
    if (!item) return;
    this.picked = item.reader;
    this.readerPicked.fire();
    await this.update();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
  }

  /** The views keep what they show until the answer is there, and a late answer is dropped. */
  private async update(): Promise<void> {
    const asked = (this.latest = this.server.isRunning && this.source ? this.ask() : undefined);
    const outcome = await asked;
    if (asked !== this.latest) return;
    const isOwn = this.file && outcome && "groups" in outcome && isAgentsFile(outcome, this.file);
    const files = isOwn ? [this.file?.fsPath] : [];
    void vscode.commands.executeCommand("setContext", "agentsLsp.instructionFiles", files);
    this.changed.fire(outcome);
  }

  private async ask(): Promise<Outcome> {
    try {
      const source = this.needSource();
      const place = {
        uri: source.toString(),
        folder: vscode.workspace.getWorkspaceFolder(source)?.uri.toString(),
      };
      const { host, agent } = this.picked ?? {};
      return await this.server.outline({ ...place, host, agent }).catch((error: unknown) => {
        // The pick holds for the whole window, and this repository may lack the subagent.
        if (agent) return this.server.outline({ ...place, host });
        throw error;
      });
    } catch (error) {
      return { failure: messageOf(error) };
    }
  }
}

/** Whether the file is one of the agent's own, and not one that it merely reads. */
function isAgentsFile(outline: Outline, file: vscode.Uri): boolean {
  const names = (row: Row): boolean =>
    (row.path !== null && vscode.Uri.file(row.path).fsPath === file.fsPath) || row.children.some(names);
  return !outline.request.for?.length || outline.groups.some((group) => group.rows.some(names));
}
