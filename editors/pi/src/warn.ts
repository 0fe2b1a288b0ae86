import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

const warned = new Set<string>();

/** Warns the user the first time that `key` comes up. */
export function warnOnce(ctx: ExtensionContext, key: string, text: string): void {
  if (warned.has(key)) return;
  warned.add(key);
  tell(ctx, `agents-lsp: ${text}`, "warning");
}

/** Print and JSON modes have no interface, so there the text goes to standard error. */
export function tell(ctx: ExtensionContext, text: string, level: "info" | "warning"): void {
  try {
    if (ctx.hasUI) {
      ctx.ui.notify(text, level);
      return;
    }
  } catch {
    // The context of a session that has ended throws on every use.
  }
  process.stderr.write(`${text}\n`);
}

export function forgetWarnings(): void {
  warned.clear();
}
