/** `read_full`, a tool beside `read` that gives a whole file or nothing. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { estimateTokens, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import type { Client } from "./client.ts";
import { type Budget, readWhole, USUAL_RESERVE } from "./read-full-file.ts";
import { renderCall, renderResult } from "./read-full-line.ts";

export function registerReadFull(pi: ExtensionAPI, client: Client): void {
  // The wording stays literal, so that agents-lsp can preview it without running Pi.
  pi.registerTool({
    name: "read_full",
    label: "read_full",
    description:
      "Return one whole UTF-8 text file exactly as stored, with no line numbers and no clipping. Fails, giving no part of it, if the file is not text or does not fit in the remaining context.",
    promptSnippet: "Get a whole text file in one call, never clipped",
    promptGuidelines: [
      "Prefer read_full to read when you need every line of a file, or when read clipped it. Keep to read for a part of a file, for images, and for a file that read_full says does not fit.",
    ],
    parameters: Type.Object({
      path: Type.String({ description: "The file, absolute or relative to the working folder" }),
    }),
    annotations: { readOnlyHint: true, openWorldHint: false },
    // One call at a time, so that each counts the results of those before it as used.
    executionMode: "sequential",
    async execute(_id, params, signal, _onUpdate, ctx) {
      try {
        const budget = await budgetOf(ctx, client, signal);
        const text = await readWhole(locate(params.path, ctx.cwd), budget, signal);
        return { content: [{ type: "text", text }], details: undefined };
      } catch (error) {
        throw new Error(`Cannot read ${params.path}: ${(error as Error).message}.`, { cause: error });
      }
    },
    renderShell: "self",
    renderCall,
    renderResult,
  });
}

/** Models write `@file` and `~/file` for `read` too, but a file that really has such a name wins. */
function locate(name: string, cwd: string): string {
  const literal = path.resolve(cwd, name);
  if (existsSync(literal)) return literal;
  const meant = name.replace(/^@/, "").replace(/^~(?=$|[/\\])/, () => homedir());
  return path.resolve(cwd, meant);
}

async function budgetOf(ctx: ExtensionContext, client: Client, signal?: AbortSignal): Promise<Budget> {
  const usage = ctx.getContextUsage();
  const window = usage?.contextWindow ?? null;
  const used = usage ? (usage.tokens ?? estimateUsed(ctx)) : 0;
  const configured = await untilAborted(client.ask<Omit<Budget, "used">>(ctx, "budget", { window }), signal);
  return { window, reserve: USUAL_RESERVE, ...configured, used };
}

function untilAborted<T>(answer: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    answer.then(resolve, reject).finally(() => signal?.removeEventListener("abort", giveUp));
  });
}

/** After a compaction Pi has no count until the provider reports one, which some never do. */
function estimateUsed(ctx: ExtensionContext): number {
  const sessions: Partial<ExtensionContext["sessionManager"]> = ctx.sessionManager;
  const messages = sessions.buildSessionProjection?.().messages ?? [];
  return messages.reduce((sum, message) => sum + estimateTokens(message), 0);
}
