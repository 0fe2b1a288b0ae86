/** What is wrong with the server: a status item that stays, and a message with what can be done. */

import * as vscode from "vscode";

export const PATH_SETTING = "agentsLsp.serverPath";
const EXPLAIN = "agentsLsp.explainServer";

const ACTIONS = {
  "Set Up": ["agentsLsp.setUpServer"],
  "Try Again": ["agentsLsp.setUpServer"],
  "Show Log": ["agentsLsp.showOutput"],
  Restart: ["agentsLsp.restart"],
  "Open Setting": ["workbench.action.openSettings", PATH_SETTING],
} as const;
type Action = keyof typeof ACTIONS;

const TROUBLES = {
  "not set up": { icon: "warning", actions: ["Set Up", "Open Setting", "Show Log"] },
  "out of date": { icon: "warning", actions: ["Set Up", "Open Setting", "Show Log"] },
  "set-up failed": { icon: "error", actions: ["Try Again", "Show Log", "Restart"] },
  "server failed": { icon: "error", actions: ["Show Log", "Restart", "Set Up"] },
} as const;
export type Trouble = keyof typeof TROUBLES;

export function pathSetting(): string {
  return vscode.workspace.getConfiguration().get(PATH_SETTING, "").trim();
}

export class ServerStatus implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("server", vscode.StatusBarAlignment.Right, 102);
  private readonly command = vscode.commands.registerCommand(EXPLAIN, () => this.explain());
  private shown?: { trouble: Trouble; message: string };
  private settingUp = false;

  constructor(private readonly output: vscode.LogOutputChannel) {
    this.item.name = "agents-lsp Server";
  }

  get message(): string | undefined {
    return this.shown?.message;
  }

  set isSettingUp(value: boolean) {
    this.settingUp = value;
    this.draw();
  }

  report(trouble: Trouble, message: string): void {
    this.shown = { trouble, message };
    this.output[TROUBLES[trouble].icon === "error" ? "error" : "warn"](message);
    this.draw();
    void this.explain();
  }

  clear(): void {
    this.shown = undefined;
    this.draw();
  }

  dispose(): void {
    this.item.dispose();
    this.command.dispose();
  }

  private draw(): void {
    if (this.settingUp) {
      this.item.text = "$(sync~spin) agents-lsp: setting up";
      this.item.tooltip = "Click for the log.";
      this.item.backgroundColor = undefined;
      this.item.command = "agentsLsp.showOutput";
    } else if (this.shown) {
      const { icon } = TROUBLES[this.shown.trouble];
      this.item.text = `$(${icon}) agents-lsp: ${this.shown.trouble}`;
      this.item.tooltip = `${this.shown.message}\nClick for the log and what to do.`;
      this.item.backgroundColor = new vscode.ThemeColor(`statusBarItem.${icon}Background`);
      this.item.command = EXPLAIN;
    } else {
      this.item.hide();
      return;
    }
    this.item.show();
  }

  private async explain(): Promise<void> {
    if (!this.shown) return;
    const { icon, actions } = TROUBLES[this.shown.trouble];
    // The setting comes before the extension's own copy, so a set-up would mend nothing.
    const offered = new Set<Action>(
      actions.map((action) => (action === "Set Up" && pathSetting() ? "Open Setting" : action)),
    );
    // A program's output is quoted, and must not become a link that runs a command.
    const text = this.shown.message.replaceAll("](", "] (");
    const answer = await (icon === "error"
      ? vscode.window.showErrorMessage(text, ...offered)
      : vscode.window.showWarningMessage(text, ...offered));
    if (!answer) return;
    const [command, ...args] = ACTIONS[answer];
    await vscode.commands.executeCommand(command, ...args);
  }
}
