import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { planFor, summaryOf } from "../src/live.ts";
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

function followed(host: string, title: string) {
  const request = { uri: "file:///shop", host, for: ["file:///shop/a.ts"] };
  return { request, start: START, title, event: "after reading a.ts" };
}

test("a live run is of the followed file where the agent can, and says what it runs", () => {
  const claude = followed("claude", "Claude Code");
  assert.deepEqual(planFor(claude), { subject: claude, action: "Claude Code in a guarded copy of my shop" });
  const { subject, action } = planFor(followed("pi", "Pi"));
  assert.deepEqual([subject.request, subject.event], [{ uri: "file:///shop", host: "pi" }, ""]);
  assert.match(action, /code of its extensions/);
  assert.throws(() => planFor(followed("cursor", "Cursor")), /Cursor cannot be run/);
});

test("a live prompt starts with its version, shares and drift, and has each listing once", () => {
  const listed = [{ kind: "skill", name: "ship", path: at("SKILL.md"), text: "- ship", tokens: 1 }];
  const prompt = {
    ...promptOf([["Own words\n"], ["- ship", "SKILL.md"]], { listed }),
    agent_version: "1.2.3",
    shares: { agent: 1000, tools: 200, repository: 30, outside: 0 },
    drift: [
      { path: at("a.md"), sent: false },
      { path: at("b.md"), sent: true },
    ],
  };
  const page = layOut(prompt, START, summaryOf(followed("claude", "Claude Code"), prompt));
  const lines = page.text.split("\n");
  assert.deepEqual(lines.slice(0, 4), [
    "Claude Code 1.2.3 in my shop, after reading a.ts",
    "~1,230 tokens: ~1,000 its own text, ~200 tool descriptions, ~30 this repository",
    "Drift: a.md was expected, but not sent",
    "Drift: b.md was sent, but not expected",
  ]);
  assert.deepEqual(
    page.parts.map((part) => part.firstLine),
    [lines.indexOf("- ship")],
  );
  assert.equal(lines.indexOf("- ship"), lines.lastIndexOf("- ship"));
});
