import * as vscode from "vscode";
import type { Focus } from "./focus.ts";
import { occasion, reader, tokens } from "./words.ts";

export function createStatusBar(focus: Focus): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("tokens", vscode.StatusBarAlignment.Right, 101);
  item.name = "Agent Prompt";
  item.command = "agentsLsp.showPrompt";
  const listener = focus.onDidChange((outcome) => {
    if (!outcome) {
      item.hide();
      return;
    }
    if ("failure" in outcome) {
      item.text = "$(warning) No prompt";
      item.tooltip = outcome.failure;
    } else {
      item.text = `$(hubot) ${reader(outcome)}: ${tokens(outcome.tokens)}`;
      item.tooltip = `The estimated size of the prompt of ${occasion(outcome)}. Click to show it.`;
    }
    item.show();
  });
  return vscode.Disposable.from(listener, item);
}
