import path from "node:path";
import type { Prompt } from "./protocol.ts";

/** Every count is an estimate. */
export function tokens(count: number): string {
  return `~${count.toLocaleString("en-US")} ${count === 1 ? "token" : "tokens"}`;
}

export function size(prompt: Prompt): string {
  const listed = prompt.listed_tokens ? ` + ~${prompt.listed_tokens.toLocaleString("en-US")} listed` : "";
  return tokens(prompt.tokens) + listed;
}

/** A path from the start folder if it lies below it, and otherwise in full. */
export function label(file: string, start: string): string {
  const relative = path.relative(start, file);
  const steps = relative.split(path.sep);
  return !relative || steps[0] === ".." || path.isAbsolute(relative) ? file : steps.join("/");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
