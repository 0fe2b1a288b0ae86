/** Puts description overrides into a provider's payload, as Pi has no option for them. */

/** The keys on the way to a tool's declaration, in all of Pi's APIs. None leads into a schema or a call. */
const WAYS = [
  ...["tools", "function", "custom"], // OpenAI, Anthropic, Mistral
  ...["config", "functionDeclarations"], // Google
  ...["toolConfig", "toolSpec"], // Bedrock
  ...["context", "messages", "input", "toolsAdded", "tool", "definition"], // Declared in mid-conversation
];

/** Returns a copy, as the payload may share objects with Pi's own state. */
export function withDescriptions(value: unknown, descriptions: ReadonlyMap<string, string>): unknown {
  if (Array.isArray(value)) return value.map((each) => withDescriptions(each, descriptions));
  if (typeof value !== "object" || value === null) return value;
  const copy: Record<string, unknown> = { ...value };
  if (typeof copy.name === "string" && "description" in copy) {
    // With an Anthropic subscription, Pi sends `read` as `Read`.
    copy.description =
      descriptions.get(copy.name) ?? descriptions.get(copy.name.toLowerCase()) ?? copy.description;
  }
  // The content of other messages holds calls, whose arguments may look like a declaration.
  for (const key of copy.role === "system" ? [...WAYS, "content"] : WAYS) {
    if (key in copy) copy[key] = withDescriptions(copy[key], descriptions);
  }
  return copy;
}
