/** The read-only "Effective Prompt" document. There is one for each start folder. */

import * as vscode from "vscode";
import { layOut, type Part } from "./page.ts";
import type { Prompts, Rendered } from "./prompts.ts";
import type { PromptRequest } from "./protocol.ts";
import { readersOf } from "./readers.ts";
import { size } from "./words.ts";

const SCHEME = "agents-prompt";
// package.json gives a file of this name its language.
const NAME = "Effective Prompt";

interface View {
  /** The file or folder whose prompt this is. */
  source: vscode.Uri;
  /** From the code lens that opened it. It holds until the user picks a reader. */
  request?: PromptRequest;
  /** The text is about to change, and is then scrolled to the source's part. */
  awaitsReveal?: boolean;
  shown?: { heading: vscode.Command[]; parts: Part[] };
}

export class PromptView
  implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider, vscode.DefinitionProvider
{
  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.textChanged.event;
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;
  private readonly views = new Map<string, View>();
  private readonly registrations: vscode.Disposable;

  constructor(private readonly prompts: Prompts) {
    this.registrations = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
      vscode.languages.registerDefinitionProvider({ scheme: SCHEME }, this),
      prompts.onDidPick(() => {
        for (const view of this.views.values()) view.request = undefined;
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        const view = this.views.get(document.uri.toString());
        if (!view?.awaitsReveal) return;
        view.awaitsReveal = false;
        this.reveal(document.uri);
      }),
      prompts.onDidChange(() => {
        for (const { uri } of vscode.workspace.textDocuments) {
          if (uri.scheme === SCHEME) this.textChanged.fire(uri);
        }
      }),
    );
  }

  async show(source: vscode.Uri, request?: PromptRequest): Promise<void> {
    const outcome = await this.prompts.of(source, request);
    if ("failure" in outcome) throw new Error(outcome.failure);
    const uri = vscode.Uri.joinPath(vscode.Uri.file(outcome.choices.start), NAME).with({ scheme: SCHEME });
    const open = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
    const awaitsReveal = open && open.getText() !== layOut(outcome.prompt, outcome.choices.start).text;
    Object.assign(this.viewOf(uri), { source, request, awaitsReveal });
    if (open) this.textChanged.fire(uri);
    const viewColumn = editorOf(uri)?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true, preview: false });
    this.reveal(uri);
  }

  /** What a prompt document is the prompt of. Any other URI stands for itself. */
  sourceOf(uri: vscode.Uri): vscode.Uri {
    return uri.scheme === SCHEME ? this.viewOf(uri).source : uri;
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const view = this.viewOf(uri);
    const request = this.prompts.of(view.source, view.request);
    const outcome = await request;
    const isStale = request !== this.prompts.of(view.source, view.request);
    if (isStale) return this.provideTextDocumentContent(uri);
    this.lensesChanged.fire();
    if ("failure" in outcome) {
      view.shown = undefined;
      return `[agents-lsp: no prompt]\n\n${outcome.failure}\n`;
    }
    const { text, parts } = layOut(outcome.prompt, outcome.choices.start);
    view.shown = { heading: headingOf(outcome, view.source), parts };
    return text;
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const { heading = [], parts = [] } = this.viewOf(uri).shown ?? {};
    const lens = (line: number, command: vscode.Command) => new vscode.CodeLens(lineStart(line), command);
    return [
      ...heading.map((command) => lens(0, command)),
      ...parts.map(({ firstLine, title, path }) =>
        lens(firstLine, {
          title,
          tooltip: `Open ${path}`,
          command: "vscode.open",
          arguments: [vscode.Uri.file(path), vscode.ViewColumn.One],
        }),
      ),
    ];
  }

  provideDefinition({ uri }: vscode.TextDocument, { line }: vscode.Position): vscode.Location | undefined {
    const part = this.viewOf(uri).shown?.parts.find(
      (each) => each.firstLine <= line && line <= each.lastLine,
    );
    return part && new vscode.Location(vscode.Uri.file(part.path), lineStart(0));
  }

  dispose(): void {
    this.registrations.dispose();
  }

  /** The agent's own wording can fill the first screen. */
  private reveal(uri: vscode.Uri): void {
    const { source, shown } = this.viewOf(uri);
    const own = shown?.parts.find((part) => vscode.Uri.file(part.path).fsPath === source.fsPath);
    if (own) editorOf(uri)?.revealRange(lineStart(own.firstLine), vscode.TextEditorRevealType.AtTop);
  }

  private viewOf(uri: vscode.Uri): View {
    // A tab that is restored with the window has only its URI to go by.
    const view = this.views.get(uri.toString()) ?? {
      source: vscode.Uri.joinPath(uri, "..").with({ scheme: "file" }),
    };
    this.views.set(uri.toString(), view);
    return view;
  }
}

function editorOf(uri: vscode.Uri): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find((each) => each.document.uri.toString() === uri.toString());
}

function lineStart(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

function headingOf({ choices, reader, prompt }: Rendered, source: vscode.Uri): vscode.Command[] {
  const inexact = prompt.exact ? "" : " · not exact, see the notes at the end";
  const total = { title: `${reader.title} · ${size(prompt)}${inexact}`, command: "" };
  const pick = { title: "Change host or subagent", command: "agentsLsp.pickHost", arguments: [source] };
  return readersOf(choices).length > 1 ? [total, pick] : [total];
}
