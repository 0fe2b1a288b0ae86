import { test } from "node:test";
import type { Workbench } from "./workbench.ts";

/** Each step starts where the one before ended, and leaves a screenshot of its name. */
export function stepsIn(code: Workbench): (name: string, title: string, run: () => Promise<void>) => void {
  let failed = false;
  return (name, title, run) => {
    test(title, async (context) => {
      if (failed) {
        context.skip("an earlier step failed");
        return;
      }
      failed = true;
      await run().finally(() => code.screenshot(name));
      failed = false;
    });
  };
}

/** The editor draws spaces as no-break spaces, which `\s` matches. */
export function words(text: string): RegExp {
  return new RegExp(text.replaceAll(".", "\\.").replaceAll(" ", "\\s"));
}
