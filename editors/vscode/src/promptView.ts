/** The read-only "Effective Prompt" document. It follows the active file, unless it was opened for one event. */

import * as vscode from "vscode";
import type { Focus } from "./focus.ts";
import { layOut, type Page } from "./page.ts";
import { partLenses, registerPageFeatures } from "./pageFeatures.ts";
import type { Prompt, PromptRequest, Subject } from "./protocol.ts";
import { subjectOf } from "./readers.ts";
import { ReadOnlyFiles } from "./readOnlyFiles.ts";
import type { Server } from "./server.ts";
import { messageOf, occasion, size } from "./words.ts";

const SCHEME = "agents-prompt";
// package.json gives a file of this name its language.
const URI = vscode.Uri.from({ scheme: SCHEME, path: "/Effective Prompt" });

/** A request that the view stays with, and the file to scroll to. */
export interface Pin {
  request: PromptRequest;
  path: string;
}

interface Shown {
  page: Page;
  heading: vscode.Command[];
  /** Equal for two renderings of the same request. */
  key: string;
  /** The first line of what the user came to see. */
  line?: number;
}

export class PromptView implements vscode.CodeLensProvider {
  private readonly files = new ReadOnlyFiles(SCHEME, () => this.text());
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;
  private readonly registrations: vscode.Disposable;
  private pin?: Pin;
  /** Unset while it is out of date. A hidden view is not rendered until it shows again. */
  private rendering?: Promise<Shown>;
  private shown?: Shown;
  /** The key that the view was last scrolled for. An edit leaves the scroll position alone. */
  private revealed?: string;

  constructor(
    private readonly server: Server,
    private readonly focus: Focus,
  ) {
    this.registrations = vscode.Disposable.from(
      this.files,
      vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
      registerPageFeatures(SCHEME, () => this.shown?.page),
      focus.onDidPick(() => (this.pin = undefined)),
      focus.onDidChange(() => {
        this.rendering = undefined;
        this.refresh();
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        if (!this.rendering) this.refresh();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === SCHEME) this.reveal();
      }),
    );
  }

  async show(pin?: Pin): Promise<void> {
    const shown = await this.render(pin);
    [this.pin, this.rendering, this.revealed] = [pin, Promise.resolve(shown), undefined];
    const viewColumn = editors()[0]?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(URI, { viewColumn, preserveFocus: true, preview: false });
    this.refresh();
  }

  provideCodeLenses(): vscode.CodeLens[] {
    const heading = (this.shown?.heading ?? []).map((command) => new vscode.CodeLens(lineStart(0), command));
    return [...heading, ...partLenses(this.shown?.page)];
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async text(): Promise<string> {
    const rendering = (this.rendering ??= this.render(this.pin).catch(failed));
    const shown = await rendering;
    if (rendering !== this.rendering) return this.text();
    this.shown = shown;
    this.lensesChanged.fire();
    this.reveal();
    return shown.page.text;
  }

  private refresh(): void {
    for (const { document } of editors()) this.files.refresh(document.uri);
  }

  private async render(pin?: Pin): Promise<Shown> {
    const [subject, wanted] = await this.subjectFor(pin);
    const prompt = await this.server.render(subject.request);
    const page = layOut(prompt, subject.start);
    const [part] = wanted.flatMap((path) => page.parts.filter((each) => isSameFile(each.path, path)));
    const key = JSON.stringify([subject.request, wanted[0]]);
    return { page, heading: headingOf(subject, prompt, pin), key, line: part?.firstLine };
  }

  /** With the files to scroll to, the best first. */
  private async subjectFor(pin?: Pin): Promise<[Subject, string[]]> {
    if (pin) return [subjectOf(await this.server.choices(pin.request.uri), pin.request), [pin.path]];
    const outline = await this.focus.outline();
    const added = outline.groups.find((group) => group.id === "file")?.rows ?? [];
    return [outline, [this.focus.source?.fsPath ?? [], ...added.map((row) => row.path ?? [])].flat()];
  }

  /** The agent's own wording can fill the first screen. Waits until the editor has the new text. */
  private reveal(): void {
    const [editor, shown] = [editors()[0], this.shown];
    if (!editor || !shown || shown.key === this.revealed) return;
    const evened = (text: string) => text.replace(/\r\n?/g, "\n");
    if (evened(editor.document.getText()) !== evened(shown.page.text)) return;
    this.revealed = shown.key;
    if (shown.line !== undefined)
      editor.revealRange(lineStart(shown.line), vscode.TextEditorRevealType.AtTop);
  }
}

function editors(): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((each) => each.document.uri.scheme === SCHEME);
}

function isSameFile(one: string, other: string): boolean {
  return vscode.Uri.file(one).fsPath === vscode.Uri.file(other).fsPath;
}

function lineStart(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

function failed(error: unknown): Shown {
  const text = `[agents-lsp: no prompt]\n\n${messageOf(error)}\n`;
  return { page: { text, parts: [], sections: [] }, heading: [], key: "" };
}

function headingOf(subject: Subject, prompt: Prompt, pin?: Pin): vscode.Command[] {
  const inexact = prompt.exact ? "" : " · not exact";
  return [
    {
      title: `${occasion(subject)} · ${size(prompt)}${inexact}`,
      tooltip: prompt.exact ? undefined : "The notes at the end say why",
      command: "",
    },
    pin
      ? { title: "Follow the active file", command: "agentsLsp.showPrompt" }
      : { title: "Change agent", command: "agentsLsp.pickHost" },
  ];
}
