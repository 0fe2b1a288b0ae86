/** The symbols of a prompt document, which are also what folds: files, sections, tags and headings. */

import type { Block, Page } from "./page.ts";

export interface PageSymbol extends Block {
  kind: "file" | "section" | "heading";
  children: PageSymbol[];
}

export function symbolsOf({ text, parts, sections }: Page): PageSymbol[] {
  const lines = text.split(/\r\n?|\n/);
  const isCode = codeLines(lines, parts);
  const symbols = [
    ...sections.map((each) => symbol("section", each)),
    ...tagged(lines, parts).map((each) => symbol("section", each)),
    ...parts.map((each) => symbol("file", each)),
    ...headings(lines, isCode, [...parts, ...sections]).map((each) => symbol("heading", each)),
  ];
  return nested(symbols.sort((a, b) => a.firstLine - b.firstLine));
}

function symbol(kind: PageSymbol["kind"], { name, detail, firstLine, lastLine }: Block): PageSymbol {
  return { kind, name, detail, firstLine, lastLine, children: [] };
}

/** The agent's own `<tools>` … `</tools>` and the like. */
function tagged(lines: string[], parts: Block[]): Block[] {
  return lines.flatMap((line, firstLine) => {
    const name = /^<([\w-]+)>$/.exec(line)?.[1];
    if (!name || parts.some((each) => holds(each, firstLine))) return [];
    const lastLine = lines.indexOf(`</${name}>`, firstLine);
    return lastLine < 0 ? [] : { name, detail: "", firstLine, lastLine };
  });
}

/** A fence that a file leaves open does not hide the next file's headings. */
function codeLines(lines: string[], parts: Block[]): boolean[] {
  const starts = new Set(parts.map((each) => each.firstLine));
  let open: string | undefined;
  return lines.map((line, index) => {
    if (starts.has(index)) open = undefined;
    const [, fence, rest = ""] = /^\s*(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    if (!open) open = rest.includes("`") ? undefined : fence;
    else if (fence?.startsWith(open) && !rest.trim()) open = undefined;
    return open !== undefined;
  });
}

/** Each reaches to the next of its rank, and never into another file or section. */
function headings(lines: string[], isCode: boolean[], blocks: Block[]): Block[] {
  const borders = new Set(blocks.flatMap((each) => [each.firstLine, each.lastLine + 1]));
  const found: Block[] = [];
  let open: { level: number; block: Block }[] = [];
  lines.forEach((line, index) => {
    if (borders.has(index)) open = [];
    const [, marks, name] = (isCode[index] ? null : /^(#{1,6})[ \t]+(\S.*)/.exec(line)) ?? [];
    if (marks && name) {
      const block = { name: name.trim(), detail: "", firstLine: index, lastLine: index };
      open = [...open.filter((each) => each.level < marks.length), { level: marks.length, block }];
      found.push(block);
    }
    if (line.trim()) for (const { block } of open) block.lastLine = index;
  });
  return found;
}

/** A symbol is cut off at its parent's end, as VS Code asks. */
function nested(symbols: PageSymbol[]): PageSymbol[] {
  const top: PageSymbol[] = [];
  let open: PageSymbol[] = [];
  for (const each of symbols) {
    // Two files may share a line, and are siblings all the same.
    if (each.kind === "file") open = open.filter((outer) => outer.kind === "section");
    open = open.filter((outer) => holds(outer, each.firstLine));
    const parent = open.at(-1);
    each.lastLine = Math.min(each.lastLine, parent?.lastLine ?? Infinity);
    (parent?.children ?? top).push(each);
    open.push(each);
  }
  return top;
}

export function holds({ firstLine, lastLine }: Block, line: number): boolean {
  return firstLine <= line && line <= lastLine;
}
