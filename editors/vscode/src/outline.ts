/** A prompt as rows of a tree: each file above those that its refs bring in. */

import type { Prompt } from "./protocol.ts";
import { label, tokens } from "./words.ts";

const MOST_UNFOLDED = 10;

export interface Row {
  label: string;
  description?: string;
  /** A row with no icon of its own gets that of its file. */
  icon?: string;
  path?: string;
  children?: Row[];
  folded?: boolean;
}

export function outline(prompt: Prompt, start: string): Row[] {
  const fromFiles = prompt.segments.reduce((sum, each) => sum + (each.path === null ? 0 : each.tokens), 0);
  const rest = prompt.tokens - fromFiles;
  const messages = prompt.messages.map((each) => ({
    label: each.kind,
    description: tokens(each.tokens),
    icon: "mail",
  }));
  const listed = prompt.listed.map((each) => ({
    label: each.name,
    description: `${each.kind}, ${tokens(each.tokens)}`,
    path: each.path,
  }));
  const skipped = prompt.skipped.map(({ path, reason }) => ({
    label: label(path, start),
    description: reason,
    icon: "circle-slash",
  }));
  const notes = prompt.notes.map((note) => ({ label: note, icon: "info" }));
  return [
    ...fileRows(prompt, start),
    ...(rest > 0 ? [{ label: "Other text", description: tokens(rest), icon: "hubot" }] : []),
    ...group({ label: "Listed", icon: "list-unordered", folded: listed.length > MOST_UNFOLDED }, listed),
    ...group({ label: "Messages", icon: "mail" }, messages),
    ...group({ label: "Skipped", icon: "warning" }, skipped),
    ...group({ label: "Notes", icon: "note", folded: true }, notes),
  ];
}

function group(row: Row, children: Row[]): Row[] {
  return children.length ? [{ ...row, description: String(children.length), children }] : [];
}

function fileRows({ segments }: Prompt, start: string): Row[] {
  const files = new Map<string, { parent: string | null; count: number }>();
  for (const { path, parent, tokens: count } of segments) {
    if (path === null) continue;
    const known = files.get(path);
    if (known) known.count += count;
    else files.set(path, { parent, count });
  }
  // A row is placed once, so refs that form a loop end.
  const placed = new Set<string>();
  const place = (belongs: (parent: string | null) => boolean): Row[] =>
    [...files].flatMap(([path, { parent, count }]) => {
      if (!belongs(parent) || placed.has(path)) return [];
      placed.add(path);
      const children = place((each) => each === path);
      return { label: label(path, start), description: tokens(count), path, children };
    });
  return [...place((parent) => parent === null || !files.has(parent)), ...place(() => true)];
}
