// A Pi extension that has Pi print its prompt for each sample in ./samples.json, writes what it
// saw to ./answer.json, and ends Pi before any request is built.
import { readFileSync, writeFileSync } from "node:fs";

const NO_ANSWER = 3;

export default async function (pi) {
  // Older releases lack the module, or the date.
  const catalog = await import("@earendil-works/pi-ai/providers/all").catch(() => null);
  const catalogDate = catalog?.getBuiltinModelDataGeneratedAt?.();
  const { VERSION: release } = await import("@earendil-works/pi-coding-agent").catch(() => ({}));

  // Pi starts a turn only with a model. This one has no address and no transport.
  pi.registerProvider("probe", {
    baseUrl: "about:blank",
    apiKey: "dummy",
    api: "probe",
    streamSimple: () => process.exit(NO_ANSWER),
    models: [
      {
        id: "probe",
        name: "probe",
        reasoning: false,
        input: ["text"],
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
        contextWindow: 1000000,
        maxTokens: 4096,
      },
    ],
  });

  pi.on("before_agent_start", (event, context) => {
    // Pi would swallow an exception here and go on with the turn.
    try {
      writeFileSync("answer.json", JSON.stringify({ ...observe(pi, event, context), catalogDate, release }));
      process.exit(0);
    } catch (error) {
      console.error(String(error));
      process.exit(NO_ANSWER);
    }
  });
}

function observe(pi, event, context) {
  const options = event.systemPromptOptions;
  const files = [process.argv[1], process.execPath];
  if (!options?.sections) return { files, prompts: null };

  const tools = pi.getAllTools().map(({ name, description }) => ({
    name,
    description,
    snippet: options.toolSnippets[name] ?? "",
    guidelines: options.toolGuidelines[name] ?? [],
  }));
  const active = pi.getActiveTools();
  const models = context.modelRegistry
    .getAll()
    .filter(({ provider }) => provider !== "probe")
    .map(({ provider, id, name, contextWindow }) => [provider, id, name, contextWindow]);

  const prompts = {};
  for (const [name, sample] of Object.entries(JSON.parse(readFileSync("samples.json", "utf8")))) {
    Object.assign(options, sample);
    prompts[name] = event.systemPrompt; // Pi renders it anew on each read.
  }
  return { files, tools, active, models, prompts };
}
