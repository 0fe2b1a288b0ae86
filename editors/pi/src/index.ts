import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Client } from "./client.ts";
import { registerMap } from "./map.ts";
import { registerPrompt } from "./prompt.ts";
import { registerReadFull } from "./read-full.ts";
import { forgetWarnings } from "./warn.ts";

export default function agentsLsp(pi: ExtensionAPI): void {
  const client = new Client();
  client.start(process.cwd());
  pi.on("session_shutdown", () => {
    client.close();
    forgetWarnings();
  });
  registerPrompt(pi, client);
  registerMap(pi, client);
  registerReadFull(pi, client);
}
