/** The project map: the moments at which Pi asks about it. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Client } from "./client.ts";
import { registerMapInit } from "./map-init.ts";
import {
  copiesIn,
  MapScanner,
  type Message,
  type Note,
  type Occasion,
  REMINDER,
  textOf,
} from "./map-scanner.ts";
import { tell, warnOnce } from "./warn.ts";

/** As in pi_tools/maps/runtime.py. */
interface Decision {
  demand: string | null;
  notice: string | null;
}

/** What lasts from a prompt until Pi rests. */
interface Run {
  /** The prompt, until its message has passed. */
  prompt?: string;
  /** Set when the next request is to be scanned. */
  due?: Occasion;
  /** Sent to the model, and not yet in the session. */
  unsaved: Note[];
  /** The last request's messages, as other extensions left them. */
  sent: Message[];
  compactedAt?: number;
  replies: string[];
  notice?: string;
  wasClaimRuledOn?: boolean;
}

const EDITING_TOOLS = ["edit", "write"];

export function registerMap(pi: ExtensionAPI, client: Client): void {
  const scanner = new MapScanner(client);
  let run: Run = { unsaved: [], sent: [], replies: [] };
  registerMapInit(pi, client, scanner);

  function scanNext(occasion: Occasion = {}): void {
    run.due = { ...run.due, ...occasion };
  }

  function withUnsaved(messages: Message[]): Message[] {
    return [...messages, ...run.unsaved.map(asMessage)];
  }

  async function scanIfDue(ctx: ExtensionContext, messages: () => Message[]): Promise<void> {
    if (!run.due && !scanner.hasChanged(ctx)) return;
    const occasion = run.due ?? {};
    run.due = undefined;
    run.unsaved.push(...(await scanner.scan(ctx, () => withUnsaved(messages()), occasion)));
  }

  async function demandOf(ctx: ExtensionContext, method: string): Promise<string | undefined> {
    const ruling = await client.ask<Decision>(ctx, method, {
      copies: copiesIn(run.sent),
      replies: run.replies,
    });
    if (ruling?.notice && ruling.notice !== run.notice) tell(ctx, (run.notice = ruling.notice), "warning");
    return ruling?.demand ?? undefined;
  }

  pi.on("before_agent_start", (event, ctx) =>
    contained(ctx, async () => {
      run = { prompt: "prompt" in event ? event.prompt : undefined, unsaved: [], sent: [], replies: [] };
      scanner.reminded = [];
      run.unsaved = await scanner.scan(ctx, () => sessionMessages(ctx), { request: run.prompt });
      return { message: run.unsaved.shift() };
    }),
  );
  // A handler can add only one message.
  pi.on("before_agent_start", () => ({ message: run.unsaved.shift() }));

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") run.replies.push(textOf(message));
    if (message.role !== "user") return;
    // Any but the first was queued while Pi worked.
    if (run.prompt === undefined) scanNext({ request: textOf(message) });
    run.prompt = undefined;
  });

  pi.on("context", (event, ctx) =>
    contained(ctx, async () => {
      // Unlike `session_compact`, this also shows a compaction that an extension has written itself.
      const [first] = event.messages;
      const compactedAt = first?.role === "compactionSummary" ? first.timestamp : undefined;
      if (compactedAt !== run.compactedAt) scanNext();
      run.compactedAt = compactedAt;
      await scanIfDue(ctx, () => event.messages);
      run.sent = scanner.withoutStaleCopies(withUnsaved(event.messages));
      return { messages: run.sent };
    }),
  );

  pi.on("context_with_system", (event) => {
    run.sent = event.messages;
  });

  pi.on("turn_end", (event, ctx) =>
    contained(ctx, async () => {
      // Print mode shows only the last message, so nothing may follow an answer. The next prompt scans anyway.
      if (!event.toolResults.length || !("entries" in event)) return undefined;
      // What is added here keeps its place in later requests, which spares the prompt cache.
      await scanIfDue(ctx, () => sessionMessages(ctx));
      return run.unsaved.length
        ? { entries: [...event.entries, ...run.unsaved.splice(0).map(asEntry)] }
        : undefined;
    }),
  );

  pi.on("tool_call", (event, ctx) =>
    contained(ctx, async () => {
      if (!scanner.isActive || !EDITING_TOOLS.includes(event.toolName)) return undefined;
      scanNext({ is_editing: true });
      const reason = await demandOf(ctx, "map_edit");
      return reason ? { block: true, reason } : undefined;
    }),
  );

  pi.on("agent_before_settle", (event, ctx) =>
    contained(ctx, async () => {
      if (!scanner.isStrict || event.outcome !== "completed") return undefined;
      const content = await demandOf(ctx, "map_answer");
      if (!content || run.wasClaimRuledOn) return undefined;
      run.wasClaimRuledOn = true;
      return {
        entries: [...event.entries, asEntry({ customType: REMINDER, content, display: true })],
        continue: true,
      };
    }),
  );
}

/** Where Pi cannot project a session, its entries stand for it. */
function sessionMessages(ctx: ExtensionContext): Message[] {
  const session = ctx.sessionManager;
  if ((session as Partial<typeof session>).buildSessionProjection)
    return session.buildSessionProjection().messages;
  const branch = session.getBranch();
  return branch
    .slice(branch.map((entry) => entry.type).lastIndexOf("compaction") + 1)
    .flatMap((entry) =>
      entry.type === "custom_message" ? [{ ...entry, role: "custom", timestamp: 0 }] : [],
    );
}

function asMessage(note: Note): Message {
  return { role: "custom", ...note, timestamp: Date.now() };
}

function asEntry(note: Note): Note & { type: "custom_message" } {
  return { type: "custom_message", ...note };
}

/** An error in a `tool_call` handler would block the tool. */
async function contained<T>(ctx: ExtensionContext, step: () => Promise<T>): Promise<T | undefined> {
  try {
    return await step();
  } catch (error) {
    warnOnce(ctx, "project-map", `The project map failed: ${String(error)}`);
    return undefined;
  }
}
