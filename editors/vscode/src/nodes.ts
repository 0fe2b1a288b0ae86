/** The server's outline as the rows of a tree. */

import type { Group, Outline, PromptRequest, Row } from "./protocol.ts";
import { about, tokens } from "./words.ts";

const MOST_UNFOLDED = 8;
const HEAVY_SHARE = 0.25;
const LEAST_HEAVY_TOKENS = 40;
const GROUP_ICONS: Record<string, string | undefined> = {
  start: "home",
  file: "target",
  listed: "list-unordered",
  later: "history",
  never: "circle-slash",
};

export interface Node {
  /** The same for every file that the user switches to, so that folding lasts. */
  id: string;
  label: string;
  description?: string;
  tooltip: string;
  /** A node with no icon of its own gets that of its file. */
  icon?: string;
  isHeavy?: boolean;
  isFolded?: boolean;
  path?: string;
  request?: PromptRequest;
  children: Node[];
}

export function nodesOf({ groups, notes }: Outline): Node[] {
  const children = notes.map((note, index) => {
    return { id: `notes/${index}`, label: note, tooltip: note, icon: "info", children: [] };
  });
  const group = {
    id: "notes",
    label: "Notes",
    tooltip: "Why the prompt may differ",
    icon: "note",
    isFolded: true,
  };
  return [
    ...groups.map(groupNode),
    ...(notes.length ? [{ ...group, description: String(notes.length), children }] : []),
  ];
}

function groupNode({ id, title, tokens: count, rows }: Group): Node {
  const isFolded = rows.length > MOST_UNFOLDED && id !== "file";
  const amount = `${rows.length} ${rows.length === 1 ? "item" : "items"}`;
  const description = count ? `${tokens(count)} · ${amount}` : amount;
  const children = rowNodes(id, rows, id === "never" ? [] : heaviest(rows), count);
  return {
    id,
    label: title,
    description,
    tooltip: `${title}: ${description}`,
    icon: GROUP_ICONS[id],
    isFolded,
    children,
  };
}

/** The largest of a group, and any other with a large share. Among equals none stands out. */
function heaviest(rows: Row[]): Row[] {
  const weights = rows.map((row) => row.tokens);
  const [sum, most] = [weights.reduce((a, b) => a + b, 0), Math.max(...weights)];
  const least = Math.max(Math.min(most, sum * HEAVY_SHARE), (sum / rows.length) * 1.25, LEAST_HEAVY_TOKENS);
  return rows.filter((row) => row.tokens >= least);
}

function rowNodes(parent: string, rows: Row[], heavy: Row[], total: number): Node[] {
  const seen = new Map<string, number>();
  return rows.map((row) => {
    const name = JSON.stringify([row.path, row.label]);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const id = `${parent}/${name}${seen.get(name)}`;
    const isHeavy = heavy.includes(row);
    const share = isHeavy && total ? `${Math.round((100 * row.tokens) / total)}%` : "";
    const amount = row.children.length ? `${tokens(row.tokens)} with its refs` : tokens(row.tokens);
    const size = [row.tokens ? amount : "", share && `${share} of the group`];
    const lines = [row.label, [row.kind, ...size].filter(Boolean).join(" · "), row.detail];
    return {
      id,
      // Every skill's file has the same name, at the end of a long path.
      label: row.name || row.label,
      description: [
        row.tokens ? about(row.tokens) : "",
        share,
        row.name && row.request ? row.kind : row.detail,
      ]
        .filter(Boolean)
        .join(" · "),
      tooltip: lines.filter(Boolean).join("\n"),
      icon: row.path === null ? "hubot" : undefined,
      isHeavy,
      isFolded: row.children.length > MOST_UNFOLDED,
      path: row.path ?? undefined,
      request: row.request ?? undefined,
      children: rowNodes(id, row.children, [], total),
    };
  });
}
