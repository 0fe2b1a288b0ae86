/** Sets up the extension's own copy of the server, with progress and a way to cancel. */

import * as vscode from "vscode";
import { SearchPath } from "./executable.ts";
import type { OwnCopy } from "./ownCopy.ts";
import type { ServerStatus } from "./serverStatus.ts";
import { messageOf } from "./words.ts";

export type SetUpResult = "done" | "cancelled" | { failure: string };

export function searchPath(): SearchPath {
  return new SearchPath((vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath));
}

export class SetUp {
  private running?: Promise<SetUpResult>;
  private controller?: AbortController;

  constructor(
    private readonly copy: OwnCopy,
    private readonly output: vscode.LogOutputChannel,
    private readonly status: ServerStatus,
  ) {}

  /** Joins a set-up that is under way in this window. */
  run(): Promise<SetUpResult> {
    return (this.running ??= this.install().finally(() => (this.running = undefined)));
  }

  cancel(): void {
    this.controller?.abort();
  }

  private async install(): Promise<SetUpResult> {
    const { signal } = (this.controller = new AbortController());
    const location = vscode.ProgressLocation.Notification;
    this.status.isSettingUp = true;
    try {
      await vscode.window.withProgress(
        { location, title: "Setting up agents-lsp", cancellable: true },
        (progress, token) => {
          token.onCancellationRequested(() => this.cancel());
          return this.copy.install(searchPath(), {
            signal,
            log: (line) => this.output.info(line),
            report: (message) => progress.report({ message }),
          });
        },
      );
      return "done";
    } catch (error) {
      return signal.aborted ? "cancelled" : { failure: `agents-lsp was not set up. ${messageOf(error)}` };
    } finally {
      this.status.isSettingUp = false;
    }
  }
}
