import assert from "node:assert/strict";
import { test } from "node:test";
import { Reminder } from "../src/reminder.ts";

for (const [title, needed, expected] of [
  ["no reminder comes when none is needed", 0, []],
  ["a reminder that is dropped is repeated, until it is heard", 2, [1, 3]],
  ["reminders that nobody hears come to an end", Infinity, [1, 3, 7, 15, 31, 63]],
] as const) {
  test(title, ({ mock }) => {
    mock.timers.enable({ apis: ["setTimeout", "Date"] });
    const seconds: number[] = [];
    const reminder = new Reminder(
      () => seconds.length < needed,
      () => seconds.push(Date.now() / 1000),
    );
    reminder.restart();
    reminder.restart();
    for (let second = 0; second < 300; second++) mock.timers.tick(1000);
    assert.deepEqual(seconds, expected);
  });
}
