import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Client } from "./client.ts";

export function registerPrompt(pi: ExtensionAPI, client: Client): void {
  pi.on("session_start", (_event, ctx) => {
    client.start(ctx.cwd);
  });
}
