/** Lays a prompt out as a document: its text, its listings, its messages, and what the model does not get. */

import type { Listing, Prompt } from "./protocol.ts";
import { label, tokens } from "./words.ts";

export interface Page {
  text: string;
  parts: Part[];
}

/** Placed by line: VS Code evens out a document's line ends, which would shift offsets. */
export interface Part {
  path: string;
  title: string;
  firstLine: number;
  lastLine: number;
}

export function layOut(prompt: Prompt, start: string): Page {
  const remarks = [
    ...prompt.skipped.map((skip) => `Skipped ${label(skip.path, start)}: ${skip.reason}`),
    ...prompt.notes,
  ];
  // Pi's listings are part of its text.
  const listed = prompt.listed_tokens ? prompt.listed : [];
  const listings = listed.map((each) => each.text).join("\n");
  const blocks = [
    prompt.text,
    ...(listed.length ? [section(`Listed, ${tokens(prompt.listed_tokens)}`, listings)] : []),
    ...prompt.messages.map((each) => section(`Message: ${each.kind}, ${tokens(each.tokens)}`, each.text)),
    ...(remarks.length
      ? [section("Not sent to the model", remarks.map((each) => `- ${each}`).join("\n"))]
      : []),
  ];
  const parts = [...partsOf(prompt, start), ...listingParts(listed, lineCount(`${prompt.text}\n\n`), start)];
  return { text: `${blocks.join("\n\n")}\n`, parts };
}

function section(title: string, text: string): string {
  return `──── ${title} ────\n${text}`;
}

function partsOf(prompt: Prompt, start: string): Part[] {
  const lineAt = lineCounter(prompt.text);
  return prompt.segments.flatMap((segment) => {
    if (segment.path === null) return [];
    const via = segment.parent === null ? [] : [`via ${label(segment.parent, start)}`];
    return {
      path: segment.path,
      title: [label(segment.path, start), tokens(segment.tokens), ...via].join(" · "),
      firstLine: lineAt(segment.start),
      lastLine: lineAt(Math.max(segment.start, segment.end - 1)),
    };
  });
}

function listingParts(listed: Listing[], firstLine: number, start: string): Part[] {
  let next = firstLine;
  return listed.map((each) => ({
    path: each.path,
    title: `${label(each.path, start)} · listed · ${tokens(each.tokens)}`,
    firstLine: next,
    lastLine: (next += lineCount(`${each.text}\n`) - 1) - 1,
  }));
}

function lineCount(text: string): number {
  return text.split(/\r\n?|\n/).length;
}

/** Gives the line of each offset in code points. The offsets must not decrease. */
function lineCounter(text: string): (offset: number) => number {
  let [line, codePoints, index] = [0, 0, 0];
  return (offset) => {
    for (; codePoints < offset; codePoints++) {
      if (text[index] === "\n" || (text[index] === "\r" && text[index + 1] !== "\n")) line++;
      index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
    }
    return line;
  };
}
