/** Lays a prompt out as a document: its text, then its messages, then what the model does not get. */

import type { Prompt } from "./protocol.ts";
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
  const blocks = [
    prompt.text,
    ...prompt.messages.map((each) => section(`Message: ${each.kind}, ${tokens(each.tokens)}`, each.text)),
    ...(remarks.length
      ? [section("Not sent to the model", remarks.map((each) => `- ${each}`).join("\n"))]
      : []),
  ];
  return { text: `${blocks.join("\n\n")}\n`, parts: partsOf(prompt, start) };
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
