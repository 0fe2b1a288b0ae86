/** Lays a prompt out as a document: its text, its listings, its messages, and what the model does not get. */

import type { Listing, Prompt } from "./protocol.ts";
import { label, tokens } from "./words.ts";

export interface Page {
  text: string;
  parts: Part[];
  /** What follows the prompt, each under its divider. */
  sections: Block[];
}

/** Placed by line: VS Code evens out a document's line ends, which would shift offsets. */
export interface Block {
  name: string;
  detail: string;
  firstLine: number;
  lastLine: number;
}

/** The text that one file gives. */
export interface Part extends Block {
  path: string;
}

/** A `summary` stands above the prompt. */
export function layOut(prompt: Prompt, start: string, summary: string[] = []): Page {
  const remarks = [
    ...prompt.skipped.map((skip) => `Skipped ${label(skip.path, start)}: ${skip.reason}`),
    ...prompt.notes,
  ];
  // Pi's listings, and those of a live run, are part of the text.
  const listed = prompt.listed_tokens ? prompt.listed : [];
  const listings = listed.map((each) => each.text).join("\n");
  const appended: [name: string, detail: string, text: string][] = [];
  if (listed.length) appended.push(["Listed", tokens(prompt.listed_tokens), listings]);
  for (const each of prompt.messages)
    appended.push([`Message: ${each.kind}`, tokens(each.tokens), each.text]);
  if (remarks.length)
    appended.push(["Not sent to the model", "", remarks.map((each) => `- ${each}`).join("\n")]);

  const head = summary.length ? `${summary.join("\n")}\n\n──── Sent to the model ────\n` : "";
  let text = `${head}${prompt.text}\n`;
  const parts = [
    ...partsOf(prompt, lineCount(head) - 1, start),
    ...listingParts(listed, lineCount(text) + 1, start),
  ];
  const sections = appended.map(([name, detail, body]) => {
    const firstLine = lineCount(text);
    text += `\n──── ${detail ? `${name}, ${detail}` : name} ────\n${body}\n`;
    return { name, detail, firstLine, lastLine: lineCount(text) - 2 };
  });
  return { text, parts, sections };
}

function partsOf(prompt: Prompt, firstLine: number, start: string): Part[] {
  const lineAt = lineCounter(prompt.text);
  return prompt.segments.flatMap((segment) => {
    if (segment.path === null) return [];
    const via = segment.parent === null ? [] : [`via ${label(segment.parent, start)}`];
    return {
      path: segment.path,
      name: label(segment.path, start),
      detail: [tokens(segment.tokens), ...via].join(" · "),
      firstLine: firstLine + lineAt(segment.start),
      lastLine: firstLine + lineAt(Math.max(segment.start, segment.end - 1)),
    };
  });
}

function listingParts(listed: Listing[], firstLine: number, start: string): Part[] {
  let next = firstLine;
  return listed.map((each) => ({
    path: each.path,
    name: label(each.path, start),
    detail: `listed · ${tokens(each.tokens)}`,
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
