/** An editing session in a repository that has a skill, a command in TOML, and no instruction file. */

import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { stepsIn, words } from "./steps.ts";
import { required, Workbench } from "./workbench.ts";

const SKILL = ".claude/skills/ship/SKILL.md";
const COMMAND = ".gemini/commands/notes.toml";
const FILES = {
  [SKILL]: "---\nname: ship\ndescription: Use it for a release\n---\nFollow @${CLAUDE_SKILL_DIR}/steps.md\n",
  ".claude/skills/ship/steps.md": "Tag the commit first.\n",
  [COMMAND]: 'prompt = "Sum up @{CHANGES.md} and @{gone.md}"\n',
  "CHANGES.md": "All is new.\n",
};
const project = path.join(required("WORKSPACE"), "..", "skills");
for (const [name, text] of Object.entries(FILES)) {
  mkdirSync(path.dirname(path.join(project, name)), { recursive: true });
  writeFileSync(path.join(project, name), text);
}

const code = await Workbench.start();
after(code.close);
const { keyboard, mouse } = code.page;
const step = stepsIn(code);
const skill = code.editor("SKILL.md");
const prompt = code.editor("Effective Prompt");
const lens = (text: string) => code.find(".codelens-decoration a", words(text));
const description = skill.locator(".view-line").getByText(words("for a release")).first();

step("toml", "the server starts for a command in TOML, whose language VS Code does not know", async () => {
  await code.openWindow(project, COMMAND);
  await lens("once `notes` is invoked").waitFor();
  await code.editor("notes.toml").locator(".squiggly-warning").first().waitFor({ state: "attached" });
});

step("lens", "a skill's lens opens the prompt with the skill invoked", async () => {
  await code.repeat(() => code.palette(path.join(project, SKILL)), skill);
  await lens("once `ship` is invoked").click();
  await prompt.getByText(words("Tag the commit first.")).waitFor();
  await prompt.getByText(words("ship: Use it for a release")).waitFor();
  await code.find(".pane-header", "Agent Prompt").click();
  await code.find(".customview-tree .monaco-list-row", /^ship.*~\d+.*with its listing/).waitFor();
});

step("broken", "a slip in the frontmatter is underlined", async () => {
  await description.click({ force: true });
  await keyboard.press("End");
  await keyboard.type(":");
  await skill.locator(".squiggly-warning").first().waitFor({ state: "attached" });
  await code.repeat(
    async () => {
      await mouse.move(0, 0);
      await description.hover({ force: true });
    },
    code.find(".monaco-hover", "broken-frontmatter"),
  );
});

step("mended", "the quick fix mends it", async () => {
  await code.repeat(
    async () => {
      await keyboard.press("Escape");
      await description.click({ force: true });
      await keyboard.press("Control+.");
    },
    code.find(".action-widget .monaco-list-row", "Quote the value"),
  );
  await keyboard.press("Enter");
  await code.find(".view-line", words('description: "Use it for a release:"')).waitFor();
  await skill.locator(".squiggly-warning").first().waitFor({ state: "detached" });
  await prompt.getByText(words("ship: Use it for a release:")).waitFor();
});
