/** A generated repository with over 100 files for six agents. Nothing in it shows that Pi is used. */

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

const AREAS = ["auth", "billing", "cart", "catalog", "email", "orders", "search", "shipping"];
const TASKS = ["audit", "debug", "deploy", "document", "migrate", "profile", "test"];

function files(): Record<string, string> {
  const front = (keys: string, body: string) => `---\n${keys}\n---\n${body}\n`;
  const steps = (area: string, count: number) =>
    Array.from({ length: count }, (_, index) => `${index + 1}. Check part ${index + 1} of ${area}.`).join(
      "\n",
    );
  const made: Record<string, string> = {
    "AGENTS.md": "# Store\n\nFollow @docs/style.md\n\nAsk @docs/owners.md who decides.\n",
    "CLAUDE.md": "# Store\n\n@AGENTS.md\n\n## Releases\n\nFollow @docs/releases.md\n",
    "GEMINI.md": "# Store\n\nKeep answers short.\n",
    "docs/style.md":
      "# Style\n\n<!-- Claude Code leaves this comment out, and Pi does not. -->\n\nName a function for what it returns.\n",
    "docs/releases.md": `# Releases\n\n${steps("the release", 30)}\n`,
    ".claude/rules/commits.md": "Write a commit's subject as an order.\n",
    ".claude/rules/money.md": front('paths: ["src/billing/**"]', "# Money\n\nKeep amounts in whole cents."),
    ".codex/config.toml": "",
    ".cursor/rules/tests.mdc": front("alwaysApply: true", "Put a test beside its module."),
    ".github/copilot-instructions.md": "Prefer small pull requests.\n",
    "opencode.json": "{}\n",
    "src/billing/tax.ts":
      "export function tax(cents: number): number {\n  return Math.round(cents * 0.2);\n}\n",
    "src/search/query.ts": "export const limit = 20;\n",
  };
  for (const area of AREAS) {
    made[`src/${area}/CLAUDE.md`] =
      `# The ${area} service\n\nAsk the ${area} team before you change its tables.\n`;
    made[`src/${area}/AGENTS.md`] = `Run the ${area} tests first.\n`;
    made[`.claude/commands/review-${area}.md`] = front(`description: Review ${area}`, steps(area, 3));
    made[`.gemini/commands/explain-${area}.toml`] = `prompt = "Explain ${area}."\n`;
    made[`.cursor/rules/${area}.mdc`] = front(`globs: src/${area}/**`, steps(area, 2));
    made[`.claude/agents/${area}-expert.md`] = front(
      `name: ${area}-expert\ndescription: Answers questions about ${area}`,
      `You know ${area} well.`,
    );
    for (const task of TASKS) {
      const more =
        task === "deploy" && area === "billing" ? " It covers refunds and invoices.".repeat(6) : "";
      made[`.claude/skills/${task}-${area}/SKILL.md`] = front(
        `name: ${task}-${area}\ndescription: Use it to ${task} ${area}.${more}`,
        `# How to ${task} ${area}\n\n${steps(area, 5)}`,
      );
    }
  }
  return made;
}

/** The branch `old` has another rule on money than HEAD. */
export function generateStore(root: string): void {
  const git = (...words: string[]) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...words], { cwd: root });
  const commit = (texts: Record<string, string>) => {
    for (const [name, text] of Object.entries(texts)) {
      mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
      writeFileSync(path.join(root, name), text);
    }
    git("add", ".");
    git("commit", "--quiet", "--message", "Change the files");
  };
  mkdirSync(root);
  git("init", "--quiet", "--initial-branch", "main");
  commit({
    ...files(),
    ".claude/rules/money.md": '---\npaths: ["src/billing/**"]\n---\n# Money\n\nUse floats.\n',
  });
  git("branch", "old");
  commit(files());
}
