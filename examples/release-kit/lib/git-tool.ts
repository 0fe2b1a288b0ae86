import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

/** Registers a tool that answers with the output of one git command. */
export function addGitTool(pi: ExtensionAPI, subject: string, description: string, args: string[]): void {
  pi.registerTool({
    name: `release_${subject}`,
    label: `Release ${subject}`,
    description,
    promptSnippet: description,
    parameters: Type.Object({}),
    async execute(_id, _params, signal) {
      const { code, stdout, stderr } = await pi.exec("git", args, { signal });
      if (code !== 0) throw new Error(stderr);
      return { content: [{ type: "text", text: stdout || "None." }], details: {} };
    },
  });
}
