import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { outline, type Row } from "../src/outline.ts";
import { layOut } from "../src/page.ts";
import type { Prompt } from "../src/protocol.ts";
import { readerAsked, readerFor, readersOf } from "../src/readers.ts";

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

function drawn(rows: Row[], indent = ""): string[] {
  return rows.flatMap((row) => [
    `${indent}${row.label}: ${row.description ?? ""}`,
    ...drawn(row.children ?? [], `${indent}  `),
  ]);
}

test("parts keep their lines after emoji, CJK and every kind of line end", () => {
  const prompt = promptOf([
    ["😀😀😀😀\r\n規則\r"],
    ["a\r\nb\r\n", "AGENTS.md"],
    ["c", "docs/a b.md", "AGENTS.md"],
  ]);
  assert.deepEqual(layOut(prompt, START).parts, [
    { path: at("AGENTS.md"), title: "AGENTS.md · ~1 token", firstLine: 2, lastLine: 3 },
    { path: at("docs/a b.md"), title: "docs/a b.md · ~1 token · via AGENTS.md", firstLine: 4, lastLine: 4 },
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

test("the outline nests refs, adds up a file's pieces and accounts for the rest", () => {
  const prompt = promptOf(
    [["-"], ["b", "b.md", "a.md"], ["a", "a.md"], ["c", "c.md", "b.md"], ["a", "a.md"]],
    EXTRAS,
  );
  assert.deepEqual(drawn(outline(prompt, START)), [
    "a.md: ~2 tokens",
    "  b.md: ~1 token",
    "    c.md: ~1 token",
    "Other text: ~1 token",
    "Messages: 1",
    "  project-map: ~1,200 tokens",
    "Skipped: 1",
    `  ${at("../x.md")}: it does not exist`,
    "Notes: 1",
    "  A note.: ",
  ]);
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
  assert.deepEqual(drawn(outline(prompt, START)).slice(1), [
    "Listed: 2",
    "  ship: skill, ~4 tokens",
    "  scout: subagent, ~2 tokens",
  ]);
});

test("a lens keeps its host and event", () => {
  const hosts = [{ id: "claude", title: "Claude Code" }];
  const choices = { start: START, isInstructionFile: true, default: "pi", hosts, subagents: {} };
  const request = { host: "claude", invoke: "ship", for: ["file:///a.ts"] };
  assert.deepEqual(readerAsked(choices, request), {
    ...request,
    title: "Claude Code › after a read › ship invoked",
  });
});

test("the outline loses no file to a loop or an absent parent", () => {
  const prompt = promptOf([
    ["a", "a.md", "b.md"],
    ["b", "b.md", "a.md"],
    ["c", "c.md", "gone.md"],
  ]);
  assert.deepEqual(drawn(outline(prompt, START)), ["c.md: ~1 token", "a.md: ~1 token", "  b.md: ~1 token"]);
});

test("a pick falls back to its host, then to the default, where a folder lacks it", () => {
  const hosts = [
    { id: "pi", title: "Pi" },
    { id: "codex", title: "Codex" },
  ];
  const choices = {
    start: START,
    isInstructionFile: true,
    default: "codex",
    hosts,
    subagents: { pi: ["scout"] },
  };
  const titleFor = (host: string, agent?: string) => readerFor(choices, { host, agent, title: "" }).title;
  assert.deepEqual(
    readersOf(choices).map((each) => each.title),
    ["Pi", "Pi › scout", "Codex"],
  );
  assert.deepEqual(
    [titleFor("pi", "scout"), titleFor("pi", "gone"), titleFor("gone")],
    ["Pi › scout", "Pi", "Codex"],
  );
});
