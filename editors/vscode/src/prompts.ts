/** Renders prompts for the reader that the user picked, and says when to render them again. */

import * as vscode from "vscode";
import type { Choices, Prompt, PromptRequest } from "./protocol.ts";
import { type Reader, readerAsked, readerFor, readersOf } from "./readers.ts";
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
  private readonly readerPicked = new vscode.EventEmitter<void>();
  readonly onDidPick = this.readerPicked.event;
  /** By URI and request, so that the views of one file share a request. */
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

  /** Without a request, for the reader that the user picked. */
  of(source: vscode.Uri, request?: PromptRequest): Promise<Outcome> {
    const key = JSON.stringify([source.toString(), request]);
    const outcome = this.outcomes.get(key) ?? this.render(source, request);
    this.outcomes.set(key, outcome);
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
      this.readerPicked.fire();
      this.invalidate();
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listener.dispose();
    this.changed.dispose();
    this.readerPicked.dispose();
  }

  private invalidate(): void {
    this.outcomes.clear();
    this.changed.fire();
  }

  private async render(source: vscode.Uri, request?: PromptRequest): Promise<Outcome> {
    try {
      const choices = await this.server.choices(source);
      const reader = request ? readerAsked(choices, request) : readerFor(choices, this.picked);
      return { choices, reader, prompt: await this.server.render(source, reader) };
    } catch (error) {
      return { failure: messageOf(error) };
    }
  }
}
