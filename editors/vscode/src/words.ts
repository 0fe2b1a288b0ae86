import path from "node:path";
import type { Prompt, Subject } from "./protocol.ts";

/** Every count is an estimate. */
export function tokens(count: number): string {
  return `${about(count)} ${count === 1 ? "token" : "tokens"}`;
}

export function about(count: number): string {
  return `~${count.toLocaleString("en-US")}`;
}

export function size(prompt: Prompt): string {
  const listed = prompt.listed_tokens ? ` + ${about(prompt.listed_tokens)} listed` : "";
  return tokens(prompt.tokens) + listed;
}

/** Who gets a prompt: a host, or one of its subagents. */
export function reader({ title, request }: Subject): string {
  return request.agent ? `${title} › ${request.agent}` : title;
}

/** Such as "Claude Code in shop, after reading src/a.ts". */
export function occasion({ title, start, event }: Subject): string {
  return `${title} in ${path.basename(start) || start}, ${event || "at the start"}`;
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

/** A notification makes a link of `[text](target)`, even one that runs a command. A file's name stays text. */
export function withoutLinks(message: string): string {
  return message.replaceAll("](", "] (");
}
