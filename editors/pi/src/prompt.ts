/** Refs and the prompt folder. cli/pi_runtime.py decides; this hands it what Pi built. */

import type {
  BuildSystemPromptOptions,
  ExtensionAPI,
  ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import type { Client } from "./client.ts";
import { withDescriptions } from "./descriptions.ts";
import { tell, warnOnce } from "./warn.ts";

type Options = Partial<BuildSystemPromptOptions>;

interface Overrides {
  snippets: Record<string, string>;
  guidelines: Record<string, string[]>;
  descriptions: Record<string, string>;
  withheld: string[];
}

interface OwnWording {
  snippets: Record<string, string>;
  guidelines: Record<string, string[]>;
  promptGuidelines: string[];
}

interface Rewritten {
  /** Absent if Pi's own text stands. */
  text?: string;
  warnings: string[];
}

export function registerPrompt(pi: ExtensionAPI, client: Client): void {
  const answers = new Map<string, { question: string; answer: unknown }>();
  /** The options of the run that is about to start, and the tools' wording before our overrides. */
  let starting: { options: Options; ownWording: OwnWording } | undefined;
  let lastBuilt: object | undefined;
  let customPrompt: string | undefined;
  /** After one failure nothing is applied, rather than half of it. */
  let hasFailed = false;

  /** A turn whose input is the same as the last one's costs no round trip. */
  async function ask<T>(ctx: ExtensionContext, method: string, params: object): Promise<T | undefined> {
    if (hasFailed) return undefined;
    const question = JSON.stringify(params);
    if (answers.get(method)?.question !== question) {
      const answer = await client.ask<T>(ctx, method, params);
      answers.set(method, { question, answer });
      hasFailed = answer === undefined;
    }
    return answers.get(method)?.answer as T | undefined;
  }

  function askOverrides(ctx: ExtensionContext): Promise<Overrides | undefined> {
    return ask(ctx, "overrides", { tools: pi.getAllTools().map((tool) => tool.name), customPrompt });
  }

  async function overrideWording(ctx: ExtensionContext, options: Options): Promise<Overrides | undefined> {
    customPrompt = options.customPrompt;
    const overrides = await askOverrides(ctx);
    if (options.toolGuidelines) {
      options.toolSnippets = { ...options.toolSnippets, ...overrides?.snippets };
      options.toolGuidelines = { ...options.toolGuidelines, ...overrides?.guidelines };
    }
    return overrides;
  }

  function ownWordingOf(options: Options): OwnWording {
    const ofTools = Object.fromEntries(
      pi.getAllTools().map((tool) => [tool.name, tool.promptGuidelines ?? []]),
    );
    return {
      snippets: { ...options.toolSnippets },
      guidelines: { ...(options.toolGuidelines ?? ofTools) },
      promptGuidelines: options.promptGuidelines ?? [],
    };
  }

  /** With `ownWording`, the overrides are spliced into the text. */
  function describe(text: string, options: Options, ownWording?: OwnWording): object {
    return {
      text,
      active: pi.getActiveTools(),
      contextFiles: options.contextFiles ?? [],
      customPrompt: options.customPrompt,
      appendSystemPrompt: options.appendSystemPrompt,
      sections: options.sections,
      isForced: options.forceSystemPrompt !== undefined,
      ownWording,
    };
  }

  async function rewrite(ctx: ExtensionContext, built: object): Promise<string | undefined> {
    lastBuilt = built;
    const answer = await ask<Rewritten>(ctx, "prompt", built);
    for (const warning of answer?.warnings ?? []) warnOnce(ctx, warning, warning);
    return answer?.text;
  }

  pi.on("session_start", (_event, ctx) => {
    answers.clear();
    hasFailed = false;
    starting = lastBuilt = undefined;
    client.start(ctx.cwd);
  });

  pi.on("before_agent_start", async (event, ctx) => {
    const options = (event as Partial<typeof event>).systemPromptOptions ?? ({} as Options);
    const ownWording = ownWordingOf(options);
    const withheld = (await overrideWording(ctx, options))?.withheld ?? [];
    if (pi.getActiveTools().some((name) => withheld.includes(name))) {
      pi.setActiveTools(pi.getActiveTools().filter((name) => !withheld.includes(name)));
    }
    if (options.sections) {
      starting = { options, ownWording };
      return undefined;
    }
    // Before 0.86 each extension is handed the text of the one before, so nothing is lost by answering now.
    const systemPrompt = await rewrite(ctx, describe(event.systemPrompt, options, ownWording));
    return systemPrompt === undefined ? undefined : { systemPrompt };
  });

  // A prompt returned from `before_agent_start` would drop the sections of all later extensions, and Pi's own
  // for MCP. By now they are written, and Pi has yet to read the options for its first request.
  pi.on("agent_start", async (_event, ctx) => {
    if (!starting) return;
    const { options, ownWording } = starting;
    starting = undefined;
    const recorded = ctx.getSystemPrompt();
    // Tools of MCP servers may have arrived since.
    await overrideWording(ctx, options);
    const text = ctx.getSystemPrompt();
    const isForced = options.forceSystemPrompt !== undefined;
    const rewritten = await rewrite(ctx, describe(text, options, isForced ? ownWording : undefined));
    if (hasFailed) {
      options.toolSnippets = ownWording.snippets;
      options.toolGuidelines = ownWording.guidelines;
    }
    const final = rewritten ?? ctx.getSystemPrompt();
    if (final !== recorded) options.forceSystemPrompt = final;
  });

  pi.on("before_provider_request", async (event, ctx) => {
    const descriptions = new Map(Object.entries((await askOverrides(ctx))?.descriptions ?? {}));
    return descriptions.size > 0 ? withDescriptions(event.payload, descriptions) : undefined;
  });

  pi.registerCommand("prompt", {
    description: "Show the outline of the system prompt",
    handler: async (_args, ctx) => {
      const options: Options = (ctx as Partial<typeof ctx>).getSystemPromptOptions?.() ?? {};
      const built = lastBuilt ?? describe(ctx.getSystemPrompt(), options, ownWordingOf(options));
      const params = { ...built, contextWindow: ctx.model?.contextWindow };
      const outline = await client.ask<string>(ctx, "outline", params);
      tell(ctx, outline ?? "There is no outline, as agents-lsp did not answer.", "info");
    },
  });
}
