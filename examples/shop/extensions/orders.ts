import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

const REFUND = "refund_order";
const parameters = Type.Object({ id: Type.String() });

async function call(method: string, path: string) {
  const response = await fetch(`http://localhost:3000${path}`, { method });
  return { content: [{ type: "text" as const, text: await response.text() }], details: {} };
}

export default function (pi: ExtensionAPI) {
  pi.registerTool({
    name: "find_order",
    label: "Find order",
    description: "Returns one order of the local shop, with its items and payments.",
    promptSnippet: "Look up an order by its id",
    parameters,
    execute: (_call, { id }) => call("GET", `/orders/${id}`),
  });

  pi.registerTool({
    name: REFUND,
    label: "Refund order",
    description: "Refunds an order of the local shop in full.",
    promptSnippet: "Refund an order",
    parameters,
    execute: (_call, { id }) => call("POST", `/orders/${id}/refund`),
  });
}
