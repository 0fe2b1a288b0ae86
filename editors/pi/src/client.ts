/** The line to `agents-lsp pi-runtime`, which makes every decision. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { Socket } from "node:net";
import path from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { findCommand } from "./command.ts";
import { warnOnce } from "./warn.ts";

export { warnOnce };

/** The same number stands in cli/pi_runtime.py. */
const PROTOCOL = 1;
const USUAL_TIMEOUT_MS = 10_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Reply {
  id?: number;
  result?: unknown;
  error?: string;
}

export class Client {
  private child: ChildProcessWithoutNullStreams | undefined;
  /** Why there is no process. It holds for the session, so that no later turn waits again. */
  private failure: string | undefined;
  private lastId = 0;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private readonly kill = (): void => void this.child?.kill("SIGKILL");

  /** Starts the process ahead of the first question, so that its start-up overlaps Pi's. */
  start(cwd: string): void {
    if (this.child || this.failure) return;
    try {
      const { file, env } = findCommand(cwd);
      // A version manager's shim would take its settings from the working folder.
      const options = { cwd: path.dirname(file), env, windowsHide: true };
      this.watch(spawn(file, ["pi-runtime", "--protocol", String(PROTOCOL)], options));
    } catch (error) {
      this.fail(messageOf(error));
    }
  }

  /** Ends the process. The next question starts another. */
  close(): void {
    this.fail(undefined);
  }

  /** Adds `cwd` and `trusted` to `params`. Gives undefined after any failure, having warned once. */
  async ask<T>(ctx: ExtensionContext, method: string, params: object = {}): Promise<T | undefined> {
    let reply: Reply;
    try {
      this.start(ctx.cwd);
      // Before 0.79 Pi has no notion of trust.
      const trusted = (ctx as Partial<ExtensionContext>).isProjectTrusted?.();
      reply = await this.send(method, { cwd: ctx.cwd, trusted, ...params });
    } catch (error) {
      reply = { error: messageOf(error) };
    }
    if (reply.error === undefined) return reply.result as T | undefined;
    warnOnce(ctx, reply.error, `${reply.error.replace(/\.$/, "")}. Pi goes on unchanged.`);
    return undefined;
  }

  private send(method: string, params: object): Promise<Reply> {
    const child = this.child;
    if (!child) return Promise.resolve({ error: this.failure });
    const id = ++this.lastId;
    const line = `${JSON.stringify({ id, method, params })}\n`;
    const asked = Number(process.env.AGENTS_LSP_TIMEOUT_MS);
    const limit = asked > 0 ? Math.min(asked, LONGEST_TIMER_MS) : USUAL_TIMEOUT_MS;
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        this.fail(`The command gave no answer within ${String(limit)} ms (AGENTS_LSP_TIMEOUT_MS)`);
      }, limit);
      this.waiting.set(id, (reply) => {
        clearTimeout(timer);
        this.waiting.delete(id);
        resolve(reply);
      });
      child.stdin.write(line);
    });
  }

  private watch(child: ChildProcessWithoutNullStreams): void {
    this.child = child;
    const fail = (cause: string): void => {
      if (this.child === child) this.fail(cause);
    };
    let unfinished = "";
    let complaint = "";
    child.on("error", (error) => {
      fail(`The command could not be started: ${error.message}`);
    });
    child.on("close", (code, signal) => {
      const lastLine = complaint.trim().split("\n").pop() ?? "";
      fail(`The command ended with ${signal ?? `code ${String(code)}`}${lastLine && `: ${lastLine}`}`);
    });
    child.stderr
      .setEncoding("utf8")
      .on("data", (text: string) => (complaint = (complaint + text).slice(-1000)));
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const [first = "", ...others] = text.split("\n");
      const lines = [unfinished + first, ...others];
      unfinished = lines.pop() ?? "";
      try {
        for (const line of lines) {
          const reply = JSON.parse(line) as Reply;
          this.waiting.get(reply.id ?? 0)?.(reply);
        }
      } catch {
        fail("The command gave an answer that is not JSON");
      }
    });
    // Only the timer of an open question keeps Pi alive. A broken pipe is reported by "close".
    child.unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) {
      pipe.on("error", () => undefined);
      if (pipe instanceof Socket) pipe.unref();
    }
    process.once("exit", this.kill);
  }

  private fail(cause: string | undefined): void {
    this.kill();
    this.child?.stdin.destroy();
    process.off("exit", this.kill);
    this.child = undefined;
    this.failure = cause;
    for (const settle of [...this.waiting.values()]) settle({ error: cause });
  }
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
