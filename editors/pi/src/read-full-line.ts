/** The one line that the terminal shows for a call of `read_full`. */

import type { AgentToolResult, Theme } from "@earendil-works/pi-coding-agent";
import { type Component, Container, Text, truncateToWidth } from "@earendil-works/pi-tui";
import { figure, tokensIn } from "./read-full-file.ts";

interface Row {
  state: { outcome?: string };
  isError: boolean;
  expanded: boolean;
  outputPad?: number;
}

/** `args` is incomplete while the model writes it, and is not yet validated. */
export function renderCall(args: { path?: unknown } | undefined, theme: Theme, row: Row): Component {
  const name = typeof args?.path === "string" ? args.path : "";
  const start = `${" ".repeat(row.outputPad ?? 1)}${theme.fg("toolTitle", theme.bold("read_full"))}`;
  return {
    // Pi draws after it has called renderResult, so the outcome can share the line.
    render(width) {
      const prefix = `Cannot read ${name}: `;
      const outcome = printable(row.state.outcome?.replace(prefix, "") ?? "");
      const line = `${start} ${theme.fg("accent", printable(name))} ${theme.fg(row.isError ? "error" : "muted", outcome)}`;
      return row.expanded ? new Text(line, 0, 0).render(width) : [truncateToWidth(line, width)];
    },
    invalidate: () => undefined,
  };
}

export function renderResult(
  result: AgentToolResult<unknown>,
  _options: unknown,
  _theme: Theme,
  row: Row,
): Component {
  const text = result.content.map((block) => (block.type === "text" ? block.text : "")).join("");
  const tokens = tokensIn(text.length);
  const size = tokens === 0 ? "(empty)" : `(about ${figure(tokens)} ${tokens === 1 ? "token" : "tokens"})`;
  row.state.outcome = row.isError ? `failed: ${text}` : size;
  return new Container();
}

function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}
