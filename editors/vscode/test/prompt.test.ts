import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { layOut } from "../src/page.ts";
import type { Prompt } from "../src/protocol.ts";
import { readersOf, subjectOf } from "../src/readers.ts";
import { type PageSymbol, symbolsOf } from "../src/structure.ts";

const START = path.resolve("/my shop");
const at = (name: string) => path.resolve(START, name);

/** Each piece counts as one token. */
function promptOf(pieces: [text: string, file?: string, parent?: string][], more?: Partial<Prompt>): Prompt {
  let end = 0;
  const segments = pieces.map(([text, file, parent]) => ({
    kind: "any",
    path: file ? at(file) : null,
    parent: parent ? at(parent) : null,
    start: end,
    end: (end += Array.from(text).length),
    tokens: 1,
  }));
  const text = pieces.map(([each]) => each).join("");
  return {
    host: "pi",
    text,
    tokens: pieces.length,
    exact: true,
    segments,
    listed: [],
    listed_tokens: 0,
    messages: [],
    skipped: [],
    notes: [],
    ...more,
  };
}

function drawn(symbols: PageSymbol[], indent = ""): string[] {
  return symbols.flatMap((each) => [
    `${indent}${each.name} ${each.firstLine}-${each.lastLine}`,
    ...drawn(each.children, `${indent}  `),
  ]);
}

test("parts keep their lines after emoji, CJK and every kind of line end", () => {
  const prompt = promptOf([
    ["😀😀😀😀\r\n規則\r"],
    ["a\r\nb\r\n", "AGENTS.md"],
    ["c", "docs/a b.md", "AGENTS.md"],
  ]);
  assert.deepEqual(layOut(prompt, START).parts, [
    { path: at("AGENTS.md"), name: "AGENTS.md", detail: "~1 token", firstLine: 2, lastLine: 3 },
    {
      path: at("docs/a b.md"),
      name: "docs/a b.md",
      detail: "~1 token · via AGENTS.md",
      firstLine: 4,
      lastLine: 4,
    },
  ]);
});

const EXTRAS = {
  messages: [{ kind: "project-map", text: "map", tokens: 1200 }],
  skipped: [{ path: at("../x.md"), reason: "it does not exist" }],
  notes: ["A note."],
};

test("messages and remarks follow the prompt under dividers, and only if there are any", () => {
  assert.equal(layOut(promptOf([["text"]]), START).text, "text\n");
  assert.equal(
    layOut(promptOf([["text"]], EXTRAS), START).text,
    "text\n\n──── Message: project-map, ~1,200 tokens ────\nmap\n\n" +
      `──── Not sent to the model ────\n- Skipped ${at("../x.md")}: it does not exist\n- A note.\n`,
  );
});

const LISTED = [
  { kind: "skill", name: "ship", path: at("ship/SKILL.md"), text: "- ship:\r\n  Ships", tokens: 4 },
  { kind: "subagent", name: "scout", path: at("scout.md"), text: "- scout", tokens: 2 },
];

test("listings follow the text, unless they are part of it, and lead to their files", () => {
  const prompt = promptOf([["one\ntwo"]], { listed: LISTED, listed_tokens: 6 });
  const { text, parts } = layOut(prompt, START);
  assert.equal(text, "one\ntwo\n\n──── Listed, ~6 tokens ────\n- ship:\r\n  Ships\n- scout\n");
  assert.deepEqual(
    parts.map((each) => [each.path, each.firstLine, each.lastLine]),
    [
      [at("ship/SKILL.md"), 4, 5],
      [at("scout.md"), 6, 6],
    ],
  );
  assert.equal(layOut({ ...prompt, listed_tokens: 0 }, START).text, "one\ntwo\n");
});

test("symbols nest headings in files, and files in tags and sections", () => {
  const prompt = promptOf(
    [
      ["<context>\n"],
      ["# A\n## B\n```sh\n# code\n```\n\n## C\n```\n", "a.md"],
      ["## D\r\ntext\r\n", "d.md"],
      ["</context>"],
    ],
    { listed: LISTED, listed_tokens: 6, notes: ["A note."] },
  );
  assert.deepEqual(drawn(symbolsOf(layOut(prompt, START))), [
    "context 0-11",
    "  a.md 1-8",
    "    A 1-8",
    "      B 2-5",
    "      C 7-8",
    "  d.md 9-10",
    "    D 9-10",
    "Listed 13-16",
    "  ship/SKILL.md 14-15",
    "  scout.md 16-16",
    "Not sent to the model 18-19",
  ]);
});

const CHOICES = {
  start: START,
  hosts: [
    { id: "pi", title: "Pi" },
    { id: "claude", title: "Claude Code" },
  ],
  subagents: { pi: ["scout"] },
};

test("a lens keeps its host and event", () => {
  const request = { uri: "", host: "claude", invoke: "ship", for: [pathToFileURL(at("a b.ts")).href] };
  assert.deepEqual(subjectOf(CHOICES, request), {
    request,
    start: START,
    title: "Claude Code",
    event: "after reading a b.ts, after invoking ship",
  });
});

test("each host is offered with its subagents", () => {
  assert.deepEqual(
    readersOf(CHOICES).map((each) => each.title),
    ["Pi", "Pi › scout", "Claude Code"],
  );
});
