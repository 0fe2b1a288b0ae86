import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { compareTable } from "../src/compareTable.ts";
import { type Node, nodesOf } from "../src/nodes.ts";
import type { Outline, Row } from "../src/protocol.ts";

const START = path.resolve("/shop");

function row(label: string, tokens: number, children: Row[] = []): Row {
  return {
    label,
    path: path.join(START, label),
    kind: "rule",
    name: "",
    tokens,
    detail: "",
    request: null,
    children,
  };
}

function outlineOf(groups: Record<string, Row[]>): Outline {
  return {
    request: { uri: "", host: "pi" },
    start: START,
    title: "Pi",
    event: "",
    tokens: 0,
    exact: true,
    hosts: [{ id: "claude", title: "Claude Code" }],
    groups: Object.entries(groups).map(([id, rows]) => ({ id, title: id, tokens: 100, rows })),
    notes: [],
  };
}

const all = (nodes: Node[]): Node[] => nodes.flatMap((each) => [each, ...all(each.children)]);

test("the heaviest row stands out, but none among equals", () => {
  const heavy = (rows: Row[]) =>
    all(nodesOf(outlineOf({ start: rows }))).flatMap((each) => (each.isHeavy ? each.label : []));
  assert.deepEqual(heavy([row("a", 20), row("b", 70, [row("c", 65)]), row("d", 10)]), ["b"]);
  assert.deepEqual(heavy([row("a", 50), row("b", 50)]), []);
  assert.deepEqual(heavy([row("a", 100)]), []);
});

test("a long group is folded, unless it is about the active file", () => {
  const many = Array.from({ length: 20 }, (_, index) => row(`${index}.md`, 1));
  const nodes = nodesOf(outlineOf({ start: [row("a", 1)], file: many, never: many }));
  assert.deepEqual(
    nodes.map((each) => each.isFolded),
    [false, false, true],
  );
});

test("ids differ for a file that comes twice, and do not depend on other rows", () => {
  const ids = (rows: Row[]) => all(nodesOf(outlineOf({ start: rows, later: rows }))).map((each) => each.id);
  const more = ids([row("b", 1), row("a", 1), row("a", 1)]);
  assert.equal(new Set(more).size, 8);
  assert.ok(ids([row("a", 2)]).every((id) => more.includes(id)));
});

test("the table gives a shared reason once, and keeps names and reasons as text", () => {
  const cell = { word: "never", tokens: 0, reason: "<b>too</b> large", showReason: true };
  const file = { path: path.join(START, '"><img>.md'), kind: "rule", hosts: { claude: cell, pi: cell } };
  const comparison = { hosts: ["claude", "pi"], files: [file], totals: [], notes: ["<i>"] };
  const html = compareTable(comparison, outlineOf({}));
  assert.doesNotMatch(html, /<(img|b|i)>/);
  assert.match(html, /<small>Claude Code, pi: &#60;b&#62;too/);
});
