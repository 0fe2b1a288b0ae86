import * as vscode from "vscode";
import type { Focus } from "./focus.ts";
import { size } from "./words.ts";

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
      const { choices, reader, prompt } = outcome;
      item.text = `$(hubot) ${reader.title}: ${size(prompt)}`;
      item.tooltip = `The estimated size of the prompt for a start in ${choices.start}. Click to show it.`;
    }
    item.show();
  });
  return vscode.Disposable.from(listener, item);
}
