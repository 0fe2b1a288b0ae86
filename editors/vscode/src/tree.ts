/** The "Agent Prompt" view in the Explorer. */

import path from "node:path";
import * as vscode from "vscode";
import type { Focus } from "./focus.ts";
import { outline, type Row } from "./outline.ts";
import { size } from "./words.ts";

export function createTree(focus: Focus): vscode.Disposable {
  let rows: Row[] = [];
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<Row>("agentsLsp.loaded", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (row) => (row ? row.children : rows),
      getTreeItem: itemOf,
    },
  });
  const listener = focus.onDidChange((outcome) => {
    view.message = outcome && "failure" in outcome ? outcome.failure : undefined;
    if (outcome && "prompt" in outcome) {
      const { choices, reader, prompt } = outcome;
      view.description = `${reader.title} in ${path.basename(choices.start)} · ${size(prompt)}`;
      rows = outline(prompt, choices.start);
    } else {
      view.description = undefined;
      rows = [];
    }
    changed.fire();
  });
  return vscode.Disposable.from(listener, view, changed);
}

function itemOf(row: Row): vscode.TreeItem {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const folding = row.folded ? Collapsed : Expanded;
  const item = new vscode.TreeItem(row.label, row.children?.length ? folding : None);
  item.description = row.description;
  item.tooltip = [row.path ?? row.label, row.description].filter(Boolean).join(": ");
  item.iconPath = row.icon ? new vscode.ThemeIcon(row.icon) : vscode.ThemeIcon.File;
  if (row.path !== undefined) {
    item.resourceUri = vscode.Uri.file(row.path);
    item.command = { title: "Open", command: "vscode.open", arguments: [item.resourceUri] };
  }
  return item;
}
