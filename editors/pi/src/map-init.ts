import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import type { Client } from "./client.ts";
import type { MapScanner } from "./map-scanner.ts";

export function registerMapInit(pi: ExtensionAPI, client: Client, scanner: MapScanner): void {
  pi.registerTool({
    name: "project_map_init",
    label: "Project map",
    description:
      "Write or refresh the project map (.pi-map*.md in each folder). Use only when asked or hinted.",
    parameters: Type.Object({}),
    executionMode: "sequential",
    async execute(_id, _params, _signal, _onUpdate, ctx) {
      const result = await client.ask<{ report: string; failed: boolean }>(ctx, "map_init");
      scanner.invalidate();
      // This is how a tool tells Pi that it failed: the model gets the message as an error result.
      if (!result || result.failed) throw new Error(result?.report ?? "The agents-lsp command failed.");
      return { content: [{ type: "text", text: result.report }], details: undefined };
    },
  });
}
