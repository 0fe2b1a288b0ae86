/** The files whose text the server gets. It asks for the source of Pi's extensions itself, and for no other code. */

// By name, since VS Code gives some Markdown files other languages: SKILL.md is "skill".
const DOCUMENTS = [
  "**/*.{md,MD,markdown,mdc,mdx}",
  "**/{tools,routing,sections,opencode}.jsonc",
  // Gemini CLI's commands and Codex's subagents. A link may lead there, so the agent's folder is not named.
  "**/{agents,commands}/**/*.toml",
  "**/{.agents-lsp.toml,.cursorrules,opencode.json,package.json}",
  "**/.pi/**/settings.json",
  "**/.{claude,codex,gemini}/{config.toml,settings.json,settings.local.json}",
  "**/.github/copilot/{settings.json,settings.local.json}",
];

export const DOCUMENT_SELECTOR = DOCUMENTS.map((pattern) => ({ scheme: "file", pattern }));
