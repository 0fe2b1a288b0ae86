/** The "Agent Prompt" view in the Explorer. */

import * as vscode from "vscode";
import type { Focus } from "./focus.ts";
import { type Node, nodesOf } from "./nodes.ts";
import { occasion, tokens } from "./words.ts";

const HEAVY = new vscode.ThemeIcon("flame", new vscode.ThemeColor("list.warningForeground"));

export function createTree(focus: Focus): vscode.Disposable {
  let nodes: Node[] = [];
  // VS Code forgets the folding of a group that is absent for one file.
  const folded = new Map<string, boolean>();
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<Node>("agentsLsp.loaded", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (node) => (node ? node.children : nodes),
      getTreeItem: (node) => itemOf(node, folded.get(node.id) ?? node.isFolded),
    },
  });
  return vscode.Disposable.from(
    focus.onDidChange((outcome) => {
      const outline = outcome && "groups" in outcome ? outcome : undefined;
      view.message = outcome && ("failure" in outcome ? outcome.failure : occasion(outcome));
      view.description = outline && tokens(outline.tokens);
      const next = outline ? nodesOf(outline) : [];
      if (JSON.stringify(next) === JSON.stringify(nodes)) return;
      nodes = next;
      changed.fire();
    }),
    view.onDidCollapseElement(({ element }) => folded.set(element.id, true)),
    view.onDidExpandElement(({ element }) => folded.set(element.id, false)),
    vscode.commands.registerCommand("agentsLsp.openSource", ({ path }: Node) => path && openSource(path)),
    view,
    changed,
  );
}

/** In the first column, so that it does not cover the view that led to it. */
export function openSource(path: string): Thenable<unknown> {
  return vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path), vscode.ViewColumn.One);
}

function itemOf(node: Node, isFolded?: boolean): vscode.TreeItem {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const { id, label, description, tooltip, icon, path, request } = node;
  const item = new vscode.TreeItem(label, node.children.length ? (isFolded ? Collapsed : Expanded) : None);
  Object.assign(item, { id, description, tooltip });
  item.iconPath = node.isHeavy ? HEAVY : icon ? new vscode.ThemeIcon(icon) : vscode.ThemeIcon.File;
  item.resourceUri = path === undefined ? undefined : vscode.Uri.file(path);
  if (request) {
    item.command = { title: "Show as Sent", command: "agentsLsp.showPrompt", arguments: [request, path] };
    item.contextValue = path && "sentLater";
  } else if (path) {
    item.command = { title: "Open", command: "vscode.open", arguments: [item.resourceUri] };
  }
  return item;
}
