import assert from "node:assert/strict";
import { test } from "node:test";
import { withDescriptions } from "../src/descriptions.ts";

const SHAPES: Record<string, (tool: object) => object> = {
  "OpenAI completions": (tool) => ({ tools: [{ type: "function", function: tool }] }),
  "OpenAI grammar tools": (tool) => ({ tools: [{ type: "custom", custom: tool }] }),
  "OpenAI responses": (tool) => ({ tools: [tool], input: [{ tools: [tool] }] }),
  Anthropic: (tool) => ({ tools: [{ ...tool, name: "Read" }] }),
  "Anthropic, later on": (definition) => ({
    messages: [{ role: "system", content: [{ tool: { definition } }] }],
  }),
  Google: (tool) => ({ config: { tools: [{ functionDeclarations: [tool] }] } }),
  Bedrock: (tool) => ({ toolConfig: { tools: [{ toolSpec: tool }] } }),
};
const OVERRIDES = new Map([["read", "new"]]);

for (const [api, shape] of Object.entries(SHAPES)) {
  void test(`${api} gets the override, in a copy`, () => {
    const tool = { name: "read", description: "old" };
    assert.deepEqual(withDescriptions(shape(tool), OVERRIDES), shape({ ...tool, description: "new" }));
    assert.equal(tool.description, "old");
  });
}

void test("other tools, schemas and the arguments of calls stay", () => {
  const alike = { name: "read", description: "old" };
  const payload = {
    tools: [{ name: "other", description: "old", parameters: alike }],
    messages: [{ content: [{ type: "tool_use", input: alike }] }],
  };
  assert.deepEqual(withDescriptions(payload, OVERRIDES), payload);
});
