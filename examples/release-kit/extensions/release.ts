import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { addGitTool } from "../lib/git-tool.ts";

export default function (pi: ExtensionAPI): void {
  addGitTool(pi, "tags", "List the version tags, newest first", ["tag", "--sort=-version:refname"]);
  addGitTool(pi, "commits", "List recent commits", ["log", "--oneline", "--decorate", "-50"]);
}
