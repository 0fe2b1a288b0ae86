/** Renders prompts for the reader that the user picked, and says when to render them again. */

import * as vscode from "vscode";
import type { Choices, Prompt } from "./protocol.ts";
import { type Reader, readerFor, readersOf } from "./readers.ts";
import type { Server } from "./server.ts";
import { messageOf } from "./words.ts";

export interface Rendered {
  choices: Choices;
  reader: Reader;
  prompt: Prompt;
}

export type Outcome = Rendered | { failure: string };

const DEBOUNCE_MS = 150;

export class Prompts implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** By URI, so that the views of one file share a request. */
  private readonly outcomes = new Map<string, Promise<Outcome>>();
  private readonly listener: vscode.Disposable;
  private timer?: NodeJS.Timeout;
  private picked?: Reader;

  constructor(private readonly server: Server) {
    this.listener = server.onDidChange(() => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.invalidate(), DEBOUNCE_MS);
    });
  }

  of(source: vscode.Uri): Promise<Outcome> {
    const outcome = this.outcomes.get(source.toString()) ?? this.render(source);
    this.outcomes.set(source.toString(), outcome);
    return outcome;
  }

  async pickReader(source: vscode.Uri): Promise<void> {
    const choices = await this.server.choices(source);
    const { title: shown } = readerFor(choices, this.picked);
    const items = readersOf(choices).map((reader) => ({
      label: reader.title,
      description: reader.title === shown ? "shown now" : undefined,
      reader,
    }));
    const item = await vscode.window.showQuickPick(items, {
      placeHolder: "Whose prompt do you want to see?",
    });
    if (item) {
      this.picked = item.reader;
      this.invalidate();
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listener.dispose();
    this.changed.dispose();
  }

  private invalidate(): void {
    this.outcomes.clear();
    this.changed.fire();
  }

  private async render(source: vscode.Uri): Promise<Outcome> {
    try {
      const choices = await this.server.choices(source);
      const reader = readerFor(choices, this.picked);
      return { choices, reader, prompt: await this.server.render(source, reader) };
    } catch (error) {
      return { failure: messageOf(error) };
    }
  }
}
