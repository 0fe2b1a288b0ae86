import assert from "node:assert/strict";
import { constants } from "node:buffer";
import { appendFileSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test, type TestContext } from "node:test";
import { readWhole, USUAL_RESERVE } from "../src/read-full-file.ts";
import cases from "./read-full-cases.json" with { type: "json" };

const folder = mkdtempSync(path.join(tmpdir(), "read-full-"));
const file = path.join(folder, "file");
const unlimited = { window: null, reserve: USUAL_RESERVE, used: 0 };
after(() => rmSync(folder, { recursive: true }));

for (const {
  name,
  text,
  hex,
  times = 1,
  window = null,
  reserve = USUAL_RESERVE,
  used = 0,
  verdict,
} of cases) {
  test(name, async () => {
    const bytes = Buffer.from((hex ?? text).repeat(times), hex ? "hex" : "utf8");
    writeFileSync(file, bytes);
    const reading = readWhole(file, { window, reserve, used });
    if (verdict === "whole") assert.ok(bytes.equals(Buffer.from(await reading)));
    else await assert.rejects(reading, verdict === "too large" ? /does not fit/ : /not UTF-8/);
  });
}

async function beforeEachChunk(t: TestContext, act: () => void): Promise<void> {
  const handle = await open(file);
  const handles = Object.getPrototypeOf(handle) as { read: (...args: unknown[]) => unknown };
  await handle.close();
  const read = handles.read;
  t.mock.method(handles, "read", function (this: unknown, ...args: unknown[]) {
    act();
    return read.apply(this, args);
  });
}

test("a file that never stops growing is refused", async (t) => {
  writeFileSync(file, "a");
  await beforeEachChunk(t, () => appendFileSync(file, "a".repeat(100)));
  await assert.rejects(readWhole(file, { window: 1000, reserve: 0, used: 0 }), /does not fit/);
});

for (const text of ["", "a".repeat(1_000_000)]) {
  test(`cancelling amid ${text.length} bytes is a failure`, async (t) => {
    writeFileSync(file, text);
    const controller = new AbortController();
    await beforeEachChunk(t, () => controller.abort());
    await assert.rejects(readWhole(file, unlimited, controller.signal), /cancelled/);
  });
}

test("a file past the longest string is refused even with no window", async () => {
  writeFileSync(file, "");
  truncateSync(file, constants.MAX_STRING_LENGTH * 3 + 1);
  await assert.rejects(readWhole(file, unlimited), /longer than a string/);
});
