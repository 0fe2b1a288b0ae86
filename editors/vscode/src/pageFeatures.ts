/** Symbols, folding, lenses and Go to Definition in the documents that show a prompt. */

import * as vscode from "vscode";
import type { Page } from "./page.ts";
import { holds, type PageSymbol, symbolsOf } from "./structure.ts";

const KINDS = {
  file: vscode.SymbolKind.File,
  section: vscode.SymbolKind.Namespace,
  heading: vscode.SymbolKind.String,
};

export function registerPageFeatures(
  scheme: string,
  pageOf: (uri: vscode.Uri) => Page | undefined,
): vscode.Disposable {
  const symbolsIn = ({ uri }: vscode.TextDocument) => {
    const page = pageOf(uri);
    return page ? symbolsOf(page) : [];
  };
  return vscode.Disposable.from(
    vscode.languages.registerDocumentSymbolProvider(
      { scheme },
      { provideDocumentSymbols: (document) => symbolsIn(document).map((each) => asSymbol(document, each)) },
    ),
    vscode.languages.registerFoldingRangeProvider(
      { scheme },
      { provideFoldingRanges: (document) => symbolsIn(document).flatMap(foldsOf) },
    ),
    vscode.languages.registerDefinitionProvider(
      { scheme },
      {
        provideDefinition({ uri }, { line }) {
          const part = pageOf(uri)?.parts.find((each) => holds(each, line));
          return part && new vscode.Location(vscode.Uri.file(part.path), new vscode.Position(0, 0));
        },
      },
    ),
  );
}

export function partLenses(page?: Page): vscode.CodeLens[] {
  return (page?.parts ?? []).map(
    ({ firstLine, name, detail, path }) =>
      new vscode.CodeLens(new vscode.Range(firstLine, 0, firstLine, 0), {
        title: `${name} · ${detail}`,
        tooltip: `Open ${path}`,
        command: "vscode.open",
        arguments: [vscode.Uri.file(path), vscode.ViewColumn.One],
      }),
  );
}

function asSymbol(document: vscode.TextDocument, symbol: PageSymbol): vscode.DocumentSymbol {
  const { name, detail, kind, firstLine, lastLine, children } = symbol;
  const range = document.validateRange(new vscode.Range(firstLine, 0, lastLine, Number.MAX_SAFE_INTEGER));
  const result = new vscode.DocumentSymbol(
    name,
    detail,
    KINDS[kind],
    range,
    range.with({ end: range.start }),
  );
  result.children = children.map((each) => asSymbol(document, each));
  return result;
}

function foldsOf({ firstLine, lastLine, children }: PageSymbol): vscode.FoldingRange[] {
  const own = firstLine < lastLine ? [new vscode.FoldingRange(firstLine, lastLine)] : [];
  return [...own, ...children.flatMap(foldsOf)];
}
