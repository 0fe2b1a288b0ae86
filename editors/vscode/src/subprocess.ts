import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** A program and its first arguments. */
export type Command = [program: string, ...args: string[]];

export interface RunOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  log: (line: string) => void;
  timeout?: number;
}

export interface Result {
  ok: boolean;
  /** Of both output streams, without the empty ones. */
  lines: string[];
}

/** Runs a program to its end. Throws only when cancelled. */
export async function run(
  [program, ...args]: Command,
  { log, timeout, ...options }: RunOptions,
): Promise<Result> {
  options.signal.throwIfAborted();
  log(`$ ${[program, ...args].join(" ")}`);
  const lines: string[] = [];
  const record = (line: string) => {
    if (!line.trim()) return;
    lines.push(line.trim());
    log(line);
  };
  const ok = await new Promise<boolean>((resolve) => {
    const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    // The option of `spawn` leaves its timer running if the program cannot start.
    if (timeout) setTimeout(() => child.kill(), timeout).unref();
    for (const stream of [child.stdout, child.stderr]) createInterface(stream).on("line", record);
    child.on("error", (error) => record(error.message));
    child.on("close", (code) => resolve(code === 0));
    // Once it is killed, its own children may keep the streams open.
    child.on("exit", () => {
      if (child.killed) resolve(false);
    });
  }).catch((error: unknown) => {
    record(String(error));
    return false;
  });
  options.signal.throwIfAborted();
  return { ok, lines };
}
